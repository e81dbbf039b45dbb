#include "runtime/binning.h"

#include "runtime/bisection.h"

namespace mulga::runtime {
namespace {

using std::int64_t;

/// An array of any real type, read block by block as `Key`.
template <typename Key>
class Reader {
public:
  Reader(Element element, const void* data) : element_(element), data_(data) {}

  /// At most kKeyBlock elements, valid until the next call.
  const Key* read(int64_t start, int64_t count) {
    const Key* block = buffer_;
    withElement(element_, [&]<typename T>(T) {
      const T* source = static_cast<const T*>(data_) + start;
      if constexpr (std::is_same_v<T, Key>) {
        block = source;
      } else if constexpr (std::is_integral_v<T> || (kIsReal<T> && std::is_same_v<Key, double>)) {
        std::transform(source, source + count, buffer_, [](T x) { return static_cast<Key>(x); });
      }
      return 0;
    });
    return block;
  }

private:
  Element element_;
  const void* data_;
  Key buffer_[kKeyBlock];
};

/// Adds the weights, or ones, to the totals.
class Tally {
public:
  Tally(Element element, const void* weights, void* totals)
      : isWeighted_(weights != nullptr), isInteger_(element <= Element::UInt64),
        integers_(element, weights), reals_(element, weights), totals_(totals) {}

  /// `binOf(i)` is the bin of the element `start + i`, or negative if it has none.
  template <typename BinOf>
  void add(int64_t start, int64_t count, BinOf binOf) {
    if (!isWeighted_) {
      addEach<std::uint64_t>(count, binOf, [](int64_t) { return 1; });
    } else if (isInteger_) {
      const std::uint64_t* weights = integers_.read(start, count);
      addEach<std::uint64_t>(count, binOf, [weights](int64_t i) { return weights[i]; });
    } else {
      const double* weights = reals_.read(start, count);
      addEach<double>(count, binOf, [weights](int64_t i) { return weights[i]; });
    }
  }

private:
  template <typename Total, typename BinOf, typename WeightOf>
  void addEach(int64_t count, BinOf binOf, WeightOf weightOf) const {
    auto* totals = static_cast<Total*>(totals_);
    Total ignored = 0;
    for (int64_t i = 0; i < count; ++i) {
      const auto bin = binOf(i);
      if constexpr (std::is_signed_v<decltype(bin)>) {
        *(bin < 0 ? &ignored : totals + bin) += weightOf(i);
      } else {
        totals[bin] += weightOf(i);
      }
    }
  }

  bool isWeighted_;
  bool isInteger_;
  Reader<std::uint64_t> integers_;
  Reader<double> reals_;
  void* totals_;
};

/// One variable of a histogram.
template <typename Key>
class Axis {
public:
  Axis(Element element, const void* data, int64_t count, const Key* edges, int64_t edgeCount)
      : reader_(element, data), locator_(edges, edgeCount, count), top_(edges[edgeCount - 1]),
        binCount_(edgeCount - 1) {}

  /// One more than the bin of each element of a block, where -1 and `binCount_` lie outside.
  const int64_t* positions(int64_t start, int64_t count) {
    const Key* keys = reader_.read(start, count);
    if (locator_.locate(keys, count, positions_)) {
      runWide([=, positions = positions_, top = top_, last = binCount_] {
        for (int64_t i = 0; i < count; ++i) {
          positions[i] = keys[i] == top ? last : positions[i];
        }
      });
    }
    return positions_;
  }

