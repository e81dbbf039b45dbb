// Between NumPy's dtypes and the element fields of a type.
#pragma once

#include "python/api.h"

namespace mulga::python {

/// The type of kind `DType` for a datetime64, timedelta64 or structured dtype, or else null.
/// With `takesBytes`, also for a string or a plain void dtype, which only a field can have.
infer::TypeRef specialDType(PyArray_Descr* dtype, bool takesBytes = false);

/// Whether the dtype is that of the type's time or record element, in any byte order for a time.
bool isSpecialElement(const infer::Type& type, PyArray_Descr* dtype);

/// The dtype of the type's time or record element, as a new reference. A time's is native.
PyArray_Descr* specialDescriptor(const infer::Type& type);

} // namespace mulga::python
