// Decides whether a `prange` loop gives the same result on threads.
#include "passes/outline.h"
#include "passes/passes.h"
#include "passes/privatize.h"
#include "passes/races.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

bool leavesEarly(const Function& fn, const Graph& graph, const CountedLoop& loop,
                 const std::vector<BlockId>& region) {
  const auto isOutside = [&](BlockId target) {
    return target != loop.header && !graph.dominates(loop.body, target);
  };
  return std::any_of(region.begin() + 1, region.end(), [&](BlockId block) {
    return fn.terminator(block).op == Op::Return ||
           std::ranges::any_of(fn.blocks[block].successors, isOutside);
  });
}

/// Makes array reductions of the writes, if they all are.
bool privatize(Function& fn, const Graph& graph, const CountedLoop& loop,
               const std::vector<BlockId>& region, const std::vector<SharedWrite>& writes) {
  Values buffers;
  for (const SharedWrite& write : writes) {
    if (std::ranges::count(buffers, write.owner) == 0) {
      buffers.push_back(write.owner);
    }
  }
  return std::ranges::count(buffers, kNone) == 0 &&
         privatizeBuffers(fn, graph, loop, region, buffers);
}

/// Returns the reason why the loop must stay serial, if it must.
std::optional<std::string> parallelize(Module& module, std::size_t function, const Graph& graph,
                                       const CountedLoop& loop) {
  Function& fn = module.functions[function];
  const std::vector<BlockId> region = regionOf(graph, loop);
  if (leavesEarly(fn, graph, loop, region)) {
    return "it can be left early, by `break` or `return`";
  }
  std::vector<Reduction> reductions;
  for (const ValueId param : fn.blocks[loop.header].params) {
    if (auto reduction =
            param != loop.index ? matchReduction(fn, loop, region, param) : std::nullopt) {
      reductions.push_back(std::move(*reduction));
    } else if (param != loop.index) {
      return quotedName(fn[param], "a variable") +
             " is carried from one iteration to the next, or out of the loop, and is no reduction";
    }
  }
  const std::vector<SharedWrite> writes = findSharedWrites(module, fn, region, loop.index);
  if (writes.empty()) {
    outlineLoop(module, function, graph, loop, reductions);
  } else if (!privatize(fn, graph, loop, region, writes)) {
    return "different iterations write the same elements of " + writes[0].name;
  }
  return std::nullopt;
}

/// Deals with the first loop that is still marked. Returns false if there is none.
bool parallelizeNext(Module& module, std::size_t function) {
  Function& fn = module.functions[function];
  const auto isMarked = [](const Block& block) { return (block.hints & ParallelLoop) != 0; };
  const auto marked = std::ranges::find_if(fn.blocks, isMarked);
  if (marked == fn.blocks.end()) {
    return false;
  }
  marked->hints &= ~ParallelLoop;
  const auto header = static_cast<BlockId>(marked - fn.blocks.begin());
  const Graph graph(fn);
  const auto loop =
      graph.isHeader(header) ? matchCountedLoop(fn, graph, graph.loopOf(header)) : std::nullopt;
  if (!loop) {
    return true;
  }
  if (const auto reason = parallelize(module, function, graph, *loop)) {
    module.warnings.push_back(
        {"this prange loop runs on one thread: " + *reason, fn.terminator(header).location});
  }
  return true;
}

} // namespace

void parallelizeLoops(Module& module) {
  for (std::size_t function = 0; function < module.functions.size(); ++function) {
    while (parallelizeNext(module, function)) {
    }
  }
}

} // namespace mulga::passes
