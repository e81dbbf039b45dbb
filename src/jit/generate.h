// Reaches the back end, which lies beside this library and is loaded on first need.
#pragma once

#include "codegen/backend.h"

namespace mulga::jit {

/// Takes the compile lock, so the caller must not hold the GIL. Throws `std::runtime_error`.
codegen::Response generate(codegen::Request request);

/// Makes an object file for this machine and stores it in the disk cache. Threads that ask for one
/// key together, as a worker's first tasks do, wait for the first and take its result.
std::string generateIntoCache(const ir::Module& module, std::string_view key);

/// Tells apart any two processors that the same IR could be compiled differently for.
const std::string& processorId();

/// The address of a function of the C maths library or SLEEF, or null.
const void* findMathSymbol(std::string_view name);

} // namespace mulga::jit
