// The order of the draws and of the roundings is what makes the results equal `RandomState`'s.
// C++ leaves the order of operands open, so no expression holds two draws.
#include "runtime/random_reals.h"

#include "runtime/random_counts.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace mulga::runtime::sample {
namespace {

double positiveUniform(RandomSource source) {
  while (true) {
    if (const double u = source.uniform(); u > 0) {
      return u;
    }
  }
}

double standardExponential(RandomSource source) {
  return -std::log(1 - source.uniform());
}

/// Marsaglia's polar method.
double standardNormal(RandomSource source) {
  std::optional<double>& spare = source.spareNormal();
  if (spare) {
    return *std::exchange(spare, std::nullopt);
  }
  while (true) {
    const double x = 2 * source.uniform() - 1;
    const double y = 2 * source.uniform() - 1;
    if (const double square = x * x + y * y; square < 1 && square != 0) {
      const double stretch = std::sqrt(-2 * std::log(square) / square);
      spare = stretch * x;
      return stretch * y;
    }
  }
}

/// Rejection from a power law with an exponential tail.
double gammaBelowOne(RandomSource source, double shape) {
  while (true) {
    const double u = source.uniform();
    const double allowance = standardExponential(source);
    const bool inTail = u > 1 - shape;
    const double excess = inTail ? -std::log((1 - u) / shape) : 0;
    const double x = std::pow(inTail ? 1 - shape + shape * excess : u, 1 / shape);
    if (x <= allowance + excess) {
      return x;
    }
  }
}

/// Marsaglia and Tsang's method. Its squeeze also ends the loop for a shape of NaN or infinity.
double gammaAboveOne(RandomSource source, double shape) {
  const double centre = shape - 1.0 / 3;
  const double spread = 1 / std::sqrt(9 * centre);
  while (true) {
    const double x = standardNormal(source);
    const double root = 1 + spread * x;
    if (root <= 0) {
      continue;
    }
    const double cube = root * root * root;
    const double u = source.uniform();
    if (u < 1 - 0.0331 * (x * x) * (x * x) ||
        std::log(u) < 0.5 * x * x + centre * (1 - cube + std::log(cube))) {
      return centre * cube;
    }
  }
}

double standardGamma(RandomSource source, double shape) {
  if (shape == 0) {
    return 0;
  }
  if (shape == 1) {
    return standardExponential(source);
  }
  return shape < 1 ? gammaBelowOne(source, shape) : gammaAboveOne(source, shape);
}

/// `x / (x + y)` from the logarithms, for when both underflow.
double shareFromLogs(double logX, double logY) {
  const double largest = std::max(logX, logY);
  return std::exp(logX - largest - std::log(std::exp(logX - largest) + std::exp(logY - largest)));
}

/// Johnk's method.
double betaUpToOne(RandomSource source, double a, double b) {
  while (true) {
    const double u = source.uniform();
    const double v = source.uniform();
    const double x = std::pow(u, 1 / a);
    if (const double sum = x + std::pow(v, 1 / b); sum <= 1) {
      return sum > 0 ? x / sum : shareFromLogs(std::log(u) / a, std::log(v) / b);
    }
  }
}

/// The distance of a von Mises angle from its mean, by Best and Fisher's method.
double vonMisesOffset(RandomSource source, double kappa) {
  if (kappa > 1e15) { // the envelope would round to 1, and reject every draw
    return std::abs(standardNormal(source)) / std::sqrt(kappa);
  }
  const double tau = 1 + std::sqrt(1 + 4 * kappa * kappa);
  const double rho = (tau - std::sqrt(2 * tau)) / (2 * kappa);
  const double envelope = kappa < 1e-5 ? 1 / kappa + kappa : (1 + rho * rho) / (2 * rho);
  while (true) {
    const double z = std::cos(std::numbers::pi * source.uniform());
    const double cosine = (1 + envelope * z) / (envelope + z);
    const double gap = kappa * (envelope - cosine);
    const double v = source.uniform();
    if (gap * (2 - gap) - v >= 0 || std::log(gap / v) + 1 - gap >= 0) {
      return std::acos(cosine);
    }
  }
}

} // namespace

double normal(RandomSource source, double mean, double deviation) {
  return mean + deviation * standardNormal(source);
}

