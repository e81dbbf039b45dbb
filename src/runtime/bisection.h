// Finding many keys in a sorted run. The searches do not branch on the data, and several advance
// together, so that their loads overlap.
#pragma once

#include "runtime/elements.h"

#include <algorithm>
#include <cmath>

namespace mulga::runtime {

/// How many keys callers should look up at once. Their positions stay in the first-level cache.
constexpr std::int64_t kKeyBlock = 512;

/// For `Width` keys, finds where `isBefore(index, key)` turns false in `[begin, begin + length]`.
template <int Width, typename T, typename IsBefore>
void bisectTogether(const T* keys, std::int64_t* positions, std::int64_t begin, std::int64_t length,
                    IsBefore isBefore) {
  std::int64_t found[Width];
  std::fill_n(found, Width, begin);
  while (length > 0) {
    const std::int64_t step = (length + 1) / 2;
    for (int k = 0; k < Width; ++k) {
      // The empty statement keeps the compiler from turning the choice into a branch.
      std::int64_t moves = isBefore(found[k] + step - 1, keys[k]);
      asm("" : "+r"(moves));
      found[k] += -moves & step;
    }
    length /= 2;
  }
  std::copy_n(found, Width, positions);
}

/// Whether the keys never fall, and none is NaN.
template <typename T>
bool areRising(const T* keys, std::int64_t count) {
  if constexpr (std::is_arithmetic_v<T>) {
    return runWide([=] {
      std::int64_t falls = 0;
      for (std::int64_t i = 1; i < count; ++i) {
        falls += !(keys[i - 1] <= keys[i]);
      }
      return falls == 0;
    });
  }
  const auto less = [](T a, T b) { return precedes(a, b); };
  return !isNan(keys[count - 1]) && std::is_sorted(keys, keys + count, less);
}

/// Searches `[0, length]` for a block of keys. Keys that are in order need only a part of it.
template <typename T, typename IsBefore>
void bisectBlock(const T* keys, std::int64_t count, std::int64_t* positions, std::int64_t length,
                 IsBefore isBefore) {
  constexpr int kWidth = 8;
  std::int64_t begin = 0;
  if (count > kWidth && areRising(keys, count)) {
    const T ends[] = {keys[0], keys[count - 1]};
    bisectTogether<2>(ends, positions, 0, length, isBefore);
    begin = positions[0];
    length = std::max<std::int64_t>(positions[1] - begin, 0);
    // With many keys to a position, a walk's branches are predictable.
    if (kWidth * length <= count) {
      const std::int64_t end = begin + length;
      for (std::int64_t i = 0; i < count; ++i) {
        while (begin < end && isBefore(begin, keys[i])) {
          ++begin;
        }
        positions[i] = begin;
      }
      return;
    }
  }
  std::int64_t i = 0;
  for (; i + kWidth <= count; i += kWidth) {
    bisectTogether<kWidth>(keys + i, positions + i, begin, length, isBefore);
  }
  for (; i < count; ++i) {
    bisectTogether<1>(keys + i, positions + i, begin, length, isBefore);
  }
}

/// Counts the edges that do not exceed each key, which for NaN is none. It takes the quickest of
/// three ways that keeps working: computing the count, checking a guess, and searching.
template <typename Key>
class Locator {
public:
  /// There is at least one edge. `keyCount` tells whether a look at all of them will pay.
  Locator(const Key* edges, std::int64_t count, std::int64_t keyCount)
      : edges_(edges), count_(count), origin_(static_cast<double>(edges[0])),
        scale_((count - 1) / (static_cast<double>(edges[count - 1]) - origin_)),
        guesses_(count > 1 && count < std::numeric_limits<std::int32_t>::max() && scale_ > 0) {
    if (guesses_ && keyCount > count) {
      measureSlack();
    }
  }

  /// Takes at most kKeyBlock keys. Returns false only if none of them equals an edge.
  bool locate(const Key* keys, std::int64_t count, std::int64_t* positions) {
    if (chances_ > 0) {
      if (compute(keys, count, positions)) {
        chances_ = kChances;
        return false;
      }
      --chances_;
    }
    if (guesses_) {
      guesses_ = guess(keys, count, positions) <= count / 8;
    } else {
      bisectBlock(keys, count, positions, count_, isBefore());
    }
    return true;
  }

private:
  /// Computing is given up after this many blocks in a row with a key close to an edge.
  static constexpr int kChances = 4;

  /// One more than the index that the key would have among even edges. Never falls as keys rise.
  double placeOf(Key key) const { return ((static_cast<double>(key) - origin_) * scale_) + 1; }

  void measureSlack() {
    for (std::int64_t i = 0; i < count_; ++i) {
      const double error = std::abs(placeOf(edges_[i]) - (i + 1));
      if (!(error < 1.0 / kKeyBlock)) {
        return;
      }
      slack_ = std::max(slack_, error);
    }
    chances_ = kChances;
  }

  /// A place that is further than the slack from any integer lies between two edges' places.
  bool compute(const Key* keys, std::int64_t count, std::int64_t* positions) const {
    const double limit = 0.5 - slack_ - std::numeric_limits<double>::epsilon();
    return runWide([=, *this] {
      std::int64_t doubts = 0;
      for (std::int64_t i = 0; i < count; ++i) {
        const double place = std::min(std::max(0.5, placeOf(keys[i])), count_ + 0.5);
        const auto position = static_cast<std::int32_t>(place);
        const double fraction = place - position;
        positions[i] = position;
        doubts += std::abs(fraction - 0.5) >= limit;
      }
      return doubts == 0;
    });
  }

  auto isBefore() const {
    return [edges = edges_](std::int64_t i, Key key) { return edges[i] <= key; };
  }

  /// Returns how many guesses were wrong, and had to be searched for.
  std::int64_t guess(const Key* keys, std::int64_t count, std::int64_t* positions) const {
    const Key* edges = edges_;
    const std::int64_t last = count_ - 2;
    const bool allRight = runWide([=, *this] {
      std::int32_t bins[kKeyBlock];
      for (std::int64_t i = 0; i < count; ++i) {
        const double place = placeOf(keys[i]) - 1;
        bins[i] = static_cast<std::int32_t>(std::min<double>(std::max(0.0, place), last));
      }
      std::int64_t wrong = 0;
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t bin = bins[i];
        const std::int64_t passesLow = edges[bin] <= keys[i];
        const std::int64_t passesHigh = edges[bin + 1] <= keys[i];
        const std::int64_t isWrong = ((passesLow ^ 1) & (bin != 0)) | (passesHigh & (bin != last));
        positions[i] = (bin + passesLow + passesHigh) | -isWrong;
        wrong |= isWrong;
      }
      return wrong == 0;
    });
    std::int64_t misses = 0;
    for (std::int64_t i = 0; !allRight && i < count; ++i) {
      if (positions[i] < 0) {
        bisectTogether<1>(keys + i, positions + i, 0, count_, isBefore());
        ++misses;
      }
    }
    return misses;
  }

  const Key* edges_;
  std::int64_t count_;
  double origin_;
  double scale_;
  bool guesses_;
  double slack_ = 0;
  int chances_ = 0;
};

} // namespace mulga::runtime
