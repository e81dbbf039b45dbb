// The passes that only CUDA kernels go through.
#pragma once

#include "ir/function.h"

#include <stdexcept>

namespace mulga::passes {

/// Something that the user's kernel may not do.
struct KernelRefusal : std::runtime_error {
  KernelRefusal(const std::string& message, std::string hint, ir::LocationPtr location)
      : std::runtime_error(message), hint(std::move(hint)), location(std::move(location)) {}

  std::string hint;
  ir::LocationPtr location;
};

/// Throws `KernelRefusal` if the kernel needs the heap or the host's runtime. Needs: sweeps
/// lowered and buffers moved to the stack, which is how small array expressions pass.
void checkKernel(const ir::Module& module, bool runsOnCpu);

/// Turns a kernel into a host function that runs a whole grid: blocks in parallel, and each block's
/// threads in loops, which are cut wherever a thread waits for others. The grid's and the block's
/// three sizes, and the dynamic shared bytes, become its last parameters.
/// Needs: `checkKernel`.
void loopOverGrid(ir::Module& module, bool findsRaces);

/// Where a guard such as `if i < n` spares some threads all their work, leaves them out of the loop
/// over threads instead. Needs: loops versioned, since the guard is what proves their checks.
void narrowThreadLoops(ir::Function& fn);

} // namespace mulga::passes
