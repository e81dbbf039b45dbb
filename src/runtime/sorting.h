// Sorting and partitioning along an axis.
//
// These work on `outer * inner` lanes of `count` elements. Element `k` of lane `(i, j)` lies
// `i * outerStride + k * stride` bytes and `j` elements after `data`, and need not be aligned.
// Indices go to a C-ordered array of shape `(outer, count, inner)`.
// They return 0 or kNoMemory.
#pragma once

#include "runtime/context.h"
#include "runtime/elements.h"

namespace mulga::runtime {

/// The bits of `options`.
constexpr std::int64_t kStable = 1;
constexpr std::int64_t kDescending = 2;
/// Rearrange the indices that are already there, as each later key of a lexical sort does.
constexpr std::int64_t kKeepOrder = 4;

/// Sorts in place or, if `order` is not null, only writes the indices that would.
std::int64_t sortLanes(Context* context, Element element, char* data, std::int64_t outer,
                       std::int64_t outerStride, std::int64_t count, std::int64_t stride,
                       std::int64_t inner, std::int64_t* order, std::int64_t options);

/// Likewise partitions about the ranks, which lie in `[0, count)`: `rankCount` of them at `ranks`
/// or, if that is null, `rankCount` itself.
std::int64_t partitionLanes(Context* context, Element element, char* data, std::int64_t outer,
                            std::int64_t outerStride, std::int64_t count, std::int64_t stride,
                            std::int64_t inner, std::int64_t* order, const std::int64_t* ranks,
                            std::int64_t rankCount);

} // namespace mulga::runtime
