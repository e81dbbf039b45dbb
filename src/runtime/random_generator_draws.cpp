#include "runtime/random_generator_draws.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace mulga::runtime::generator {
namespace {

/// Room for NumPy's `binomial_t`, in which its sampler keeps what it derived from the parameters.
constinit thread_local std::array<Word, 32> binomialMemo{};

using BinomialSampler = std::int64_t (*)(BitGenerator*, double, std::int64_t, void*);

/// Uniform words of some width. Narrow ones are cut from 32 bits, lowest first.
template <int Bits>
class Words {
public:
  static constexpr std::uint64_t kLargest = UINT64_MAX >> (64 - Bits);

  explicit Words(const BitGenerator& source) : source_(source) {}

  std::uint64_t next() {
    if constexpr (Bits == 64) {
      return source_.next64(source_.state);
    } else if constexpr (Bits == 32) {
      return source_.next32(source_.state);
    } else {
      if (pool_ == 1) {
        pool_ = source_.next32(source_.state) | std::uint64_t{1} << 32;
      }
      const std::uint64_t word = pool_ & kLargest;
      pool_ >>= Bits;
      return word;
    }
  }

  /// Lemire's method: the high half of a product, unless its low half shows that it is biased.
  std::uint64_t upTo(std::uint64_t reach) {
    if (Bits == 64 && reach <= UINT32_MAX) {
      return Words<32>(source_).upTo(reach);
    }
    if (reach == 0 || reach == kLargest) {
      return reach == 0 ? 0 : next();
    }
    using Product = std::conditional_t<Bits == 64, __uint128_t, std::uint64_t>;
    const std::uint64_t choices = reach + 1;
    Product product = Product{next()} * choices;
    if ((product & kLargest) < choices) {
      const std::uint64_t biased = (kLargest - reach) % choices;
      while ((product & kLargest) < biased) {
        product = Product{next()} * choices;
      }
    }
    return static_cast<std::uint64_t>(product >> Bits);
  }

private:
  BitGenerator source_;
  /// The unused bits, below a 1.
  std::uint64_t pool_ = 1;
};

/// Calls `use` with the words and the typed items for integers of that many bits.
void withWidth(const BitGenerator& source, void* items, std::int64_t bits, auto use) {
  switch (bits) {
  case 1: use(Words<1>(source), static_cast<std::uint8_t*>(items)); break;
  case 8: use(Words<8>(source), static_cast<std::uint8_t*>(items)); break;
  case 16: use(Words<16>(source), static_cast<std::uint16_t*>(items)); break;
  case 32: use(Words<32>(source), static_cast<std::uint32_t*>(items)); break;
  default: use(Words<64>(source), static_cast<std::uint64_t*>(items)); break;
  }
}

/// Up to half of all words are rejected. Swapping an item with itself for those, and not moving on,
/// leaves no branch to mispredict.
void shuffleWith(const BitGenerator source, std::uint64_t count, auto swapItems) {
  for (std::uint64_t last = count - 1; last > 0;) {
    const std::uint64_t word =
        last > UINT32_MAX ? source.next64(source.state) : source.next32(source.state);
    const std::uint64_t other = word & (UINT64_MAX >> std::countl_zero(last));
    swapItems(last, std::min(other, last));
    last -= other <= last ? 1 : 0;
  }
}

template <std::size_t Size>
void shuffleItems(const BitGenerator& source, char* items, std::int64_t count,
                  std::int64_t stride) {
  shuffleWith(source, count, [=](std::int64_t i, std::int64_t j) {
    std::array<char, Size> first;
    std::array<char, Size> second;
    std::memcpy(first.data(), items + (i * stride), Size);
    std::memcpy(second.data(), items + (j * stride), Size);
    std::memcpy(items + (i * stride), second.data(), Size);
    std::memcpy(items + (j * stride), first.data(), Size);
  });
}

} // namespace

void fillBy(Context* context, BitGenerator* generator, std::int64_t slot, void* out,
            std::int64_t count) {
  draw<void>(context, generator, slot, count, out);
}

std::int64_t binomial(Context* context, BitGenerator* generator, std::int64_t slot, double chance,
                      std::int64_t trials) {
  return foreign<BinomialSampler>(slot)(streamOf(context, generator), chance, trials,
                                        binomialMemo.data());
}

void fillBinomial(Context* context, BitGenerator* generator, std::int64_t slot, std::int64_t* out,
                  std::int64_t count, double chance, std::int64_t trials) {
  fill(context, generator, slot, out, count, chance, trials,
       static_cast<void*>(binomialMemo.data()));
}

std::uint64_t upTo(Context* context, BitGenerator* generator, std::uint64_t reach) {
  return Words<64>(*streamOf(context, generator)).upTo(reach);
}

void fillIntegers(Context* context, BitGenerator* generator, void* out, std::int64_t count,
                  std::int64_t bits, std::uint64_t first, std::uint64_t reach) {
  withWidth(*streamOf(context, generator), out, bits, [=](auto words, auto* items) {
    for (std::int64_t i = 0; i < count; ++i) {
      items[i] = first + words.upTo(reach);
    }
  });
}

void replaceByIntegers(Context* context, BitGenerator* generator, void* items, std::int64_t count,
                       std::int64_t bits) {
  withWidth(*streamOf(context, generator), items, bits, [=](auto words, auto* reaches) {
    for (std::int64_t i = 0; i < count; ++i) {
      reaches[i] = words.upTo(reaches[i]);
    }
  });
}

void shuffle(Context* context, BitGenerator* generator, char* items, std::int64_t count,
             std::int64_t stride, std::int64_t size) {
  if (count < 2) {
    return;
  }
  const BitGenerator& source = *streamOf(context, generator);
  switch (size) {
  case 4: shuffleItems<4>(source, items, count, stride); break;
  case 8: shuffleItems<8>(source, items, count, stride); break;
  case 16: shuffleItems<16>(source, items, count, stride); break;
  default:
    shuffleWith(source, count, [=](std::int64_t i, std::int64_t j) {
      if (i != j) {
        std::swap_ranges(items + (i * stride), items + (i * stride) + size, items + (j * stride));
      }
    });
  }
}

} // namespace mulga::runtime::generator
