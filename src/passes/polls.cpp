#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/handlers.h"
#include "passes/lane_profit.h"
#include "passes/passes.h"
#include "passes/profit.h"
#include "passes/strips.h"

namespace mulga::passes {
namespace {

using namespace ir;

/// At even a microsecond each, this many iterations stay well within Ctrl-C's 0.2 s.
constexpr std::int64_t kStripLength = 1 << 16;
/// A loop with a constant trip count that runs fewer instructions counts as straight-line code.
constexpr std::int64_t kShortWork = 1 << 11;
/// Short loops go over the bits of an integer.
constexpr std::int64_t kTripsOfShortLoop = 64;
constexpr std::int64_t kUnbounded = std::int64_t{1} << 40;

/// Whether the value has fewer bits than the header's parameter that it replaces, if that is
/// positive.
bool losesBits(const Function& fn, ValueId value, ValueId param) {
  const Instr& step = fn[value];
  if (step.args.size() != 2 || step.args[0] != param) {
    return false;
  }
  const Instr& other = fn[step.args[1]];
  switch (step.op) {
  case Op::And:
    return other.op == Op::Sub && other.args[0] == param && fn.intValue(other.args[1]) == 1;
  case Op::LShr:
  case Op::AShr: return fn.intValue(step.args[1]) > 0;
  case Op::UDiv:
  case Op::FloorDiv: return fn.intValue(step.args[1]) > 1;
  default: return false;
  }
}

/// Matches a loop over the bits or digits of a number, such as `while n > 0: n //= 10`.
bool runsOutOfBits(const Function& fn, const Graph& graph, int loop) {
  const BlockId header = graph.loops()[loop].header;
  const Values& params = fn.blocks[header].params;
  if (fn.terminator(header).op != Op::Branch ||
      graph.isInLoop(fn.blocks[header].successors[1], loop)) {
    return false;
  }
  const Instr& test = fn[fn.terminator(header).args[0]];
  for (std::size_t i = 0; i < params.size(); ++i) {
    const ValueId next = fn.terminator(edgesOf(graph, loop).latch).args[i];
    const auto compares = [&](int position) {
      return test.args[position] == params[i] && fn.intValue(test.args[1 - position]) == 0;
    };
    const bool staysNegative = fn[next].op == Op::AShr || fn[next].op == Op::FloorDiv;
    if (losesBits(fn, next, params[i]) &&
        (((test.op == Op::SLt || test.op == Op::ULt) && compares(1)) ||
         (test.op == Op::Ne && !staysNegative && compares(0)))) {
      return true;
    }
  }
  return false;
}

/// The instructions that one iteration of each loop runs, if the loops inside it are short.
std::vector<std::int64_t> measureIterations(Function& fn, const Graph& graph) {
  std::vector<std::int64_t> work(graph.loops().size());
  for (const BlockId block : graph.order()) {
    if (const int loop = graph.loopOf(block); loop >= 0) {
      for (const ValueId id : fn.blocks[block].instrs) {
        const Op op = fn[id].op;
        const bool isHandling = op >= Op::Try && op <= Op::ErrorTask;
        const bool mayBeSlow =
            has(op, Effect) && !isHandling && op != Op::Random && op != Op::Atomic;
        work[loop] = std::min(work[loop] + (mayBeSlow ? kUnbounded : 1), kUnbounded);
      }
    }
  }
  for (int loop = static_cast<int>(work.size()) - 1; loop >= 0; --loop) {
    std::uint8_t& hints = fn.blocks[graph.loops()[loop].header].hints;
    hints |= work[loop] <= kShortWork && runsOutOfBits(fn, graph, loop) ? ShortLoop : 0;
    const auto counted = matchCountedLoop(fn, graph, loop);
    const std::int64_t trips =
        counted ? constantTripCount(fn, *counted).value_or(kUnbounded) : kUnbounded;
    std::int64_t total = (hints & ShortLoop) != 0 ? kTripsOfShortLoop * work[loop] : kUnbounded;
    if (trips <= kShortWork && trips * work[loop] <= kShortWork) {
      hints |= ShortLoop;
      total = trips * work[loop];
    }
    if (const int parent = graph.loops()[loop].parent; parent >= 0) {
      work[parent] = std::min(work[parent] + total, kUnbounded);
    }
  }
  return work;
}

} // namespace

void insertPolls(Function& fn) {
  const Graph graph(fn);
  const std::vector<std::int64_t> work = measureIterations(fn, graph);
  std::vector<std::pair<CountedLoop, BlockId>> toCut;
  for (int loop = 0; loop < std::ssize(work); ++loop) {
    const auto counted = matchCountedLoop(fn, graph, loop);
    std::uint8_t& hints = fn.blocks[graph.loops()[loop].header].hints;
    // LLVM can judge the row of a sweep by itself.
    if (graph.loops()[loop].isInnermost && (hints & Independent) == 0 &&
        !(counted && mayGainFromVectors(fn, graph, *counted))) {
      hints |= ScalarLoop;
    }
    const bool hasSlowThreads = (hints & ThreadLoop) != 0 && work[loop] > kShortWork;
    const bool fitsStrip = counted && work[loop] <= kShortWork &&
                           constantTripCount(fn, *counted).value_or(kUnbounded) <= kStripLength;
    if (((hints & (ShortLoop | BoundedLoop)) != 0 && !hasSlowThreads) ||
        (fitsStrip && isInLanes(fn, graph, loop))) {
      continue;
    }
    // A lane loop may stop short of the end of a strip, and strips inside it would need masks.
    const BlockId anchor = anchorOf(fn, graph, loop);
    if (counted && (hints & Cold) == 0 && !isInLanes(fn, graph, loop) && work[loop] <= kShortWork &&
        (anchor == kNone || canMoveAnchor(fn, graph, loop, anchor))) {
      toCut.emplace_back(*counted, anchor);
    } else if (anchor != kNone) {
      pollAtAnchor(fn, anchor);
    } else {
      Builder(fn, edgesOf(graph, loop).latch).emit(Op::Poll, Type::Void, {});
    }
  }
  for (const auto& [loop, anchor] : toCut) {
    if (constantTripCount(fn, loop).value_or(kUnbounded) > kStripLength) {
      const BlockId between = cutIntoStrips(fn, loop, kStripLength).exit;
      if (anchor != kNone) {
        moveAnchor(fn, loop, anchor, fn.blocks[between].successors[0]);
      }
    }
  }
  // Recursion can run long without any loop.
  for (BlockId block = 0; block < std::ssize(fn.blocks); ++block) {
    Values instrs;
    for (const ValueId id : fn.blocks[block].instrs) {
      if (fn[id].op == Op::StackRoom) {
        instrs.push_back(fn.addValue({.op = Op::Poll, .block = block}));
      }
      instrs.push_back(id);
    }
    fn.blocks[block].instrs = std::move(instrs);
  }
  dropAnchors(fn);
  compact(fn);
}

} // namespace mulga::passes
