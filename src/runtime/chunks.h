// How a parallel loop's range is cut into chunks, and how threads claim them.
#pragma once

#include "runtime/os.h"
#include "runtime/parallel.h"

#include <algorithm>

namespace mulga::runtime {

/// Cuts a range into nearly equal chunks, by its length and cost alone.
class Partition {
public:
  /// The range must not be empty. A `chunkSize` other than 0 stands in for the cost and the lanes.
  Partition(std::int64_t begin, std::int64_t end, std::int64_t cost, std::int64_t chunkSize = 0,
            std::int64_t lanes = 1);

  [[nodiscard]] std::int64_t count() const { return count_; }

  /// The first iteration of a chunk; for `count()`, the end of the range.
  [[nodiscard]] std::int64_t start(std::int64_t chunk) const {
    const auto index = static_cast<std::uint64_t>(chunk);
    const std::uint64_t offset = (index * grainsEach_ + std::min(index, longChunks_)) * grain_;
    return chunk == count_ ? end_ : static_cast<std::int64_t>(begin_ + offset);
  }

private:
  /// Unsigned, since the length of a range may not fit in an int64.
  std::uint64_t begin_;
  std::int64_t end_;
  std::int64_t count_;
  std::uint64_t grain_;
  std::uint64_t grainsEach_;
  /// This many chunks, at the front, have one more grain.
  std::uint64_t longChunks_;
};

/// One thread's run of chunks. The owner takes from the front, so that repeated loops find their
/// data in its cache; threads that have finished their own share take from the back.
class alignas(kCacheLineBytes) Share {
public:
  static constexpr std::int64_t kEmpty = -1;

  void reset(std::int64_t begin, std::int64_t end) {
    begin_ = begin;
    size_ = end - begin;
    taken_.store(0, std::memory_order_relaxed);
  }

  std::int64_t takeFront() {
    const std::int64_t taken = taken_.fetch_add(1, std::memory_order_relaxed);
    return isUsedUp(taken) ? kEmpty : begin_ + taken % kBackUnit;
  }

  std::int64_t takeBack() {
    // Looking first keeps the line shared once it is used up.
    if (isUsedUp(taken_.load(std::memory_order_relaxed))) {
      return kEmpty;
    }
    const std::int64_t taken = taken_.fetch_add(kBackUnit, std::memory_order_relaxed);
    return isUsedUp(taken) ? kEmpty : begin_ + size_ - 1 - taken / kBackUnit;
  }

private:
  static constexpr std::int64_t kBackUnit = std::int64_t{1} << 32;

  [[nodiscard]] bool isUsedUp(std::int64_t taken) const {
    return taken % kBackUnit + taken / kBackUnit >= size_;
  }

  /// The claims on both ends in one word, so that one addition settles who gets the last chunk.
  std::atomic<std::int64_t> taken_{0};
  std::int64_t begin_ = 0;
  std::int64_t size_ = 0;
};

} // namespace mulga::runtime
