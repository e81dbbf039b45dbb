// Proves that the iterations of a loop may run in step.
#pragma once

#include "ir/loops.h"
#include "passes/buffers.h"

namespace mulga::passes {

using OwnerPairs = std::set<std::pair<ir::ValueId, ir::ValueId>>;

/// The pairs of owners that must not overlap for no iteration to touch memory that another writes.
/// Empty if that is not enough to know. The loop may only touch memory by `load` and `store`.
std::optional<OwnerPairs> proveIndependent(const ir::Function& fn, const Buffers& buffers,
                                           const ir::CountedLoop& loop);

} // namespace mulga::passes
