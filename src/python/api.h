// The headers of CPython, NumPy and nanobind, and handles on Python objects for the compiler.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL mulgaNumPyApi
#ifndef MULGA_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "infer/host.h"

namespace nb = nanobind;

namespace mulga::python {

/// Takes a new reference, or throws the pending exception if it is null.
nb::object checked(PyObject* result);

/// The result must be destroyed with the GIL held.
infer::Object wrap(nb::handle object);
nb::handle unwrap(const infer::Object& object);

struct PythonCode : infer::Code {
  using Code::Code;
  nb::object object;
};

infer::CodePtr decodeCode(nb::handle code);
nb::handle unwrapCode(const ir::Detail& code);
/// The line of the instruction at a bytecode offset, or the first line if it has none.
int lineAt(const ir::Detail& code, int offset);

/// A function of a module of the package, which is imported on first need.
nb::object packageAttribute(const char* module, const char* name);

} // namespace mulga::python
