#pragma once

#include "ir/loops.h"

namespace mulga::passes {

/// Whether the loop has been chosen for lanes, or is inside one that has.
bool isInLanes(const ir::Function& fn, const ir::Graph& graph, int loop);

/// Whether the loop has a form that lanes can run, and would be faster in them. Says nothing of
/// whether its iterations are independent.
bool mayGainFromLanes(const ir::Function& fn, const ir::Graph& graph, int loop);

} // namespace mulga::passes
