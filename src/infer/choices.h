// A value that may be one of several functions. It holds which, so a call of it is a branch to
// direct calls, each of which is typed for its own arguments and may be inlined. The same goes for
// the generators of several functions.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// A constant function, a closure, or a choice of those.
bool isFunction(const Type& type);

/// The type that holds both, which are two functions or two generators.
TypeRef joinAsChoice(const TypeRef& a, const TypeRef& b);
/// Which of the choice's functions can hold one of this type.
std::optional<std::size_t> alternativeFor(const Type& choice, const TypeRef& function);
/// Whether the choice has room for all that the value may be.
bool fitsChoice(const Type& actual, const Type& choice);
Value convertToChoice(Emitter& e, const Value& value, const TypeRef& choice);

/// Applies `use` to the function that the choice holds, and joins the results.
Value withChosen(Emitter& e, const Value& choice, const std::function<Value(const Value&)>& use);

} // namespace mulga::infer
