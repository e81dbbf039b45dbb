// Checks that depend on data, such as a zero divisor, keep a loop from being vectorised. So a strip
// of the loop first runs without them, and only notes whether any would have failed. If so, its
// stores are undone and the checked copy replays it, which raises at the right iteration.
#pragma once

#include "passes/checks.h"

#include <set>

namespace mulga::passes {

/// Whether the innermost loop is safe to run past the checks that remain once those in `relaxed`
/// are gone, and is likely to be vectorised if it does.
bool canSpeculate(const ir::Function& fn, const ir::Graph& graph, const ir::CountedLoop& loop,
                  const std::set<ir::ValueId>& relaxed);

/// Versions the loop for both the relaxations and the speculation. `canRunFast` is their test.
void speculate(ir::Function& fn, const ir::CountedLoop& loop,
               const std::vector<Relaxation>& relaxations, ir::ValueId canRunFast);

/// Duplicates a loop and marks the copy as cold. Returns a block that nothing leads to
/// yet, which enters the copy with the original's first values.
ir::BlockId addCheckedCopy(ir::Function& fn, const ir::Graph& graph, int loop);

} // namespace mulga::passes
