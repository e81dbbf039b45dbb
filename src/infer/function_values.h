// Functions of a declared signature, which are structs of the class `types.FunctionType`. The first
// field is a constant tuple type, of the result and the parameters. The second is the function
// itself where that is known, as for an argument, so that calls stay direct. In a typed container
// it is the number that the host has given to the function's machine code.
#pragma once

#include "infer/calls.h"

namespace mulga::infer {

/// The detail of an `interpret` that calls the function whose number is its first operand.
struct NumberedCall : ir::Detail {};

bool isFunctionValue(const Type& type);
bool convertsToFunctionValue(const Type& actual, const Type& declared);
/// The type for `refineDeclared`.
TypeRef refineFunctionValue(const TypeRef& actual, const Type& declared);
Value toFunctionValue(Emitter& e, const Value& value, const TypeRef& target);
Value callFunctionValue(Emitter& e, const Value& callee, const Arguments& arguments);

/// Converts to just that type, for code that was compiled without seeing the value.
Value asDeclared(Emitter& e, const Value& value, const TypeRef& declared);

} // namespace mulga::infer
