#include "ptx/tokens.h"

#include "error.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace mock::ptx {
namespace {

bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

bool continuesWord(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$';
}

size_t lengthThrough(std::string_view rest, size_t from, std::string_view end) {
  const size_t found = rest.find(end, from);
  return found == std::string_view::npos ? rest.size() : found + end.size();
}

size_t tokenLength(std::string_view rest) {
  if (rest.starts_with("//")) {
    return lengthThrough(rest, 2, "\n");
  }
  if (rest.starts_with("/*")) {
    return lengthThrough(rest, 2, "*/");
  }
  if (rest[0] == '"') {
    return lengthThrough(rest, 1, "\"");
  }
  size_t length = 1;
  if (continuesWord(rest[0]) || rest[0] == '.' || rest[0] == '%') {
    while (length < rest.size() &&
           (continuesWord(rest[length]) || (isDigit(rest[0]) && rest[length] == '.'))) {
      ++length;
    }
  }
  return length;
}

Word parseDigits(std::string_view digits, int base) {
  Word value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end()) {
    reject("unknown form of number", digits);
  }
  return value;
}

} // namespace

void reject(const std::string& reason, std::string_view subject) {
  fail(CUDA_ERROR_INVALID_PTX,
       subject.empty() ? reason : reason + " '" + std::string(subject) + "'");
}

std::optional<Type> typeNamed(std::string_view word) {
  static constexpr std::pair<std::string_view, Type> kTypes[] = {
      {".pred", {Type::Predicate, 1}},
      {".b8", {Type::Bits, 8}},
      {".b16", {Type::Bits, 16}},
      {".b32", {Type::Bits, 32}},
      {".b64", {Type::Bits, 64}},
      {".u8", {Type::Unsigned, 8}},
      {".u16", {Type::Unsigned, 16}},
      {".u32", {Type::Unsigned, 32}},
      {".u64", {Type::Unsigned, 64}},
      {".s8", {Type::Signed, 8}},
      {".s16", {Type::Signed, 16}},
      {".s32", {Type::Signed, 32}},
      {".s64", {Type::Signed, 64}},
      {".f16", {Type::Float, 16}},
      {".f32", {Type::Float, 32}},
      {".f64", {Type::Float, 64}},
      {".bf16", {Type::BrainFloat, 16}},
      {".f16x2", {Type::Float, 16, 2}},
      {".bf16x2", {Type::BrainFloat, 16, 2}},
  };
  for (const auto& [name, type] : kTypes) {
    if (name == word) {
      return type;
    }
  }
  return std::nullopt;
}

Tokens::Tokens(std::string_view text) {
  for (int line = 1; !text.empty();) {
    const std::string_view token = text.substr(0, tokenLength(text));
    const bool isComment = token.starts_with("//") || token.starts_with("/*");
    if (!isComment && !std::isspace(static_cast<unsigned char>(token[0]))) {
      tokens_.push_back({token, line});
    }
    line += std::ranges::count(token, '\n');
    text.remove_prefix(token.size());
  }
}

std::string_view Tokens::peek(size_t ahead) const {
  return position + ahead < tokens_.size() ? tokens_[position + ahead].text : std::string_view();
}

std::string_view Tokens::next() {
  if (atEnd()) {
    reject("the text ends too soon");
  }
  return tokens_[position++].text;
}

bool Tokens::accept(std::string_view text) {
  const bool found = peek() == text;
  position += found ? 1 : 0;
  return found;
}

void Tokens::expect(std::string_view text) {
  if (const std::string_view found = next(); found != text) {
    reject("expected '" + std::string(text) + "', found", found);
  }
}

bool Tokens::atLiteral() const {
  return !atEnd() && (peek() == "-" || isDigit(peek()[0]));
}

Literal Tokens::literal() {
  if (accept("-")) {
    return {-integer(), 0};
  }
  std::string_view text = next();
  const int prefix = text.size() > 2 && text[0] == '0' ? std::tolower(text[1]) : 0;
  if (prefix == 'f' || prefix == 'd') {
    return {parseDigits(text.substr(2), 16), prefix == 'f' ? 32 : 64};
  }
  text.remove_suffix(text.ends_with('U') ? 1 : 0);
  if (prefix == 'x') {
    return {parseDigits(text.substr(2), 16), 0};
  }
  return {parseDigits(text, text.starts_with('0') ? 8 : 10), 0};
}

Word Tokens::integer() {
  const Literal found = literal();
  if (found.floatBits != 0) {
    reject("expected an integer");
  }
  return found.value;
}

int64_t Tokens::optionalOffset() {
  return accept("+") || peek() == "-" ? static_cast<int64_t>(integer()) : 0;
}

void Tokens::skipLine() {
  const int current = line();
  while (!atEnd() && tokens_[position].line == current) {
    ++position;
  }
}

void Tokens::skipBraces() {
  expect("{");
  for (int depth = 1; depth > 0;) {
    const std::string_view token = next();
    depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
  }
}

int Tokens::line() const {
  return position == 0 ? 1 : tokens_[position - 1].line;
}

} // namespace mock::ptx
