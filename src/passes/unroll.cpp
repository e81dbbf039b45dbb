#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/loops.h"
#include "ir/regions.h"
#include "passes/passes.h"

namespace mulga::passes {
namespace {

using namespace ir;

/// Enough for the axes of a vector or a 5 x 5 stencil. Longer loops are left to LLVM.
constexpr std::int64_t kMostTrips = 8;
constexpr std::int64_t kMostInstructions = 400;
/// In values. A function this large is not made larger.
constexpr std::size_t kLargeFunction = 5000;

/// The trip count, if the loop is to be unrolled.
std::optional<std::int64_t> tripsToUnroll(const Function& fn, const Graph& graph, int loop) {
  const Loop& blocks = graph.loops()[loop];
  const auto counted =
      blocks.isInnermost && blocks.parent >= 0 ? matchCountedLoop(fn, graph, loop) : std::nullopt;
  if (!counted || (fn.blocks[blocks.header].hints & ParallelLoop) != 0) {
    return std::nullopt;
  }
  std::int64_t size = 0;
  forEachInstr(fn, blocks, [&](ValueId) { ++size; });
  const auto trips = constantTripCount(fn, *counted);
  return trips && *trips <= kMostTrips && *trips * size <= kMostInstructions ? trips : std::nullopt;
}

/// Puts a copy of the body ahead of the loop.
void peelIteration(Function& fn, BlockId header) {
  const Graph graph(fn);
  const LoopEdges edges = edgesOf(graph, graph.loopOf(header));
  const Copy copy = duplicateLoop(fn, graph, graph.loopOf(header));
  fn.blocks[edges.preheader].successors = {copy.blocks.at(header)};
  fn.blocks[copy.blocks.at(edges.latch)].successors = {header};
}

} // namespace

void unrollTinyLoops(Function& fn) {
  for (bool changed = true; changed && fn.values.size() < kLargeFunction;) {
    const Graph graph(fn);
    const Regions regions(fn, graph);
    std::vector<std::pair<BlockId, std::int64_t>> chosen;
    for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
      if (const auto trips = tripsToUnroll(fn, graph, loop); trips && !regions.isLeftOpenBy(loop)) {
        chosen.emplace_back(graph.loops()[loop].header, *trips);
      }
    }
    for (const auto& [header, trips] : chosen) {
      for (std::int64_t trip = 0; trip < trips; ++trip) {
        peelIteration(fn, header);
      }
      Builder(fn, header).jump(fn.blocks[header].successors[1]);
    }
    changed = !chosen.empty();
    if (changed) {
      simplify(fn);
    }
  }
}

} // namespace mulga::passes
