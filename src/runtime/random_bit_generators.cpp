#include "runtime/random_bit_generators.h"

#include "runtime/os.h"
#include "runtime/thread_state.h"

#include <cstring>
#include <vector>

namespace mulga::runtime {
namespace {

constexpr __uint128_t joined(std::uint64_t high, std::uint64_t low) {
  return static_cast<__uint128_t>(high) << 64 | low;
}

std::uint64_t pcg64(void* state) {
  return static_cast<PcgState*>(state)->next64();
}

std::uint32_t pcg32(void* state) {
  return static_cast<PcgState*>(state)->next32();
}

double pcgDouble(void* state) {
  return static_cast<PcgState*>(state)->nextDouble();
}

struct NumPyPcg {
  /// The position and the increment.
  void* sequence;
  int hasSpareHalf;
  std::uint32_t spareHalf;
};

constinit std::atomic<std::uintptr_t> numpyNext64{0};

/// A hash whose constant changes with each word.
struct RollingHash {
  std::uint32_t operator()(std::uint32_t word) {
    word ^= constant;
    constant *= multiplier;
    word *= constant;
    return word ^ word >> 16;
  }

  std::uint32_t constant;
  std::uint32_t multiplier;
};

using SeedPool = std::array<std::uint32_t, 4>;

/// A value counts as one word if it fits in one.
std::vector<std::uint32_t> wordsOf(std::span<const std::uint64_t> values) {
  std::vector<std::uint32_t> words;
  words.reserve(2 * values.size());
  for (const std::uint64_t value : values) {
    words.push_back(static_cast<std::uint32_t>(value));
    if (value >> 32 != 0) {
      words.push_back(value >> 32);
    }
  }
  return words;
}

/// O'Neill's seed sequence, which makes each word of the pool depend on each of the seed.
SeedPool mixedPool(const std::vector<std::uint32_t>& words) {
  RollingHash hash{0x43b0d7e5, 0x931e8875};
  SeedPool pool{};
  const auto mixInto = [&](std::uint32_t& target, std::uint32_t word) {
    target = (0xca01f9dd * target) - (0x4973f715 * hash(word));
    target ^= target >> 16;
  };
  for (std::size_t i = 0; i < pool.size(); ++i) {
    pool[i] = hash(i < words.size() ? words[i] : 0);
  }
  for (std::size_t i = 0; i < std::max(pool.size(), words.size()); ++i) {
    for (std::size_t target = 0; target < pool.size(); ++target) {
      if (target != i) {
        mixInto(pool[target], i < pool.size() ? pool[i] : words[i]);
      }
    }
  }
  return pool;
}

constinit std::atomic<std::uint64_t> lastIdentity{0};

} // namespace

std::optional<PcgState> readPcg(const BitGenerator& generator) {
  if (generator.next64 == pcg64) {
    return *static_cast<const PcgState*>(generator.state);
  }
  if (reinterpret_cast<std::uintptr_t>(generator.next64) != numpyNext64.load()) {
    return std::nullopt;
  }
  const auto& theirs = *static_cast<const NumPyPcg*>(generator.state);
  std::array<__uint128_t, 2> sequence{};
  std::memcpy(sequence.data(), theirs.sequence, sizeof(sequence));
  return PcgState{sequence[0], sequence[1], theirs.hasSpareHalf != 0, theirs.spareHalf};
}

void writePcg(const BitGenerator& generator, const PcgState& state) {
  if (generator.next64 == pcg64) {
    *static_cast<PcgState*>(generator.state) = state;
    return;
  }
  auto& theirs = *static_cast<NumPyPcg*>(generator.state);
  std::memcpy(theirs.sequence, &state.position, sizeof(state.position));
  theirs.hasSpareHalf = state.hasSpareHalf ? 1 : 0;
  theirs.spareHalf = state.spareHalf;
}

void recogniseNumPyPcg(std::uintptr_t next64) {
  numpyNext64.store(next64);
}

void Pcg64::seed(std::span<const std::uint64_t> values) {
  const SeedPool pool = mixedPool(wordsOf(values));
  RollingHash hash{0x8b51f9dd, 0x58f38ded};
  std::array<std::uint64_t, 4> parts{};
  for (std::size_t i = 0; i < 2 * parts.size(); ++i) {
    parts[i / 2] |= std::uint64_t{hash(pool[i % pool.size()])} << (i % 2 * 32);
  }
  *static_cast<BitGenerator*>(this) = {&pcg, pcg64, pcg32, pcgDouble, pcg64};
  pcg.increment = joined(parts[2], parts[3]) << 1 | 1;
  pcg.position = pcg.increment + joined(parts[0], parts[1]);
  pcg.next64();
}

GeneratorKeys::GeneratorKeys(const Context& caller) : outer_(caller.state->chunkGenerators) {}

GeneratorKeys::Key GeneratorKeys::keyOf(BitGenerator* generator) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = keys_.try_emplace(generator);
  if (isNew) {
    const BitGenerator* source = outer_ != nullptr ? outer_->streamFor(generator) : generator;
    for (std::uint64_t& part : entry->second) {
      part = source->next64(source->state);
    }
  }
  return entry->second;
}

ChunkGenerators::ChunkGenerators(Context& context, GeneratorKeys& keys)
    : context_(context), keys_(keys), outer_(std::exchange(context.state->chunkGenerators, this)) {}

ChunkGenerators::~ChunkGenerators() {
  context_.state->chunkGenerators = outer_;
}

std::uint64_t ChunkGenerators::identity() {
  if (identity_ == 0) {
    identity_ = ++lastIdentity;
  }
  return identity_;
}

BitGenerator* ChunkGenerators::findStream(BitGenerator* generator) {
  if (identity_ != 0 && generator->next64 == pcg64 &&
      static_cast<Pcg64*>(generator)->maker == identity_) {
    return generator;
  }
  const auto [entry, isNew] = streams_.try_emplace(generator);
  if (isNew) {
    const GeneratorKeys::Key key = keys_.keyOf(generator);
    entry->second.seed(std::array{key[0], key[1], static_cast<std::uint64_t>(chunk_)});
  }
  lastShared_ = generator;
  lastStream_ = &entry->second;
  return lastStream_;
}

} // namespace mulga::runtime

using namespace mulga::runtime;

void mulga_generator_start(Context* context, void* buffer, std::int64_t seedLength) {
  auto* generator = new (buffer) LocalGenerator{.seedLength = static_cast<std::size_t>(seedLength)};
  generator->bits.seed(generator->seed());
  if (ChunkGenerators* chunk = context->state->chunkGenerators) {
    generator->bits.maker = chunk->identity();
  }
}

std::uint64_t mulga_generator_entropy(Context* /*context*/) {
  std::array<std::uint32_t, 2> words{};
  fillWithEntropy(words);
  return std::bit_cast<std::uint64_t>(words);
}
