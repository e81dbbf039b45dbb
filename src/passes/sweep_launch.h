// Handing a sweep to the runtime. See runtime/sweep_plan.h.
#pragma once

#include "passes/kernels.h"

namespace mulga::passes {

/// The positions of an output and of an input that may share memory in a way that matters.
using Overlaps = std::vector<std::pair<std::size_t, std::size_t>>;

/// Emits a `launch` of a sweep in the form of sweep_forms.h. The tile function, if it needs one, is
/// added to `tiles`, and gets the number `firstTile` plus its position there.
///
/// If the sweep `isHot`, a short contiguous row is run without the runtime.
void emitLaunch(ir::Builder& b, const ir::Sweep& sweep, const Overlaps& overlaps, bool isHot,
                std::vector<ir::Function>& tiles, std::size_t firstTile);

} // namespace mulga::passes
