// PTX for a module, from the disk cache or from the back end.
#pragma once

#include "cuda/kernel.h"

namespace mulga::cuda {

/// May wait for the compile lock, so the caller must not hold the GIL.
std::string makePtx(const ir::Module& module, const LoadOptions& options, int capability);

/// The name of the kernel that the PTX defines.
std::string entryName(std::string_view ptx);

} // namespace mulga::cuda
