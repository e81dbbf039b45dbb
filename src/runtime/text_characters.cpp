// What goes through a text by its characters: classes, case, `repr` and encodings.
#include "runtime/text.h"

#include <algorithm>

namespace mulga::runtime {
namespace {

using std::int64_t;

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr char32_t kCaseBit = 0x20;

constexpr bool isBetween(char32_t c, char32_t first, char32_t last) {
  return c >= first && c <= last;
}

constexpr bool isAsciiLetter(char32_t c) {
  return isBetween(c | kCaseBit, 'a', 'z');
}

// Classes. In bytes, only ASCII belongs to any.

/// In the order of `_TESTS` in mulga/_lib/text_characters.py.
enum class Test : std::uint8_t {
  Alnum,
  Alpha,
  Decimal,
  Digit,
  Numeric,
  Space,
  Lower,
  Upper,
  Title,
  Printable,
  Ascii
};

bool isAsciiIn(Test test, char32_t c) {
  switch (test) {
  case Test::Alnum: return isAsciiLetter(c) || isBetween(c, '0', '9');
  case Test::Alpha: return isAsciiLetter(c);
  case Test::Lower: return isBetween(c, 'a', 'z');
  case Test::Upper: return isBetween(c, 'A', 'Z');
  case Test::Title: return false;
  case Test::Printable: return isBetween(c, ' ', '~');
  default: return isBetween(c, '0', '9');
  }
}

bool isIn(Test test, char32_t c, bool isBytes) {
  if (test == Test::Space) {
    return isSpace(c, isBytes);
  }
  if (c < kAsciiEnd || isBytes) {
    return isAsciiIn(test, c);
  }
  const UnicodeHooks& hooks = unicodeHooks();
  switch (test) {
  case Test::Alnum: return hooks.isAlpha(c) || hooks.isNumeric(c) || hooks.isDigit(c);
  case Test::Alpha: return hooks.isAlpha(c);
  case Test::Decimal: return hooks.isDecimal(c);
  case Test::Digit: return hooks.isDigit(c);
  case Test::Numeric: return hooks.isNumeric(c);
  case Test::Lower: return hooks.isLower(c);
  case Test::Upper: return hooks.isUpper(c);
  case Test::Title: return hooks.isTitle(c);
  default: return hooks.isPrintable(c);
  }
}

/// For `islower`, `isupper` and `istitle`: some characters have a case, and each has the right one.
bool hasCase(const Text& text, Test test, bool isBytes) {
  bool isAnyCased = false;
  bool followsCased = false;
  for (int64_t i = 0; i < text.length; ++i) {
    const bool isLower = isIn(Test::Lower, text[i], isBytes);
    const bool isUpper = isIn(Test::Upper, text[i], isBytes);
    const bool isCased = isLower || isUpper || isIn(Test::Title, text[i], isBytes);
    const bool wantsLower = test == Test::Lower || (test == Test::Title && followsCased);
    if (isCased && (test == Test::Upper ? !isUpper : isLower != wantsLower)) {
      return false;
    }
    isAnyCased = isAnyCased || isCased;
    followsCased = isCased;
  }
  return isAnyCased;
}

bool passes(const Text& text, Test test, bool isBytes) {
  if (test == Test::Ascii) {
    return codeCeiling(text) < kAsciiEnd;
  }
  if (test == Test::Lower || test == Test::Upper || test == Test::Title) {
    return hasCase(text, test, isBytes);
  }
  for (int64_t i = 0; i < text.length; ++i) {
    if (!isIn(test, text[i], isBytes)) {
      return false;
    }
  }
  return text.length > 0 || test == Test::Printable;
}

int64_t runTest(const std::byte* data, int64_t length, int64_t width, int64_t test,
                int64_t isBytes) {
  return passes({nullptr, data, length, width}, static_cast<Test>(test), isBytes != 0) ? 1 : 0;
}

int64_t isIdentifier(const Text& text) {
  if (codeCeiling(text) >= kAsciiEnd) {
    return unicodeHooks().isIdentifier(text) ? 1 : 0;
  }
  for (int64_t i = 0; i < text.length; ++i) {
    if (text[i] != '_' && !isAsciiIn(i == 0 ? Test::Alpha : Test::Alnum, text[i])) {
      return 0;
    }
  }
  return text.length > 0 ? 1 : 0;
}

// Case

/// In the order of `_CASES` in mulga/_lib/text_characters.py.
enum class Case : std::uint8_t { Lower, Upper, Fold, Swap, Capitalize, Title };
constexpr std::array kCaseMethods = {"lower",    "upper",      "casefold",
                                     "swapcase", "capitalize", "title"};

void flipCase(std::span<char> characters, char first, char last) {
  for (char& c : characters) {
    c = static_cast<char>(c >= first && c <= last ? c ^ kCaseBit : c);
  }
}

void changeAsciiCase(std::span<char> characters, Case target) {
  if (target == Case::Upper) {
    flipCase(characters, 'a', 'z');
  } else if (target != Case::Swap) {
    flipCase(characters, 'A', 'Z');
  }
  if (target == Case::Capitalize) {
    flipCase(characters.first(1), 'a', 'z');
  } else if (target == Case::Swap || target == Case::Title) {
    bool followsLetter = false;
    for (char& c : characters) {
      const bool isLetter = isAsciiLetter(codeOf(c));
      c = static_cast<char>(isLetter && (target == Case::Swap || !followsLetter) ? c ^ kCaseBit
                                                                                 : c);
      followsLetter = isLetter;
    }
  }
}

Text lowerBeyondAscii(const Text& text) {
  // The only two whose lower case is not one fixed character.
  constexpr char32_t kDottedI = 0x130;
  constexpr char32_t kSigma = 0x3a3;
  std::u32string result(text.length, 0);
  for (int64_t i = 0; i < text.length; ++i) {
    const char32_t c = text[i];
    if (c == kDottedI || c == kSigma) {
      return unicodeHooks().changeCase(text, "lower");
    }
    result[i] = c < kAsciiEnd ? c | (isAsciiLetter(c) ? kCaseBit : 0) : unicodeHooks().toLower(c);
  }
  return makeText(result);
}

Text changeCase(const Text& text, int64_t method, int64_t isBytes) {
  const auto target = static_cast<Case>(method);
  if (isBytes == 0 && codeCeiling(text) >= kAsciiEnd) {
    return target == Case::Lower ? lowerBeyondAscii(text)
                                 : unicodeHooks().changeCase(text, kCaseMethods[method]);
  }
  if (text.length <= 1) {
    std::string letter(text.length, text.length == 0 ? '\0' : static_cast<char>(text[0]));
    changeAsciiCase(letter, letter.empty() ? Case::Lower : target);
    return makeText(letter);
  }
  // Most words are in lower case already.
  const auto isCapital = [](char c) { return c >= 'A' && c <= 'Z'; };
  if (target == Case::Lower && text.width == 1 &&
      std::ranges::none_of(text.view<char>(), isCapital)) {
    return share(text);
  }
  TextWriter writer(text.length, 1);
  const std::span characters(reinterpret_cast<char*>(writer.next()), text.length);
  writer.write(text);
  changeAsciiCase(characters, target);
  return writer.finish();
}

Text expandTabs(const Text& text, int64_t size) {
  std::u32string result;
  int64_t column = 0;
  for (int64_t i = 0; i < text.length; ++i) {
    const char32_t c = text[i];
    const int64_t tabWidth = size > 0 ? size - (column % size) : 0;
    result.append(c == '\t' ? tabWidth : 1, c == '\t' ? U' ' : c);
    column = c == '\n' || c == '\r' ? 0 : column + (c == '\t' ? tabWidth : 1);
  }
  return makeText(result);
}

// Quoting

void appendEscape(std::u32string& result, char32_t c) {
  const int digits = c > 0xffff ? 8 : 2 * (1 + static_cast<int>(c > 0xff));
  result += U'\\';
  result += U"xu U"[(digits / 2) - 1];
  for (int digit = digits - 1; digit >= 0; --digit) {
    result += static_cast<char32_t>(kHexDigits[(c >> (4 * digit)) & 0xf]);
  }
}

Text represent(const Text& text, int64_t isBytes) {
  return makeText(isBytes != 0 ? U"b" + quoted(text, true) : quoted(text, false));
}

Text escapeBeyondAscii(const Text& text) {
  std::u32string result;
  for (int64_t i = 0; i < text.length; ++i) {
    if (text[i] < kAsciiEnd) {
      result += text[i];
    } else {
      appendEscape(result, text[i]);
    }
  }
  return makeText(result);
}

Text toHex(const Text& bytes) {
  std::string digits;
  for (const char byte : bytes.view<char>()) {
    digits += {kHexDigits[codeOf(byte) >> 4], kHexDigits[codeOf(byte) & 0xf]};
  }
  return makeText(digits);
}

Text fromHex(const Text& text) {
  const auto digitAt = [&](int64_t position) {
    const char32_t c = position < text.length ? text[position] : 0;
    if (!isBetween(c, '0', '9') && !isBetween(c | kCaseBit, 'a', 'f')) {
      throw BadValue("non-hexadecimal number found in fromhex() arg at position " +
                     std::to_string(position));
    }
    return kHexDigits.find(static_cast<char>(c | kCaseBit));
  };
  std::string bytes;
  for (int64_t i = 0; i < text.length; ++i) {
    if (!isSpace(text[i], true)) {
      const std::size_t high = digitAt(i++);
      bytes += static_cast<char>((high << 4) | digitAt(i));
    }
  }
  return makeText(bytes);
}

// Encodings. In the order of `_CODECS` and `_HANDLERS` in mulga/_lib/text_bytes.py.

enum class Codec : std::uint8_t { Utf8, Ascii, Latin1 };
enum class Handler : std::uint8_t { Strict, Ignore, Replace };

/// A stretch that cannot be converted.
struct Fault {
  /// In the order of `_REASONS` in mulga/_lib/text_bytes.py.
  enum Reason : int64_t { BadStart, BadContinuation, Truncated }; // NOLINT

