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
  /// The batch is valid until the next call.
  std::span<const double> nextBatch(VectorWidth width = widestVectors());

private:
  /// Followed by room for a copy of the first vector, so that no load has to wrap round.
  alignas(64) std::uint32_t state_[kWords + 16];
  alignas(64) double batch_[kWords / 2];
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
