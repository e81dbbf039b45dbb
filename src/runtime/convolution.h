// Convolution and correlation of contiguous, aligned vectors.
#pragma once

#include "runtime/context.h"
#include "runtime/elements.h"

namespace mulga::runtime {

/// Stores `count` elements, from `start` on, of the full convolution of two vectors that are not
/// empty, or of their full correlation. `element` is Float32, Float64, or a 64-bit integer.
/// Returns 0 or kNoMemory.
std::int64_t convolve(Context* context, Element element, const void* a, std::int64_t aLength,
                      const void* v, std::int64_t vLength, std::int64_t correlates,
                      std::int64_t start, std::int64_t count, void* results);

} // namespace mulga::runtime
