#include "runtime/sweep_numbers.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

namespace mulga::runtime {
namespace {

/// Calls `visit` with a value of the C++ type of the element's parts.
template <typename Visitor>
[[gnu::always_inline]] inline void withType(Storage element, Visitor&& visit) {
  const bool isSigned = element.number == Number::Signed;
  if (element.number == Number::Float) {
    element.partBytes == 4 ? visit(float{}) : visit(double{});
  } else if (element.partBytes == 1) {
    isSigned ? visit(std::int8_t{}) : visit(std::uint8_t{});
  } else if (element.partBytes == 2) {
    isSigned ? visit(std::int16_t{}) : visit(std::uint16_t{});
  } else if (element.partBytes == 4) {
    isSigned ? visit(std::int32_t{}) : visit(std::uint32_t{});
  } else {
    isSigned ? visit(std::int64_t{}) : visit(std::uint64_t{});
  }
}

template <typename T>
[[gnu::always_inline]] inline T load(const char* values, std::int64_t index = 0) {
  T value;
  std::memcpy(&value, values + (index * static_cast<std::int64_t>(sizeof value)), sizeof value);
  return value;
}

template <typename T>
T identityOf(Combine combine) {
  using Limits = std::numeric_limits<T>;
  switch (combine) {
  case Combine::Multiply: return 1;
  case Combine::Min: return Limits::has_infinity ? Limits::infinity() : Limits::max();
  case Combine::Max: return Limits::has_infinity ? -Limits::infinity() : Limits::min();
  case Combine::MinNumber:
  case Combine::MaxNumber: return Limits::quiet_NaN();
  case Combine::And: return static_cast<T>(-1);
  default: return static_cast<T>(-0.0);
  }
}

std::uint64_t combineBits(Combine combine, std::uint64_t a, std::uint64_t b) {
  switch (combine) {
  case Combine::Add: return a + b;
  case Combine::Multiply: return a * b;
  case Combine::And: return a & b;
  case Combine::Or: return a | b;
  default: return a ^ b;
  }
}

// NOLINTBEGIN(misc-redundant-expression): `x != x` tests for NaN, in integers and vectors too
template <typename T>
T combined(Combine combine, T a, T b) {
  switch (combine) {
  case Combine::Min: return a < b || a != a ? a : b;
  case Combine::Max: return a > b || a != a ? a : b;
  case Combine::MinNumber: return a < b || b != b ? a : b;
  case Combine::MaxNumber: return a > b || b != b ? a : b;
  default:
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(combineBits(combine, a, b));
    } else {
      return a + b;
    }
  }
}

/// Finds the best of a block of values with vectors, and looks for its position only in the block
/// that won.
template <typename T, bool WantsGreatest>
class Searcher {
public:
  [[gnu::always_inline]] static void run(Search& search, const char* values, std::int64_t count) {
    T best = search.count == 0 ? load<T>(values) : load<T>(search.best.data());
    std::int64_t found = search.count == 0 ? 0 : -1;
    std::int64_t start = 0;
    for (; start + kGroup <= count && best == best; start += kBlock) {
      const std::int64_t length = std::min(kBlock, (count - start) / kGroup * kGroup);
      if (const T own = bestOf(values + (start * kSize), length); beats(own, best)) {
        best = own;
        found = start;
      }
    }
    if (found >= 0 && count >= kGroup) {
      found = locate(values, found, best);
    }
    for (std::int64_t i = count / kGroup * kGroup; i < count && best == best; ++i) {
      // Without branches, which short rows would mispredict.
      const T value = load<T>(values, i);
      found += (i - found) & -static_cast<std::int64_t>(beats(value, best));
      best = WantsGreatest ? std::max(value, best) : std::min(value, best);
    }
    search.position = found >= 0 ? search.count + found : search.position;
    search.count += count;
    std::memcpy(search.best.data(), &best, sizeof best);
  }

private:
  static constexpr std::int64_t kSize = sizeof(T);
  static constexpr int kVectorBytes = 32;
  static constexpr std::int64_t kLanes = kVectorBytes / kSize;
  static constexpr int kVectors = 4;
  static constexpr std::int64_t kGroup = kVectors * kLanes;
  static constexpr std::int64_t kBlock = 16 * kGroup;
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;

  [[gnu::always_inline]] static bool beats(T value, T best) {
    return !(WantsGreatest ? value <= best : value >= best) & (best == best);
  }

  [[gnu::always_inline]] static void keepBetter(Vector& best, const Vector& values) {
    best = (WantsGreatest ? values > best : values < best) ? values : best;
  }

