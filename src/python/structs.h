// How the library's structs cross to and from the interpreter. See mulga/_structs.py.
#pragma once

#include "python/box.h"
#include "runtime/adoption.h"

namespace mulga::python {

/// What a `_core.Handle` holds: a value, with a count of each of its references.
struct Held {
  /// Null until the handle is given a value.
  infer::TypeRef type;
  std::vector<runtime::Word> words;
};

/// Null if the object is no handle.
Held* asHandle(PyObject* object);
/// A new instance of a subclass of `_core.Handle`, or null with an exception set.
PyObject* makeHandle(PyTypeObject* handleClass, const infer::Type& type,
                     const runtime::Word* words);

/// The struct's class and a tuple of its fields, or None if the object stands for no struct.
nb::object takeApart(nb::handle object);

// As `box` and `unbox`.
PyObject* boxStruct(const infer::Type& type, const runtime::Word* words, Boxing boxing);
runtime::Word* unboxStruct(const infer::Type& type, PyObject* object, runtime::Word* words);

/// Takes a count of the owner that stays good after the call, and so may replace it by a proxy.
/// False if there is no memory.
bool keepOwner(runtime::Word& owner);

void settleAdoptionsNow();
/// Must follow every call into compiled code, with the GIL, while the arguments still exist.
inline void settleAdoptions() {
  if (runtime::hasUnsettledAdoptions.load(std::memory_order_relaxed)) [[unlikely]] {
    settleAdoptionsNow();
  }
}

void bindStructs(nb::module_& module);

} // namespace mulga::python
