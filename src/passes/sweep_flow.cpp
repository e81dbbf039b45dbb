#include "passes/sweep_flow.h"

#include "passes/simplify.h"
#include "passes/sweep_algebra.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

bool overwrites(const Instr& instr, const SweepOperand& view) {
  if (instr.op != Op::Sweep) {
    return false;
  }
  const Sweep sweep = decode(instr);
  return std::ranges::any_of(sweep.operands, [&](const SweepOperand& operand) {
    return operand.role == Role::Write && (!sweep.mask || operand.isPacked) &&
           operand.isSameView(view);
  });
}

bool onlyOverwrites(const Instr& instr, const SweepOperand& view) {
  return overwrites(instr, view) && std::ranges::count(instr.args, view.owner) == 1;
}

std::vector<int> countUses(const Function& fn) {
  std::vector<int> counts(fn.values.size());
  forEachInstr(fn, [&](ValueId id) {
    for (const ValueId arg : fn[id].args) {
      ++counts[arg];
    }
  });
  return counts;
}

} // namespace

Values SweepFlow::sweeps() const {
  Values found;
  for (const BlockId block : buffers.graph.order()) {
    std::ranges::copy_if(fn.blocks[block].instrs, std::back_inserter(found),
                         [&](ValueId id) { return fn[id].op == Op::Sweep; });
  }
  return found;
}

std::optional<Values> SweepFlow::observersOf(ValueId sweep, const SweepOperand& output) const {
  if (output.isTotal() || fn[output.owner].op != Op::Allocate ||
      regions.isSeenByHandler(output.owner, sweep)) {
    return std::nullopt;
  }
  // Once the reference has been passed on, others may read through their copies.
  const Graph& graph = buffers.graph;
  for (const ValueId escape : buffers.escapesOf(output.owner)) {
    if (!buffers.precedes(sweep, escape) ||
        graph.loopOf(fn[output.owner].block) != graph.loopOf(fn[sweep].block)) {
      return std::nullopt;
    }
  }
  Values uses = buffers.usesAfter(sweep, output.owner,
                                  [&](ValueId id) { return overwrites(fn[id], output); });
  std::erase_if(uses, [&](ValueId id) { return onlyOverwrites(fn[id], output); });
  return uses;
}

bool SweepFlow::canPostpone(ValueId first, const Sweep& sweep, ValueId second) const {
  const Graph& graph = buffers.graph;
  if (graph.loopOf(fn[first].block) != graph.loopOf(fn[second].block) ||
      !buffers.precedes(first, second)) {
    return false;
  }
  return std::ranges::none_of(buffers.between(first, second), [&](ValueId id) {
    if (fn[id].op == Op::Try || fn[id].op == Op::EndTry) {
      return true;
    }
    return has(fn[id].op, Writes) &&
           std::ranges::any_of(sweep.operands, [&](const SweepOperand& operand) {
             return operand.hasMemory() && buffers.mayWrite(id, operand.owner);
           });
  });
}

void SweepFlow::replace(ValueId id, const Sweep& sweep) {
  Instr encoded = encode(sweep);
  fn[id].args = std::move(encoded.args);
  fn[id].detail = std::move(encoded.detail);
}

void SweepFlow::remove(ValueId id) {
  std::erase(fn.blocks[fn[id].block].instrs, id);
}

bool SweepFlow::dropUnusedOutputs(ValueId id, const std::vector<int>& useCounts) {
  const Sweep sweep = decode(fn[id]);
  // The second half of `a[i] += x`.
  if (isPlainCopy(sweep) && sweep.operands.size() == 2 &&
      sweep.operands[0].isSameView(sweep.operands[1])) {
    remove(id);
    return true;
  }
  const KernelCost cost = costOf(sweep);
  int needed = useCounts[id] > 0 || cost.mayRaise || cost.hasEffects ? 1 : 0;
  int outputs = 0;
  int unseen = -1;
  for (int i = 0; i < std::ssize(sweep.operands); ++i) {
    const SweepOperand& operand = sweep.operands[i];
    outputs += operand.outputCount() > 0 ? 1 : 0;
    if (isWritten(operand.role) && !operand.isTotal()) {
      const auto observers = operand.role == Role::Write ? observersOf(id, operand) : std::nullopt;
      const bool isSeen = !observers || !observers->empty();
      needed += isSeen ? 1 : 0;
      unseen = isSeen ? unseen : i;
    }
  }
  if (needed > 0 && (unseen < 0 || outputs == 1)) {
    return false;
  }
  if (unseen >= 0) {
    noteUnwritten(sweep.operands[unseen].owner);
  }
  needed > 0 ? replace(id, withoutOutput(fn, sweep, unseen)) : remove(id);
  return true;
}

void SweepFlow::dropUnused() {
  for (bool changed = true; changed;) {
    removeDeadCode(fn);
    const std::vector<int> useCounts = countUses(fn);
    changed = false;
    for (Block& block : fn.blocks) {
      changed |= 0 < std::erase_if(block.instrs, [&](ValueId id) {
                   const bool isTotal =
                       fn[id].op == Op::Result && fn[fn[id].args[0]].op == Op::Sweep;
                   return useCounts[id] == 0 && (isTotal || unwritten_.contains(id));
                 });
    }
    for (const ValueId id : sweeps()) {
      changed |= dropUnusedOutputs(id, useCounts);
    }
  }
}

} // namespace mulga::passes
