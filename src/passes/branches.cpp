#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/regions.h"
#include "passes/simplify.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// A diamond becomes selects only while that is no more work than a mispredicted branch would be on
/// average. LLVM goes further where it pays; this is enough to uncover minima, maxima and flags.
constexpr std::size_t kMostSpeculated = 2;
constexpr int kMostSelects = 2;

class BranchSimplifier {
public:
  explicit BranchSimplifier(Function& fn) : fn_(fn) {}

  bool run() {
    const Graph graph(fn_);
    for (const BlockId block : graph.order()) {
      if (fn_.terminator(block).op == Op::Branch && !opensRegion(fn_, block)) {
        guessOutcome(block);
        changed_ = foldCondition(block) || makeCheck(block) || makeSelects(block) || changed_;
      }
    }
    joinChains();
    return changed_;
  }

private:
  bool foldCondition(BlockId block) {
    std::vector<BlockId>& successors = fn_.blocks[block].successors;
    ValueId& condition = fn_.terminator(block).args[0];
    if (const auto known = fn_.intValue(condition)) {
      Builder(fn_, block).jump(successors[*known != 0 ? 0 : 1]);
      return true;
    }
    if (const Instr& test = fn_[condition]; test.op == Op::Xor && fn_.intValue(test.args[1]) == 1) {
      condition = test.args[0];
      std::swap(successors[0], successors[1]);
      fn_.terminator(block).imm *= -1;
    }
    return false;
  }

  /// A side that only checks, beside one that does nothing, is there to find out what has gone
  /// wrong.
  void guessOutcome(BlockId block) {
    const auto onlyChecks = [&](BlockId side) {
      const Values& instrs = fn_.blocks[side].instrs;
      const auto isCheck = [&](ValueId id) { return fn_[id].op == Op::Check; };
      return fn_.terminator(side).op == Op::Jump && fn_.terminator(side).args.empty() &&
             std::ranges::any_of(instrs, isCheck) &&
             std::all_of(instrs.begin(), instrs.end() - 1,
                         [&](ValueId id) { return isCheck(id) || isPure(fn_[id].op); });
    };
    const std::vector<BlockId>& sides = fn_.blocks[block].successors;
    for (const int side : {0, 1}) {
      if (onlyChecks(sides[side]) && fn_.blocks[sides[1 - side]].instrs.size() == 1 &&
          fn_.blocks[sides[0]].successors == fn_.blocks[sides[1]].successors) {
        fn_.terminator(block).imm = side == 0 ? -1 : 1;
      }
    }
  }

  /// The `raise` that is all that happens from this block on, if so.
  [[nodiscard]] const Instr* bareRaise(BlockId block) const {
    if (fn_.blocks[block].instrs.size() == 1 && fn_.terminator(block).op == Op::Jump) {
      block = fn_.blocks[block].successors[0];
    }
    const Instr& last = fn_.terminator(block);
    const auto isCounted = [&](ValueId arg) { return fn_[arg].type == Type::Ref; };
    const bool isBare = last.op == Op::Raise && fn_.blocks[block].instrs.size() == 1 &&
                        fn_.blocks[block].params.empty() &&
                        std::ranges::none_of(last.args, isCounted);
    return isBare ? &last : nullptr;
  }

  bool makeCheck(BlockId block) {
    for (const int side : {1, 0}) {
      if (const Instr* found = bareRaise(fn_.blocks[block].successors[side])) {
        const Instr raise = *found;
        const ValueId condition = fn_.terminator(block).args[0];
        Builder b(fn_, block);
        b.location = raise.location;
        b.check(side == 1 ? condition : b.negate(condition), raise.detail, raise.args);
        b.jump(fn_.blocks[block].successors[1 - side]);
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool isCheapArm(BlockId arm) const {
    const Values& instrs = fn_.blocks[arm].instrs;
    return instrs.size() <= kMostSpeculated + 1 && fn_.terminator(arm).op == Op::Jump &&
           std::all_of(instrs.begin(), instrs.end() - 1,
                       [&](ValueId id) { return isPure(fn_[id].op) && !has(fn_[id].op, Costly); });
  }

  bool makeSelects(BlockId block) {
    const std::vector<BlockId> arms = fn_.blocks[block].successors;
    if (!isCheapArm(arms[0]) || !isCheapArm(arms[1]) ||
        fn_.blocks[arms[0]].successors != fn_.blocks[arms[1]].successors) {
      return false;
    }
    Values args = fn_.terminator(arms[0]).args;
    const Values otherArgs = fn_.terminator(arms[1]).args;
    int selects = 0;
    for (std::size_t i = 0; i < args.size(); ++i) {
      selects += args[i] != otherArgs[i] ? 1 : 0;
    }
    if (selects > kMostSelects) {
      return false;
    }
    for (const BlockId arm : arms) {
      Values& from = fn_.blocks[arm].instrs;
      Values& to = fn_.blocks[block].instrs;
      std::for_each(from.begin(), from.end() - 1, [&](ValueId id) { fn_[id].block = block; });
      to.insert(to.end() - 1, from.begin(), from.end() - 1);
      from.erase(from.begin(), from.end() - 1);
    }
    const ValueId condition = fn_.terminator(block).args[0];
    Builder b(fn_, block);
    for (std::size_t i = 0; i < args.size(); ++i) {
      args[i] = b.select(condition, args[i], otherArgs[i]);
    }
    b.jump(fn_.blocks[arms[0]].successors[0], std::move(args));
    return true;
  }

  void joinChains() {
    const Graph graph(fn_);
    ValueMap replacements;
    for (const BlockId id : graph.order()) {
      Block& block = fn_.blocks[id];
      while (block.successors.size() == 1 && graph.predecessors(block.successors[0]).size() == 1) {
        Block next = std::exchange(fn_.blocks[block.successors[0]], {});
        for (std::size_t i = 0; i < next.params.size(); ++i) {
          replacements.set(next.params[i], fn_.terminator(id).args[i]);
        }
        block.instrs.pop_back();
        for (const ValueId instr : next.instrs) {
          fn_[instr].block = id;
          block.instrs.push_back(instr);
        }
        block.successors = std::move(next.successors);
        changed_ = true;
      }
    }
    replaceUses(fn_, replacements);
  }

  Function& fn_;
  bool changed_ = false;
};

} // namespace

bool simplifyBranches(Function& fn) {
  return BranchSimplifier(fn).run();
}

} // namespace mulga::passes
