// Numbers as text, and Python's format specifications.
#include "runtime/half.h"
#include "runtime/text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <clocale>
#include <cmath>

namespace mulga::runtime {
namespace {

using std::int64_t;
using std::uint64_t;

std::u32string widened(std::string_view ascii) {
  return {ascii.begin(), ascii.end()};
}

/// `[[fill]align][sign][z][#][0][width][grouping][.precision][type]`. What is absent is 0 or -1.
struct Spec {
  char32_t fill = 0;
  char32_t align = 0;
  char32_t sign = 0;
  bool dropsSignOfZero = false;
  bool isAlternate = false;
  bool padsWithZeros = false;
  int64_t width = -1;
  char32_t grouping = 0;
  int64_t precision = -1;
  char32_t type = 0;

  [[nodiscard]] bool hasType(std::u32string_view types) const {
    return types.find(type) != std::u32string_view::npos;
  }
};

class SpecReader {
public:
  explicit SpecReader(const Text& text) : text_(text) {}

  Spec read(std::string_view className) {
    Spec spec;
    constexpr std::u32string_view kAlignments = U"<>=^";
    if (text_.length > 1 && kAlignments.find(text_[1]) != std::u32string_view::npos) {
      spec.fill = text_[position_++] | kIsGiven;
    }
    spec.align = take(kAlignments);
    spec.sign = take(U"+- ");
    spec.dropsSignOfZero = take(U"z") != 0;
    spec.isAlternate = take(U"#") != 0;
    spec.padsWithZeros = spec.fill == 0 && take(U"0") != 0;
    spec.fill = spec.fill != 0 ? spec.fill & ~kIsGiven : U" 0"[spec.padsWithZeros ? 1 : 0];
    spec.width = takeNumber();
    spec.grouping = take(U",_");
    const bool hasPoint = take(U".") != 0;
    spec.precision = hasPoint ? takeNumber() : -1;
    if (hasPoint && spec.precision < 0) {
      throw BadValue("Format specifier missing precision");
    }
    spec.type = position_ < text_.length ? text_[position_++] : 0;
    if (position_ < text_.length) {
      throw BadValue(U"Invalid format specifier " + quoted(text_, false) +
                     widened(" for object of type '" + std::string(className) + "'"));
    }
    if (spec.grouping != 0 && spec.type != 0 && !spec.hasType(U"deEfFgG%") &&
        !(spec.grouping == '_' && spec.hasType(U"boxX"))) {
      throw BadValue(U"Cannot specify '" + std::u32string{spec.grouping} + U"' with '" + spec.type +
                     U"'.");
    }
    return spec;
  }

private:
  /// Tells a fill of U+0000 from none.
  static constexpr char32_t kIsGiven = 1U << 31;

  char32_t take(std::u32string_view choices) {
    const bool isThere =
        position_ < text_.length && choices.find(text_[position_]) != std::u32string_view::npos;
    return isThere ? text_[position_++] : 0;
  }

  int64_t takeNumber() {
    int64_t number = -1;
    while (const char32_t digit = take(U"0123456789")) {
      if (number > (INT64_MAX - 9) / 10) {
        throw BadValue("Too many decimal digits in format string");
      }
      number = (std::max(number, int64_t{0}) * 10) + (digit - '0');
    }
    return number;
  }