  int64_t start;
  int64_t end;
  Reason reason;
};

bool isEncodable(char32_t c, Codec codec) {
  return codec == Codec::Utf8 ? !isBetween(c, 0xd800, 0xdfff)
                              : c < (codec == Codec::Ascii ? kAsciiEnd : 0x100);
}

void appendUtf8(std::string& bytes, char32_t c) {
  const int continuations =
      static_cast<int>(c >= 0x80) + static_cast<int>(c >= 0x800) + static_cast<int>(c >= 0x10000);
  constexpr std::array<char32_t, 4> kLeads = {0, 0xc0, 0xe0, 0xf0};
  bytes += static_cast<char>(kLeads[continuations] | (c >> (6 * continuations)));
  for (int i = continuations - 1; i >= 0; --i) {
    bytes += static_cast<char>(0x80 | ((c >> (6 * i)) & 0x3f));
  }
}

/// Throws `BadValue` for a fault that the handler doesn't deal with, as `decode` does.
Text encode(const Text& text, int64_t codecNumber, int64_t handlerNumber) {
  const auto codec = static_cast<Codec>(codecNumber);
  const auto handler = static_cast<Handler>(handlerNumber);
  if (codeCeiling(text) < (codec == Codec::Latin1 ? 0x100 : kAsciiEnd)) {
    return text.width == 1 ? share(text) : copyOf(text);
  }
  std::string bytes;
  for (int64_t i = 0; i < text.length; ++i) {
    if (!isEncodable(text[i], codec)) {
      if (handler == Handler::Strict) {
        throw BadValue("");
      }
      bytes += handler == Handler::Replace ? "?" : "";
    } else if (codec == Codec::Utf8) {
      appendUtf8(bytes, text[i]);
    } else {
      bytes += static_cast<char>(text[i]);
    }
  }
  return makeText(bytes);
}

void findEncodingFault(Fault& fault, const Text& text, int64_t codec) {
  fault = {};
  while (fault.start < text.length && isEncodable(text[fault.start], static_cast<Codec>(codec))) {
    ++fault.start;
  }
  fault.end = fault.start;
  while (fault.end < text.length && !isEncodable(text[fault.end], static_cast<Codec>(codec))) {
    ++fault.end;
  }
}

/// Reads the character at `step.start`, and sets `step.end`. Gives false and a reason for a fault.
bool decodeOne(const Text& bytes, Codec codec, Fault& step, char32_t& c) {
  const char32_t lead = c = bytes[step.start];
  step.end = step.start + 1;
  step.reason = Fault::BadStart;
  if (lead < kAsciiEnd || codec != Codec::Utf8 || !isBetween(lead, 0xc2, 0xf4)) {
    return lead < kAsciiEnd;
  }
  const int continuations = 1 + static_cast<int>(lead >= 0xe0) + static_cast<int>(lead >= 0xf0);
  c &= 0x3f >> continuations;
  // The second byte rules out overlong forms, surrogates and what is beyond Unicode.
  char32_t least = lead == 0xe0 ? 0xa0 : 0x80 + (lead == 0xf0 ? 0x10 : 0);
  char32_t most = lead == 0xed ? 0x9f : 0xbf - (lead == 0xf4 ? 0x30 : 0);
  for (int i = 0; i < continuations; ++i, ++step.end, least = 0x80, most = 0xbf) {
    if (step.end == bytes.length || !isBetween(bytes[step.end], least, most)) {
      step.reason = step.end == bytes.length ? Fault::Truncated : Fault::BadContinuation;
      return false;
    }
    c = (c << 6) | (bytes[step.end] & 0x3f);
  }
  return true;
}

Text decode(const Text& bytes, int64_t codec, int64_t handlerNumber) {
  const auto handler = static_cast<Handler>(handlerNumber);
  if (static_cast<Codec>(codec) == Codec::Latin1 || codeCeiling(bytes) < kAsciiEnd) {
    // A copy, since the bytes may be those of a `bytearray`, and need not follow any others.
    return copyOf(bytes);
  }
  std::u32string characters;
  for (Fault step{}; step.start < bytes.length; step.start = step.end) {
    if (char32_t c = 0; decodeOne(bytes, static_cast<Codec>(codec), step, c)) {
      characters += c;
    } else if (handler == Handler::Strict) {
      throw BadValue("");
    } else if (handler == Handler::Replace) {
      characters += U'\ufffd';
    }
  }
  return makeText(characters);
}

void findDecodingFault(Fault& fault, const Text& bytes, int64_t codec) {
  fault = {};
  char32_t c = 0;
  while (fault.start < bytes.length && decodeOne(bytes, static_cast<Codec>(codec), fault, c)) {
    fault.start = fault.end;
  }
}

} // namespace

std::u32string quoted(const Text& text, bool escapesAll) {
  const auto has = [&](char c) {
    return text.visit([&](auto characters) { return characters.find(c) != characters.npos; });
  };
  const char32_t quote = has('\'') && !has('"') ? '"' : '\'';
  std::u32string result(1, quote);
  for (int64_t i = 0; i < text.length; ++i) {
    const char32_t c = text[i];
    if (c == quote || c == '\\') {
      result += {U'\\', c};
    } else if (const std::size_t named = std::u32string_view(U"\t\n\r").find(c);
               named != std::u32string_view::npos) {
      result += {U'\\', U"tnr"[named]};
    } else if (isIn(Test::Printable, c, escapesAll)) {
      result += c;
    } else {
      appendEscape(result, c);
    }
  }
  return result + quote;
}

std::span<const TextFunction> textCharacterFunctions() {
  // Those named "host_" may wait for the interpreter's lock.
  static const std::array functions = {
      exported<decode>("decode"),
      exported<encode>("encode"),
      exported<escapeBeyondAscii>("escape"),
      exported<expandTabs>("expand_tabs"),
      exported<findDecodingFault>("find_decoding_fault"),
      exported<findEncodingFault>("find_encoding_fault"),
      exported<fromHex>("from_hex"),
      exported<changeCase>("host_change_case"),
      exported<isIdentifier>("host_is_identifier"),
      exported<represent>("represent"),
      exported<runTest>("test"),
      exported<toHex>("to_hex"),
  };
  return functions;
}

} // namespace mulga::runtime
