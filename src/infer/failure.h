#pragma once

#include "ir/function.h"

#include <exception>

namespace mulga::infer {

/// The user's program cannot be compiled. It becomes a `TypingError`.
struct TypingFailure : std::exception {
  explicit TypingFailure(std::string message, std::string hint = {})
      : message(std::move(message)), hint(std::move(hint)) {}

  [[nodiscard]] const char* what() const noexcept override { return message.c_str(); }

  std::string message;
  /// What to do about it.
  std::string hint;
  /// Where in the user's code, then the calls that led there. Filled in as it propagates.
  std::vector<ir::LocationPtr> locations;
  /// The specialisation that holds the first location, as `name(argument types)`.
  std::string function;
  /// If a leaf of the arguments must be a constant, its position: see literals.h.
  int wantedLeaf = -1;
};

/// "1 item", "2 items".
inline std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

/// The library words a refusal as "what is wrong: what to do", or gives only the first part.
inline TypingFailure libraryRefusal(const std::string& text) {
  const std::size_t colon = text.find(": ");
  return colon == std::string::npos ? TypingFailure(text)
                                    : TypingFailure(text.substr(0, colon), text.substr(colon + 2));
}

} // namespace mulga::infer
