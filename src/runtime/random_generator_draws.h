// The draws of a `np.random.Generator`. A `slot` holds one of NumPy's own samplers, and the caller
// checks the parameters as NumPy does.
#pragma once

#include "runtime/random_bit_generators.h"
#include "runtime/random_slots.h"
#include "runtime/thread_state.h"

namespace mulga::runtime::generator {

/// What the calling thread really draws from.
inline BitGenerator* streamOf(const Context* context, BitGenerator* generator) {
  if (generator->next64 == nullptr) {
    generator = foreign<BitGenerator*>(reinterpret_cast<std::int64_t>(generator->state));
  }
  ChunkGenerators* chunk = context->state->chunkGenerators;
  return chunk != nullptr ? chunk->streamFor(generator) : generator;
}

template <typename Result, typename... Parameters>
Result draw(Context* context, BitGenerator* generator, std::int64_t slot,
            Parameters... parameters) {
  const auto sampler = foreign<Result (*)(BitGenerator*, Parameters...)>(slot);
  return sampler(streamOf(context, generator), parameters...);
}

template <typename Result, typename... Parameters>
void fill(Context* context, BitGenerator* generator, std::int64_t slot, Result* out,
          std::int64_t count, Parameters... parameters) {
  const auto sampler = foreign<Result (*)(BitGenerator*, Parameters...)>(slot);
  BitGenerator* stream = streamOf(context, generator);
  for (std::int64_t i = 0; i < count; ++i) {
    out[i] = sampler(stream, parameters...);
  }
}

/// Uniform in [0, 1).
void fillUnits(Context* context, BitGenerator* generator, double* out, std::int64_t count);
/// For the samplers that fill an array themselves.
void fillBy(Context* context, BitGenerator* generator, std::int64_t slot, void* out,
            std::int64_t count);

std::int64_t binomial(Context* context, BitGenerator* generator, std::int64_t slot, double chance,
                      std::int64_t trials);
void fillBinomial(Context* context, BitGenerator* generator, std::int64_t slot, std::int64_t* out,
                  std::int64_t count, double chance, std::int64_t trials);

/// From 0 to `reach` inclusive, as `integers` draws for a dtype of 32 or 64 bits.
std::uint64_t upTo(Context* context, BitGenerator* generator, std::uint64_t reach);

/// Fills with integers of that many bits, 1 for bool, from `first` to `first + reach`.
void fillIntegers(Context* context, BitGenerator* generator, void* out, std::int64_t count,
                  std::int64_t bits, std::uint64_t first, std::uint64_t reach);
/// Replaces each integer, read as unsigned, by a draw from 0 up to it.
void replaceByIntegers(Context* context, BitGenerator* generator, void* items, std::int64_t count,
                       std::int64_t bits);

/// Shuffles `count` items of `size` bytes, each a stride after the last.
void shuffle(Context* context, BitGenerator* generator, char* items, std::int64_t count,
             std::int64_t stride, std::int64_t size);

} // namespace mulga::runtime::generator
