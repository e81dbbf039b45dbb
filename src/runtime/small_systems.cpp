// Gaussian elimination with partial pivoting, as in LAPACK, unrolled for each size.
//
// Whether a nearly singular matrix has a pivot of exactly zero depends on rounding. So a matrix
// with a tiny pivot, or with extreme or non-finite entries, is left to LAPACK, which then decides
// as it does for NumPy.
#include "runtime/small_systems.h"

#include "runtime/strided_matrix.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace mulga::runtime {
namespace {

using Matrix = StridedMatrix<double>;

constexpr int kMaxOrder = 8;
/// With more right-hand sides, LAPACK's blocked substitution wins.
constexpr std::int64_t kMaxRightSides = 16;
/// Relative to the sum of the entries' magnitudes.
constexpr double kSmallestPivot = 1e-9;
/// Within this range, no product of pivots can overflow or underflow.
constexpr double kSmallestScale = 1e-25;
constexpr double kLargestScale = 1e25;

template <int Order>
class Factors {
public:
  /// Returns false if the matrix is for LAPACK.
  bool factorize(const Matrix& a) {
    double scale = 0;
    for (int i = 0; i < Order; ++i) {
      sourceRow_[i] = i;
      double rowScale = 0;
      for (int j = 0; j < Order; ++j) {
        lu_[i][j] = a(i, j);
        rowScale += std::abs(lu_[i][j]);
      }
      scale += rowScale;
    }
    if (std::isnan(scale) || scale < kSmallestScale || scale > kLargestScale) {
      return false;
    }
#pragma GCC unroll 8
    for (int k = 0; k < Order; ++k) {
      raisePivot(k);
      if (std::abs(lu_[k][k]) < kSmallestPivot * scale) {
        return false;
      }
      eliminateBelow(k);
    }
    return true;
  }

  [[nodiscard]] double determinant() const {
    double product = sign_;
    for (int k = 0; k < Order; ++k) {
      product *= lu_[k][k];
    }
    return product;
  }

  /// Stores a column of `x`. `rightSide` gives the entry in a row.
  template <typename RightSide>
  void solve(const RightSide& rightSide, const Matrix& x, std::int64_t column) const {
    std::array<double, Order> y;
#pragma GCC unroll 8
    for (int i = 0; i < Order; ++i) {
      y[i] = rightSide(sourceRow_[i]);
      for (int j = 0; j < i; ++j) {
        y[i] -= lu_[i][j] * y[j];
      }
    }
#pragma GCC unroll 8
    for (int i = Order - 1; i >= 0; --i) {
      for (int j = Order - 1; j > i; --j) {
        y[i] -= lu_[i][j] * y[j];
      }
      y[i] /= lu_[i][i];
      x(i, column) = y[i];
    }
  }

private:
  void raisePivot(int k) {
    int best = k;
    for (int i = k + 1; i < Order; ++i) {
      best = std::abs(lu_[i][k]) > std::abs(lu_[best][k]) ? i : best;
    }
    if (best != k) {
      std::swap(lu_[k], lu_[best]);
      std::swap(sourceRow_[k], sourceRow_[best]);
      sign_ = -sign_;
    }
  }

  void eliminateBelow(int k) {
    for (int i = k + 1; i < Order; ++i) {
      lu_[i][k] /= lu_[k][k];
      for (int j = k + 1; j < Order; ++j) {
        lu_[i][j] -= lu_[i][k] * lu_[k][j];
      }
    }
  }

  std::array<std::array<double, Order>, Order> lu_;
  std::array<int, Order> sourceRow_;
  double sign_ = 1;
};

/// Calls `use` with the factors of the first operand, and returns whether it did.
template <int Order = 1, typename Use>
bool withFactors(char* const* operands, std::int64_t order, const std::int64_t* steps,
                 const Use& use) {
  if constexpr (Order > kMaxOrder) {
    return false;
  } else {
    if (order != Order) {
      return withFactors<Order + 1>(operands, order, steps, use);
    }
    Factors<Order> factors;
    if (!factors.factorize({operands[0], steps[0], steps[1]})) {
      return false;
    }
    use(factors);
    return true;
  }
}

bool solveMatrix(char* const* operands, const std::int64_t* sizes, const std::int64_t* steps) {
  const Matrix b{operands[1], steps[2], steps[3]};
  const Matrix x{operands[2], steps[4], steps[5]};
  if (sizes[1] > kMaxRightSides) {
    return false;
  }
  return withFactors(operands, sizes[0], steps, [&](const auto& factors) {
    for (std::int64_t column = 0; column < sizes[1]; ++column) {
      factors.solve([&](int row) { return b(row, column); }, x, column);
    }
  });
}

bool invert(char* const* operands, const std::int64_t* sizes, const std::int64_t* steps) {
  const Matrix inverse{operands[1], steps[2], steps[3]};
  return withFactors(operands, sizes[0], steps, [&](const auto& factors) {
    for (std::int64_t column = 0; column < sizes[0]; ++column) {
      factors.solve([&](int row) { return row == column ? 1.0 : 0.0; }, inverse, column);
    }
  });
}

bool determinant(char* const* operands, const std::int64_t* sizes, const std::int64_t* steps) {
  return withFactors(operands, sizes[0], steps, [&](const auto& factors) {
    *reinterpret_cast<double*>(operands[1]) = factors.determinant();
  });
}

} // namespace

Shortcut findSystemShortcut(std::string_view loop) {
  if (loop == "solve dd->d") {
    return solveMatrix;
  }
  if (loop == "inv d->d") {
    return invert;
  }
  return loop == "det d->d" ? determinant : nullptr;
}

} // namespace mulga::runtime
