// One instruction as written, and the decoders that turn it into an Instruction.
#pragma once

#include "ptx/tokens.h"

#include <initializer_list>

namespace mock::ptx {

struct Operand {
  enum Kind { Register, Constant, Symbol, Label, JumpTable, Callee, Address, Group, Clock };

  Kind kind = Register;
  Slot slot = kSink;
  int64_t offset = 0;            // of an address; or the index of a jump table
  int floatBits = 0;             // of a literal
  std::optional<Variable> named; // the variable that a symbol or an address names
  const Function* callee = nullptr;
  std::vector<Operand> elements; // of {a, b}, (a, b) or a|b
};

/// A decoder takes the modifiers that it knows. Any that is left makes the module invalid.
struct Statement {
  Function& function;
  Instruction instruction;
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;

  bool take(std::string_view modifier);
  /// The index of the one that is present.
  std::optional<uint8_t> takeAny(std::initializer_list<std::string_view> choices);
  uint8_t takeOne(std::initializer_list<std::string_view> choices);
  Type takeType();
  std::optional<Rounding> takeRounding();
  bool hasFloatType() const;

  void expectOperands(size_t count) const;
  Slot input(const Operand& operand, Type type) const;
  Slot output(const Operand& operand) const;
  /// Decodes `result, inputs...`.
  void computes(Compute compute, size_t inputs);
  void executes(Execute execute, size_t inputs);
  void takeInputs(size_t first, size_t count);
};

/// Each returns false if the opcode is not one of its own.
bool decodeControl(Statement& statement);
bool decodeMemory(Statement& statement);
bool decodeCollective(Statement& statement);
bool decodeMove(Statement& statement);
bool decodeFloat(Statement& statement);
bool decodeInteger(Statement& statement);

/// Runs the decoders. Rejects an unknown opcode or modifier.
void decode(Statement& statement);

} // namespace mock::ptx
