// Each kernel is written once over the compiler's vector types, and is inlined into one function
// per instruction set.
#include "runtime/generators.h"

#include <bit>
#include <cstring>

namespace mulga::runtime {
namespace {

template <std::size_t Bytes>
struct Vectors {
  // GCC ignores this attribute on a dependent `using`.
  // NOLINTBEGIN(modernize-use-using)
  typedef std::uint32_t U32 __attribute__((vector_size(Bytes)));
  typedef std::uint64_t U64 __attribute__((vector_size(Bytes)));
  typedef double F64 __attribute__((vector_size(Bytes)));
  // NOLINTEND(modernize-use-using)
};

/// Makes CPython's double from each pair of 32-bit words: 27 bits of the first above 26 of the
/// second. Only AVX-512 converts 64-bit integers, so the parts are placed in the mantissas of 1.0
/// and 0.5, and those are subtracted. Every step is exact.
template <std::size_t Bytes>
[[gnu::always_inline]] inline void storeDoubles(const typename Vectors<Bytes>::U64& pairs,
                                                double* out) {
  using F64 = typename Vectors<Bytes>::F64;
  const auto high = ((pairs & 0xffffffe0U) << 20) | std::bit_cast<std::uint64_t>(1.0);
  const auto low = (pairs >> 38) | std::bit_cast<std::uint64_t>(0.5);
  const F64 result = (reinterpret_cast<F64>(high) - 1.5) + reinterpret_cast<F64>(low);
  std::memcpy(out, &result, Bytes);
}

struct TwistKernel {
  static constexpr std::size_t kWords = Twister::kWords;
  static constexpr std::size_t kMiddle = 397;

  template <std::size_t Bytes>
  [[gnu::always_inline]] static void step(std::uint32_t* state, std::size_t i, std::size_t far,
                                          std::uint32_t* words, double* out) {
    typename Vectors<Bytes>::U32 word, next, y;
    std::memcpy(&word, state + i, Bytes);
    std::memcpy(&next, state + i + 1, Bytes);
    std::memcpy(&y, state + far, Bytes);
    y ^= (((word & 0x80000000U) | (next & 0x7fffffffU)) >> 1) ^ (-(next & 1U) & 0x9908b0dfU);
    std::memcpy(state + i, &y, Bytes);
    y ^= y >> 11;
    y ^= (y << 7) & 0x9d2c5680U;
    y ^= (y << 15) & 0xefc60000U;
    y ^= y >> 18;
    std::memcpy(words + i, &y, Bytes);
    storeDoubles<Bytes>(reinterpret_cast<typename Vectors<Bytes>::U64>(y), out + i / 2);
  }

  template <std::size_t Bytes>
  [[gnu::always_inline]] static void run(std::uint32_t* state, std::uint32_t* words, double* out) {
    constexpr std::size_t kLanes = Bytes / sizeof *state;
    step<Bytes>(state, 0, kMiddle, words, out);
    std::memcpy(state + kWords, state, Bytes);
    std::size_t i = kLanes;
    for (; i + kMiddle < kWords; i += kLanes) {
      step<Bytes>(state, i, i + kMiddle, words, out);
    }
    for (; i < kWords; i += kLanes) {
      step<Bytes>(state, i, i + kMiddle - kWords, words, out);
    }
  }
};

/// Pairs each odd word with the next. The last double is meaningless.
struct OddPairsKernel {
  template <std::size_t Bytes>
  [[gnu::always_inline]] static void run(const std::uint32_t* words, double* out) {
    for (std::size_t i = 0; i < Twister::kWords; i += Bytes / sizeof *words) {
      typename Vectors<Bytes>::U32 y;
      std::memcpy(&y, words + i + 1, Bytes);
      storeDoubles<Bytes>(reinterpret_cast<typename Vectors<Bytes>::U64>(y), out + i / 2);
    }
  }
};

struct XoshiroKernel {
  static constexpr std::size_t kLanes = ChunkGenerator::kLanes;

