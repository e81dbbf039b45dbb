#include "passes/reductions.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

class ReductionMatcher {
public:
  ReductionMatcher(const Function& fn, const CountedLoop& loop, std::span<const BlockId> blocks,
                   ValueId param)
      : fn_(fn), loop_(loop), blocks_(blocks), result_{.param = param}, derived_{param} {}

  std::optional<Reduction> run() {
    findDerived();
    for (const BlockId block : blocks_) {
      for (const ValueId id : fn_.blocks[block].instrs) {
        if (!isAllowed(id)) {
          return std::nullopt;
        }
      }
    }
    return result_.steps.empty() ? std::nullopt : std::optional(result_);
  }

private:
  [[nodiscard]] bool isDerived(ValueId value) const { return derived_.contains(value); }

  /// Everything that is computed from the parameter within one iteration.
  void findDerived() {
    for (std::size_t count = 0; count != derived_.size();) {
      count = derived_.size();
      for (const BlockId block : blocks_) {
        for (const ValueId id : fn_.blocks[block].instrs) {
          const Instr& instr = fn_[id];
          for (std::size_t i = 0; i < instr.args.size(); ++i) {
            if (isDerived(instr.args[i]) && instr.op != Op::Jump) {
              derived_.insert(id);
            } else if (isDerived(instr.args[i]) && block != loop_.latch) {
              derived_.insert(fn_.blocks[fn_.blocks[block].successors[0]].params[i]);
            }
          }
        }
      }
    }
  }

  bool addStep(ValueId id, Op combine, bool isMaximum = false) {
    const bool agrees =
        result_.steps.empty() || (result_.combine == combine && result_.isMaximum == isMaximum);
    result_.combine = combine;
    result_.isMaximum = isMaximum;
    result_.steps.push_back(id);
    return agrees;
  }

  /// A running value may only flow into parameters that receive nothing else.
  [[nodiscard]] bool isAllowedJump(const Instr& jump) const {
    const Values& params = fn_.blocks[fn_.blocks[jump.block].successors[0]].params;
    for (std::size_t i = 0; i < params.size(); ++i) {
      if (isDerived(jump.args[i]) != isDerived(params[i])) {
        return false;
      }
    }
    return true;
  }

  /// `x < running ? x : running`, in any of its spellings.
  bool isAllowedExtremum(ValueId id) {
    const Instr& select = fn_[id];
    const Instr& test = fn_[select.args[0]];
    const bool picksLess =
        test.args.size() == 2 && test.args[0] == select.args[1] && test.args[1] == select.args[2];
    const bool picksMore =
        test.args.size() == 2 && test.args[0] == select.args[2] && test.args[1] == select.args[1];
    return isFloatOrder(test.op) && (picksLess || picksMore) &&
           isDerived(select.args[1]) != isDerived(select.args[2]) &&
           addStep(id, Op::FLt, picksMore);
  }

  static bool isFloatOrder(Op op) { return op == Op::FLt || op == Op::FLe; }

  /// A comparison of the running value is no running value itself.
  [[nodiscard]] bool isRunning(ValueId value) const {
    return isDerived(value) && !isFloatOrder(fn_[value].op);
  }

  bool isAllowed(ValueId id) {
    const Instr& instr = fn_[id];
    if (instr.op == Op::Jump) {
      return isAllowedJump(instr);
    }
    if (!isDerived(id) || isFloatOrder(instr.op)) {
      return true;
    }
    if (instr.op == Op::Select) {
      return isDerived(instr.args[0]) ? isAllowedExtremum(id)
                                      : isRunning(instr.args[1]) && isRunning(instr.args[2]);
    }
    if (instr.args.size() != 2 || instr.type != fn_[result_.param].type) {
      return false;
    }
    const bool onLeft = isRunning(instr.args[0]) && !isDerived(instr.args[1]);
    const bool onRight = isRunning(instr.args[1]) && !isDerived(instr.args[0]);
    switch (instr.op) {
    case Op::Sub: return onLeft && addStep(id, Op::Add);
    case Op::FSub: return onLeft && addStep(id, Op::FAdd);
    case Op::FDiv: return onLeft && addStep(id, Op::FMul);
    default:
      return has(instr.op, Commutes) && infoOf(instr.op).result != 'b' && (onLeft || onRight) &&
             addStep(id, instr.op);
    }
  }

  const Function& fn_;
  const CountedLoop& loop_;
  std::span<const BlockId> blocks_;
  Reduction result_;
  std::set<ValueId> derived_;
};

} // namespace

std::optional<Reduction> matchReduction(const Function& fn, const CountedLoop& loop,
                                        std::span<const BlockId> blocks, ValueId param) {
  return ReductionMatcher(fn, loop, blocks, param).run();
}

bool hasIdentity(Op combine) {
  return combine == Op::Add || combine == Op::Mul || combine == Op::FAdd || combine == Op::FMul ||
         combine == Op::And || combine == Op::Or || combine == Op::Xor;
}

ValueId identityOf(Function& fn, Op combine, Type type) {
  switch (combine) {
  case Op::FAdd: return fn.floatConstant(type, -0.0);
  case Op::FMul: return fn.floatConstant(type, 1.0);
  case Op::Mul: return fn.constant(type, 1);
  case Op::And: return fn.constant(type, -1);
  default: return fn.constant(type, 0);
  }
}

} // namespace mulga::passes
