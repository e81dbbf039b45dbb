#include "runtime/random_generator_draws.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace mulga::runtime::generator {
namespace {

/// Room for NumPy's `binomial_t`, in which its sampler keeps what it derived from the parameters.
constinit thread_local std::array<Word, 32> binomialMemo{};

using BinomialSampler = std::int64_t (*)(BitGenerator*, double, std::int64_t, void*);

/// Any bit generator, with the methods of `PcgState`.
struct AnySource {
  [[nodiscard]] std::uint64_t next64() const { return bits.next64(bits.state); }
  [[nodiscard]] std::uint32_t next32() const { return bits.next32(bits.state); }
  [[nodiscard]] double nextDouble() const { return bits.nextDouble(bits.state); }

  BitGenerator bits;
};

/// `use` takes a source and returns it. By value, the usual one lives in registers meanwhile.
void withSource(const BitGenerator& generator, auto use) {
  if (const std::optional<PcgState> found = readPcg(generator)) {
    writePcg(generator, use(*found));
  } else {
    use(AnySource{generator});
  }
}

/// Uniform words of some width. Narrow ones are cut from 32 bits, lowest first.
template <int Bits>
class Words {
public:
  static constexpr std::uint64_t kLargest = UINT64_MAX >> (64 - Bits);

  [[gnu::always_inline]] std::uint64_t next(auto& source) {
    if constexpr (Bits == 64) {
      return source.next64();
    } else if constexpr (Bits == 32) {
      return source.next32();
    } else {
      if (unused_ == 0) {
        pool_ = source.next32();
        unused_ = 32 / Bits;
      }
      --unused_;
      return std::exchange(pool_, pool_ >> Bits) & kLargest;
    }
  }

  /// Lemire's method: the high half of a product, unless its low half shows that it is biased.
  [[gnu::always_inline]] std::uint64_t upTo(auto& source, std::uint64_t reach) {
    if constexpr (Bits == 64) {
      if (reach <= UINT32_MAX) {
        return Words<32>().upTo(source, reach);
      }
    }
    if (reach == 0 || reach == kLargest) {
      return reach == 0 ? 0 : next(source);
    }
    Product product = Product{next(source)} * (reach + 1);
    if ((product & kLargest) <= reach) {
      while ((product & kLargest) < biasedBelow(reach)) {
        product = Product{next(source)} * (reach + 1);
      }
    }
    return static_cast<std::uint64_t>(product >> Bits);
  }

  /// As `upTo` for each item. A rejected draw is stored too, and overwritten by the next, which
  /// leaves no branch to mispredict.
  template <typename Source>
  Source fill(Source source, auto* items, std::int64_t count, std::uint64_t first,
              std::uint64_t reach) const {
    if constexpr (Bits == 64) {
      if (reach <= UINT32_MAX) {
        return Words<32>().fill(source, items, count, first, reach);
      }
    }
    Words words;
    Source own = source; // A parameter in memory could be changed by the stores.
    if (reach == 0) {
      std::fill_n(items, count, first);
    } else if (reach == kLargest) {
      std::generate_n(items, count, [&] { return first + words.next(own); });
    } else {
      const std::uint64_t biased = biasedBelow(reach);
      for (std::int64_t i = 0; i < count;) {
        const Product product = Product{words.next(own)} * (reach + 1);
        items[i] = first + static_cast<std::uint64_t>(product >> Bits);
        i += (product & kLargest) < biased ? 0 : 1;
      }
    }
    return Source(own);
  }

private:
  using Product = std::conditional_t<Bits == 64, __uint128_t, std::uint64_t>;

  static std::uint64_t biasedBelow(std::uint64_t reach) { return (kLargest - reach) % (reach + 1); }

  std::uint32_t pool_ = 0;
  int unused_ = 0;
};

/// Calls `use` with the words and the typed items for integers of that many bits.
void withWidth(void* items, std::int64_t bits, auto use) {
  switch (bits) {
  case 1: use(Words<1>(), static_cast<std::uint8_t*>(items)); break;
  case 8: use(Words<8>(), static_cast<std::uint8_t*>(items)); break;
  case 16: use(Words<16>(), static_cast<std::uint16_t*>(items)); break;
  case 32: use(Words<32>(), static_cast<std::uint32_t*>(items)); break;
  default: use(Words<64>(), static_cast<std::uint64_t*>(items)); break;
  }
}

/// Up to half of all words are rejected. Swapping an item with itself for those, and not moving on,
/// leaves no branch to mispredict.
void shuffleWith(const BitGenerator& generator, std::uint64_t count, auto swapItems) {
  withSource(generator, [=](const auto& start) {
    auto source = start;
    const auto swap = swapItems;
    for (std::uint64_t last = count - 1; last > 0;) {
      const std::uint64_t word = last > UINT32_MAX ? source.next64() : source.next32();
      const std::uint64_t other = word & (UINT64_MAX >> std::countl_zero(last));
      swap(last, std::min(other, last));
      last -= other <= last ? 1 : 0;
    }
    return decltype(source)(source);
  });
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

void fillUnits(Context* context, BitGenerator* generator, double* out, std::int64_t count) {
  withSource(*streamOf(context, generator), [=](auto source) {
    for (std::int64_t i = 0; i < count; ++i) {
      out[i] = source.nextDouble();
    }
    return source;
  });
}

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
  AnySource source{*streamOf(context, generator)};
  return Words<64>().upTo(source, reach);
}

void fillIntegers(Context* context, BitGenerator* generator, void* out, std::int64_t count,
                  std::int64_t bits, std::uint64_t first, std::uint64_t reach) {
  withWidth(out, bits, [=](auto words, auto* items) {
    withSource(*streamOf(context, generator),
               [=](auto source) { return words.fill(source, items, count, first, reach); });
  });
}

void replaceByIntegers(Context* context, BitGenerator* generator, void* items, std::int64_t count,
                       std::int64_t bits) {
  AnySource source{*streamOf(context, generator)};
  withWidth(items, bits, [&](auto words, auto* reaches) {
    for (std::int64_t i = 0; i < count; ++i) {
      reaches[i] = words.upTo(source, reaches[i]);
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