  template <std::size_t Bytes>
  [[gnu::always_inline]] static void run(std::uint64_t* state, double* out) {
    for (std::size_t lane = 0; lane < kLanes; lane += Bytes / sizeof *state) {
      typename Vectors<Bytes>::U64 s[4];
      for (std::size_t k = 0; k < 4; ++k) {
        std::memcpy(&s[k], state + k * kLanes + lane, Bytes);
      }
      for (std::size_t i = lane; i < ChunkGenerator::kBatch; i += kLanes) {
        const auto sum = s[0] + s[3];
        storeDoubles<Bytes>(((sum << 23) | (sum >> 41)) + s[0], out + i);
        const auto shifted = s[1] << 17;
        s[2] ^= s[0];
        s[3] ^= s[1];
        s[1] ^= s[2];
        s[0] ^= s[3];
        s[2] ^= shifted;
        s[3] = (s[3] << 45) | (s[3] >> 19);
      }
      for (std::size_t k = 0; k < 4; ++k) {
        std::memcpy(state + k * kLanes + lane, &s[k], Bytes);
      }
    }
  }
};

template <typename Kernel, typename... Arrays>
[[gnu::target("avx512f")]] void runAvx512(Arrays*... arrays) {
  Kernel::template run<64>(arrays...);
}

template <typename Kernel, typename... Arrays>
[[gnu::target("avx2")]] void runAvx2(Arrays*... arrays) {
  Kernel::template run<32>(arrays...);
}

template <typename Kernel, typename... Arrays>
void runKernel(VectorWidth width, Arrays*... arrays) {
  switch (width) {
  case VectorWidth::Avx512: return runAvx512<Kernel>(arrays...);
  case VectorWidth::Avx2: return runAvx2<Kernel>(arrays...);
  case VectorWidth::Sse2: return Kernel::template run<16>(arrays...);
  }
}

/// Element `index` of the SplitMix64 sequence that starts at `seed`.
std::uint64_t splitMix(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

} // namespace

VectorWidth widestVectors() {
  if (__builtin_cpu_supports("avx512f")) {
    return VectorWidth::Avx512;
  }
  return __builtin_cpu_supports("avx2") ? VectorWidth::Avx2 : VectorWidth::Sse2;
}

void Twister::seed(std::uint32_t value) {
  taken_ = kWords;
  words_[kWords] = 0;
  for (std::uint32_t i = 0; i < kWords; ++i) {
    state_[i] = value;
    value = 1812433253U * (value ^ (value >> 30)) + i + 1;
  }
}

void Twister::seed(std::span<const std::uint32_t> key) {
  seed(19650218U);
  std::uint32_t i = 1;
  const auto stir = [&](std::uint32_t multiplier, std::uint32_t addend) {
    state_[i] = (state_[i] ^ ((state_[i - 1] ^ (state_[i - 1] >> 30)) * multiplier)) + addend;
    if (++i == kWords) {
      state_[0] = state_[kWords - 1];
      i = 1;
    }
  };
  for (std::size_t step = 0; step < kWords; ++step) {
    const auto j = static_cast<std::uint32_t>(step % key.size());
    stir(1664525U, key[j] + j);
  }
  for (std::size_t step = 1; step < kWords; ++step) {
    stir(1566083941U, -i);
  }
  state_[0] = 0x80000000U;
}

void Twister::twist(VectorWidth width) {
  runKernel<TwistKernel>(width, state_, words_, batch_);
  hasOddBatch_ = false;
  taken_ = 0;
}

std::span<const double> Twister::nextBatch(VectorWidth width) {
  constexpr std::size_t kLast = kWords / 2 - 1;
  if (taken_ == kWords) {
    twist(width);
  }
  const std::size_t first = taken_ / 2;
  if (taken_ % 2 == 0) {
    taken_ = kWords;
    return std::span(batch_).subspan(first);
  }
  if (first == kLast) { // its two words lie either side of a twist
    const double high = nextWord() >> 5;
    oddBatch_[kLast] = (high * 0x1p26 + (nextWord() >> 6)) * 0x1p-53;
    return {oddBatch_ + kLast, 1};
  }
  if (!hasOddBatch_) {
    runKernel<OddPairsKernel>(width, words_, oddBatch_);
    hasOddBatch_ = true;
  }
  taken_ = kWords - 1;
  return {oddBatch_ + first, kLast - first};
}

/// The chunks of a loop take disjoint stretches of one sequence.
std::uint64_t ChunkGenerator::seedWord(std::uint64_t index) const {
  constexpr std::uint64_t kWordsPerChunk = 5 * kLanes;
  return splitMix(splitMix(key_, 0), chunk_ * kWordsPerChunk + index);
}

std::span<const double> ChunkGenerator::nextBatch(VectorWidth width) {
  // The first few numbers come straight from the seed, for chunks that need no more.
  if (++batches_ == 1) {
    for (std::size_t i = 0; i < kLanes; ++i) {
      batch_[i] = static_cast<double>(static_cast<std::int64_t>(seedWord(i) >> 11)) * 0x1p-53;
    }
    return {batch_, kLanes};
  }
  if (batches_ == 2) {
    for (std::size_t i = 0; i < std::size(state_); ++i) {
      state_[i] = seedWord(kLanes + i);
    }
  }
  runKernel<XoshiroKernel>(width, state_, batch_);
  return batch_;
}

} // namespace mulga::runtime
