// `_core.Address`: the field of a pointer or a C function that comes from the interpreter.
// Compiled code sees it as a 0-d array of bytes. See infer/foreign_calls.h.
#pragma once

#include "python/api.h"
#include "runtime/context.h"

namespace mulga::python {

bool isAddress(PyObject* object);
infer::TypeRef typeOfAddress();
/// As `unbox` and `freeze`.
runtime::Word* unboxAddress(const infer::Type& type, PyObject* object, runtime::Word* words);
infer::Constant freezeAddress(nb::handle object);

void bindAddresses(nb::module_& module);

} // namespace mulga::python