  const Text& text_;
  int64_t position_ = 0;
};

[[noreturn]] void refuseType(const Spec& spec, std::string_view className) {
  throw BadValue(U"Unknown format code '" + std::u32string{spec.type} +
                 widened("' for object of type '" + std::string(className) + "'"));
}

void refuseIf(bool isWrong, std::string_view message) {
  if (isWrong) {
    throw BadValue(message);
  }
}

/// Pads to the width. With '=', the padding comes between the head and the body.
Text aligned(const Spec& spec, char32_t align, std::string_view head, const Text& body) {
  const int64_t padding = std::max(spec.width - std::ssize(head) - body.length, int64_t{0});
  const int64_t fillWidth = widthNeeded(viewOf(std::u32string_view(&spec.fill, 1)));
  TextWriter writer(checkedLength(1, padding, std::ssize(head) + body.length),
                    std::max(fillWidth, body.width));
  const int64_t centered = align == '^' ? padding / 2 : 0;
  const int64_t before = align == '>' ? padding : centered;
  writer.fill(spec.fill, before);
  writer.write(viewOf(head));
  writer.fill(spec.fill, align == '=' ? padding : 0);
  writer.write(body);
  writer.fill(spec.fill, align == '=' ? 0 : padding - before);
  return writer.finish();
}

Text formatText(const Text& text, const Text& specText) {
  const Spec spec = SpecReader(specText).read("str");
  if (spec.type != 0 && spec.type != 's') {
    refuseType(spec, "str");
  }
  refuseIf(spec.grouping != 0, "Cannot specify grouping with 's'.");
  refuseIf(spec.sign != 0, "Sign not allowed in string format specifier");
  refuseIf(spec.dropsSignOfZero,
           "Negative zero coercion (z) not allowed in string format specifier");
  refuseIf(spec.isAlternate, "Alternate form (#) not allowed in string format specifier");
  refuseIf(spec.align == '=', "'=' alignment not allowed in string format specifier");
  const int64_t length = spec.precision < 0 ? text.length : std::min(text.length, spec.precision);
  return aligned(spec, spec.align != 0 ? spec.align : '<', "", text.slice(0, length));
}

// The parts of numbers

std::string signFor(const Spec& spec, bool isNegative) {
  if (isNegative) {
    return "-";
  }
  return spec.sign == '+' || spec.sign == ' ' ? std::string{static_cast<char>(spec.sign)} : "";
}

char32_t alignmentOfNumber(const Spec& spec) {
  return spec.align != 0 ? spec.align : U">="[spec.padsWithZeros ? 1 : 0];
}

/// Separates the first `count` digits into groups, with zeros ahead to make up the least length.
std::string grouped(const Spec& spec, const std::string& body, std::size_t count, int64_t least) {
  if (spec.type == 'n') {
    const std::lconv& locale = *std::localeconv();
    refuseIf(*locale.thousands_sep != 0 || std::string_view(locale.decimal_point) != ".",
             "the format code 'n' only works in the C locale in compiled code");
  }
  if (spec.grouping == 0 || count == 0) {
    return body;
  }
  const int size = spec.hasType(U"boxX") ? 4 : 3;
  std::string reversed(body.rbegin(), body.rend() - static_cast<std::ptrdiff_t>(count));
  reversed.reserve(std::max(least, int64_t{0}));
  for (std::size_t done = 0; done < count || std::ssize(reversed) < least; ++done) {
    if (done > 0 && done % size == 0) {
      reversed += static_cast<char>(spec.grouping);
    }
    reversed += done < count ? body[count - 1 - done] : '0';
  }
  return {reversed.rbegin(), reversed.rend()};
}

std::string inCaseOfType(const Spec& spec, std::string text) {
  if (spec.hasType(U"EFGX")) {
    std::ranges::transform(text, text.begin(), [](char c) {
      return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    });
  }
  return text;
}

Text finishNumber(const Spec& spec, const std::string& head, const std::string& body,
                  std::size_t digitCount) {
  const char32_t align = alignmentOfNumber(spec);
  const int64_t least = align == '=' && spec.fill == '0' ? spec.width - std::ssize(head) : 0;
  const std::string digits = inCaseOfType(spec, grouped(spec, body, digitCount, least));
  return aligned(spec, align, head, viewOf(std::string_view(digits)));
}

// Floats. The functions that give digits take a finite magnitude.

std::string toChars(double x, std::chars_format format, int64_t precision) {
  constexpr std::size_t kRoomBesidePrecision = 320;
  refuseIf(precision > INT_MAX - int64_t{kRoomBesidePrecision}, "precision too big");
  std::array<char, 64> room;
  const int places = static_cast<int>(precision);
  if (const auto [end, error] = std::to_chars(room.begin(), room.end(), x, format, places);
      error == std::errc()) {
    return {room.data(), end};
  }
  std::string text(kRoomBesidePrecision + precision, '\0');
  text.resize(std::to_chars(text.data(), text.data() + text.size(), x, format, places).ptr -
              text.data());
  return text;
}

/// The number `d.ddd * 10 ** exponent`.
struct Decimal {
  std::string digits;
  int exponent = 0;

  explicit Decimal(std::string_view scientific) {
    const std::size_t mark = scientific.find('e');
    digits = scientific.substr(0, mark);
    std::erase(digits, '.');
    std::from_chars(scientific.data() + mark + (scientific[mark + 1] == '+' ? 2 : 1),
                    scientific.data() + scientific.size(), exponent);
  }

  void trimZeros() { digits.resize(std::max(digits.find_last_not_of('0') + 1, std::size_t{1})); }

  [[nodiscard]] std::string scientific(bool keepsPoint) const {
    const std::string power = std::to_string(std::abs(exponent));
    return digits.substr(0, 1) + (digits.size() > 1 || keepsPoint ? "." : "") + digits.substr(1) +
           (exponent < 0 ? "e-" : "e+") + (power.size() < 2 ? "0" : "") + power;
  }

