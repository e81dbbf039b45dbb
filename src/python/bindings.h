// The functions of `mulga._core`, by subject. mulga/_core.pyi documents them.
#pragma once

#include "python/dispatcher.h"

namespace mulga::python {

/// All that compiled code needs set up before it runs, here or in a module of `mulga.pycc`.
void prepareRuntime();

void bindAheadOfTimeFunctions(nb::module_& module);
void bindDispatcherFunctions(nb::module_& module);
void bindCallbackFunctions(nb::module_& module);
void bindCudaFunctions(nb::module_& module);
void bindCudaArrayFunctions(nb::module_& module);
void bindCudaLaunchFunctions(nb::module_& module);
void bindRemarkFunctions(nb::module_& module);
void bindLoopFunctions(nb::module_& module);
void bindUfuncFunctions(nb::module_& module);

/// Has `packageAttribute` look there for all of Mulga's names, where Mulga is not installed.
void standInForPackage(nb::handle names);

/// Throws TypeError if the object is no dispatcher.
Dispatcher& requireDispatcher(nb::handle object);

} // namespace mulga::python
