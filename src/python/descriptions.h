// Types as the nested tuples that mulga/_descriptions.py turns into type objects.
#pragma once

#include "python/api.h"

namespace mulga::python {

nb::tuple describe(const infer::Type& type);
nb::tuple describe(const infer::Types& types);

infer::TypeRef typeFrom(nb::handle description);
infer::Types typesFrom(nb::handle descriptions);

} // namespace mulga::python
