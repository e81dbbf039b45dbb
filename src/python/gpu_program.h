#pragma once

#include "infer/type.h"
#include "ir/kernel_options.h"

namespace mulga::python {

/// Attaches the options to a module that has been optimised for a GPU, with its source lines if
/// they are wanted. Throws `TypingFailure` if no GPU could load it.
void finishForGpu(ir::Module& module, const infer::Types& arguments, ir::KernelOptions options);

} // namespace mulga::python
