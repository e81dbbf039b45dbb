// What `wrap` makes.
#pragma once

#include "python/api.h"

namespace mulga::python {

struct PythonObject : infer::HostObject {
  nb::object object;
};

} // namespace mulga::python