  /// `wholeEnding` follows a number that has no fraction.
  [[nodiscard]] std::string positional(std::string_view wholeEnding) const {
    std::string text = digits;
    const int whole = exponent + 1;
    if (whole <= 0) {
      return "0." + text.insert(0, -whole, '0');
    }
    if (whole < std::ssize(text)) {
      return text.insert(whole, 1, '.');
    }
    text.resize(whole, '0');
    return text.append(wholeEnding);
  }
};

/// The fewest digits that read back as the same float of that many bits.
Decimal shortest(double x, int64_t bits) {
  constexpr auto kScientific = std::chars_format::scientific;
  std::array<char, 32> room;
  if (bits > 16) {
    const auto end =
        bits == 32 ? std::to_chars(room.begin(), room.end(), static_cast<float>(x), kScientific)
                   : std::to_chars(room.begin(), room.end(), x, kScientific);
    return Decimal({room.data(), end.ptr});
  }
  for (int precision = 0;; ++precision) {
    // At a power of two the gap above is the wider, so the next decimal up may fit as well.
    const double unit = std::pow(10.0, std::floor(std::log10(x)) - precision);
    for (const double near : {x, x + (unit / 2)}) {
      const std::string text = toChars(near, kScientific, precision);
      double read = 0;
      std::from_chars(text.data(), text.data() + text.size(), read);
      if (std::bit_cast<std::uint32_t>(doubleToHalf(read)) ==
          std::bit_cast<std::uint32_t>(doubleToHalf(x))) {
        return Decimal(text);
      }
    }
  }
}

constexpr int kLeastPositionalExponent = -4;
constexpr int kReprDigits = 16;

/// `wholeEnding` is ".0" for a float, and empty for a part of a complex number.
std::string digitsOf(double x, const Spec& spec, std::string_view wholeEnding) {
  constexpr int64_t kDefaultPrecision = 6;
  const int64_t precision = spec.precision < 0 ? kDefaultPrecision : spec.precision;
  if (spec.hasType(U"fF%")) {
    return toChars(x, std::chars_format::fixed, precision) +
           (spec.isAlternate && precision == 0 ? "." : "");
  }
  if (spec.hasType(U"eE")) {
    return Decimal(toChars(x, std::chars_format::scientific, precision))
        .scientific(spec.isAlternate);
  }
  const bool isRepr = spec.type == 0 && spec.precision < 0;
  const int64_t count = std::max(precision, int64_t{1});
  Decimal decimal =
      isRepr ? shortest(x, 64) : Decimal(toChars(x, std::chars_format::scientific, count - 1));
  if (!spec.isAlternate) {
    decimal.trimZeros();
  }
  wholeEnding = spec.type == 0 ? wholeEnding : "";
  const int64_t limit = isRepr ? kReprDigits : count - (wholeEnding.empty() ? 0 : 1);
  if (decimal.exponent < kLeastPositionalExponent || decimal.exponent >= limit) {
    return decimal.scientific(spec.isAlternate);
  }
  return decimal.positional(wholeEnding.empty() && spec.isAlternate ? "." : wholeEnding);
}

struct SignedDigits {
  bool isNegative;
  std::string digits;

