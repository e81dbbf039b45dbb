// Sorting and selecting within one contiguous run, by NumPy's routines where the host has them.
#pragma once

#include "runtime/elements.h"

#include <algorithm>
#include <array>
#include <span>

namespace mulga::runtime {

/// NumPy's routines for one element type. None needs the GIL or reads its last `void*`.
struct Sorters {
  /// The default kind, then the stable one. They return a negative number if memory runs out.
  std::array<int (*)(void* data, std::int64_t count, void*), 2> sort{};
  std::array<int (*)(void* data, std::int64_t* order, std::int64_t count, void*), 2> argsort{};
  /// The SIMD selections, which only some types, processors and builds of NumPy have.
  void (*select)(void* data, std::int64_t count, std::int64_t rank) = nullptr;
  void (*argselect)(void* data, std::int64_t* order, std::int64_t count,
                    std::int64_t rank) = nullptr;
};

/// The host fills these in before any compiled code runs.
Sorters& sortersOf(Element element);

/// Up to this length, a network of comparisons beats the set-up of NumPy's SIMD sort.
constexpr std::int64_t kNetworkLength = 8;

/// Sorts without branching on the data, which must hold no NaN. Stable.
template <typename T>
void sortByNetwork(T* data, std::int64_t count) {
  for (std::int64_t i = 1; i < count; ++i) {
    T moving = data[i];
    for (std::int64_t j = i; j > 0; --j) {
      const T other = data[j - 1];
      data[j] = std::max(moving, other);
      moving = std::min(other, moving);
    }
    data[0] = moving;
  }
}

/// Returns false if memory ran out.
template <typename T>
bool sortRun(const Sorters& sorters, T* data, std::int64_t count, bool stable) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (count <= kNetworkLength && std::none_of(data, data + count, [](T x) { return isNan(x); })) {
      sortByNetwork(data, count);
      return true;
    }
  }
  return count < 2 || sorters.sort[stable](data, count, nullptr) >= 0;
}

/// Moves the items that pass the test to the front, without branching on it, and counts them.
template <typename Item, typename Test>
std::int64_t moveToFront(Item* items, std::int64_t count, Test passes) {
  std::int64_t front = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const Item item = items[i];
    items[i] = items[front];
    items[front] = item;
    front += passes(item);
  }
  return front;
}

/// Puts the item of that rank in its place, with none greater before it and none less after it.
template <typename Item, typename Less>
void quickselect(Item* items, std::int64_t count, std::int64_t rank, Less less) {
  // Input that defeats the choice of pivots uses up the rounds, and a heap finishes the job.
  for (int rounds = 3 * std::bit_width(static_cast<std::uint64_t>(count)); count > 1; --rounds) {
    if (rounds == 0) {
      std::partial_sort(items, items + rank + 1, items + count, less);
      return;
    }
    const auto [low, high] = std::minmax(items[count / 4], items[count / 2], less);
    const Item pivot = std::clamp(items[3 * count / 4], low, high, less);
    std::int64_t front = moveToFront(items, count, [&](Item x) { return less(x, pivot); });
    if (rank < front) {
      count = front;
      continue;
    }
    if (front == 0) {
      front = moveToFront(items, count, [&](Item x) { return !less(pivot, x); });
      if (rank < front) {
        return;
      }
    }
    items += front;
    count -= front;
    rank -= front;
  }
}

template <typename T>
void selectRank(const Sorters& sorters, T* data, std::int64_t count, std::int64_t rank) {
  if (sorters.select != nullptr) {
    sorters.select(data, count, rank);
  } else {
    quickselect(data, count, rank, [](T a, T b) { return precedes(a, b); });
  }
}

/// Places each of the ranks, which rise strictly and lie in `[begin, end)`, by calls of
/// `select(begin, count, rank - begin)`.
template <typename Select>
void selectRanks(std::span<const std::int64_t> ranks, std::int64_t begin, std::int64_t end,
                 const Select& select) {
  if (ranks.empty()) {
    return;
  }
  const std::size_t middle = ranks.size() / 2;
  select(begin, end - begin, ranks[middle] - begin);
  selectRanks(ranks.first(middle), begin, ranks[middle], select);
  selectRanks(ranks.subspan(middle + 1), ranks[middle] + 1, end, select);
}

/// Sorts the ranks in place, and returns the distinct ones.
inline std::span<const std::int64_t> distinctRanks(std::int64_t* ranks, std::int64_t count) {
  sortRun(sortersOf(Element::Int64), ranks, count, false);
  return {ranks, std::unique(ranks, ranks + count)};
}

} // namespace mulga::runtime
