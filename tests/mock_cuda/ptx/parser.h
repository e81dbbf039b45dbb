// What the parser of modules and the parser of function bodies share.
#pragma once

#include "ptx/tokens.h"

#include <unordered_map>

namespace mock::ptx {

/// A name outside any function. One of the members is set.
struct Symbol {
  Function* function = nullptr;
  const Variable* variable = nullptr;
  std::optional<size_t> shared;
};
using Symbols = std::unordered_map<std::string_view, Symbol>;

/// Reads what follows the state space: `.align 8 .b8 name[16]`.
Variable parseVariable(Tokens& tokens, Space space, Type* element = nullptr);

/// Gives the variable the next aligned address after `used` bytes.
void place(Variable& variable, uint64_t& used);

/// Reads the braces of a function whose parameters have been placed.
void parseBody(Tokens& tokens, const Symbols& symbols, Program& program, Function& function);

} // namespace mock::ptx
