// Moves a loop into a function of its own, for the thread pool to run in chunks.
#pragma once

#include "passes/reductions.h"

namespace mulga::passes {

/// The detail of a `parallel`. Only the operations of its reductions are still valid.
struct ParallelDetail : ir::Detail {
  std::vector<Reduction> reductions;
};

/// Whether the block is in a loop that is still marked as parallel.
bool isInParallelLoop(const ir::Function& fn, const ir::Graph& graph, ir::BlockId block);

/// The loop's header and all that its body dominates, which includes the paths that raise.
std::vector<ir::BlockId> regionOf(const ir::Graph& graph, const ir::CountedLoop& loop);

/// Every parameter of the header but the index must be one of the reductions, and the region must
/// only be left through the header or by raising. The loop that remains combines the chunks'
/// results in order. Leaves both functions simplified.
void outlineLoop(ir::Module& module, std::size_t function, const ir::Graph& graph,
                 const ir::CountedLoop& loop, const std::vector<Reduction>& reductions);

} // namespace mulga::passes
