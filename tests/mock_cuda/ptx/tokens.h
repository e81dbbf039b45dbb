#pragma once

#include "ptx/program.h"

#include <optional>
#include <string_view>

namespace mock::ptx {

/// Throws CUDA_ERROR_INVALID_PTX.
[[noreturn]] void reject(const std::string& reason, std::string_view subject = {});

/// The type that a word such as ".u32" names.
std::optional<Type> typeNamed(std::string_view word);

struct Literal {
  Word value;
  int floatBits; // 0 for an integer
};

/// A text cut into words, numbers and punctuation. A dot starts a new word.
class Tokens {
public:
  explicit Tokens(std::string_view text);

  size_t position = 0;

  bool atEnd() const { return position >= tokens_.size(); }
  std::string_view peek(size_t ahead = 0) const;
  std::string_view next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  bool atLiteral() const;
  Literal literal();
  Word integer();
  int64_t optionalOffset();
  void skipLine();
  void skipBraces();
  /// Of the token last read.
  int line() const;

private:
  struct Token {
    std::string_view text;
    int line;
  };
  std::vector<Token> tokens_;
};

} // namespace mock::ptx
