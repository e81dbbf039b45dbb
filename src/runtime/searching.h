// Searching sorted arrays, and interpolating in them. All arrays are contiguous and aligned.
#pragma once

#include "runtime/context.h"
#include "runtime/elements.h"

namespace mulga::runtime {

/// `np.searchsorted`. `sorter` may be null. Returns 0, or kBadValue if it leads outside `sorted`.
std::int64_t searchSorted(Context* context, Element element, const void* sorted,
                          std::int64_t length, const std::int64_t* sorter, const void* keys,
                          std::int64_t count, std::int64_t right, std::int64_t* positions);

/// 1 if the values never fall, -1 if they fall and never rise, and otherwise 0.
std::int64_t direction(Context* context, const double* values, std::int64_t count);

/// `np.interp` over `length` points, at least one. The elements of `fp` and `results` are `step`
/// doubles apart, so that they can be one part of complex numbers.
void interpolate(Context* context, const double* x, std::int64_t count, const double* xp,
                 const double* fp, std::int64_t length, std::int64_t step, double left,
                 double right, double* results);
double interpolateOne(Context* context, double x, const double* xp, const double* fp,
                      std::int64_t length, std::int64_t step, double left, double right);

} // namespace mulga::runtime
