// `literally`. Where it meets an integer argument, typing fails and names that argument. A caller
// that knows the value then tries again, with a `Kind::Literal` in its place.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

TypeRef literalType(Scalar scalar, std::int64_t bits);
/// The constant that a literal stands for. Any other value passes unchanged.
Value fromLiteral(Emitter& e, const Value& value);

/// Returns the value if it is a constant.
Value requireConstant(Emitter& e, const Value& value);
/// The position of the argument that the failure wants as a constant, if it does.
std::optional<std::size_t> wantedArgument(const TypingFailure& failure, const Types& arguments);
/// Makes a literal of that argument and returns true. Or else has the failure ask this function's
/// own caller, if that may know the value.
bool supplyConstant(Emitter& e, TypingFailure& failure, Values& arguments);

} // namespace mulga::infer