  [[nodiscard]] std::size_t wholeCount() const {
    return std::min(digits.find_first_not_of("0123456789"), digits.size());
  }
};

SignedDigits formatMagnitude(double x, const Spec& spec, std::string_view wholeEnding) {
  if (!std::isfinite(x)) {
    return {x < 0, std::isnan(x) ? "nan" : "inf"};
  }
  std::string digits = digitsOf(std::abs(x), spec, wholeEnding);
  const bool isZero = digits.find_first_of("123456789") >= digits.find('e');
  return {std::signbit(x) && !(isZero && spec.dropsSignOfZero), std::move(digits)};
}

Text formatReal(double x, const Spec& spec) {
  if (spec.type != 0 && !spec.hasType(U"eEfFgGn%")) {
    refuseType(spec, "float");
  }
  const SignedDigits number = formatMagnitude(spec.type == '%' ? x * 100 : x, spec, ".0");
  return finishNumber(spec, signFor(spec, number.isNegative),
                      number.digits + (spec.type == '%' ? "%" : ""), number.wholeCount());
}

Text formatFloat(double x, const Text& spec) {
  return formatReal(x, SpecReader(spec).read("float"));
}

/// As `str` shows a float of that many bits: with an exponent if it is outside `[1e-4, limit)`.
Text showFloat(double x, int64_t bits, double limit, int64_t endsWithZero) {
  const std::string sign = std::signbit(x) && !std::isnan(x) ? "-" : "";
  const double size = std::abs(x);
  if (!std::isfinite(x)) {
    return makeText(sign + (std::isnan(x) ? "nan" : "inf"));
  }
  const Decimal decimal = shortest(size, size == 0 ? 64 : bits);
  const bool isPositional = size == 0 || (size >= 1e-4 && size < limit);
  return makeText(sign + (isPositional ? decimal.positional(endsWithZero != 0 ? ".0" : "")
                                       : decimal.scientific(false)));
}

Text formatComplex(double real, double imaginary, const Text& specText) {
  const Spec spec = SpecReader(specText).read("complex");
  if (spec.type != 0 && !spec.hasType(U"eEfFgGn")) {
    refuseType(spec, "complex");
  }
  refuseIf(spec.fill == '0', "Zero padding is not allowed in complex format specifier");
  refuseIf(spec.align == '=', "'=' alignment flag is not allowed in complex format specifier");
  const auto part = [&](double x, char32_t sign) {
    Spec own = spec;
    own.sign = sign;
    const SignedDigits number = formatMagnitude(x, own, "");
    return signFor(own, number.isNegative) +
           inCaseOfType(own, grouped(own, number.digits, number.wholeCount(), 0));
  };
  std::string body;
  if (spec.type == 0 && real == 0 && !std::signbit(real)) {
    body = part(imaginary, spec.sign) + "j";
  } else {
    body = part(real, spec.sign) + part(imaginary, '+') + "j";
    body = spec.type == 0 ? "(" + body + ")" : body;
  }
  return aligned(spec, alignmentOfNumber(spec), "", viewOf(std::string_view(body)));
}

// Integers

Text showInteger(int64_t value, int64_t isUnsigned) {
  std::array<char, 24> room;
  const auto end = isUnsigned != 0
                       ? std::to_chars(room.begin(), room.end(), static_cast<uint64_t>(value))
                       : std::to_chars(room.begin(), room.end(), value);
  return makeText(std::string_view(room.data(), end.ptr));
}

/// `leastDigits` is the precision of the `%` operator.
Text formatInteger(int64_t value, int64_t isUnsigned, const Text& specText, int64_t leastDigits) {
  const Spec spec = SpecReader(specText).read("int");
  const bool isNegative = isUnsigned == 0 && value < 0;
  const uint64_t magnitude = isNegative ? -static_cast<uint64_t>(value) : value;
  if (spec.hasType(U"eEfFgG%")) {
    return formatReal(isNegative ? static_cast<double>(value) : static_cast<double>(magnitude),
                      spec);
  }
  if (spec.type != 0 && !spec.hasType(U"bcdnoxX")) {
    refuseType(spec, "int");
  }
  refuseIf(spec.precision >= 0, "Precision not allowed in integer format specifier");
  refuseIf(spec.dropsSignOfZero,
           "Negative zero coercion (z) not allowed in integer format specifier");
  if (spec.type == 'c') {
    refuseIf(spec.sign != 0, "Sign not allowed with integer format specifier 'c'");
    refuseIf(spec.isAlternate, "Alternate form (#) not allowed with integer format specifier 'c'");
    refuseIf(isNegative || magnitude > kLastCodePoint, "%c arg not in range(0x110000)");
    const auto character = static_cast<char32_t>(magnitude);
    return aligned(spec, alignmentOfNumber(spec), "", viewOf(std::u32string_view(&character, 1)));
  }
  int base = spec.hasType(U"xX") ? 16 : 10;
  base = spec.type == 'o' ? 8 : base;
  base = spec.type == 'b' ? 2 : base;
  std::array<char, 64> room;
  std::string digits(room.data(), std::to_chars(room.begin(), room.end(), magnitude, base).ptr);
  digits.insert(0, std::max(leastDigits - std::ssize(digits), int64_t{0}), '0');
  std::string head = signFor(spec, isNegative);
  if (spec.isAlternate && base != 10) {
    head += {'0', static_cast<char>(spec.type)};
  }
  return finishNumber(spec, head, digits, digits.size());
}

} // namespace

std::span<const TextFunction> textFormatFunctions() {
  static const std::array functions = {
      exported<formatComplex>("format_complex"), exported<formatFloat>("format_float"),
      exported<formatInteger>("format_integer"), exported<formatText>("format_text"),
      exported<showFloat>("show_float"),         exported<showInteger>("show_integer"),
  };
  return functions;
}

} // namespace mulga::runtime
