// Array reductions. A loop that only folds values into a buffer's elements can give each group of
// iterations a buffer of its own, and fold those into the original afterwards:
//
//     for i in prange(n):          for g in prange(groups):
//         y += a[i]          ->        own[g] = 0;  for i in share(g): own[g] += a[i]
//                                  for g in range(groups): y += own[g]
#pragma once

#include "ir/loops.h"

#include <span>

namespace mulga::passes {

/// Does so for these buffers, and marks the loop over groups as parallel. `region` is the loop's.
/// Declines, changing nothing, unless each buffer is allocated by the function itself, before the
/// loop, and the region only updates its elements with one of `+ - * & | ^`.
bool privatizeBuffers(ir::Function& fn, const ir::Graph& graph, const ir::CountedLoop& loop,
                      std::span<const ir::BlockId> region, const ir::Values& buffers);

} // namespace mulga::passes
