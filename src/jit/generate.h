// Reaches the back end, which lies beside this library and is loaded on first need.
#pragma once

#include "codegen/backend.h"

namespace mulga::jit {

/// Takes the compile lock, so the caller must not hold the GIL. Throws `std::runtime_error`.
codegen::Response generate(codegen::Request request);

/// Tells apart any two processors that the same IR could be compiled differently for.
const std::string& processorId();

/// The address of a function of the C maths library or SLEEF, or null.
const void* findMathSymbol(std::string_view name);

} // namespace mulga::jit
