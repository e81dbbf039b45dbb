// Making, joining, comparing and hashing texts, and the elements of string arrays.
#include "runtime/text.h"

#include "runtime/lists.h"
#include "runtime/memory.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

namespace mulga::runtime {
namespace {

using std::int64_t;
using std::uint64_t;

/// The passes assume that no length is greater.
constexpr int64_t kLongestText = int64_t{1} << 48;
/// The allocator rounds up to this.
constexpr int64_t kBlockBytes = 64;

/// Starts each buffer that is made here. Its characters follow.
///
/// The bytes after `used` belong to no text, so whoever holds a text that ends there may claim them
/// and append in place. Other views of the buffer see no change. This makes `s += t` linear.
struct Storage {
  std::atomic<int64_t> used;
  int64_t capacity;

  std::byte* characters() { return reinterpret_cast<std::byte*>(this + 1); }
};

/// The destructor by which a `Storage` is known. A store keeps it apart from other empty functions.
void retireStorage(void* owner) {
  static_cast<Storage*>(owner)->capacity = 0;
}

Storage* storageOf(const Text& text) {
  const bool isOwn = isCounted(text.owner) && destructorOf(text.owner) == retireStorage;
  return isOwn ? static_cast<Storage*>(text.owner) : nullptr;
}

/// Each of the first 256 characters, after some bytes that can be read.
constexpr std::size_t kTablePadding = 4;
constexpr auto kLatin1 = [] {
  std::array<std::byte, kTablePadding + 256> table{};
  for (std::size_t code = 0; code < 256; ++code) {
    table[kTablePadding + code] = static_cast<std::byte>(code);
  }
  return table;
}();

constinit UnicodeHooks hooks{};

template <typename Word>
Word loadWord(const std::byte* address) {
  Word word;
  std::memcpy(&word, address, sizeof word);
  return word;
}

/// The target need not be aligned: it may be a field of a packed record.
template <typename Char>
void convertTo(std::byte* target, const Text& source) {
  source.visit([target](auto characters) {
    std::byte* next = target;
    for (const auto c : characters) {
      const auto converted = static_cast<Char>(codeOf(c));
      std::memcpy(next, &converted, sizeof converted);
      next += sizeof converted;
    }
  });
}

std::byte* copyCharacters(std::byte* target, int64_t width, const Text& source) {
  if (source.length == 1 && width == 1) {
    *target = static_cast<std::byte>(source[0]);
  } else if (source.width == width) {
    std::copy_n(source.data, source.length * width, target);
  } else if (width == 1) {
    convertTo<char>(target, source);
  } else if (width == 2) {
    convertTo<char16_t>(target, source);
  } else {
    convertTo<char32_t>(target, source);
  }
  return target + (source.length * width);
}

/// The least width from `width` up that holds the text.
int64_t widenFor(int64_t width, const Text& text) {
  return text.width > width ? std::max(width, widthNeeded(text)) : width;
}

// Joining

Text add(const Text& a, const Text& b) {
  if (a.length == 0 || b.length == 0) {
    return share(a.length == 0 ? b : a);
  }
  const int64_t width = widenFor(a.width, b);
  const int64_t length = checkedLength(1, a.length, b.length);
  int64_t spare = 0;
  if (Storage* storage = storageOf(a)) {
    const int64_t end = a.data + (a.length * a.width) - storage->characters();
    const int64_t newEnd = end + (b.length * width);
    if (int64_t expected = end; width == a.width && newEnd <= storage->capacity &&
                                storage->used.compare_exchange_strong(expected, newEnd)) {
      copyCharacters(storage->characters() + end, width, b);
      return share({a.owner, a.data, length, width});
    }
    spare = storage->used.load() == end ? length / 2 : 0;
  }
  TextWriter writer(length, width, spare);
  writer.write(a);
  writer.write(b);
  return writer.finish();
}

Text joinParts(const Text& separator, const Text* first, int64_t count) {
  const std::span parts(first, count);
  if (count == 1) {
    return share(parts[0]);
  }
  int64_t length = checkedLength(std::max(count - 1, int64_t{0}), separator.length);
  int64_t width = widthNeeded(separator);
  for (const Text& part : parts) {
    length = checkedLength(1, length, part.length);
    width = widenFor(width, part);
  }
  TextWriter writer(length, width);
  for (const Text& part : parts) {
    if (&part != first && separator.length > 0) {
      writer.write(separator);
    }
    writer.write(part);
  }
  return writer.finish();
}

Text joinList(const Text& separator, const List& parts) {
  return joinParts(separator, reinterpret_cast<const Text*>(parts.items), parts.length);
}

Text repeat(const Text& text, int64_t times) {
  const int64_t length = checkedLength(std::max(times, int64_t{0}), text.length);
  TextWriter writer(length, text.width);
  if (length > 0) {
    const std::byte* start = writer.next();
    writer.write(text);
    for (int64_t done = text.length; done < length; done *= 2) {
      writer.write({nullptr, start, std::min(done, length - done), text.width});
    }
  }
  return writer.finish();
}

Text pick(const Text& text, int64_t start, int64_t step, int64_t count) {
  TextWriter writer(count, text.width);
  text.visit([&]<typename Char>(std::basic_string_view<Char> characters) {
    auto* target = reinterpret_cast<Char*>(writer.next());
    for (int64_t i = 0; i < count; ++i) {
      target[i] = characters[start + (i * step)];
    }
  });
  return writer.finish();
}

Text pad(const Text& text, int64_t before, int64_t after, int64_t fill) {
  const auto character = static_cast<char32_t>(fill);
  TextWriter writer(checkedLength(1, checkedLength(1, before, text.length), after),
                    widenFor(text.width, viewOf(std::u32string_view(&character, 1))));
  writer.fill(character, before);
  writer.write(text);
  writer.fill(character, after);
  return writer.finish();
}

Text fromCode(int64_t code) {
  const auto character = static_cast<char32_t>(code);
  return makeText(std::u32string_view(&character, 1));
}

// Comparing, which takes the leaves in registers, and hashing

/// Reads up to 16 bytes as two words, which may overlap.
std::pair<uint64_t, uint64_t> loadShort(const std::byte* data, int64_t count) {
  if (count >= 8) {
    return {loadWord<uint64_t>(data), loadWord<uint64_t>(data + count - 8)};
  }
  if (count >= 4) {
    return {loadWord<std::uint32_t>(data), loadWord<std::uint32_t>(data + count - 4)};
  }
  if (count == 0) {
    return {0, 0};
  }
  const auto at = [&](int64_t position) { return static_cast<uint64_t>(data[position]); };
  return {at(0) | (at(count / 2) << 8), at(count - 1)};
}

constexpr int64_t kShortBytes = 16;

/// The two have one length.
int64_t areEqual(const std::byte* a, int64_t length, int64_t aWidth, const std::byte* b,
                 int64_t /*length*/, int64_t bWidth) {
  if (aWidth != bWidth) [[unlikely]] {
    return compareTexts({nullptr, a, length, aWidth}, {nullptr, b, length, bWidth}) == 0 ? 1 : 0;
  }
  const int64_t count = length * aWidth;
  const bool isEqual = count <= kShortBytes ? loadShort(a, count) == loadShort(b, count)
                                            : std::memcmp(a, b, count) == 0;
  return isEqual ? 1 : 0;
}

int64_t compare(const std::byte* a, int64_t aLength, int64_t aWidth, const std::byte* b,
                int64_t bLength, int64_t bWidth) {
  return compareTexts({nullptr, a, aLength, aWidth}, {nullptr, b, bLength, bWidth});
}

/// The text must have its least width.
int64_t hostHash(const Text& text) {
  return hooks.hashBytes(text.data, text.length * text.width);
}

Text narrow(const Text& text) {
  return widthNeeded(text) == text.width ? share(text) : copyOf(text);
}

// Sorting

/// Settles most comparisons without reading the characters.
struct SortKey {
  static constexpr int kCharacters = 7;
  static constexpr uint64_t kIsPartial = 0xff;

