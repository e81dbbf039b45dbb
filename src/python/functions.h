// How closures, generators and choices of functions cross to and from the interpreter. The first
// two become handles, whose classes are in mulga/_closures.py.
#pragma once

#include "python/box.h"

namespace mulga::python {

// As `box` and `unbox`.
PyObject* boxFunction(const infer::Type& type, const runtime::Word* words, Boxing boxing);
runtime::Word* unboxFunction(const infer::Type& type, PyObject* object, runtime::Word* words);

} // namespace mulga::python
