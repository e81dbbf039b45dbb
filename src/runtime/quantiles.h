// Medians and quantiles along the middle axis of a C-ordered array `(outer, count, inner)`.
#pragma once

#include "runtime/context.h"
#include "runtime/elements.h"

namespace mulga::runtime {

/// NumPy's methods, numbered as in mulga/_lib/quantiles.py. Those up to Nearest pick an element.
enum class QuantileMethod : std::int64_t {
  InvertedCdf,
  ClosestObservation,
  Lower,
  Higher,
  Nearest,
  AveragedInvertedCdf,
  InterpolatedInvertedCdf,
  Hazen,
  Weibull,
  Linear,
  MedianUnbiased,
  NormalUnbiased,
  Midpoint,
  Median,
};

/// The bits of `options`.
constexpr std::int64_t kSkipsNan = 1;
/// The fractions were float32, in which NumPy then works out positions.
constexpr std::int64_t kSinglePrecision = 2;
/// `data` is a copy, which may be reordered.
constexpr std::int64_t kOwnsData = 4;

/// Fills `results`, of shape `(fractionCount, outer, inner)`: with elements if the method picks
/// one, and otherwise with float64 or complex128 values. Only the latter kind takes a `count` of 0.
/// Of times there is only the Median, which is a time.
/// The fractions lie in [0, 1]; Median needs none. `weights` is null or, for InvertedCdf, shaped
/// like `data`. Returns 0, kNoMemory, or kBadValue if weights have no positive finite sum.
std::int64_t quantiles(Context* context, Element element, const void* data, const double* weights,
                       std::int64_t outer, std::int64_t count, std::int64_t inner,
                       const double* fractions, std::int64_t fractionCount, QuantileMethod method,
                       std::int64_t options, void* results);

} // namespace mulga::runtime