  /// The first characters, a byte each, and then the length if they are all there is.
  uint64_t bits = 0;
  int64_t position;

  SortKey(const Text& text, int64_t position) : position(position) {
    bool isWhole = text.length <= kCharacters;
    for (int i = 0; i < std::min<int64_t>(text.length, kCharacters); ++i) {
      bits |= std::min<uint64_t>(text[i], 0xff) << (8 * (kCharacters - i));
      if (text[i] >= 0xff) {
        isWhole = false;
        break;
      }
    }
    bits |= isWhole ? text.length : kIsPartial;
  }
};

/// Equal texts come in any order.
std::vector<SortKey> sortedKeys(int64_t count, const auto& textAt) {
  std::vector<SortKey> keys;
  keys.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    keys.emplace_back(textAt(i), i);
  }
  std::ranges::sort(keys, [&](const SortKey& a, const SortKey& b) {
    if (a.bits != b.bits || (a.bits & SortKey::kIsPartial) != SortKey::kIsPartial) {
      return a.bits < b.bits;
    }
    return compareTexts(textAt(a.position), textAt(b.position)) < 0;
  });
  return keys;
}

/// Gives 0 if there is no memory.
int64_t sortList(List& list) {
  auto* items = reinterpret_cast<Text*>(list.items);
  try {
    const std::vector<Text> before(items, items + list.length);
    const auto keys = sortedKeys(list.length, [&](int64_t i) -> const Text& { return before[i]; });
    std::ranges::transform(keys, items, [&](const SortKey& key) { return before[key.position]; });
  } catch (const std::bad_alloc&) {
    return 0;
  }
  return 1;
}

// The elements of arrays, which are padded with zeros

int64_t elementLength(const std::byte* element, int64_t bytes, int64_t width) {
  while (bytes > 0 && element[bytes - 1] == std::byte{0}) {
    --bytes;
  }
  return (bytes + width - 1) / width;
}

Text loadElement(const std::byte* element, int64_t bytes, int64_t width) {
  const int64_t length = elementLength(element, bytes, width);
  if (reinterpret_cast<std::uintptr_t>(element) % width == 0) {
    return copyOf({nullptr, element, length, width});
  }
  std::u32string aligned(length, 0);
  std::memcpy(aligned.data(), element, length * width);
  return copyOf(viewOf<char32_t>(aligned));
}

/// The text may be a view of the element.
void storeElement(std::byte* element, int64_t bytes, int64_t width, const Text& text) {
  const Text kept = text.slice(0, std::min(text.length, bytes / width));
  if (kept.width == width) {
    std::memmove(element, kept.data, kept.length * width);
  } else {
    copyCharacters(element, width, kept);
  }
  std::fill(element + (kept.length * width), element + bytes, std::byte{0});
}

/// Numbers the distinct elements in order, and gives their count, or -1 if there is no memory.
/// `samples` gets a position of each.
int64_t rankElements(const std::byte* elements, int64_t count, int64_t bytes, int64_t width,
                     int64_t* ranks, int64_t* samples) {
  const auto textAt = [&](int64_t position) {
    const std::byte* element = elements + (position * bytes);
    return Text{nullptr, element, elementLength(element, bytes, width), width};
  };
  int64_t distinct = 0;
  try {
    for (const SortKey& key : sortedKeys(count, textAt)) {
      if (distinct == 0 || std::memcmp(elements + (samples[distinct - 1] * bytes),
                                       elements + (key.position * bytes), bytes) != 0) {
        samples[distinct++] = key.position;
      }
      ranks[key.position] = distinct - 1;
    }
  } catch (const std::bad_alloc&) {
    return -1;
  }
  return distinct;
}

std::span<const TextFunction> basicFunctions() {
  static const std::array functions = {
      exported<add>("add"),
      exported<compare>("compare"),
      exported<copyOf>("copy"),
      exported<elementLength>("element_length"),
      exported<areEqual>("equal"),
      exported<fromCode>("from_code"),
      exported<hostHash>("hash"),
      exported<joinList>("join_list"),
      exported<joinParts>("join_parts"),
      exported<loadElement>("load_element"),
      exported<narrow>("narrow"),
      exported<pad>("pad"),
      exported<pick>("pick"),
      exported<rankElements>("rank_elements"),
      exported<repeat>("repeat"),
      exported<sortList>("sort"),
      exported<storeElement>("store_element"),
  };
  return functions;
}

} // namespace