  /// The function that gives the bin of each element of a block, or -1.
  auto bins(int64_t start, int64_t count) {
    return [positions = positions(start, count), last = binCount_](int64_t i) {
      return (positions[i] - 1) | ((last - positions[i]) >> 63);
    };
  }

private:
  Reader<Key> reader_;
  Locator<Key> locator_;
  Key top_;
  int64_t binCount_;
  int64_t positions_[kKeyBlock];
};

template <typename Action>
void forEachBlock(int64_t count, Action action) {
  for (int64_t start = 0; start < count; start += kKeyBlock) {
    action(start, std::min(kKeyBlock, count - start));
  }
}

/// Counts with a spare bin at either end, which saves testing each element. False without memory.
template <typename Key>
bool countWithSpares(Axis<Key>& axis, int64_t count, int64_t binCount, int64_t* totals) {
  // Neighbouring elements go to separate copies of a few bins, so as not to wait for each other.
  constexpr int kCopies = 4;
  const int64_t gap = binCount <= kKeyBlock && count > kCopies * binCount ? binCount + 2 : 0;
  const int64_t total = ((kCopies - 1) * gap) + binCount + 2;
  const Scratch<int64_t> memory(total);
  if (!memory) {
    return false;
  }
  int64_t* counts = memory.get();
  std::fill_n(counts, total, 0);
  forEachBlock(count, [&axis, counts, gap](int64_t start, int64_t size) {
    const int64_t* positions = axis.positions(start, size);
    int64_t i = 0;
    for (; i + kCopies <= size; i += kCopies) {
      for (int k = 0; k < kCopies; ++k) {
        ++counts[(k * gap) + positions[i + k]];
      }
    }
    for (; i < size; ++i) {
      ++counts[positions[i]];
    }
  });
  for (int64_t copy = 0; copy < total; copy += binCount + 2) {
    std::transform(totals, totals + binCount, counts + copy + 1, totals, std::plus());
  }
  return true;
}

/// Widens `extent` to cover a block. NaN, once there, stays.
void widen(double* extent, const double* values, int64_t count) {
  using Vector [[gnu::vector_size(32)]] = double;
  runWide([=] {
    Vector low = Vector{} + values[0];
    Vector high = low;
    decltype(low < high) unordered{};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4) {
      Vector x;
      __builtin_memcpy(&x, values + i, sizeof x);
      low = x < low ? x : low;
      high = x > high ? x : high;
      unordered |= x != x; // NOLINT(misc-redundant-expression)
    }
    const auto cover = [extent](double least, double greatest, bool hasNan) {
      extent[0] = hasNan ? std::numeric_limits<double>::quiet_NaN() : std::min(extent[0], least);
      extent[1] = hasNan ? extent[0] : std::max(extent[1], greatest);
    };
    for (int k = 0; k < 4; ++k) {
      cover(low[k], high[k], unordered[k] != 0);
    }
    for (; i < count; ++i) {
      cover(values[i], values[i], isNan(values[i]));
    }
  });
}

} // namespace

void findExtent(Context*, Element element, const void* data, int64_t count, double* extent) {
  Reader<double> reader(element, data);
  extent[0] = extent[1] = *reader.read(0, 1);
  forEachBlock(count,
               [&](int64_t start, int64_t size) { widen(extent, reader.read(start, size), size); });
}

void histogram(Context*, Element element, const void* data, int64_t count, Element edgeElement,
               const void* edges, int64_t edgeCount, Element weightElement, const void* weights,
               void* totals) {
  Tally tally(weightElement, weights, totals);
  const auto fill = [&]<typename Key>(Key) {
    Axis<Key> axis(element, data, count, static_cast<const Key*>(edges), edgeCount);
    if (weights == nullptr &&
        countWithSpares(axis, count, edgeCount - 1, static_cast<int64_t*>(totals))) {
      return;
    }
    forEachBlock(count, [&](int64_t start, int64_t size) {
      tally.add(start, size, axis.bins(start, size));
    });
  };
  if (edgeElement == Element::Int64) {
    fill(int64_t{});
  } else if (edgeElement == Element::UInt64) {
    fill(std::uint64_t{});
  } else {
    fill(double{});
  }
}

void histogram2d(Context*, Element element, const void* x, const void* y, int64_t count,
                 const double* xEdges, int64_t xEdgeCount, const double* yEdges, int64_t yEdgeCount,
                 Element weightElement, const void* weights, void* totals) {
  Tally tally(weightElement, weights, totals);
  Axis<double> xAxis(element, x, count, xEdges, xEdgeCount);
  Axis<double> yAxis(element, y, count, yEdges, yEdgeCount);
  forEachBlock(count, [&](int64_t start, int64_t size) {
    const auto rows = xAxis.bins(start, size);
    const auto columns = yAxis.bins(start, size);
    tally.add(start, size, [=](int64_t i) {
      return (rows(i) | columns(i)) < 0 ? -1 : (rows(i) * (yEdgeCount - 1)) + columns(i);
    });
  });
}

int64_t greatestBin(Context*, Element element, const void* bins, int64_t count) {
  return withElement(element, [=]<typename T>(T) -> int64_t {
    if constexpr (std::is_integral_v<T>) {
      // Read as unsigned, a negative number exceeds all others.
      using Unsigned = std::make_unsigned_t<T>;
      return static_cast<T>(runWide([=] {
        Unsigned greatest = 0;
        for (int64_t i = 0; i < count; ++i) {
          greatest = std::max(greatest, static_cast<const Unsigned*>(bins)[i]);
        }
        return greatest;
      }));
    }
    return kBadValue;
  });
}

void countBins(Context*, Element element, const void* bins, int64_t count, Element weightElement,
               const void* weights, void* totals) {
  Tally tally(weightElement, weights, totals);
  withElement(element, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      forEachBlock(count, [&](int64_t start, int64_t size) {
        const auto* block = static_cast<const std::make_unsigned_t<T>*>(bins) + start;
        tally.add(start, size, [block](int64_t i) { return block[i]; });
      });
    }
    return 0;
  });
}

} // namespace mulga::runtime
