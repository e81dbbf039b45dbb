// What lies behind a `np.random.Generator`: NumPy's bit generators, our own PCG64, and the streams
// that stand in for a shared one in a parallel loop.
#pragma once

#include "runtime/context.h"

#include <bit>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

namespace mulga::runtime {

/// NumPy's `bitgen_t`. One without functions refers to a global: `state` is then its foreign slot.
struct BitGenerator {
  void* state = nullptr;
  std::uint64_t (*next64)(void* state) = nullptr;
  std::uint32_t (*next32)(void* state) = nullptr;
  double (*nextDouble)(void* state) = nullptr;
  std::uint64_t (*nextRaw)(void* state) = nullptr;
};

/// Gives the numbers of `np.random.PCG64`.
struct PcgState {
  static constexpr __uint128_t kMultiplier =
      static_cast<__uint128_t>(0x2360ed051fc65da4) << 64 | 0x4385df649fccf645;

  std::uint64_t next64() {
    position = (position * kMultiplier) + increment;
    const auto high = static_cast<std::uint64_t>(position >> 64);
    return std::rotr(high ^ static_cast<std::uint64_t>(position), static_cast<int>(high >> 58));
  }
  std::uint32_t next32() {
    if (std::exchange(hasSpareHalf, !hasSpareHalf)) {
      return spareHalf;
    }
    const std::uint64_t word = next64();
    spareHalf = word >> 32;
    return static_cast<std::uint32_t>(word);
  }
  double nextDouble() { return static_cast<double>(next64() >> 11) * 0x1p-53; }

  __uint128_t position = 0;
  __uint128_t increment = 0;
  bool hasSpareHalf = false;
  std::uint32_t spareHalf = 0;
};

/// The state of a PCG64, ours or NumPy's, for a loop to draw from without calls and then put back.
std::optional<PcgState> readPcg(const BitGenerator& generator);
void writePcg(const BitGenerator& generator, const PcgState& state);
/// Names the `next64` of NumPy's PCG64, whose state the host has found to be laid out as we expect.
void recogniseNumPyPcg(std::uintptr_t next64);

/// Our own bit generator. It points at itself, so it cannot move once seeded.
struct Pcg64 : BitGenerator {
  /// As `np.random.SeedSequence` does with a list of integers.
  void seed(std::span<const std::uint64_t> values);

  PcgState pcg;
  /// The chunk of a parallel loop that made it, and so has it to itself, or 0.
  std::uint64_t maker = 0;
};

/// The buffer of a generator that compiled code makes. The values of the seed follow it.
struct alignas(64) LocalGenerator {
  [[nodiscard]] std::span<const std::uint64_t> seed() const {
    return {reinterpret_cast<const std::uint64_t*>(this + 1), seedLength};
  }

  Pcg64 bits;
  std::size_t seedLength = 0;
};
static_assert(sizeof(LocalGenerator) == 16 * sizeof(Word), "mulga/_lib/generators.py allocates it");

class ChunkGenerators;

/// The keys from which the chunks of one loop derive their streams. A generator gives its key when
/// the first chunk uses it, so it advances by the same amount whichever thread that is.
class GeneratorKeys {
public:
  using Key = std::array<std::uint64_t, 2>;

  explicit GeneratorKeys(const Context& caller);
  Key keyOf(BitGenerator* generator);

private:
  /// Not null in a nested loop, which runs on the thread of the chunk around it.
  ChunkGenerators* outer_;
  std::mutex mutex_;
  std::unordered_map<BitGenerator*, Key> keys_;
};

/// While it lives, the thread draws from streams of its own in place of shared generators.
class ChunkGenerators {
public:
  ChunkGenerators(Context& context, GeneratorKeys& keys);
  ~ChunkGenerators();
  ChunkGenerators(const ChunkGenerators&) = delete;
  ChunkGenerators& operator=(const ChunkGenerators&) = delete;

  void startChunk(std::int64_t chunk) {
    chunk_ = chunk;
    identity_ = 0;
    lastShared_ = nullptr;
    if (!streams_.empty()) {
      streams_.clear();
    }
  }
  BitGenerator* streamFor(BitGenerator* generator) {
    return generator == lastShared_ ? lastStream_ : findStream(generator);
  }
  /// A number that no other chunk of any loop has.
  std::uint64_t identity();

private:
  BitGenerator* findStream(BitGenerator* generator);

  Context& context_;
  GeneratorKeys& keys_;
  ChunkGenerators* outer_;
  std::int64_t chunk_ = 0;
  std::uint64_t identity_ = 0;
  std::unordered_map<BitGenerator*, Pcg64> streams_;
  BitGenerator* lastShared_ = nullptr;
  BitGenerator* lastStream_ = nullptr;
};

} // namespace mulga::runtime

extern "C" {
/// Makes a generator in the buffer, which already holds the `seedLength` values of its seed.
void mulga_generator_start(mulga::runtime::Context* context, void* buffer, std::int64_t seedLength);
/// 64 bits from the system.
std::uint64_t mulga_generator_entropy(mulga::runtime::Context* context);
}
