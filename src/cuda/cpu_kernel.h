// A kernel as compiled loops on the thread pool. A launch is over when it returns.
#pragma once

#include "cuda/kernel.h"

namespace mulga::cuda {

/// As on the GPUs that allow the most.
constexpr std::int64_t kMostSharedBytesOnCpu = std::int64_t{227} * 1024;

std::unique_ptr<Kernel> loadCpuKernel(const ir::Module& module, const KernelNeeds& needs,
                                      const LoadOptions& options);

} // namespace mulga::cuda
