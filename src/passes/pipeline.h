#pragma once

#include "ir/function.h"

#include <stdexcept>

namespace mulga::passes {

enum class Target : std::uint8_t {
  Host,
  /// A CUDA kernel that runs on the host.
  CpuKernel,
  GpuKernel,
};

/// A fault of the compiler. The message names the pass.
struct PassFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Takes a linked module to the form that code generation needs. Throws `PassFailure`, or
/// `KernelRefusal`. With `debug`, a kernel on the CPU watches its shared memory, and one on a GPU
/// keeps its bounds checks.
///
/// The result is always verified. With `_MULGA_VERIFY` set so is each pass's, and `_MULGA_DUMP`
/// names a pass, or is `all`, after which to print the IR.
void optimize(ir::Module& module, Target target, bool debug = false);

/// Runs one pass by its name in the pipeline, for tests.
void runPass(ir::Module& module, std::string_view name);

} // namespace mulga::passes