  /// The first position from `start` on that holds the value, which one of the whole vectors does.
  [[gnu::always_inline]] static std::int64_t locate(const char* values, std::int64_t start,
                                                    T best) {
    for (;; start += kLanes) {
      Vector next;
      std::memcpy(&next, values + (start * kSize), sizeof next);
      const auto matches = (next == best) | (next != next);
      std::array<std::uint64_t, kVectorBytes / 8> words{};
      std::memcpy(words.data(), &matches, sizeof matches);
      if ((words[0] | words[1] | words[2] | words[3]) != 0) {
        break;
      }
    }
    while (beats(best, load<T>(values, start))) {
      ++start;
    }
    return start;
  }

  [[gnu::always_inline]] static T bestOf(const char* values, std::int64_t count) {
    Vector best[kVectors];
    std::memcpy(&best, values, sizeof best);
    auto isNan = best[0] != best[0];
    for (std::int64_t start = 0; start < count; start += kGroup) {
      for (int i = 0; i < kVectors; ++i) {
        Vector next;
        std::memcpy(&next, values + ((start + (i * kLanes)) * kSize), sizeof next);
        keepBetter(best[i], next);
        isNan |= next != next;
      }
    }
    for (int i = 1; i < kVectors; ++i) {
      keepBetter(best[0], best[i]);
    }
    T result = best[0][0];
    bool hasNan = false;
    for (int lane = 0; lane < kLanes; ++lane) {
      const T value = best[0][lane];
      result = WantsGreatest ? std::max(result, value) : std::min(result, value);
      hasNan |= isNan[lane] != 0;
    }
    return hasNan ? std::numeric_limits<T>::quiet_NaN() : result;
  }
};
// NOLINTEND(misc-redundant-expression)

struct Rows {
  const char* values;
  std::int64_t stride;
  std::int64_t count;
  std::int64_t length;
  /// If null, there is one row, which continues the search.
  char* positions;
  std::int64_t positionStride;
};

template <typename T, bool WantsGreatest>
[[gnu::always_inline]] inline void searchEach(Search& search, const Rows& rows) {
  for (std::int64_t row = 0; row < rows.count; ++row) {
    search.count = rows.positions != nullptr ? 0 : search.count;
    Searcher<T, WantsGreatest>::run(search, rows.values + (row * rows.stride), rows.length);
    if (rows.positions != nullptr) {
      std::memcpy(rows.positions + (row * rows.positionStride), &search.position,
                  sizeof search.position);
    }
  }
}

template <typename T, bool WantsGreatest>
[[gnu::target("avx2")]] void searchWithAvx2(Search& search, const Rows& rows) {
  searchEach<T, WantsGreatest>(search, rows);
}

void runSearch(const OperandPlan& operand, Search& search, const Rows& rows) {
  const bool wantsGreatest = operand.combine == Combine::Max;
  withType(operand.element, [&]<typename T>(T) {
    if (__builtin_cpu_supports("avx2")) {
      (wantsGreatest ? searchWithAvx2<T, true> : searchWithAvx2<T, false>)(search, rows);
    } else {
      wantsGreatest ? searchEach<T, true>(search, rows) : searchEach<T, false>(search, rows);
    }
  });
}

} // namespace

void fillWithIdentity(const OperandPlan& fold, char* to, std::int64_t bytes) {
  withType(fold.element, [&]<typename T>(T) {
    const T identity = identityOf<T>(fold.combine);
    for (std::int64_t offset = 0; offset < bytes; offset += sizeof(T)) {
      std::memcpy(to + offset, &identity, sizeof(T));
    }
  });
}

void combineInto(const OperandPlan& fold, char* to, const char* from, std::int64_t bytes) {
  withType(fold.element, [&]<typename T>(T) {
    for (std::int64_t offset = 0; offset < bytes; offset += sizeof(T)) {
      const T result = combined(fold.combine, load<T>(to + offset), load<T>(from + offset));
      std::memcpy(to + offset, &result, sizeof(T));
    }
  });
}

void continueSearch(const OperandPlan& operand, Search& search, const char* values,
                    std::int64_t count) {
  runSearch(operand, search, {.values = values, .count = 1, .length = count});
}

void searchRows(const OperandPlan& operand, const char* values, std::int64_t rowStride,
                std::int64_t rows, std::int64_t count, char* positions,
                std::int64_t positionStride) {
  Search search{};
  runSearch(operand, search, {values, rowStride, rows, count, positions, positionStride});
}

} // namespace mulga::runtime
