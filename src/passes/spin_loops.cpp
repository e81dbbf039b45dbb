#include "passes/spin_loops.h"

#include "ir/builder.h"
#include "ir/loops.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

/// The operations in the loop that its branches depend on.
std::set<Op> operationsTested(const Function& fn, const Graph& graph, int loop) {
  Values pending;
  for (const BlockId block : graph.loops()[loop].blocks) {
    if (fn.terminator(block).op == Op::Branch) {
      pending.push_back(fn.terminator(block).args[0]);
    }
  }
  std::set<Op> found;
  std::set<ValueId> seen;
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    const Instr& instr = fn[id];
    if (!graph.isInLoop(instr.block, loop) || !seen.insert(id).second) {
      continue;
    }
    found.insert(instr.op);
    pending.insert(pending.end(), instr.args.begin(), instr.args.end());
    if (instr.op == Op::Param) {
      const Values& params = fn.blocks[instr.block].params;
      const auto position = std::ranges::find(params, id) - params.begin();
      for (const BlockId predecessor : graph.predecessors(instr.block)) {
        pending.push_back(fn.terminator(predecessor).args[position]);
      }
    }
  }
  return found;
}

bool maySpin(const Function& fn, const Graph& graph, int loop) {
  if (matchCountedLoop(fn, graph, loop)) {
    return false;
  }
  const std::set<Op> tested = operationsTested(fn, graph, loop);
  if (tested.contains(Op::Atomic)) {
    return true;
  }
  std::set<Op> all;
  forEachInstr(fn, graph.loops()[loop], [&](ValueId id) { all.insert(fn[id].op); });
  const bool onlyWatches = !tested.contains(Op::Param) && !all.contains(Op::Store);
  return tested.contains(Op::Load) && (onlyWatches || all.contains(Op::Fence));
}

} // namespace

void takeTurnsInSpinLoops(Function& fn) {
  const Graph graph(fn);
  std::vector<BlockId> latches;
  for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
    if (maySpin(fn, graph, loop)) {
      latches.push_back(edgesOf(graph, loop).latch);
    }
  }
  for (const BlockId latch : latches) {
    Builder b(fn, latch);
    b.emit(Op::Barrier, Type::I32, {b.boolean(true)}, kTurnBarrier);
  }
}

} // namespace mulga::passes
