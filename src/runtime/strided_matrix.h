// A matrix operand of one of NumPy's loops.
#pragma once

#include <cstdint>

namespace mulga::runtime {

/// The steps are in bytes.
template <typename Element>
struct StridedMatrix {
  char* data;
  std::int64_t rowStep;
  std::int64_t columnStep;

  Element& operator()(std::int64_t row, std::int64_t column) const {
    return *reinterpret_cast<Element*>(data + (row * rowStep) + (column * columnStep));
  }
  [[nodiscard]] StridedMatrix transposed() const { return {data, columnStep, rowStep}; }
};

} // namespace mulga::runtime
