// Generators of uniform doubles in [0, 1), which work a batch at a time with SIMD.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace mulga::runtime {

/// Every width gives the same numbers.
enum class VectorWidth : std::uint8_t { Sse2, Avx2, Avx512 };

VectorWidth widestVectors();

/// MT19937, as in CPython's `random` and NumPy's `RandomState`.
class Twister {
public:
  static constexpr std::size_t kWords = 624;

  /// NumPy's way to seed with an integer.
  void seed(std::uint32_t value);
  /// CPython's way. The key has between 1 and `kWords` words.
  void seed(std::span<const std::uint32_t> key);
  /// The doubles that the next words make, two words each. Valid until the next draw.
  std::span<const double> nextBatch(VectorWidth width = widestVectors());
  /// Takes back the last doubles of the batch, but never its first.
  void giveBack(std::size_t doubles) { taken_ -= 2 * doubles; }

  std::uint32_t nextWord() {
    if (taken_ == kWords) [[unlikely]] {
      twist(widestVectors());
    }
    return words_[taken_++];
  }

  /// The words that come before the next twist, for a caller to read and then `skip`.
  std::span<const std::uint32_t> readyWords() const { return {words_ + taken_, kWords - taken_}; }
  void skip(std::size_t words) { taken_ += words; }

private:
  void twist(VectorWidth width);

  /// Followed by room for a copy of the first vector, so that no load has to wrap round.
  alignas(64) std::uint32_t state_[kWords + 16];
  /// The output, and one more word for the last vector of odd pairs to read.
  alignas(64) std::uint32_t words_[kWords + 1];
  alignas(64) double batch_[kWords / 2];
  /// The doubles that start at odd words, made once an odd number of words has been drawn.
  alignas(64) double oddBatch_[kWords / 2];
  bool hasOddBatch_ = false;
  std::size_t taken_ = kWords;
};

/// The generator of one chunk of a parallel loop: interleaved xoshiro256++ streams. A chunk may
/// draw a single number, which would not pay for filling a Twister's 2.5 KB of state.
class ChunkGenerator {
public:
  static constexpr std::size_t kLanes = 8;
  static constexpr std::size_t kBatch = 256;

  /// Only notes its arguments: the work is left to the first draws.
  void seed(std::uint64_t key, std::uint64_t chunk) {
    key_ = key;
    chunk_ = chunk;
    batches_ = 0;
  }
  /// The batch is valid until the next call.
  std::span<const double> nextBatch(VectorWidth width = widestVectors());

private:
  [[nodiscard]] std::uint64_t seedWord(std::uint64_t index) const;

  std::uint64_t key_;
  std::uint64_t chunk_;
  std::uint64_t batches_;
  std::uint64_t state_[4 * kLanes];
  double batch_[kBatch];
};

} // namespace mulga::runtime
