// More functions of `mulga._core`. mulga/_core.pyi documents them.
#pragma once

#include "python/api.h"

namespace mulga::python {

void bindMaintenanceFunctions(nb::module_& module);

} // namespace mulga::python
