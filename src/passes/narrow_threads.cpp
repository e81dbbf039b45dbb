//     for x in range(size):                 for x in range(min(size, n - first)):
//         if first + x < n:          ->         work(first + x)
//             work(first + x)
#include "ir/builder.h"
#include "passes/kernel_passes.h"
#include "passes/passes.h"
#include "passes/ranges.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// Numbers this small can be subtracted from one another.
constexpr std::int64_t kModest = std::int64_t{1} << 60;

class Narrower {
public:
  Narrower(Function& fn, const FunctionFacts& facts, const CountedLoop& loop)
      : fn_(fn), graph_(facts.graph), loop_(loop), b_(fn, loop.preheader),
        ranges_(facts, fn.blocks[loop.body].instrs[0]), begin_(loop.begin), end_(loop.end) {}

  /// Follows the chain of guards at the start of the body.
  void run() {
    for (BlockId block = loop_.body; isGuard(block);) {
      const std::vector<BlockId> sides = fn_.blocks[block].successors;
      const bool worksIfTrue = doesNothing(sides[1]);
      if (require(fn_.terminator(block).args[0], worksIfTrue)) {
        const ValueId outcome = b_.boolean(worksIfTrue);
        fn_.terminator(block).args[0] = outcome;
      }
      block = sides[worksIfTrue ? 0 : 1];
    }
  }

  void setBounds() {
    fn_.terminator(loop_.preheader).args[loop_.position] = begin_;
    fn_[fn_.blocks[loop_.header].instrs[0]].args[1] = end_;
  }

private:
  [[nodiscard]] bool onlyComputes(BlockId block) const {
    const Values& instrs = fn_.blocks[block].instrs;
    return std::all_of(instrs.begin(), instrs.end() - 1,
                       [&](ValueId id) { return isRemovable(fn_[id].op); });
  }

  [[nodiscard]] bool doesNothing(BlockId block) const {
    while (block != loop_.header && graph_.loopOf(block) == loop_.loop && onlyComputes(block) &&
           fn_.terminator(block).op == Op::Jump) {
      block = fn_.blocks[block].successors[0];
    }
    return block == loop_.header;
  }

  [[nodiscard]] bool isGuard(BlockId block) const {
    return fn_.terminator(block).op == Op::Branch && onlyComputes(block) &&
           std::ranges::any_of(fn_.blocks[block].successors,
                               [&](BlockId side) { return doesNothing(side); });
  }

  [[nodiscard]] bool varies(ValueId value) const {
    return graph_.isInLoop(fn_[value].block, loop_.loop);
  }

  bool isModest(ValueId value) { return ranges_.of(value).isWithin({-kModest, kModest}); }

  /// `c` if the value is exactly the index plus `c`.
  ValueId distanceFromIndex(ValueId value) {
    if (value == loop_.index) {
      return b_.i64(0);
    }
    const Instr instr = fn_[value];
    if (instr.op == Op::SExt || instr.op == Op::Trunc) {
      const bool fits = ranges_.of(instr.args[0]).isWithin(Interval::ofWidth(bitWidth(instr.type)));
      return fits ? distanceFromIndex(instr.args[0]) : kNone;
    }
    if ((instr.op != Op::Add && instr.op != Op::Sub) || instr.type != Type::I64 ||
        !isModest(value)) {
      return kNone;
    }
    const int moving = instr.op == Op::Add && varies(instr.args[1]) ? 1 : 0;
    const ValueId fixed = instr.args[1 - moving];
    const ValueId rest =
        varies(fixed) || !isModest(fixed) ? kNone : distanceFromIndex(instr.args[moving]);
    return rest != kNone ? b_.binary(instr.op, rest, fixed) : kNone;
  }

  /// Leaves out the threads for which the condition is otherwise. Returns whether all of them.
  bool require(ValueId condition, bool holds) {
    const Instr test = fn_[condition];
    if (!varies(condition)) {
      end_ = holds ? b_.select(condition, end_, b_.i64(0)) : b_.select(condition, b_.i64(0), end_);
      return true;
    }
    if (test.op == (holds ? Op::And : Op::Or)) {
      const bool isFirstKnown = require(test.args[0], holds);
      return require(test.args[1], holds) && isFirstKnown;
    }
    const bool isEquality = test.op == (holds ? Op::Eq : Op::Ne);
    if (!isEquality && test.op != Op::SLt && test.op != Op::SLe) {
      return false;
    }
    const int moving = varies(test.args[0]) ? 0 : 1;
    const ValueId crossing = findCrossing(test.args[moving], test.args[1 - moving]);
    if (crossing == kNone) {
      return false;
    }
    const bool keepsCrossing = isEquality || (test.op == Op::SLe) == holds;
    const bool isUpperBound = (moving == 0) == holds;
    if (isEquality || isUpperBound) {
      end_ = b_.binary(Op::SMin, end_, b_.add(crossing, b_.i64(keepsCrossing ? 1 : 0)));
    }
    if (isEquality || !isUpperBound) {
      begin_ = b_.binary(Op::SMax, begin_, b_.add(crossing, b_.i64(keepsCrossing ? 0 : 1)));
    }
    return true;
  }

  /// The index at which the two are equal, or one that is as far outside the loop.
  ValueId findCrossing(ValueId moving, ValueId fixed) {
    const ValueId distance =
        varies(fixed) || fn_[fixed].type == Type::I1 ? kNone : distanceFromIndex(moving);
    if (distance == kNone) {
      return kNone;
    }
    ValueId limit = b_.convert(Op::SExt, fixed, Type::I64);
    if (!isModest(fixed)) {
      limit = b_.binary(Op::SMin, limit, b_.i64(2 * kModest));
      limit = b_.binary(Op::SMax, limit, b_.i64(-2 * kModest));
    }
    return b_.sub(limit, distance);
  }

  Function& fn_;
  const Graph& graph_;
  CountedLoop loop_;
  Builder b_;
  Ranges ranges_;
  ValueId begin_;
  ValueId end_;
};

} // namespace

void narrowThreadLoops(Function& fn) {
  const FunctionFacts facts(fn);
  const Graph& graph = facts.graph;
  // Intervals are read off the loops' bounds, so these only change at the end.
  std::vector<Narrower> narrowers;
  for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
    const Block& header = fn.blocks[graph.loops()[loop].header];
    const bool isPlain =
        (header.hints & (ThreadLoop | Cold)) == ThreadLoop && header.params.size() == 1;
    if (const auto counted = isPlain ? matchCountedLoop(fn, graph, loop) : std::nullopt) {
      narrowers.emplace_back(fn, facts, *counted).run();
    }
  }
  std::ranges::for_each(narrowers, &Narrower::setBounds);
  if (!narrowers.empty()) {
    simplify(fn);
    hoistInvariants(fn);
  }
}

} // namespace mulga::passes
