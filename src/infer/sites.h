// What the host needs in order to raise or print on behalf of compiled code.
#pragma once

#include "infer/type.h"

namespace mulga::infer {

/// An error that the language itself raises. `name` is that of a builtin exception class.
struct BuiltinError : ir::Detail {
  /// A pattern for `str.format`, whose arguments are the instruction's integer operands.
  std::string message;
  /// If not empty, it is used when the first operand is negative.
  std::string messageIfNegative;
  bool firstIsUnsigned = false;
};

/// A value to raise, or a tuple `(values, sep, end, flush)` to print. The instruction's operands
/// are its leaves.
struct ValueSite : ir::Detail {
  TypeRef type;
};

inline ir::DetailPtr builtinError(std::string className, std::string message,
                                  bool firstIsUnsigned = false) {
  auto site = std::make_shared<BuiltinError>();
  site->name = std::move(className);
  site->message = std::move(message);
  site->firstIsUnsigned = firstIsUnsigned;
  return site;
}

inline ir::DetailPtr valueSite(TypeRef type) {
  auto site = std::make_shared<ValueSite>();
  site->name = type->is(Kind::Exception) ? nameOf(*type) : "";
  site->type = std::move(type);
  return site;
}

} // namespace mulga::infer
