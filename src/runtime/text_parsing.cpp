// Reading numbers as Python's `int` and `float` do.
#include "runtime/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <new>

namespace mulga::runtime {
namespace {

using std::int64_t;
using std::uint64_t;

/// As mulga/_lib/text_numbers.py knows them.
enum Outcome : int64_t { Read, Invalid, TooLarge, NoMemory }; // NOLINT

template <typename Number>
struct Parsed {
  Outcome outcome;
  Number value;
};

constexpr bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

/// The text in lower-case ASCII, without the space around it. Digits of any script count.
std::string normalized(const Text& text, bool isBytes) {
  const auto isBlank = [&](char32_t c) { return isSpace(c, isBytes || c < kAsciiEnd); };
  int64_t start = 0;
  int64_t end = text.length;
  while (start < end && isBlank(text[start])) {
    ++start;
  }
  while (start < end && isBlank(text[end - 1])) {
    --end;
  }
  std::string ascii(end - start, '?');
  for (int64_t i = start; i < end; ++i) {
    if (const char32_t c = text[i]; c < kAsciiEnd) {
      ascii[i - start] = static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    } else if (const int digit = isBytes ? -1 : unicodeHooks().decimalValue(c); digit >= 0) {
      ascii[i - start] = static_cast<char>('0' + digit);
    }
  }
  return ascii;
}

/// Returns whether it was a minus.
bool takeSign(std::string_view& rest) {
  const bool isNegative = rest.starts_with('-');
  rest.remove_prefix(isNegative || rest.starts_with('+') ? 1 : 0);
  return isNegative;
}

/// Takes a prefix such as "0x" if it suits the base, and returns the base to read in.
int64_t takePrefix(std::string_view& rest, int64_t base) {
  for (const auto& [prefix, own] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if ((base == 0 || base == own) && rest.starts_with(prefix)) {
      rest.remove_prefix(rest.substr(2).starts_with('_') ? 3 : 2);
      return own;
    }
  }
  // Without a base, only zero may start with 0, which base 1 sees to.
  if (base == 0) {
    return rest.starts_with('0') ? 1 : 10;
  }
  return base;
}

Parsed<int64_t> readInteger(std::string_view rest, int64_t givenBase) {
  const bool isNegative = takeSign(rest);
  const int64_t base = takePrefix(rest, givenBase);
  uint64_t magnitude = 0;
  bool overflows = false;
  bool followsDigit = false;
  for (const char c : rest) {
    if (c == '_' && followsDigit) {
      followsDigit = false;
      continue;
    }
    const int digit = isDigit(c) ? c - '0' : c - 'a' + 10;
    if ((!isDigit(c) && (c < 'a' || c > 'z')) || digit >= base) {
      return {Invalid, 0};
    }
    overflows |= __builtin_mul_overflow(magnitude, base, &magnitude);
    overflows |= __builtin_add_overflow(magnitude, digit, &magnitude);
    followsDigit = true;
  }
  if (!followsDigit) {
    return {Invalid, 0};
  }
  overflows |= magnitude > uint64_t{INT64_MAX} + (isNegative ? 1 : 0);
  return {overflows ? TooLarge : Read, static_cast<int64_t>(isNegative ? -magnitude : magnitude)};
}

/// For a well-formed number that is out of range: whether it is large rather than tiny.
bool isHuge(std::string_view number) {
  const std::size_t mark = std::min(number.find('e'), number.size());
  const auto point = static_cast<double>(std::min(number.find('.'), mark));
  const auto firstDigit = static_cast<double>(number.find_first_of("123456789"));
  const std::string exponent(number.substr(std::min(mark + 1, number.size())));
  return point - firstDigit + static_cast<double>(std::strtoll(exponent.c_str(), nullptr, 10)) > 0;
}

Parsed<double> readFloat(std::string text) {
  for (std::size_t i = text.find('_'); i != std::string::npos; i = text.find('_', i + 1)) {
    if (i == 0 || !isDigit(text[i - 1]) || !isDigit(text[i + 1])) {
      return {Invalid, 0};
    }
  }
  std::erase(text, '_');
  std::string_view rest = text;
  const bool isNegative = takeSign(rest);
  double value = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  // C++ would also take a second sign, and "nan(...)".
  if (error == std::errc::invalid_argument || end != rest.data() + rest.size() ||
      rest.starts_with('-') || rest.ends_with(')')) {
    return {Invalid, 0};
  }
  if (error == std::errc::result_out_of_range) {
    value = isHuge(rest) ? HUGE_VAL : 0;
  }
  return {Read, isNegative ? -value : value};
}

void parseInteger(Parsed<int64_t>& parsed, const Text& text, int64_t isBytes, int64_t base) {
  try {
    parsed = readInteger(normalized(text, isBytes != 0), base);
  } catch (const std::bad_alloc&) {
    parsed = {NoMemory, 0};
  }
}

void parseFloat(Parsed<double>& parsed, const Text& text, int64_t isBytes) {
  try {
    parsed = readFloat(normalized(text, isBytes != 0));
  } catch (const std::bad_alloc&) {
    parsed = {NoMemory, 0};
  }
}

} // namespace

std::span<const TextFunction> textParsingFunctions() {
  static const std::array functions = {
      exported<parseFloat>("parse_float"),
      exported<parseInteger>("parse_integer"),
  };
  return functions;
}

} // namespace mulga::runtime
