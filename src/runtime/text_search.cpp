// Searching, replacing, stripping and splitting texts.
#include "runtime/adoption.h"
#include "runtime/lists.h"
#include "runtime/memory.h"
#include "runtime/text.h"

#include <algorithm>
#include <cstring>

namespace mulga::runtime {
namespace {

using std::int64_t;

constexpr int64_t kNotFound = -1;

bool matchesAt(const Text& text, int64_t position, const Text& part) {
  return compareTexts(text.slice(position, position + part.length), part) == 0;
}

/// The first position from `start` on.
int64_t findCharacter(const Text& text, char32_t wanted, int64_t start) {
  return text.visit([&]<typename Char>(std::basic_string_view<Char> characters) {
    const bool fits = codeOf(static_cast<Char>(wanted)) == wanted;
    return fits ? static_cast<int64_t>(characters.find(static_cast<Char>(wanted), start))
                : kNotFound;
  });
}

int64_t findFrom(const Text& text, const Text& part, int64_t start) {
  if (part.length > text.length - start || part.length == 0) {
    return part.length == 0 && start <= text.length ? start : kNotFound;
  }
  if (part.length == 1) {
    return findCharacter(text, part[0], start);
  }
  if (text.width == 1 && part.width == 1) {
    const void* found = memmem(text.data + start, text.length - start, part.data, part.length);
    return found != nullptr ? static_cast<const std::byte*>(found) - text.data : kNotFound;
  }
  const Text starts = text.slice(0, text.length - part.length + 1);
  int64_t position = findCharacter(starts, part[0], start);
  while (position != kNotFound && !matchesAt(text, position, part)) {
    position = findCharacter(starts, part[0], position + 1);
  }
  return position;
}

int64_t find(const Text& text, const Text& part) {
  return findFrom(text, part, 0);
}

int64_t findLast(const Text& text, const Text& part) {
  if (part.length == 0) {
    return text.length;
  }
  const char32_t first = part[0];
  for (int64_t position = text.length - part.length; position >= 0; --position) {
    if (text[position] == first && matchesAt(text, position, part)) {
      return position;
    }
  }
  return kNotFound;
}

int64_t count(const Text& text, const Text& part) {
  if (part.length == 0) {
    return text.length + 1;
  }
  if (part.length == 1) {
    return text.visit([wanted = part[0]](auto characters) {
      return std::ranges::count_if(characters, [&](auto c) { return codeOf(c) == wanted; });
    });
  }
  int64_t found = 0;
  for (int64_t position = find(text, part); position != kNotFound; ++found) {
    position = findFrom(text, part, position + part.length);
  }
  return found;
}

/// A negative limit is none, here and below.
Text replace(const Text& text, const Text& old, const Text& added, int64_t limit) {
  const int64_t times = limit < 0 ? count(text, old) : std::min(count(text, old), limit);
  if (times == 0) {
    return share(text);
  }
  TextWriter writer(checkedLength(times, added.length - old.length, text.length),
                    std::max(text.width, widthNeeded(added)));
  int64_t done = 0;
  for (int64_t i = 0; i < times; ++i) {
    const int64_t position = old.length == 0 ? i : findFrom(text, old, done);
    writer.write(text.slice(done, position));
    writer.write(added);
    done = position + old.length;
  }
  writer.write(text.slice(done, text.length));
  return writer.finish();
}

/// How many characters pass the test, from one end.
int64_t countRun(const Text& text, bool isFromEnd, const auto& test) {
  int64_t run = 0;
  while (run < text.length && test(text[isFromEnd ? text.length - 1 - run : run])) {
    ++run;
  }
  return run;
}

int64_t countSpaces(const Text& text, int64_t isFromEnd, int64_t isBytes) {
  return countRun(text, isFromEnd != 0, [&](char32_t c) { return isSpace(c, isBytes != 0); });
}

int64_t countMembers(const Text& text, int64_t isFromEnd, const Text& members) {
  return countRun(text, isFromEnd != 0,
                  [&](char32_t c) { return findCharacter(members, c, 0) != kNotFound; });
}

// Splitting. These fill an empty list of texts, and give 0 if there is no memory.

/// Appends views of one text to a list.
class Parts {
public:
  Parts(List& list, const Text& whole) : list_(list), whole_(whole) {
    if (whole.owner != nullptr && !isCounted(whole.owner)) {
      whole_.owner = proxy_ = mulga_adopt(nullptr, reinterpret_cast<std::uintptr_t>(whole.owner));
      isComplete_ = proxy_ != nullptr;
    }
  }

