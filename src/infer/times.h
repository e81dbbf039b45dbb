// datetime64 and timedelta64: their units, and conversions between them.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// The suffix that NumPy prints, such as "[25ms]". It is empty for the generic unit.
std::string nameOf(TimeUnit unit);
std::optional<TimeUnit> timeUnitNamed(std::string_view suffix);

/// The coarsest time type that holds the values of both exactly, or null.
TypeRef joinTimes(const Type& a, const Type& b);

/// Converts any scalar as NumPy's `astype` does, without a branch. Raises OverflowError for a time
/// that the new unit cannot hold.
Value castToTime(Emitter& e, const Value& value, const Type& target);

} // namespace mulga::infer
