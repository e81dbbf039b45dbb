// Copying elements between any strides.
#pragma once

#include <cstdint>

namespace mulga::runtime {

/// Where the elements of some rows lie.
struct Grid {
  char* data;
  std::int64_t rowStride;
  std::int64_t columnStride;
};

/// The two may only overlap element for element. `bytes` is 1, 2, 4, 8 or 16.
void copyGrid(const Grid& to, const Grid& from, std::int64_t rows, std::int64_t columns,
              std::int64_t bytes);

} // namespace mulga::runtime
