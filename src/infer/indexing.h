// Subscripts of arrays, lists and tuples.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

Value getItem(Emitter& e, const Value& container, const Value& subscript);
void setItem(Emitter& e, const Value& container, const Value& subscript, const Value& assigned);
void deleteItem(Emitter& e, const Value& container, const Value& index);

/// Each bound is an integer or None.
Value makeSlice(Emitter& e, const Values& bounds);

/// The item at a position that is known to be in range. Unless that is a constant, all the items
/// must have a common type.
Value tupleItemAt(Emitter& e, const Value& tuple, ir::ValueId position);

/// The element or view at a position on the first axis that is known to be in range.
Value arrayItemAt(Emitter& e, const Value& array, ir::ValueId position);

} // namespace mulga::infer
