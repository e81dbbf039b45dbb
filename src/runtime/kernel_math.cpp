// The series and the iterations run in `long double`, so that their results round well to a double.
#include "runtime/kernel_math.h"

#include <cfenv>
#include <cmath>
#include <limits>
#include <numbers>

using mulga::runtime::Context;

namespace {

using Wide = long double;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr Wide kInverseRootOfPi = std::numbers::inv_sqrtpi_v<Wide>;
/// Newton's method doubles the correct digits, and both starts below have about one.
constexpr int kNewtonSteps = 6;

Wide slopeOfErf(Wide x) {
  return 2 * kInverseRootOfPi * std::exp(-x * x);
}

/// For |y| up to a half.
double invertErfNearZero(double y) {
  Wide x = y / slopeOfErf(0);
  for (int step = 0; step < kNewtonSteps; ++step) {
    x -= (std::erf(x) - y) / slopeOfErf(x);
  }
  return std::copysign(static_cast<double>(x), y);
}

/// For y up to a half. The logarithm of erfc is nearly a parabola, however small y is.
double invertErfcInTail(double y) {
  if (y <= 0) {
    return y == 0 ? kInfinity : kNan;
  }
  const Wide target = std::log(Wide{y});
  Wide x = std::sqrt(-target);
  for (int step = 0; step < kNewtonSteps; ++step) {
    const Wide tail = std::erfc(x);
    x += (std::log(tail) - target) * tail / slopeOfErf(x);
  }
  return static_cast<double>(x);
}

/// Volatile, so that the arithmetic stays between the changes of the rounding mode.
double operate(std::int64_t operation, const volatile double& x, const volatile double& y,
               const volatile double& z) {
  switch (operation) {
  case '*': return x * y;
  case '/': return x / y;
  case 's': return std::sqrt(x);
  case 'd': return std::fma(x, y, z);
  default: return std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
  }
}

int roundingMode(std::int64_t way) {
  if (way == 'z') {
    return FE_TOWARDZERO;
  }
  return way == 'd' ? FE_DOWNWARD : FE_UPWARD;
}

} // namespace

double mulga_kernel_math_jn(Context* /*context*/, std::int64_t order, double x) {
  return order < 0 ? kNan : jn(static_cast<int>(order), x);
}

double mulga_kernel_math_yn(Context* /*context*/, std::int64_t order, double x) {
  return order < 0 ? kNan : yn(static_cast<int>(order), x);
}

double mulga_kernel_math_in(Context* /*context*/, std::int64_t order, double x) {
  constexpr double kOverflows = 720;
  if (std::abs(x) > kOverflows) {
    return order == 0 ? kInfinity : std::copysign(kInfinity, x);
  }
  const Wide half = Wide{x} / 2;
  Wide term = order == 0 ? 1 : half;
  Wide sum = term;
  for (std::int64_t k = 1; std::abs(term) > std::abs(sum) * 0x1p-64; ++k) {
    term *= half * half / (k * (k + order));
    sum += term;
  }
  return static_cast<double>(sum);
}

double mulga_kernel_math_erfinv(Context* /*context*/, double y) {
  return std::abs(y) <= 0.5 ? invertErfNearZero(y)
                            : std::copysign(invertErfcInTail(1 - std::abs(y)), y);
}

double mulga_kernel_math_erfcinv(Context* context, double y) {
  return y < 0.5 ? invertErfcInTail(y) : mulga_kernel_math_erfinv(context, 1 - y);
}

double mulga_kernel_math_erfcx(Context* /*context*/, double x) {
  constexpr double kAsymptotic = 25;
  constexpr int kTerms = 9;
  const Wide square = Wide{x} * x;
  if (x < kAsymptotic) {
    return static_cast<double>(std::exp(square) * std::erfc(Wide{x}));
  }
  Wide sum = 1;
  for (int k = kTerms; k > 0; --k) {
    sum = 1 - (sum * ((2 * k) - 1) / (2 * square));
  }
  return static_cast<double>(sum * kInverseRootOfPi / x);
}

double mulga_kernel_math_directed(Context* /*context*/, std::int64_t operation, std::int64_t way,
                                  double x, double y, double z) {
  const int usual = std::fegetround();
  std::fesetround(roundingMode(way));
  const volatile double result = operate(operation, x, y, z);
  std::fesetround(usual);
  return result;
}
