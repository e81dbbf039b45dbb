// Decides whether a `prange` loop gives the same result on threads.
#include "passes/outline.h"
#include "passes/passes.h"
#include "passes/races.h"

#include <algorithm>
#include <variant>

namespace mulga::passes {
namespace {

using namespace ir;

class Analysis {
public:
  Analysis(const Module& module, const Function& fn, const Graph& graph, const CountedLoop& loop)
      : module_(module), fn_(fn), graph_(graph), loop_(loop), region_(regionOf(graph, loop)) {}

  /// The reductions, or the reason why the loop must stay serial.
  std::variant<std::vector<Reduction>, std::string> run() {
    if (leavesEarly()) {
      return "it can be left early, by `break` or `return`";
    }
    std::vector<Reduction> reductions;
    for (const ValueId param : fn_.blocks[loop_.header].params) {
      if (param == loop_.index) {
        continue;
      }
      auto reduction = matchReduction(fn_, loop_, region_, param);
      if (!reduction) {
        return quotedName(fn_[param], "a variable") + " is carried from one iteration to the next, "
                                                      "or out of the loop, and is no reduction";
      }
      reductions.push_back(std::move(*reduction));
    }
    if (const auto name = findSharedWrite(module_, fn_, region_, loop_.index)) {
      return "different iterations write the same elements of " + *name;
    }
    return reductions;
  }

private:
  [[nodiscard]] bool leavesEarly() const {
    return std::any_of(region_.begin() + 1, region_.end(), [&](BlockId block) {
      const auto isOutside = [&](BlockId target) {
        return target != loop_.header && !graph_.dominates(loop_.body, target);
      };
      return fn_.terminator(block).op == Op::Return ||
             std::ranges::any_of(fn_.blocks[block].successors, isOutside);
    });
  }

  const Module& module_;
  const Function& fn_;
  const Graph& graph_;
  const CountedLoop& loop_;
  std::vector<BlockId> region_;
};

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
  const auto outcome = Analysis(module, fn, graph, *loop).run();
  if (const auto* reason = std::get_if<std::string>(&outcome)) {
    module.warnings.push_back(
        {"this prange loop runs on one thread: " + *reason, fn.terminator(header).location});
  } else {
    outlineLoop(module, function, graph, *loop, std::get<std::vector<Reduction>>(outcome));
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
