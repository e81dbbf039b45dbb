// A kernel for GPUs. Each GPU gets its own PTX, when the kernel is first used on it.
#pragma once

#include "cuda/kernel.h"

namespace mulga::cuda {

/// Loads it on the current GPU at once.
std::unique_ptr<Kernel> loadDriverKernel(const ir::Module& module, const KernelNeeds& needs,
                                         const LoadOptions& options);

/// After a launch on a GPU has reported an error: which block and thread raised it. Else empty.
std::string takeFailedThread();

} // namespace mulga::cuda
