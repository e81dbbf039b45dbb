#include "ptx/statement.h"

#include <algorithm>

namespace mock::ptx {

bool Statement::take(std::string_view modifier) {
  return std::erase(modifiers, modifier) != 0;
}

std::optional<uint8_t> Statement::takeAny(std::initializer_list<std::string_view> choices) {
  uint8_t index = 0;
  for (std::string_view choice : choices) {
    if (take(choice)) {
      return index;
    }
    ++index;
  }
  return std::nullopt;
}

uint8_t Statement::takeOne(std::initializer_list<std::string_view> choices) {
  const std::optional<uint8_t> index = takeAny(choices);
  if (!index) {
    reject("a modifier such as " + std::string(*choices.begin()) + " is missing from", opcode);
  }
  return *index;
}

Type Statement::takeType() {
  for (auto modifier = modifiers.begin(); modifier != modifiers.end(); ++modifier) {
    if (const std::optional<Type> type = typeNamed(*modifier)) {
      modifiers.erase(modifier);
      return *type;
    }
  }
  reject("no known type in", opcode);
}

std::optional<Rounding> Statement::takeRounding() {
  const std::optional<uint8_t> index = takeAny({".rn", ".rz", ".rm", ".rp"});
  return index ? std::optional(Rounding{*index}) : std::nullopt;
}

bool Statement::hasFloatType() const {
  return std::ranges::any_of(modifiers, [](std::string_view modifier) {
    return typeNamed(modifier).value_or(Type()).isFloat();
  });
}

void Statement::expectOperands(size_t count) const {
  if (operands.size() != count) {
    reject("wrong number of operands for", opcode);
  }
}

Slot Statement::input(const Operand& operand, Type type) const {
  const bool isValue = operand.kind == Operand::Register || operand.kind == Operand::Constant ||
                       operand.kind == Operand::Symbol;
  const bool wouldConvert =
      operand.kind == Operand::Constant && type.isFloat() && operand.floatBits != type.bits;
  if (!isValue || wouldConvert || operand.offset != 0) {
    reject("unknown kind of input for", opcode);
  }
  return operand.slot;
}

Slot Statement::output(const Operand& operand) const {
  if (operand.kind != Operand::Register) {
    reject("unknown kind of result for", opcode);
  }
  return operand.slot;
}

void Statement::takeInputs(size_t first, size_t count) {
  expectOperands(first + count);
  for (size_t i = 0; i < count; ++i) {
    instruction.in[i] = input(operands[first + i], instruction.sourceType);
  }
}

void Statement::computes(Compute compute, size_t inputs) {
  takeInputs(1, inputs);
  instruction.out[0] = output(operands[0]);
  instruction.compute = compute;
}

void Statement::executes(Execute execute, size_t inputs) {
  computes(nullptr, inputs);
  instruction.execute = execute;
}

void decode(Statement& statement) {
  if (!(decodeControl(statement) || decodeMemory(statement) || decodeCollective(statement) ||
        decodeMove(statement) ||
        (statement.hasFloatType() ? decodeFloat(statement) : decodeInteger(statement)))) {
    reject("unknown instruction", statement.opcode);
  }
  if (!statement.modifiers.empty()) {
    reject("unknown modifier " + std::string(statement.modifiers[0]) + " of", statement.opcode);
  }
}

} // namespace mock::ptx
