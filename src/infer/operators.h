// Python's operators, for operands of any type.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

Value unary(Emitter& e, frontend::Operator op, const Value& operand);
Value binary(Emitter& e, frontend::Operator op, const Value& left, const Value& right);
Value inPlace(Emitter& e, frontend::Operator op, const Value& left, const Value& right);
Value contains(Emitter& e, const Value& container, const Value& item);
ir::ValueId isSame(Emitter& e, const Value& left, const Value& right);
ir::ValueId truth(Emitter& e, const Value& value);

/// Whether `callOperatorFunction` takes this function of the `operator` module.
bool isOperatorFunction(std::string_view name);
Value callOperatorFunction(Emitter& e, std::string_view name, const Values& operands);

} // namespace mulga::infer
