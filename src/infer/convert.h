// Conversions between types.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// Converts a scalar as C does. A complex number loses its imaginary part, and a time its unit.
Value cast(Emitter& e, const Value& value, Scalar target, Mark mark = Mark::Strong);

/// Converts to the element of an array, a dtype or a scalar type, which may also be a time.
Value castToElement(Emitter& e, const Value& value, const Type& target);

/// An integer or bool as an int64. A uint64 that doesn't fit becomes the largest that does.
ir::ValueId clampToInt64(Emitter& e, const Value& value);

/// A placeholder, whose leaves are all zeros.
Value zeroValue(Emitter& e, const TypeRef& type);

/// Converts to a type that `join` gave, or that has a `conversionCost`.
Value convert(Emitter& e, const Value& value, const TypeRef& target);

/// Gives an optional's content, and raises TypeError if it is None. Other values pass unchanged.
Value unwrap(Emitter& e, const Value& value);

/// Gives the element of a 0-d array, after `unwrap`. Other values pass unchanged.
Value unwrapScalar(Emitter& e, const Value& value);

/// Chooses between two values of one type.
Value select(Emitter& e, ir::ValueId condition, const Value& ifTrue, const Value& ifFalse);

} // namespace mulga::infer
