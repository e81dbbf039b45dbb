// How strings, bytes and other buffers cross to and from the interpreter.
#pragma once

#include "python/api.h"
#include "runtime/context.h"

#include <span>

namespace mulga::python {

/// A `bytearray`, a `memoryview` or an `array.array`. Each can move or give up its memory while it
/// lives, unless that is exported.
bool isPlainBuffer(PyObject* object);

/// Gives the runtime what CPython knows about Unicode.
void installUnicodeHooks();

/// The type of a `str`, of `bytes` or of a buffer such as a `bytearray`. Null for other objects.
infer::TypeRef typeOfTextOrBuffer(PyObject* object);
/// Empty unless the object is a `str` or `bytes`.
std::optional<infer::Constant> freezeText(PyObject* object);

// As `box` and `unbox`.
PyObject* boxText(const infer::Type& type, const runtime::Word* words);
runtime::Word* unboxText(const infer::Type& type, PyObject* object, runtime::Word* words);
runtime::Word* unboxBuffer(const infer::Type& type, PyObject* object, runtime::Word* words);

/// The types to compile for, in order, should typing fail with each `str` as a run-time value:
/// each argument's strings as constants, and last all of them. Empty if there are no strings.
std::vector<infer::Types> typesWithConstantStrings(const infer::Types& types,
                                                   std::span<PyObject* const> arguments);

} // namespace mulga::python
