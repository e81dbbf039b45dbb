// Distinct elements and membership, for NumPy's set routines. All arrays are contiguous and
// aligned.
#pragma once

#include "runtime/context.h"
#include "runtime/elements.h"

namespace mulga::runtime {

/// Counts the runs of equal rows among `count` rows of `width` elements, which are sorted, either
/// as they lie or when taken in `order`. Stores each run's row, first index and length, and each
/// row's run. `order` and any of the four outputs may be null.
std::int64_t findRuns(Context* context, Element element, const void* rows, std::int64_t count,
                      std::int64_t width, const std::int64_t* order, std::int64_t equalNan,
                      void* values, std::int64_t* firsts, std::int64_t* lengths,
                      std::int64_t* runOfRow);

/// `np.isin`. With `skipsNegative`, negative integers among the tests match nothing.
/// Returns 0 or kNoMemory.
std::int64_t markMembers(Context* context, Element element, const void* values, std::int64_t count,
                         const void* tests, std::int64_t testCount, std::int64_t skipsNegative,
                         std::int64_t invert, bool* marks);

/// Copies the marked elements to the front of `kept`.
void keepMarked(Context* context, Element element, const void* values, const bool* marks,
                std::int64_t count, void* kept);

/// How many of the bytes are not 0.
std::int64_t countMarked(Context* context, const char* marks, std::int64_t count);
/// Stores the positions of those bytes, but no more than `room` of them.
void findMarked(Context* context, const char* marks, std::int64_t count, std::int64_t* positions,
                std::int64_t room);

} // namespace mulga::runtime
