// The functions of a module that `mulga.pycc` has built.
#pragma once

#include "python/api.h"

namespace mulga::aot {

/// Loads the code in a record of mulga/pycc/_payload.py, and returns a builtin function.
/// `vectorMath` is the path of SLEEF, or empty if the code doesn't need it.
nb::object loadFunction(nb::handle module, nb::handle record, const std::string& vectorMath);

} // namespace mulga::aot
