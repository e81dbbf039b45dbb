// Bounds on floats, which settle checks such as those of `int(sqrt(n))` and `1 / (1 + exp(x))`.
#pragma once

#include "passes/ranges.h"

namespace mulga::passes {

/// The value of a comparison of floats, if it is always the same. Integers' bounds come from
/// `ranges`.
std::optional<bool> decideFloatComparison(const ir::Function& fn, Ranges& ranges,
                                          const ir::Instr& test);

} // namespace mulga::passes
