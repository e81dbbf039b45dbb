// The arithmetic that the runtime does for a sweep, on elements of any type.
#pragma once

#include "runtime/sweep_plan.h"

#include <array>

namespace mulga::runtime {

/// Sets the parts of a fold's elements, `bytes` in all, to the value that changes no other.
void fillWithIdentity(const OperandPlan& fold, char* to, std::int64_t bytes);
/// Combines each part in `from` into the one in `to`.
void combineInto(const OperandPlan& fold, char* to, const char* from, std::int64_t bytes);

/// The search of one run of values, which may come in pieces, for its first least or greatest.
struct Search {
  /// The number of values seen.
  std::int64_t count;
  std::int64_t position;
  alignas(8) std::array<char, 8> best;
};

/// Goes on with the search over more values. A NaN is better than any number.
void continueSearch(const OperandPlan& operand, Search& search, const char* values,
                    std::int64_t count);
/// Searches each of the rows on its own, and stores the int64 positions `positionStride` apart.
void searchRows(const OperandPlan& operand, const char* values, std::int64_t rowStride,
                std::int64_t rows, std::int64_t count, char* positions,
                std::int64_t positionStride);

} // namespace mulga::runtime
