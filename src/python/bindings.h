// The functions of `mulga._core`, by subject. mulga/_core.pyi documents them.
#pragma once

#include "python/dispatcher.h"

namespace mulga::python {

void bindDispatcherFunctions(nb::module_& module);
void bindCudaFunctions(nb::module_& module);
void bindCudaArrayFunctions(nb::module_& module);
void bindCudaLaunchFunctions(nb::module_& module);
void bindRemarkFunctions(nb::module_& module);
void bindLoopFunctions(nb::module_& module);
void bindUfuncFunctions(nb::module_& module);

/// Throws TypeError if the object is no dispatcher.
Dispatcher& requireDispatcher(nb::handle object);

} // namespace mulga::python
