#include "runtime/distinct.h"

#include "runtime/bisection.h"
#include "runtime/sorters.h"

#include <array>
#include <bit>
#include <cstring>
#include <emmintrin.h>

namespace mulga::runtime {
namespace {

using std::int64_t;

/// Up to this many tests, comparing with each in vectors beats a search.
template <typename T>
constexpr int64_t kFewTests = std::is_floating_point_v<T> ? 96 : 32;

template <typename T>
bool startsRun(T previous, T x, bool equalNan) {
  return !equals(previous, x) && !(equalNan && isNan(previous));
}

/// The commonest case, without branches on the data. `values` may be null.
template <typename T>
int64_t findValues(const T* sorted, int64_t count, bool equalNan, T* values) {
  // Each store lands on the next run's place, so the last run must end the loop.
  while (count > 1 && !startsRun(sorted[count - 2], sorted[count - 1], equalNan)) {
    --count;
  }
  int64_t runs = std::min<int64_t>(count, 1);
  if (values != nullptr) {
    std::copy_n(sorted, runs, values);
  }
  for (int64_t i = 1; i < count; ++i) {
    if (values != nullptr) {
      values[runs] = sorted[i];
    }
    runs += startsRun(sorted[i - 1], sorted[i], equalNan);
  }
  return runs;
}

template <typename T>
void markByComparing(const T* values, int64_t count, std::span<const T> tests, bool* marks) {
  int64_t done = 0;
  if constexpr (std::is_arithmetic_v<T>) {
    // A few vectors of values meet every test while they are in registers.
    using Vector [[gnu::vector_size(32)]] = T;
    constexpr int kVectors = 4;
    constexpr int64_t kLanes = sizeof(Vector) / sizeof(T);
    done = count - (count % (kVectors * kLanes));
    runWide([=] {
      for (int64_t start = 0; start < done; start += kVectors * kLanes) {
        Vector x[kVectors];
        std::memcpy(x, values + start, sizeof x);
        decltype(x[0] == x[1]) hits[kVectors] = {};
        for (const T test : tests) {
          for (int k = 0; k < kVectors; ++k) {
            hits[k] |= x[k] == test;
          }
        }
        for (int64_t i = 0; i < kVectors * kLanes; ++i) {
          marks[start + i] = hits[i / kLanes][i % kLanes] != 0;
        }
      }
    });
  }
  for (int64_t i = done; i < count; ++i) {
    marks[i] = std::ranges::any_of(tests, [x = values[i]](T test) { return equals(x, test); });
  }
}

template <typename T>
void markBySearching(const T* values, int64_t count, std::span<const T> sorted, bool* marks) {
  int64_t positions[kKeyBlock];
  bisectBlock(values, count, positions, std::ssize(sorted) - 1,
              [sorted](int64_t i, T key) { return precedes(sorted[i], key); });
  for (int64_t i = 0; i < count; ++i) {
    marks[i] = equals(sorted[positions[i]], values[i]);
  }
}

/// Declines if the tests span too many integers, or memory is short.
template <typename T>
bool markByTable(const T* values, int64_t count, std::span<const T> tests, bool* marks) {
  const auto [low, high] = std::ranges::minmax(tests);
  const auto offset = [low](T x) {
    return static_cast<std::uint64_t>(x) - static_cast<std::uint64_t>(low);
  };
  if (offset(high) > 6 * (count + tests.size())) {
    return false;
  }
  const std::uint64_t outside = offset(high) + 1;
  const Scratch<bool> table(outside + 1);
  if (!table) {
    return false;
  }
  bool* present = table.get();
  std::fill_n(present, outside + 1, false);
  for (const T test : tests) {
    present[offset(test)] = true;
  }
  for (int64_t i = 0; i < count; ++i) {
    marks[i] = present[std::min(offset(values[i]), outside)];
  }
  return true;
}

/// May reorder the tests.
template <typename T>
void mark(const Sorters& sorters, const T* values, int64_t count, std::span<T> tests, bool* marks) {
  const bool areFew = std::ssize(tests) <= kFewTests<T>;
  if constexpr (std::is_integral_v<T>) {
    if (tests.size() > 2 && markByTable<T>(values, count, tests, marks)) {
      return;
    }
  }
  if (!areFew) {
    sortRun(sorters, tests.data(), std::ssize(tests), false);
  }
  const auto markBlock = areFew ? markByComparing<T> : markBySearching<T>;
  for (int64_t start = 0; start < count; start += kKeyBlock) {
    markBlock(values + start, std::min(kKeyBlock, count - start), tests, marks + start);
  }
}

constexpr int kBlockBits = 64;

/// A bit for each of that many bytes, which is set unless the byte is 0.
std::uint64_t bitsOfBlock(const char* marks) {
  std::uint64_t zeros = 0;
  for (int start = 0; start < kBlockBits; start += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(marks + start));
    const std::uint64_t bits = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
    zeros |= bits << start;
  }
  return ~zeros;
}

/// For each byte, the positions of the bits that are set.
constexpr auto kSetBits = [] {
  std::array<std::array<int64_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    int found = 0;
    for (unsigned bits = byte; bits != 0; bits &= bits - 1) {
      table[byte][found++] = std::countr_zero(bits);
    }
  }
  return table;
}();

