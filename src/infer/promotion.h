// The rules that say which type two others meet in, and which types fit a declared one.
#pragma once

#include "infer/type.h"

namespace mulga::infer {

/// NumPy's `promote_types`, except that signed with unsigned never gives a float.
Scalar promote(Scalar a, Scalar b);

/// The type that holds values of both, where paths meet. Null if there is none.
TypeRef join(const TypeRef& a, const TypeRef& b);

/// The same for the items of lists, where `Unbound` stands for none at all.
TypeRef joinListItems(const TypeRef& a, const TypeRef& b);
/// The type with a list for each display. Throws `TypingFailure` if one's items have no join.
TypeRef displaysAsLists(const TypeRef& type);
/// Whether they differ at most in their marks, so that one list may be seen as either.
bool haveSameStorage(const TypeRef& a, const TypeRef& b);

/// Costs below this one come only from a more general array or optional type.
constexpr std::int64_t kLeastScalarConversionCost = 1 << 12;

/// How badly a value fits a declared type: 0 for an exact match, more for a safe conversion, and
/// far more for one that narrows. Empty if it doesn't fit at all.
std::optional<std::int64_t> conversionCost(const Type& actual, const Type& declared);

/// The type that a function is specialised for when `actual` is passed for `declared`. Scalars take
/// the declared type, but arrays keep what is known of their layout and access.
TypeRef refineDeclared(const TypeRef& actual, const TypeRef& declared);

} // namespace mulga::infer
