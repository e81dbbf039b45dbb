// Merges sweeps over the same positions that share an array, so that it is read or computed once.
//
//     t = np.exp(x); s = t.sum(); m = t.max()       becomes one sweep, and `t` is dropped
#include "passes/sweep_algebra.h"
#include "passes/sweep_flow.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// More streams than this defeat the prefetcher and spill registers.
constexpr std::size_t kMostOperands = 16;
/// How many sweeps further on a partner is looked for.
constexpr std::size_t kFarthestPartner = 6;

class SiblingMerger {
public:
  SiblingMerger(SweepFlow& flow, ValueId first, ValueId second)
      : flow_(flow), fn_(flow.fn), firstId_(first), secondId_(second), first_(decode(fn_[first])),
        second_(decode(fn_[second])) {}

  bool run() {
    const auto sameExtent = [&](ValueId a, ValueId b) { return isSameExtent(fn_, a, b); };
    if (!std::ranges::equal(first_.extents, second_.extents, sameExtent) || !isMergeable(first_) ||
        !isMergeable(second_) || !shareAnArray() || !areIndependent() ||
        !flow_.canPostpone(firstId_, first_, secondId_)) {
      return false;
    }
    const auto followers = findFollowers();
    if (!followers) {
      return false;
    }
    const Sweep merged = sideBySide(fn_, first_, second_);
    if (merged.operands.size() > kMostOperands || !merged.fitsRuntime()) {
      return false;
    }
    flow_.replace(secondId_, merged);
    flow_.remove(firstId_);
    moveResults(*followers);
    return true;
  }

private:
  /// Its outputs must be private enough that an exception may come before they are written.
  [[nodiscard]] bool isMergeable(const Sweep& sweep) const {
    const KernelCost cost = costOf(sweep);
    const auto isPlain = [&](const SweepOperand& operand) {
      return !isWritten(operand.role) || operand.isTotal() ||
             (operand.role != Role::Search && isUnshared(operand.owner));
    };
    return !sweep.mask && !sweep.isOrdered && !cost.mayRaise && !cost.hasEffects &&
           !isPlainCopy(sweep) && std::ranges::all_of(sweep.operands, isPlain);
  }

  [[nodiscard]] bool isUnshared(ValueId owner) const {
    return flow_.buffers.isNew(owner) && fn_[owner].block == fn_[secondId_].block &&
           std::ranges::all_of(flow_.buffers.escapesOf(owner), [&](ValueId escape) {
             return flow_.buffers.precedes(secondId_, escape);
           });
  }

  [[nodiscard]] bool anyPair(const auto& test) const {
    return std::ranges::any_of(first_.operands, [&](const SweepOperand& early) {
      return std::ranges::any_of(second_.operands, [&](const SweepOperand& late) {
        return early.hasMemory() && late.hasMemory() && test(early, late);
      });
    });
  }

  [[nodiscard]] bool shareAnArray() const {
    return anyPair([](const SweepOperand& early, const SweepOperand& late) {
      return late.role == Role::Read && early.isSameView(late);
    });
  }

  [[nodiscard]] bool areIndependent() const {
    return !anyPair([&](const SweepOperand& early, const SweepOperand& late) {
      const bool isHandedOn = early.role == Role::Write && early.isDense &&
                              late.role == Role::Read && early.isSameView(late);
      return (isWritten(early.role) || isWritten(late.role)) && !isHandedOn &&
             flow_.buffers.mayAlias(early.owner, late.owner);
    });
  }

  /// What lies between the two and is computed from the first's totals, if it can all wait, and if
  /// nothing else there needs the first's outputs.
  [[nodiscard]] std::optional<Values> findFollowers() const {
    Values followers;
    const auto follows = [&](ValueId id) {
      return std::ranges::any_of(fn_[id].args, [&](ValueId arg) {
        return arg == firstId_ || std::ranges::find(followers, arg) != followers.end();
      });
    };
    for (const ValueId id : flow_.buffers.between(firstId_, secondId_)) {
      const auto isTouched = [&](const SweepOperand& operand) {
        return isWritten(operand.role) && operand.hasMemory() &&
               flow_.buffers.mayTouch(id, operand.owner);
      };
      if (std::ranges::any_of(first_.operands, isTouched) ||
          (follows(id) && !isPure(fn_[id].op) && fn_[id].op != Op::Result)) {
        return std::nullopt;
      }
      if (follows(id)) {
        followers.push_back(id);
      }
    }
    return follows(secondId_) ? std::nullopt : std::optional(followers);
  }

  void moveResults(const Values& followers) {
    std::int64_t earlyParts = 0;
    for (const SweepOperand& operand : first_.operands) {
      earlyParts += std::ssize(operand.start);
    }
    forEachInstr(fn_, [&](ValueId id) {
      if (Instr& result = fn_[id]; result.op == Op::Result) {
        result.imm += result.args[0] == secondId_ ? earlyParts : 0;
        result.args[0] = result.args[0] == firstId_ ? secondId_ : result.args[0];
      }
    });
    for (const ValueId id : followers) {
      flow_.remove(id);
    }
    Values& instrs = fn_.blocks[fn_[secondId_].block].instrs;
    instrs.insert(std::ranges::find(instrs, secondId_) + 1, followers.begin(), followers.end());
  }

  SweepFlow& flow_;
  Function& fn_;
  ValueId firstId_;
  ValueId secondId_;
  const Sweep first_;
  const Sweep second_;
};

} // namespace

bool mergeSiblings(SweepFlow& flow) {
  const Values sweeps = flow.sweeps();
  bool changed = false;
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    for (std::size_t j = i + 1; j < sweeps.size() && j <= i + kFarthestPartner; ++j) {
      if (flow.fn[sweeps[i]].block == flow.fn[sweeps[j]].block &&
          SiblingMerger(flow, sweeps[i], sweeps[j]).run()) {
        changed = true;
        break;
      }
    }
  }
  return changed;
}

} // namespace mulga::passes
