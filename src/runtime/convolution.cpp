// A block of neighbouring results is kept in vector registers while the kernel's taps go by, so
// each multiplication needs one load and no sum across a vector. Near the signal's ends, the taps
// that only some results of a block use are added result by result.
#include "runtime/convolution.h"

#include <algorithm>
#include <cstring>

namespace mulga::runtime {
namespace {

using std::int64_t;

constexpr int kVectors = 8;
/// Taps are summed in groups of this many, which keeps rounding errors from growing with the
/// kernel.
constexpr int64_t kGroup = 64;

template <typename T>
struct Correlation {
  using Vector [[gnu::vector_size(32)]] = T;
  static constexpr int64_t kLanes = sizeof(Vector) / sizeof(T);
  static constexpr int64_t kBlock = kVectors * kLanes;

  const T* signal;
  int64_t length;
  const T* kernel;
  int64_t taps;

  /// The sum over the taps `[begin, end)`, with tap 0 at `signal[shift]`.
  [[gnu::always_inline]] T dot(int64_t shift, int64_t begin, int64_t end) const {
    begin = std::max(begin, -shift);
    end = std::min(end, length - shift);
    T total = 0;
    while (begin < end) {
#pragma clang fp reassociate(on) contract(fast)
      T part = 0;
      for (const int64_t stop = std::min(end, begin + (kGroup * kBlock)); begin < stop; ++begin) {
        part += signal[shift + begin] * kernel[begin];
      }
      total += part;
    }
    return total;
  }

  /// Stores a block's sums over the taps `[begin, end)`, which must stay within the signal.
  [[gnu::always_inline]] void block(int64_t shift, int64_t begin, int64_t end, T* results) const {
#pragma clang fp contract(fast)
    for (int64_t group = begin; group < end; group += kGroup) {
      Vector sums[kVectors] = {};
      for (int64_t tap = group; tap < std::min(end, group + kGroup); ++tap) {
        for (int k = 0; k < kVectors; ++k) {
          Vector x;
          std::memcpy(&x, signal + shift + tap + (k * kLanes), sizeof x);
          sums[k] += x * kernel[tap];
        }
      }
      for (int k = 0; k < kVectors; ++k) {
        Vector earlier{};
        if (group != begin) {
          std::memcpy(&earlier, results + (k * kLanes), sizeof earlier);
        }
        earlier += sums[k];
        std::memcpy(results + (k * kLanes), &earlier, sizeof earlier);
      }
    }
  }

  [[gnu::always_inline]] void run(int64_t start, int64_t count, T* results) const {
    for (int64_t i = 0; i < count; i += kBlock) {
      const int64_t shift = start + i - (taps - 1);
      const int64_t size = std::min(kBlock, count - i);
      int64_t begin = std::max<int64_t>(-shift, 0);
      int64_t end = std::min(taps, length - shift - (kBlock - 1));
      if (size == kBlock && begin < end) {
        block(shift, begin, end, results + i);
      } else {
        begin = end = 0;
        std::fill_n(results + i, size, 0);
      }
      for (int64_t k = 0; end - begin < taps && k < size; ++k) {
        results[i + k] += dot(shift + k, 0, begin) + dot(shift + k, end, taps);
      }
    }
  }
};

template <typename T>
int64_t convolveAs(const void* a, int64_t aLength, const void* v, int64_t vLength, bool correlates,
                   int64_t start, int64_t count, T* results) {
  // The shorter vector is the kernel. Exchanging the two reverses a correlation.
  const bool reverses = correlates && vLength > aLength;
  if (vLength > aLength) {
    std::swap(a, v);
    std::swap(aLength, vLength);
  }
  Correlation<T> work{static_cast<const T*>(a), aLength, static_cast<const T*>(v), vLength};
  const Scratch<T> flipped(correlates ? 0 : vLength);
  if (!flipped) {
    return kNoMemory;
  }
  if (!correlates) {
    std::reverse_copy(work.kernel, work.kernel + vLength, flipped.get());
    work.kernel = flipped.get();
  }
  const int64_t first = reverses ? aLength + vLength - 1 - start - count : start;
  runWide([=] { work.run(first, count, results); });
  if (reverses) {
    std::reverse(results, results + count);
  }
  return 0;
}

} // namespace

int64_t convolve(Context*, Element element, const void* a, int64_t aLength, const void* v,
                 int64_t vLength, int64_t correlates, int64_t start, int64_t count, void* results) {
  const auto run = [&]<typename T>(T) {
    return convolveAs(a, aLength, v, vLength, correlates, start, count, static_cast<T*>(results));
  };
  if (element == Element::Float32) {
    return run(float{});
  }
  return element == Element::Float64 ? run(double{}) : run(std::uint64_t{});
}

} // namespace mulga::runtime
