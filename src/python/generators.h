// How a `np.random.Generator` enters and leaves compiled code.
#pragma once

#include "python/api.h"
#include "runtime/context.h"

namespace mulga::python {

/// Whether it is a `np.random.Generator`. A subclass, which may change the methods, is not.
bool isGenerator(PyObject* object);
// These three are `unbox`, `box` and `freeze` for a generator.
runtime::Word* unboxGenerator(PyObject* object, runtime::Word* words);
PyObject* boxGenerator(const runtime::Word* words);
/// The constant refers to the object, which is kept for good, so the two share their state.
infer::Constant freezeGenerator(nb::handle object);

void bindGeneratorFunctions(nb::module_& module);

} // namespace mulga::python