double lognormal(RandomSource source, double mean, double deviation) {
  return std::exp(normal(source, mean, deviation));
}

double exponential(RandomSource source, double scale) {
  return scale * standardExponential(source);
}

double gamma(RandomSource source, double shape, double scale) {
  return scale * standardGamma(source, shape);
}

double beta(RandomSource source, double a, double b) {
  if (a <= 1 && b <= 1) {
    return betaUpToOne(source, a, b);
  }
  const double x = standardGamma(source, a);
  return x / (x + standardGamma(source, b));
}

double chiSquare(RandomSource source, double freedom) {
  return 2 * standardGamma(source, freedom / 2);
}

double noncentralChiSquare(RandomSource source, double freedom, double shift) {
  if (shift == 0) {
    return chiSquare(source, freedom);
  }
  if (freedom > 1) {
    const double central = chiSquare(source, freedom - 1);
    const double shifted = standardNormal(source) + std::sqrt(shift);
    return central + shifted * shifted;
  }
  // Unsigned, because an infinite shift overflows the count.
  const std::uint64_t extra = 2 * static_cast<std::uint64_t>(poisson(source, shift / 2));
  const double x = chiSquare(source, freedom + static_cast<double>(extra));
  return std::isnan(shift) ? shift : x;
}

double fisher(RandomSource source, double above, double below) {
  return noncentralFisher(source, above, below, 0);
}

double noncentralFisher(RandomSource source, double above, double below, double shift) {
  const double numerator = noncentralChiSquare(source, above, shift) * below;
  return numerator / (chiSquare(source, below) * above);
}

double student(RandomSource source, double freedom) {
  const double numerator = std::sqrt(freedom / 2) * standardNormal(source);
  return numerator / std::sqrt(standardGamma(source, freedom / 2));
}

double cauchy(RandomSource source) {
  const double numerator = standardNormal(source);
  return numerator / standardNormal(source);
}

double pareto(RandomSource source, double shape) {
  return std::exp(standardExponential(source) / shape) - 1;
}

double weibull(RandomSource source, double shape) {
  return shape == 0 ? 0 : std::pow(standardExponential(source), 1 / shape);
}

double power(RandomSource source, double shape) {
  return std::pow(1 - std::exp(-standardExponential(source)), 1 / shape);
}

double rayleigh(RandomSource source, double scale) {
  return scale * std::sqrt(-2 * std::log1p(-source.uniform()));
}

/// Michael, Schucany and Haas's choice between two roots.
double wald(RandomSource source, double mean, double scale) {
  const double z = standardNormal(source);
  const double y = mean * z * z;
  const double root = mean + mean / (2 * scale) * (y - std::sqrt(4 * scale * y + y * y));
  return source.uniform() <= mean / (mean + root) ? root : mean * mean / root;
}

double laplace(RandomSource source, double centre, double scale) {
  const double u = positiveUniform(source);
  return u < 0.5 ? centre + scale * std::log(u + u) : centre - scale * std::log(2 - u - u);
}

double gumbel(RandomSource source, double mode, double scale) {
  return mode - scale * std::log(-std::log(1 - positiveUniform(source)));
}

double logistic(RandomSource source, double centre, double scale) {
  const double u = positiveUniform(source);
  return centre + scale * std::log(u / (1 - u));
}

double triangular(RandomSource source, double left, double mode, double right) {
  const double width = right - left;
  const double u = source.uniform();
  if (u <= (mode - left) / width) {
    return left + std::sqrt(u * ((mode - left) * width));
  }
  return right - std::sqrt((1 - u) * ((right - mode) * width));
}

double vonMises(RandomSource source, double mean, double kappa) {
  using std::numbers::pi;
  if (std::isnan(kappa)) {
    return kappa;
  }
  if (kappa < 1e-8) {
    return pi * (2 * source.uniform() - 1);
  }
  const double offset = vonMisesOffset(source, kappa);
  const double angle = mean + (source.uniform() < 0.5 ? -offset : offset);
  const double wrapped = std::fmod(std::abs(angle) + pi, 2 * pi) - pi;
  return angle < 0 ? -wrapped : wrapped;
}

} // namespace mulga::runtime::sample