/// Has no branch on a single bit, which would often be mispredicted. Returns the next free place.
int64_t* storePositions(std::uint64_t bits, int64_t start, int64_t* next, const int64_t* end) {
  constexpr int kFewBits = 12;
  if (std::popcount(bits) <= kFewBits || end - next < kBlockBits) {
    for (; bits != 0 && next != end; bits &= bits - 1) {
      *next++ = start + std::countr_zero(bits);
    }
    return next;
  }
  for (int first = 0; first < kBlockBits; first += 8) {
    const auto byte = static_cast<std::uint8_t>(bits >> first);
    // The next byte's positions overwrite those that are too many.
    for (int half = 0; half < 8; half += 4) {
      using Four [[gnu::vector_size(32)]] = int64_t;
      Four found;
      std::memcpy(&found, &kSetBits[byte][half], sizeof found);
      found += start + first;
      std::memcpy(next + half, &found, sizeof found);
    }
    next += std::popcount(byte);
  }
  return next;
}

} // namespace

int64_t findRuns(Context*, Element element, const void* rows, int64_t count, int64_t width,
                 const int64_t* order, int64_t equalNan, void* values, int64_t* firsts,
                 int64_t* lengths, int64_t* runOfRow) {
  return withElement(element, [=]<typename T>(T) {
    const auto* source = static_cast<const T*>(rows);
    if (width == 1 && !order && !firsts && !lengths && !runOfRow) {
      return findValues(source, count, equalNan, static_cast<T*>(values));
    }
    const auto matches = [=](T a, T b) { return !startsRun(a, b, equalNan); };
    int64_t run = -1;
    int64_t start = 0;
    const T* previous = nullptr;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = order != nullptr ? order[i] : i;
      const T* row = source + (index * width);
      if (i == 0 || !std::equal(previous, previous + width, row, matches)) {
        ++run;
        start = i;
        for (int64_t k = 0; values != nullptr && k < width; ++k) {
          static_cast<T*>(values)[(run * width) + k] = row[k];
        }
        if (firsts != nullptr) {
          firsts[run] = index;
        }
      }
      if (lengths != nullptr) {
        lengths[run] = i - start + 1;
      }
      if (runOfRow != nullptr) {
        runOfRow[index] = run;
      }
      previous = row;
    }
    return run + 1;
  });
}

int64_t markMembers(Context*, Element element, const void* values, int64_t count, const void* tests,
                    int64_t testCount, int64_t skipsNegative, int64_t invert, bool* marks) {
  const int64_t status = withElement(element, [=]<typename T>(T) {
    const Scratch<T> copy(testCount);
    if (!copy) {
      return kNoMemory;
    }
    const auto* first = static_cast<const T*>(tests);
    T* end = std::copy_if(first, first + testCount, copy.get(),
                          [=](T x) { return skipsNegative == 0 || !precedes(x, T{}); });
    mark(sortersOf(element), static_cast<const T*>(values), count, std::span(copy.get(), end),
         marks);
    return int64_t{0};
  });
  if (status == 0 && invert != 0) {
    std::transform(marks, marks + count, marks, std::logical_not());
  }
  return status;
}

void keepMarked(Context*, Element element, const void* values, const bool* marks, int64_t count,
                void* kept) {
  // Each store lands on the next marked element's place, so a marked one must end the loop.
  while (count > 0 && !marks[count - 1]) {
    --count;
  }
  withElement(element, [=]<typename T>(T) {
    int64_t size = 0;
    for (int64_t i = 0; i < count; ++i) {
      static_cast<T*>(kept)[size] = static_cast<const T*>(values)[i];
      size += marks[i];
    }
    return size;
  });
}

int64_t countMarked(Context*, const char* marks, int64_t count) {
  return runWide([=] {
    int64_t total = 0;
    int64_t start = 0;
    for (; start + kBlockBits <= count; start += kBlockBits) {
      total += std::popcount(bitsOfBlock(marks + start));
    }
    return total + std::count_if(marks + start, marks + count, [](char mark) { return mark != 0; });
  });
}

void findMarked(Context*, const char* marks, int64_t count, int64_t* positions, int64_t room) {
  runWide([=] {
    int64_t* next = positions;
    const int64_t* end = positions + room;
    int64_t start = 0;
    for (; start + kBlockBits <= count; start += kBlockBits) {
      next = storePositions(bitsOfBlock(marks + start), start, next, end);
    }
    for (; start < count && next != end; ++start) {
      *next = start;
      next += static_cast<int>(marks[start] != 0);
    }
  });
}

} // namespace mulga::runtime