char32_t codeCeiling(const Text& text) {
  return text.visit([]<typename Char>(std::basic_string_view<Char> characters) {
    Char bits = 0;
    for (const Char character : characters) {
      bits |= character;
    }
    return codeOf(bits);
  });
}

int64_t widthNeeded(const Text& text) {
  const char32_t ceiling = text.width == 1 ? 0 : codeCeiling(text);
  if (ceiling <= 0xff) {
    return 1;
  }
  return ceiling <= 0xffff ? 2 : 4;
}

TextWriter::TextWriter(int64_t length, int64_t width, int64_t spare) {
  const int64_t least = int64_t{sizeof(Storage)} + (checkedLength(1, length, spare) * width);
  const int64_t bytes = (least + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
  void* owner = mulga_allocate(bytes, 0);
  if (owner == nullptr) {
    throw std::bad_alloc();
  }
  setDestructor(owner, retireStorage);
  next_ = (new (owner) Storage{length * width, bytes - int64_t{sizeof(Storage)}})->characters();
  text_ = {owner, next_, length, width};
}

TextWriter::~TextWriter() {
  if (text_.owner != nullptr) {
    mulga_release(text_.owner);
  }
}

void TextWriter::write(const Text& part) {
  next_ = copyCharacters(next_, text_.width, part);
}

void TextWriter::fill(char32_t character, int64_t count) {
  text_.visit([&]<typename Char>(std::basic_string_view<Char>) {
    std::fill_n(reinterpret_cast<Char*>(next_), count, static_cast<Char>(character));
  });
  next_ += count * text_.width;
}

Text TextWriter::finish() {
  return std::exchange(text_, {});
}

Text copyOf(const Text& text) {
  const int64_t width = widthNeeded(text);
  if (text.length <= 1 && width == 1) {
    return {nullptr, &kLatin1[kTablePadding + (text.length == 0 ? 0 : text[0])], text.length, 1};
  }
  TextWriter writer(text.length, width);
  writer.write(text);
  return writer.finish();
}

Text share(const Text& text) {
  if (isCounted(text.owner)) {
    mulga_retain(text.owner);
  }
  return text;
}

int64_t checkedLength(int64_t a, int64_t b, int64_t c) {
  const __int128_t length = (static_cast<__int128_t>(a) * b) + c;
  if (length > kLongestText) {
    throw std::bad_alloc();
  }
  return static_cast<int64_t>(length);
}

int compareTexts(const Text& a, const Text& b) {
  const int64_t common = std::min(a.length, b.length);
  if (a.width == 1 && b.width == 1) {
    // Most pairs differ at once, where a call would cost more than the comparison.
    if (common > 0 && a.data[0] != b.data[0]) {
      return a.data[0] < b.data[0] ? -1 : 1;
    }
    return a.view<char>().compare(b.view<char>());
  }
  for (int64_t i = 0; i < common; ++i) {
    if (a[i] != b[i]) {
      return a[i] < b[i] ? -1 : 1;
    }
  }
  return static_cast<int>(a.length > b.length) - static_cast<int>(a.length < b.length);
}

void setUnicodeHooks(const UnicodeHooks& given) {
  hooks = given;
}

const UnicodeHooks& unicodeHooks() {
  return hooks;
}

void* reportFailure(MadeText& made) noexcept {
  try {
    try {
      throw;
    } catch (const BadValue& failure) {
      const Text text = makeText(failure.message);
      made = {text.data, text.length, text.width, MadeText::Status::Failed};
      return text.owner;
    }
  } catch (const std::exception&) {
    made = {nullptr, 0, 1, MadeText::Status::NoMemory};
    return nullptr;
  }
}

const void* findTextSymbol(std::string_view symbol) {
  constexpr std::string_view kPrefix = "mulga_text_";
  if (!symbol.starts_with(kPrefix)) {
    return nullptr;
  }
  for (const auto functions : {basicFunctions(), textSearchFunctions(), textCharacterFunctions(),
                               textFormatFunctions(), textParsingFunctions()}) {
    const auto found =
        std::ranges::find(functions, symbol.substr(kPrefix.size()), &TextFunction::name);
    if (found != functions.end()) {
      return found->address;
    }
  }
  return nullptr;
}

} // namespace mulga::runtime
