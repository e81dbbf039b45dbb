// Hands NumPy's sorting routines to the runtime.
#pragma once

namespace mulga::python {

void installSorters();

} // namespace mulga::python
