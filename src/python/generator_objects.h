#pragma once

#include "python/api.h"

namespace mulga::python {

/// Creates `_core.GeneratorHandle`, which gives the package's class of generators a quick `next`.
void bindGeneratorObjects(nb::module_& module);

} // namespace mulga::python
