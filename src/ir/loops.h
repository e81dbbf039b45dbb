// The shapes of loop that passes recognise.
#pragma once

#include "ir/function.h"
#include "ir/graph.h"

namespace mulga::ir {

/// Every loop's header has two predecessors, both jumps: one from outside and one back edge.
struct LoopEdges {
  BlockId preheader = kNone;
  BlockId latch = kNone;
};

LoopEdges edgesOf(const Graph& graph, int loop);

/// A loop over `index` in `[begin, end)`, whose header does nothing but test it:
///
///     header(index, ...):  branch (slt index, end), body, exit
struct CountedLoop : LoopEdges {
  int loop = -1;
  BlockId header = kNone;
  BlockId body = kNone;
  BlockId exit = kNone;
  ValueId index = kNone;
  /// The index's position among the header's parameters.
  int position = -1;
  ValueId begin = kNone;
  ValueId end = kNone;
};

std::optional<CountedLoop> matchCountedLoop(const Function& fn, const Graph& graph, int loop);

/// The trip count, if both bounds are constants.
std::optional<std::int64_t> constantTripCount(const Function& fn, const CountedLoop& loop);

/// The blocks outside the loop that its blocks go to.
std::vector<BlockId> exitsOf(const Function& fn, const Graph& graph, int loop);

/// Calls `visit(id)` for each instruction in the loop, inner loops included.
template <typename Visitor>
void forEachInstr(const Function& fn, const Loop& loop, Visitor&& visit) {
  for (const BlockId block : loop.blocks) {
    for (const ValueId id : fn.blocks[block].instrs) {
      visit(id);
    }
  }
}

} // namespace mulga::ir
