#include "runtime/random_bit_generators.h"

#include "runtime/os.h"
#include "runtime/thread_state.h"

#include <bit>
#include <utility>
#include <vector>

namespace mulga::runtime {
namespace {

constexpr __uint128_t joined(std::uint64_t high, std::uint64_t low) {
  return static_cast<__uint128_t>(high) << 64 | low;
}

constexpr __uint128_t kMultiplier = joined(0x2360ed051fc65da4, 0x4385df649fccf645);

std::uint64_t pcg64(void* state) {
  Pcg64& pcg = *static_cast<Pcg64*>(state);
  pcg.position = (pcg.position * kMultiplier) + pcg.increment;
  const auto high = static_cast<std::uint64_t>(pcg.position >> 64);
  return std::rotr(high ^ static_cast<std::uint64_t>(pcg.position), static_cast<int>(high >> 58));
}

std::uint32_t pcg32(void* state) {
  Pcg64& pcg = *static_cast<Pcg64*>(state);
  if (std::exchange(pcg.hasSpareHalf, !pcg.hasSpareHalf)) {
    return pcg.spareHalf;
  }
  const std::uint64_t word = pcg64(state);
  pcg.spareHalf = word >> 32;
  return static_cast<std::uint32_t>(word);
}

double pcgDouble(void* state) {
  return static_cast<double>(pcg64(state) >> 11) * 0x1p-53;
}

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

void Pcg64::seed(std::span<const std::uint64_t> values) {
  const SeedPool pool = mixedPool(wordsOf(values));
  RollingHash hash{0x8b51f9dd, 0x58f38ded};
  std::array<std::uint64_t, 4> parts{};
  for (std::size_t i = 0; i < 2 * parts.size(); ++i) {
    parts[i / 2] |= std::uint64_t{hash(pool[i % pool.size()])} << (i % 2 * 32);
  }
  *static_cast<BitGenerator*>(this) = {this, pcg64, pcg32, pcgDouble, pcg64};
  increment = joined(parts[2], parts[3]) << 1 | 1;
  position = ((increment + joined(parts[0], parts[1])) * kMultiplier) + increment;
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
