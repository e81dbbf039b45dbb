#include "runtime/sorting.h"

#include "runtime/sorters.h"

#include <cstring>
#include <numeric>

namespace mulga::runtime {
namespace {

using std::int64_t;

struct Lanes {
  char* data;
  int64_t outer;
  int64_t outerStride;
  int64_t count;
  int64_t stride;
  int64_t inner;
  int64_t* order;
};

/// A mapping that reverses the order of numbers, leaves NaN last, and is its own inverse.
template <typename T>
T mirrored(T x) {
  if constexpr (std::is_integral_v<T>) {
    return ~x;
  } else {
    return -x;
  }
}
Half mirrored(Half x) {
  return {static_cast<std::uint16_t>(x.bits ^ 0x8000)};
}
Time mirrored(Time x) {
  return isNan(x) ? x : Time{-x.ticks};
}
template <typename Real>
Complex<Real> mirrored(Complex<Real> x) {
  return {-x.real, -x.imag};
}

template <typename T>
void mirror(T* data, int64_t count) {
  std::transform(data, data + count, data, [](T x) { return mirrored(x); });
}

template <typename T>
void copyLane(void* to, int64_t toStride, const void* from, int64_t fromStride, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(static_cast<char*>(to) + (i * toStride),
                static_cast<const char*>(from) + (i * fromStride), sizeof(T));
  }
}

/// Calls `arrange(values, order)` on contiguous forms of each lane and of its indices, if any.
template <typename T, typename Arrange>
int64_t arrangeLanes(const Lanes& lanes, int64_t options, Arrange arrange) {
  const auto [data, outer, outerStride, count, stride, inner, order] = lanes;
  if (outer == 0 || count == 0 || inner == 0) {
    return 0;
  }
  const bool descends = (options & kDescending) != 0;
  const bool isAligned = (reinterpret_cast<std::intptr_t>(data) | outerStride) % alignof(T) == 0;
  const bool copies = stride != sizeof(T) || !isAligned || (descends && order != nullptr);
  const bool copiesOrder = order != nullptr && inner > 1;
  const Scratch<T> valueCopy(copies ? count : 0);
  const Scratch<int64_t> orderCopy(copiesOrder ? count : 0);
  if (!valueCopy || !orderCopy) {
    return kNoMemory;
  }
  for (int64_t i = 0; i < outer; ++i) {
    for (int64_t j = 0; j < inner; ++j) {
      char* lane = data + (i * outerStride) + (j * sizeof(T));
      T* values = copies ? valueCopy.get() : reinterpret_cast<T*>(lane);
      if (copies) {
        copyLane<T>(values, sizeof(T), lane, stride, count);
      }
      if (descends) {
        mirror(values, count);
      }
      if (order == nullptr) {
        const bool succeeded = arrange(values, nullptr);
        if (descends) {
          mirror(values, count);
        }
        if (copies) {
          copyLane<T>(lane, stride, values, sizeof(T), count);
        }
        if (!succeeded) {
          return kNoMemory;
        }
        continue;
      }
      int64_t* home = order + (i * count * inner) + j;
      int64_t* indices = copiesOrder ? orderCopy.get() : home;
      if ((options & kKeepOrder) == 0) {
        std::iota(indices, indices + count, int64_t{0});
      } else if (copiesOrder) {
        copyLane<int64_t>(indices, sizeof(int64_t), home, inner * sizeof(int64_t), count);
      }
      if (!arrange(values, indices)) {
        return kNoMemory;
      }
      if (copiesOrder) {
        copyLane<int64_t>(home, inner * sizeof(int64_t), indices, sizeof(int64_t), count);
      }
    }
  }
  return 0;
}

template <typename T>
void argselectRank(const Sorters& sorters, T* values, int64_t* order, int64_t count, int64_t rank) {
  if (sorters.argselect != nullptr) {
    sorters.argselect(values, order, count, rank);
  } else {
    quickselect(order, count, rank,
                [values](int64_t a, int64_t b) { return precedes(values[a], values[b]); });
  }
}

template <typename T>
void partitionRun(const Sorters& sorters, T* values, int64_t* order, int64_t count,
                  std::span<const int64_t> ranks) {
  // NumPy's routine looks for NaN among the first values, so it cannot take a part of the indices.
  const Sorters none;
  selectRanks(ranks, 0, count, [&](int64_t begin, int64_t length, int64_t rank) {
    if (order == nullptr) {
      selectRank(sorters, values + begin, length, rank);
    } else {
      argselectRank(length == count ? sorters : none, values, order + begin, length, rank);
    }
  });
}

} // namespace

Sorters& sortersOf(Element element) {
  static std::array<Sorters, kElementCount> table;
  return table[static_cast<int>(element)];
}

int64_t sortLanes(Context*, Element element, char* data, int64_t outer, int64_t outerStride,
                  int64_t count, int64_t stride, int64_t inner, int64_t* order, int64_t options) {
  const Lanes lanes{data, outer, outerStride, count, stride, inner, order};
  const Sorters& sorters = sortersOf(element);
  const bool stable = (options & kStable) != 0;
  return withElement(element, [&]<typename T>(T) {
    return arrangeLanes<T>(lanes, options, [&](T* values, int64_t* indices) {
      if (indices == nullptr) {
        return sortRun(sorters, values, count, stable);
      }
      return count < 2 || sorters.argsort[stable](values, indices, count, nullptr) >= 0;
    });
  });
}

int64_t partitionLanes(Context*, Element element, char* data, int64_t outer, int64_t outerStride,
                       int64_t count, int64_t stride, int64_t inner, int64_t* order,
                       const int64_t* ranks, int64_t rankCount) {
  const Lanes lanes{data, outer, outerStride, count, stride, inner, order};
  const std::span given =
      ranks != nullptr ? std::span(ranks, rankCount) : std::span<const int64_t>(&rankCount, 1);
  const Scratch<int64_t> copy(std::ssize(given));
  if (!copy) {
    return kNoMemory;
  }
  std::ranges::copy(given, copy.get());
  const auto distinct = distinctRanks(copy.get(), std::ssize(given));
  return withElement(element, [&]<typename T>(T) {
    return arrangeLanes<T>(lanes, 0, [&](T* values, int64_t* indices) {
      partitionRun(sortersOf(element), values, indices, count, distinct);
      return true;
    });
  });
}

} // namespace mulga::runtime
