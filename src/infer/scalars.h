// Operators on bools, integers and floats. docs/semantics.md gives the rules.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

using frontend::Operator;

// Both are empty if the operator doesn't apply to such operands.
std::optional<Value> scalarUnary(Emitter& e, Operator op, const Value& operand);
std::optional<Value> scalarBinary(Emitter& e, Operator op, const Value& left, const Value& right);

/// Calls a function of C's maths library on floats of one type.
ir::ValueId callMath(ir::Builder& b, std::string_view name, ir::Values arguments);

} // namespace mulga::infer
