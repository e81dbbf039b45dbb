// From Python objects to types and machine words.
#pragma once

#include "python/api.h"
#include "runtime/context.h"

namespace mulga::python {

/// The type of an argument. Throws `TypingFailure`, or OverflowError for too large an int.
infer::TypeRef typeOf(nb::handle object);

/// If the object has exactly this type, writes its leaves and returns the word after them. Else
/// returns null. Allocates nothing for numbers, arrays and tuples, and never raises.
runtime::Word* unbox(const infer::Type& type, PyObject* object, runtime::Word* words);

/// Whether the dtype is that of the type's element, with its byte order.
bool isDTypeOf(const infer::Type& type, PyArray_Descr* dtype);

/// Any object: an array is copied, and what has no type of its own stays an object.
infer::Constant freeze(nb::handle object);

} // namespace mulga::python
