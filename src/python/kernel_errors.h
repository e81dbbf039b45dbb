// Says where a kernel on the CPU has failed. `place` has the three operands of an `ir::ThreadSite`.
#pragma once

#include "ir/cpu_kernels.h"
#include "runtime/context.h"

namespace mulga::python {

/// Adds the line, the block and the thread to the pending exception.
void nameFailingThread(const ir::LocationPtr& location, const runtime::Word* place);

/// Sets the exception, and returns the location for its traceback.
ir::LocationPtr raiseKernelFault(const ir::KernelFault& fault, runtime::Word conflict,
                                 const runtime::Word* place);

} // namespace mulga::python
