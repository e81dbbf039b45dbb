#include "runtime/small_products.h"

#include "runtime/strided_matrix.h"

#include <array>
#include <type_traits>

namespace mulga::runtime {
namespace {

/// Not `std::complex`, whose product checks for infinities. BLAS's does not.
template <typename Part>
struct Complex {
  Part real;
  Part imag;

  Complex operator*(const Complex& other) const {
    return {(real * other.real) - (imag * other.imag), (real * other.imag) + (imag * other.real)};
  }
  void operator+=(const Complex& other) {
    real += other.real;
    imag += other.imag;
  }
};

/// OpenBLAS wins beyond this many multiplications, or where a single sum is this long.
template <typename Element>
constexpr std::int64_t kMaxWork = std::is_floating_point_v<Element> ? 4096 : 125;
constexpr std::int64_t kMaxDepth = 16;
/// It wins sooner for a matrix and a vector, where it has nothing to pack.
constexpr std::int64_t kMaxVectorWork = 200;

template <typename Element>
struct Product {
  StridedMatrix<Element> a;
  StridedMatrix<Element> b;
  StridedMatrix<Element> result;
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;

  /// Computes `Width` columns, with the sums of a row in registers.
  template <int Width, bool IsDense>
  [[gnu::always_inline]] void computePanel(std::int64_t first) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      std::array<Element, Width> sums{};
#pragma clang loop vectorize(disable) unroll(disable)
      for (std::int64_t k = 0; k < depth; ++k) {
        const Element factor = a(row, k);
        for (int j = 0; j < Width; ++j) {
          sums[j] += factor * (IsDense ? (&b(k, first))[j] : b(k, first + j));
        }
      }
      for (int j = 0; j < Width; ++j) {
        (IsDense ? (&result(row, first))[j] : result(row, first + j)) = sums[j];
      }
    }
  }

  template <bool IsDense>
  [[gnu::always_inline]] void computePanels() const {
    std::int64_t first = 0;
    for (; first + 8 <= columns; first += 8) {
      computePanel<8, IsDense>(first);
    }
    if (first + 4 <= columns) {
      computePanel<4, IsDense>(first);
      first += 4;
    }
    switch (columns - first) {
    case 3: computePanel<3, IsDense>(first); break;
    case 2: computePanel<2, IsDense>(first); break;
    case 1: computePanel<1, IsDense>(first); break;
    default: break;
    }
  }

  [[nodiscard]] Product transposed() const {
    return {b.transposed(), a.transposed(), result.transposed(), columns, depth, rows};
  }

  /// NumPy gives BLAS a row times a matrix only in these layouts, and is slow for the others.
  [[nodiscard]] bool isRowForBlas() const {
    constexpr std::int64_t size = sizeof(Element);
    return a.columnStep > 0 && ((b.columnStep == size && b.rowStep >= columns * size) ||
                                (b.rowStep == size && b.columnStep >= depth * size));
  }

  [[nodiscard]] bool beatsNumPy() const {
    const std::int64_t work = rows * columns * depth;
    if (rows == 1 && columns > 1 && !isRowForBlas()) {
      return true;
    }
    const bool isTiny = depth <= kMaxDepth && work <= kMaxWork<Element>;
    return std::is_integral_v<Element> || (isTiny && (rows > 1 || work <= kMaxVectorWork));
  }
};

template <typename Element>
[[gnu::always_inline]] inline bool multiply(char* const* operands, const std::int64_t* sizes,
                                            const std::int64_t* steps) {
  Product<Element> product{.a = {operands[0], steps[0], steps[1]},
                           .b = {operands[1], steps[2], steps[3]},
                           .result = {operands[2], steps[4], steps[5]},
                           .rows = sizes[0],
                           .depth = sizes[1],
                           .columns = sizes[2]};
  // As a row, a single column has several sums going at once.
  if (product.columns == 1) {
    product = product.transposed();
  }
  if (!product.beatsNumPy()) {
    return false;
  }
  if (product.b.columnStep == sizeof(Element) && product.result.columnStep == sizeof(Element)) {
    product.template computePanels<true>();
  } else {
    product.template computePanels<false>();
  }
  return true;
}

template <typename Element>
[[gnu::target("avx2")]] bool multiplyWithAvx2(char* const* operands, const std::int64_t* sizes,
                                              const std::int64_t* steps) {
  return multiply<Element>(operands, sizes, steps);
}

/// Both versions round alike, as neither reorders a sum or fuses a multiply-add.
template <typename Element>
Shortcut forThisProcessor() {
  return __builtin_cpu_supports("avx2") ? multiplyWithAvx2<Element> : multiply<Element>;
}

} // namespace

Shortcut findProductShortcut(std::string_view loop) {
  if (!loop.starts_with("matmul ")) {
    return nullptr;
  }
  // Signed integers wrap just as unsigned ones do.
  switch (loop.back()) {
  case 'f': return forThisProcessor<float>();
  case 'd': return forThisProcessor<double>();
  case 'F': return multiply<Complex<float>>;
  case 'D': return multiply<Complex<double>>;
  case 'i':
  case 'I': return forThisProcessor<std::uint32_t>();
  case 'l':
  case 'L': return forThisProcessor<std::uint64_t>();
  default: return nullptr;
  }
}

} // namespace mulga::runtime
