// Histograms and `bincount`. All arrays are contiguous and aligned, and hold real numbers.
//
// `totals` has one element for each bin, and is added to. It is int64 if `weights` is null or holds
// integers, and otherwise float64.
#pragma once

#include "runtime/context.h"
#include "runtime/elements.h"

namespace mulga::runtime {

/// Stores the least and the greatest of at least one element, or NaN if any is NaN.
void findExtent(Context* context, Element element, const void* data, std::int64_t count,
                double* extent);

/// `edgeElement` is Int64, UInt64 or Float64, and the data are converted to it. There are at least
/// two edges, which never fall. The last bin includes its upper edge.
void histogram(Context* context, Element element, const void* data, std::int64_t count,
               Element edgeElement, const void* edges, std::int64_t edgeCount,
               Element weightElement, const void* weights, void* totals);
/// The same for pairs, with `totals` in C order.
void histogram2d(Context* context, Element element, const void* x, const void* y,
                 std::int64_t count, const double* xEdges, std::int64_t xEdgeCount,
                 const double* yEdges, std::int64_t yEdgeCount, Element weightElement,
                 const void* weights, void* totals);

/// The greatest of some integers, or 0 if there are none. Negative if any is, as an int64.
std::int64_t greatestBin(Context* context, Element element, const void* bins, std::int64_t count);
void countBins(Context* context, Element element, const void* bins, std::int64_t count,
               Element weightElement, const void* weights, void* totals);

} // namespace mulga::runtime
