// Strings and bytes. A text is an immutable view of characters that all take 1, 2 or 4 bytes.
//
// A slice keeps the width of what it was cut from, so equal texts may differ in width. The three
// bytes before any `str` can be read: compiled code loads the four bytes that end a character and
// shifts them, which needs no branch on the width.
#pragma once

#include "runtime/context.h"

#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace mulga::runtime {

/// The leaves of a value, in order. A function that returns one gives a count of its owner.
struct Text {
  void* owner = nullptr;
  const std::byte* data = nullptr;
  std::int64_t length = 0;
  std::int64_t width = 1;

  [[nodiscard]] char32_t operator[](std::int64_t position) const {
    switch (width) {
    case 1: return static_cast<char32_t>(data[position]);
    case 2: return reinterpret_cast<const char16_t*>(data)[position];
    default: return reinterpret_cast<const char32_t*>(data)[position];
    }
  }
  /// Adds no count.
  [[nodiscard]] Text slice(std::int64_t start, std::int64_t end) const {
    return {owner, data + (start * width), end - start, width};
  }
  template <typename Char>
  [[nodiscard]] std::basic_string_view<Char> view() const {
    return {reinterpret_cast<const Char*>(data), static_cast<std::size_t>(length)};
  }
  /// Calls the function with a string view of `char`, `char16_t` or `char32_t`.
  decltype(auto) visit(auto&& function) const {
    switch (width) {
    case 1: return function(view<char>());
    case 2: return function(view<char16_t>());
    default: return function(view<char32_t>());
    }
  }
};

template <typename Char>
constexpr char32_t codeOf(Char character) {
  return static_cast<std::make_unsigned_t<Char>>(character);
}

constexpr char32_t kAsciiEnd = 0x80;
constexpr char32_t kLastCodePoint = 0x10ffff;

/// A view of C++'s characters, for the runtime's own use.
template <typename Char>
Text viewOf(std::basic_string_view<Char> characters) {
  return {nullptr, reinterpret_cast<const std::byte*>(characters.data()), std::ssize(characters),
          sizeof(Char)};
}

/// No less than any of the code points, and below each power of two that they all are below.
char32_t codeCeiling(const Text& text);
/// The least width that holds the text.
std::int64_t widthNeeded(const Text& text);

/// Fills a new text from its start. All that allocates here throws `std::bad_alloc`.
class TextWriter {
public:
  /// Leaves room for `spare` characters to be appended later.
  TextWriter(std::int64_t length, std::int64_t width, std::int64_t spare = 0);
  TextWriter(const TextWriter&) = delete;
  TextWriter& operator=(const TextWriter&) = delete;
  ~TextWriter();

  /// The characters must fit the width.
  void write(const Text& part);
  void fill(char32_t character, std::int64_t count);
  [[nodiscard]] std::byte* next() const { return next_; }
  Text finish();

private:
  Text text_;
  std::byte* next_;
};

/// A copy of the least width.
Text copyOf(const Text& text);
inline Text makeText(std::string_view latin1) {
  return copyOf(viewOf(latin1));
}
inline Text makeText(std::u32string_view characters) {
  return copyOf(viewOf(characters));
}
/// The same text, with one more count.
Text share(const Text& text);
/// `a * b + c` for lengths. Throws `std::bad_alloc` if no text could be so long.
std::int64_t checkedLength(std::int64_t a, std::int64_t b, std::int64_t c = 0);

/// Negative, zero or positive, by code points.
int compareTexts(const Text& a, const Text& b);
/// As `repr` gives it, or with `escapesAll`, as `ascii` does.
std::u32string quoted(const Text& text, bool escapesAll);

/// What the host knows about characters beyond ASCII. Any thread may call these.
struct UnicodeHooks {
  using Test = bool (*)(char32_t);
  Test isAlpha, isDecimal, isDigit, isNumeric, isLower, isUpper, isTitle, isPrintable;
  /// -1 for what is no decimal digit.
  int (*decimalValue)(char32_t);
  /// The first character of the lower-case form.
  char32_t (*toLower)(char32_t);
  std::int64_t (*hashBytes)(const void* data, std::int64_t count);
  /// These two wait for the interpreter's lock.
  Text (*changeCase)(const Text& text, const char* method);
  bool (*isIdentifier)(const Text& text);
};
void setUnicodeHooks(const UnicodeHooks& given);
const UnicodeHooks& unicodeHooks();

constexpr bool isSpace(char32_t c, bool isBytes) {
  if (c <= ' ') {
    return c == ' ' || (c >= '\t' && c <= '\r') || (c >= 0x1c && !isBytes);
  }
  return c >= 0x85 && !isBytes &&
         (c == 0x85 || c == 0xa0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200a) || c == 0x2028 ||
          c == 0x2029 || c == 0x202f || c == 0x205f || c == 0x3000);
}

// Calls from compiled code, through the intrinsics `call_text` and `try_text`

/// Becomes a `ValueError`.
struct BadValue : std::exception {
  explicit BadValue(std::u32string message) : message(std::move(message)) {}
  explicit BadValue(std::string_view ascii) : message(ascii.begin(), ascii.end()) {}

  std::u32string message;
};

/// What a function that returns a text writes, beside returning the owner.
struct MadeText {
  /// With `Failed`, the text is the error's message.
  enum class Status : std::int64_t { Made, Failed, NoMemory }; // NOLINT(performance-enum-size)

  const std::byte* data;
  std::int64_t length;
  std::int64_t width;
  Status status;
};

/// Reports the exception that is being handled, and gives the owner of its message.
void* reportFailure(MadeText& made) noexcept;

/// Gives a function the form that compiled code calls. Only one that returns a text may throw.
template <auto Function>
struct Exported;

template <typename Result, typename... Arguments, Result (*Function)(Arguments...)>
  requires(!std::is_same_v<Result, Text>)
struct Exported<Function> {
  static Result call(Context* /*context*/, Arguments... arguments) {
    return Function(arguments...);
  }
};

template <typename... Arguments, Text (*Function)(Arguments...)>
struct Exported<Function> {
  static void* call(Context* /*context*/, MadeText& made, Arguments... arguments) noexcept {
    try {
      const Text text = Function(arguments...);
      made = {text.data, text.length, text.width, MadeText::Status::Made};
      return text.owner;
    } catch (const std::exception&) {
      return reportFailure(made);
    }
  }
};

struct TextFunction {
  /// Without the "mulga_text_" that starts its symbol.
  std::string_view name;
  const void* address;
};

template <auto Function>
TextFunction exported(std::string_view name) {
  return {name, reinterpret_cast<const void*>(&Exported<Function>::call)};
}

std::span<const TextFunction> textSearchFunctions();
std::span<const TextFunction> textCharacterFunctions();
std::span<const TextFunction> textFormatFunctions();
std::span<const TextFunction> textParsingFunctions();
/// Null if there is none.
const void* findTextSymbol(std::string_view symbol);

} // namespace mulga::runtime
