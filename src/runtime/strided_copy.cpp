#include "runtime/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace mulga::runtime {
namespace {

/// A shorter row is copied before a call of memcpy has got going.
constexpr std::int64_t kLeastBulkBytes = 64;

template <std::int64_t Bytes>
void fillRow(char* to, const char* from, std::int64_t columns) {
  std::array<char, Bytes> value{};
  std::memcpy(value.data(), from, Bytes);
  const bool isOneByte = std::ranges::all_of(value, [&](char byte) { return byte == value[0]; });
  if (isOneByte && columns * Bytes >= kLeastBulkBytes) {
    std::memset(to, value[0], columns * Bytes);
    return;
  }
  for (std::int64_t i = 0; i < columns; ++i) {
    std::memcpy(to + (i * Bytes), value.data(), Bytes);
  }
}

/// A constant size makes each copy one move.
template <std::int64_t Bytes>
void copyRows(Grid to, Grid from, std::int64_t rows, std::int64_t columns) {
  const bool isDense = to.columnStride == Bytes;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (isDense && from.columnStride == Bytes && columns * Bytes >= kLeastBulkBytes) {
      std::memmove(to.data, from.data, columns * Bytes);
    } else if (isDense && from.columnStride == 0) {
      fillRow<Bytes>(to.data, from.data, columns);
    } else if (isDense && from.columnStride == -Bytes) {
      for (std::int64_t i = 0; i < columns; ++i) {
        std::memcpy(to.data + (i * Bytes), from.data - (i * Bytes), Bytes);
      }
    } else {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < columns; ++i) {
        std::memmove(to.data + (i * to.columnStride), from.data + (i * from.columnStride), Bytes);
      }
    }
    to.data += to.rowStride;
    from.data += from.rowStride;
  }
}

} // namespace

void copyGrid(const Grid& to, const Grid& from, std::int64_t rows, std::int64_t columns,
              std::int64_t bytes) {
  switch (bytes) {
  case 1: copyRows<1>(to, from, rows, columns); break;
  case 2: copyRows<2>(to, from, rows, columns); break;
  case 4: copyRows<4>(to, from, rows, columns); break;
  case 8: copyRows<8>(to, from, rows, columns); break;
  default: copyRows<16>(to, from, rows, columns); break;
  }
}

} // namespace mulga::runtime
