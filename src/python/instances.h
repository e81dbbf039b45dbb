// The interpreter's side of an instance of a compiled class: `_core.Instance`, which shares the
// instance's cell, and `_core.Field`, which reads and writes it with no compiled code.
#pragma once

#include "python/box.h"

namespace mulga::python {

struct InstanceLayout;

/// Null unless instances of this struct type can exist.
const InstanceLayout* layoutOf(const infer::Type& type);
/// Null if the object is no `_core.Instance`.
infer::TypeRef typeOfCompiledInstance(PyObject* object);

/// A cell has one object for as long as the interpreter holds it, so that `is` works.
PyObject* boxCompiledInstance(const InstanceLayout& layout, const runtime::Word* words);
runtime::Word* unboxCompiledInstance(const infer::Type& type, PyObject* object,
                                     runtime::Word* words);

void bindInstances(nb::module_& module);

} // namespace mulga::python
