#pragma once

#include "ir/kernel_options.h"

namespace llvm {
class Function;
} // namespace llvm

namespace mulga::codegen {

/// Gives a kernel its launch bounds, or a device function the symbol that other code calls.
void finishGpuEntry(llvm::Function& entry, const ir::Function& source,
                    const ir::KernelOptions& options);

} // namespace mulga::codegen