  void add(int64_t start, int64_t end) {
    if (list_.length == list_.capacity && mulga_list_reserve(nullptr, &list_, kLeastRoom) == 0) {
      isComplete_ = false;
      return;
    }
    reinterpret_cast<Text*>(list_.items)[list_.length++] = whole_.slice(start, end);
  }

  /// Gives the items their counts.
  int64_t finish() {
    for (int64_t i = 0; i < list_.length; ++i) {
      mulga_retain(whole_.owner);
    }
    mulga_release(proxy_);
    return isComplete_ ? 1 : 0;
  }

  int64_t finishReversed() {
    mulga_list_reverse(nullptr, &list_);
    return finish();
  }

private:
  static constexpr int64_t kLeastRoom = 16;

  List& list_;
  Text whole_;
  void* proxy_ = nullptr;
  bool isComplete_ = true;
};

int64_t split(List& list, const Text& text, const Text& separator, int64_t limit) {
  Parts parts(list, text);
  int64_t start = 0;
  for (; limit != 0; limit -= limit > 0 ? 1 : 0) {
    const int64_t position = findFrom(text, separator, start);
    if (position == kNotFound) {
      break;
    }
    parts.add(start, position);
    start = position + separator.length;
  }
  parts.add(start, text.length);
  return parts.finish();
}

int64_t splitFromEnd(List& list, const Text& text, const Text& separator, int64_t limit) {
  Parts parts(list, text);
  int64_t end = text.length;
  for (; limit != 0; limit -= limit > 0 ? 1 : 0) {
    const int64_t position = findLast(text.slice(0, end), separator);
    if (position == kNotFound) {
      break;
    }
    parts.add(position + separator.length, end);
    end = position;
  }
  parts.add(0, end);
  return parts.finishReversed();
}

/// Calls `add(start, end)` for each word among the `length` characters that `at` gives.
void findWords(int64_t length, bool isBytes, int64_t limit, const auto& at, const auto& add) {
  for (int64_t position = 0;; limit -= limit > 0 ? 1 : 0) {
    while (position < length && isSpace(at(position), isBytes)) {
      ++position;
    }
    if (position == length) {
      return;
    }
    const int64_t start = position;
    position = limit == 0 ? length : position + 1;
    while (position < length && !isSpace(at(position), isBytes)) {
      ++position;
    }
    add(start, position);
  }
}

int64_t splitWords(List& list, const Text& text, int64_t isBytes, int64_t limit) {
  Parts parts(list, text);
  text.visit([&](auto characters) {
    findWords(
        text.length, isBytes != 0, limit, [=](int64_t i) { return codeOf(characters[i]); },
        [&](int64_t start, int64_t end) { parts.add(start, end); });
  });
  return parts.finish();
}

int64_t splitWordsFromEnd(List& list, const Text& text, int64_t isBytes, int64_t limit) {
  Parts parts(list, text);
  findWords(
      text.length, isBytes != 0, limit, [&](int64_t i) { return text[text.length - 1 - i]; },
      [&](int64_t start, int64_t end) { parts.add(text.length - end, text.length - start); });
  return parts.finishReversed();
}

bool endsLine(char32_t c, bool isBytes) {
  if (c >= ' ') {
    return c >= 0x85 && !isBytes && (c == 0x85 || c == 0x2028 || c == 0x2029);
  }
  return c == '\n' || c == '\r' ||
         (!isBytes && (c == '\v' || c == '\f' || (c >= 0x1c && c <= 0x1e)));
}

int64_t splitLines(List& list, const Text& text, int64_t isBytes, int64_t keepsEnds) {
  Parts parts(list, text);
  text.visit([&](auto characters) {
    for (int64_t start = 0; start < text.length;) {
      int64_t end = start;
      while (end < text.length && !endsLine(codeOf(characters[end]), isBytes != 0)) {
        ++end;
      }
      const bool isPair =
          end + 1 < text.length && characters[end] == '\r' && characters[end + 1] == '\n';
      const int64_t next = std::min(end + (isPair ? 2 : 1), text.length);
      parts.add(start, keepsEnds != 0 ? next : end);
      start = next;
    }
  });
  return parts.finish();
}

} // namespace

std::span<const TextFunction> textSearchFunctions() {
  static const std::array functions = {
      exported<count>("count"),
      exported<countMembers>("count_members"),
      exported<countSpaces>("count_spaces"),
      exported<find>("find"),
      exported<findLast>("find_last"),
      exported<replace>("replace"),
      exported<split>("split"),
      exported<splitFromEnd>("split_from_end"),
      exported<splitLines>("split_lines"),
      exported<splitWords>("split_words"),
      exported<splitWordsFromEnd>("split_words_from_end"),
  };
  return functions;
}

} // namespace mulga::runtime
