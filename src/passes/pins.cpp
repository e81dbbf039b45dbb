// An address is an integer, so nothing ties its uses to its buffer. Each `pin` therefore gets a
// hidden variable, which starts as null, is assigned there, and is live throughout the function.
#include "passes/pins.h"

#include "ir/edit.h"
#include "passes/simplify.h"

#include <algorithm>
#include <map>

namespace mulga::passes {
namespace {

using namespace ir;

/// For each function, whether it or one that it calls takes an address.
std::vector<bool> findPinningFunctions(const Module& module) {
  std::vector<bool> pins(module.functions.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t i = 0; i < pins.size(); ++i) {
      const Function& fn = module.functions[i];
      forEachInstr(fn, [&](ValueId id) {
        const bool isCall = fn[id].op == Op::Call || fn[id].op == Op::Parallel;
        if (!pins[i] && (fn[id].op == Op::Pin || (isCall && pins[fn[id].imm]))) {
          pins[i] = changed = true;
        }
      });
    }
  }
  return pins;
}

class Holder {
public:
  Holder(Function& fn, const std::vector<bool>& pinningFunctions)
      : fn_(fn), graph_(fn), pinningFunctions_(pinningFunctions) {}

  void run() {
    forEachInstr(fn_, [&](ValueId id) { findVariables(id); });
    const Values unassigned(variableCount_, fn_.constant(Type::Ref, 0));
    atStart_.assign(fn_.blocks.size(), unassigned);
    for (const BlockId block : graph_.order()) {
      if (isMerge(block)) {
        std::ranges::generate(atStart_[block], [&] { return fn_.addParam(block, Type::Ref); });
      }
    }
    for (const BlockId block : graph_.order()) {
      rewrite(block);
    }
    removeDeadCode(fn_);
  }

private:
  struct Assignment {
    std::size_t variable;
    ValueId reference;
  };

  [[nodiscard]] bool isMerge(BlockId block) const { return graph_.predecessors(block).size() > 1; }

  /// A callee may hand back the address of anything that it is given or returns.
  [[nodiscard]] bool mayTakeAddresses(const Instr& instr) const {
    const bool isCall = instr.op == Op::Call || instr.op == Op::Parallel;
    return instr.op == Op::Pin || (isCall && pinningFunctions_[instr.imm]);
  }

  void findVariables(ValueId id) {
    const Instr& instr = fn_[id];
    if (mayTakeAddresses(instr)) {
      std::ranges::for_each(instr.args, [&](ValueId arg) { addVariables(id, arg); });
    } else if (instr.op == Op::Result && mayTakeAddresses(fn_[instr.args[0]])) {
      const Values& instrs = fn_.blocks[instr.block].instrs;
      const auto isOther = [&](ValueId next) { return fn_[next].op != Op::Result; };
      addVariables(*std::find_if(std::ranges::find(instrs, id), instrs.end(), isOther), id);
    }
  }

  /// The list that it came from is held too, for a loop that takes the address of every item.
  void addVariables(ValueId before, ValueId reference) {
    const Instr& source = fn_[reference];
    const bool isBorrowed = source.op == Op::Const || (source.op == Op::Param && source.block == 0);
    if (source.type != Type::Ref || isBorrowed) {
      return;
    }
    assignments_.insert({before, {variableCount_++, reference}});
    if (source.op == Op::Load) {
      addVariables(before, source.args[0]);
    }
  }

  void rewrite(BlockId block) {
    Values held = atStart_[block];
    Values instrs;
    const auto append = [&](Op op, Type type, Values args) {
      instrs.push_back(
          fn_.addValue({.op = op, .type = type, .block = block, .args = std::move(args)}));
      return instrs.back();
    };
    for (const ValueId id : Values(fn_.blocks[block].instrs)) {
      const auto [first, last] = assignments_.equal_range(id);
      for (auto entry = first; entry != last; ++entry) {
        const auto [variable, reference] = entry->second;
        append(Op::KeepAlive, Type::Void, {held[variable]});
        // A copy has a count of its own, which stops `reuse` from giving the buffer away.
        held[variable] =
            append(Op::Select, Type::Ref, {fn_.constant(Type::I1, 1), reference, reference});
      }
      for (std::size_t i = 0; has(fn_[id].op, Terminates) && i < held.size(); ++i) {
        append(Op::KeepAlive, Type::Void, {held[i]});
      }
      if (fn_[id].op != Op::Pin) {
        instrs.push_back(id);
      }
    }
    fn_.blocks[block].instrs = std::move(instrs);
    passOn(block, held);
  }

  void passOn(BlockId block, const Values& held) {
    for (const BlockId successor : fn_.blocks[block].successors) {
      if (isMerge(successor)) {
        Values& args = fn_.terminator(block).args;
        args.insert(args.end(), held.begin(), held.end());
      } else {
        atStart_[successor] = held;
      }
    }
  }

  Function& fn_;
  Graph graph_;
  const std::vector<bool>& pinningFunctions_;
  /// By the instruction that they come before.
  std::multimap<ValueId, Assignment> assignments_;
  std::size_t variableCount_ = 0;
  /// The variables' values as each block starts.
  std::vector<Values> atStart_;
};

} // namespace

void holdPinnedBuffers(Module& module) {
  const std::vector<bool> pinningFunctions = findPinningFunctions(module);
  for (std::size_t i = 0; i < module.functions.size(); ++i) {
    if (pinningFunctions[i]) {
      Holder(module.functions[i], pinningFunctions).run();
    }
  }
}

} // namespace mulga::passes
