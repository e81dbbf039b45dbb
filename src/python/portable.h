// Types and sites as plain Python data, which `mulga.pycc` pickles into the modules that it builds.
#pragma once

#include "python/api.h"

namespace mulga::python {

/// These throw `TypingFailure` for what cannot be made again without the package.
nb::object exportType(const infer::Type& type);
nb::object exportSite(const ir::Site& site);

infer::TypeRef importType(nb::handle data);
ir::Site importSite(nb::handle data);

} // namespace mulga::python
