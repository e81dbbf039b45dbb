// The order of the draws and of the roundings is what makes the results equal `RandomState`'s.
#include "runtime/random_counts.h"

#include "runtime/random_reals.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace mulga::runtime::sample {
namespace {

/// Rounds down. What no int64 holds becomes the most negative one, as it does in NumPy on x86-64.
std::int64_t floorToCount(double x) {
  if (!(std::abs(x) < 0x1p63)) {
    return INT64_MIN;
  }
  const auto truncated = static_cast<std::int64_t>(x);
  return truncated - (static_cast<double>(truncated) > x ? 1 : 0);
}

/// By Stirling's series, where that is accurate. `std::lgamma` writes to a global.
double logFactorial(std::int64_t k) {
  constexpr double kSmall[] = {1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880, 3628800};
  if (k < std::ssize(kSmall)) {
    return std::log(kSmall[k]);
  }
  const double x = static_cast<double>(k) + 1;
  const double t = 1 / (x * x);
  const double series = 1.0 / 12 - t * (1.0 / 360 - t * (1.0 / 1260 - t * (1.0 / 1680 - t / 1188)));
  return series / x + 0.5 * std::log(2 * std::numbers::pi) + (x - 0.5) * std::log(x) - x;
}

std::int64_t poissonByProduct(RandomSource source, double mean) {
  const double limit = std::exp(-mean);
  std::int64_t count = 0;
  double product = source.uniform();
  for (; product > limit; ++count) {
    product *= source.uniform();
  }
  return count;
}

/// Hormann's transformed rejection with a squeeze, PTRS.
std::int64_t poissonByRejection(RandomSource source, double mean) {
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = source.uniform() - 0.5;
    const double v = source.uniform();
    const double edge = 0.5 - std::abs(u);
    const std::int64_t k = floorToCount((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) {
      return k;
    }
    if (k < 0 || (edge < 0.013 && v > edge)) {
      continue;
    }
    const double height =
        std::log(v) + std::log(1.1239 + 1.1328 / (b - 3.4)) - std::log(a / (edge * edge) + b);
    if (height <= -mean + k * std::log(mean) - logFactorial(k)) {
      return k;
    }
  }
}

std::int64_t binomialByInversion(RandomSource source, std::int64_t n, double p) {
  const double q = 1 - p;
  const double massOfZero = std::exp(n * std::log(q));
  const double limit = std::min<double>(n, n * p + 10 * std::sqrt(n * p * q + 1));
  while (true) {
    double u = source.uniform();
    double mass = massOfZero;
    for (std::int64_t k = 0; k <= limit; ++k) {
      if (u <= mass) {
        return k;
      }
      u -= mass;
      mass = (n - k) * p * mass / ((k + 1) * q);
    }
  }
}

/// Kachitvichyanukul and Schmeiser's BTPE, for `p` up to a half: rejection from a triangle, two
/// parallelograms and two exponential tails.
class BinomialByRejection {
public:
  BinomialByRejection(std::int64_t n, double p)
      : n_(n), p_(p), q_(1 - p), variance_(n * p * q_), peak_(n * p + p),
        mode_(floorToCount(peak_)) {}

  std::int64_t draw(RandomSource source) const {
    const double radius = floorToCount(2.195 * std::sqrt(variance_) - 4.6 * q_) + 0.5;
    const double middle = mode_ + 0.5;
    const double left = middle - radius;
    const double right = middle + radius;
    const double height = 0.134 + 20.5 / (15.3 + mode_);
    const double leftRate = tailRate((peak_ - left) / (peak_ - left * p_));
    const double rightRate = tailRate((right - peak_) / (right * q_));
    const double body = radius * (1 + 2 * height);
    const double bodyAndLeft = body + height / leftRate;
    const double area = bodyAndLeft + height / rightRate;
    while (true) {
      const double u = source.uniform() * area;
      double v = source.uniform();
      if (u <= radius) {
        return floorToCount(middle - radius * v + u);
      }
      std::int64_t k = 0;
      if (u <= body) {
        const double x = left + (u - radius) / height;
        v = v * height + 1 - std::abs(mode_ - x + 0.5) / radius;
        k = v > 1 ? -1 : floorToCount(x);
      } else if (u <= bodyAndLeft) {
        k = floorToCount(left + std::log(v) / leftRate);
        v = v * (u - body) * leftRate;
      } else {
        k = floorToCount(right - std::log(v) / rightRate);
        v = v * (u - bodyAndLeft) * rightRate;
      }
      if (k >= 0 && k <= n_ && accepts(k, v)) {
        return k;
      }
    }
  }

private:
  static double tailRate(double slope) { return slope * (1 + slope / 2); }

  /// Stirling's correction, with the first coefficient that NumPy's stream depends on: the series
  /// has 13860.
  static double correction(double x) {
    const double square = x * x;
    return (13680 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320;
  }

  bool accepts(std::int64_t k, double v) const {
    const auto distance = static_cast<double>(std::abs(k - mode_));
    if (distance <= 20 || distance >= variance_ / 2 - 1) {
      return v <= relativeMass(k);
    }
    const double estimate = -distance * distance / (2 * variance_);
    const double error =
        distance / variance_ * ((distance * (distance / 3 + 0.625) + 1.0 / 6) / variance_ + 0.5);
    const double logV = std::log(v);
    return logV < estimate - error || !(logV > estimate + error || logV > logRelativeMass(k));
  }

  /// The probability of `k` over that of the mode.
  double relativeMass(std::int64_t k) const {
    const double odds = p_ / q_;
    const double scaled = odds * (n_ + 1.0);
    double mass = 1;
    for (std::int64_t i = mode_ + 1; i <= k; ++i) {
      mass *= scaled / i - odds;
    }
    for (std::int64_t i = k + 1; i <= mode_; ++i) {
      mass /= scaled / i - odds;
    }
    return mass;
  }

  double logRelativeMass(std::int64_t k) const {
    const double hits = k + 1.0;
    const double misses = (n_ - k) + 1.0;
    const double modeHits = mode_ + 1.0;
    const double modeMisses = (n_ - mode_) + 1.0;
    return (mode_ + 0.5) * std::log(modeHits / hits) +
           (n_ - mode_ + 0.5) * std::log(modeMisses / misses) +
           (k - mode_) * std::log(misses * p_ / (hits * q_)) + correction(modeHits) +
           correction(modeMisses) + correction(hits) + correction(misses);
  }

  std::int64_t n_;
  double p_;
  double q_;
  double variance_;
  double peak_;
  std::int64_t mode_;
};

/// How many of the `rare` items are among those taken, one at a time.
std::int64_t hypergeometricByUrn(RandomSource source, std::int64_t rare, std::int64_t total,
                                 std::int64_t taken) {
  std::int64_t left = rare;
  for (std::int64_t i = 0; i < taken && left > 0; ++i) {
    left -= floorToCount(source.uniform() + static_cast<double>(left) / (total - i));
  }
  return rare - left;
}

/// The same by Stadlober's ratio of uniforms, HRUA, for the smaller of the sample and the rest.
std::int64_t hypergeometricByRatio(RandomSource source, std::int64_t rare, std::int64_t total,
                                   std::int64_t taken) {
  const std::int64_t part = std::min(taken, total - taken);
  const auto logWeight = [&](std::int64_t k) {
    return logFactorial(k) + logFactorial(rare - k) + logFactorial(part - k) +
           logFactorial(total - rare - part + k);
  };
  const double share = static_cast<double>(rare) / total;
  const double centre = part * share + 0.5;
  const double deviation = std::sqrt(
      static_cast<double>(total - part) * taken * share * (1 - share) / (total - 1) + 0.5);
  const double width =
      std::sqrt(8 / std::numbers::e) * deviation + (3 - std::sqrt(12 / std::numbers::e));
  const std::int64_t most = std::min(part, rare);
  const double atMode =
      logWeight(std::min(most, floorToCount((part + 1.0) * (rare + 1.0) / (total + 2.0))));
  const double limit = std::min(most + 1.0, std::floor(centre + 16 * deviation));
  while (true) {
    const double u = source.uniform();
    const double x = centre + width * (source.uniform() - 0.5) / u;
    if (x >= 0 && x < limit) {
      const std::int64_t k = std::min(most, floorToCount(x));
      const double logRatio = atMode - logWeight(k);
      if (u * (4 - u) - 3 <= logRatio || (u * (u - logRatio) < 1 && 2 * std::log(u) <= logRatio)) {
        return k;
      }
    }
  }
}

} // namespace

std::int64_t poisson(RandomSource source, double mean) {
  if (mean == 0) {
    return 0;
  }
  return mean >= 10 ? poissonByRejection(source, mean) : poissonByProduct(source, mean);
}

std::int64_t binomial(RandomSource source, std::int64_t trials, double p) {
  const double rarer = std::min(p, 1 - p);
  const std::int64_t count = rarer * trials <= 30 ? binomialByInversion(source, trials, rarer)
                                                  : BinomialByRejection(trials, rarer).draw(source);
  return p <= 0.5 ? count : trials - count;
}

std::int64_t negativeBinomial(RandomSource source, double successes, double p) {
  return poisson(source, gamma(source, successes, (1 - p) / p));
}

std::int64_t geometric(RandomSource source, double p) {
  const double u = source.uniform();
  if (p < 1.0 / 3) {
    return floorToCount(std::ceil(std::log1p(-u) / std::log(1 - p)));
  }
  std::int64_t trials = 1;
  // Rounding can leave the sum just short of 1 for good.
  for (double mass = p, sum = p; u > sum && mass > 0x1p-60; ++trials) {
    mass *= 1 - p;
    sum += mass;
  }
  return trials;
}

/// Kemp's algorithm LK.
std::int64_t logSeries(RandomSource source, double p) {
  while (true) {
    const double v = source.uniform();
    if (v >= p) {
      return 1;
    }
    const double q = 1 - std::exp(std::log(1 - p) * source.uniform());
    if (v > q * q) {
      return v >= q ? 1 : 2;
    }
    if (const std::int64_t k = floorToCount(1 + std::log(v) / std::log(q)); k >= 1) {
      return k;
    }
  }
}

std::int64_t hypergeometric(RandomSource source, std::int64_t good, std::int64_t bad,
                            std::int64_t taken) {
  const std::int64_t total = good + bad;
  const bool isSmall = taken <= 10;
  const std::int64_t part = isSmall ? taken : std::min(taken, total - taken);
  const auto method = isSmall ? hypergeometricByUrn : hypergeometricByRatio;
  const std::int64_t rareInPart = method(source, std::min(good, bad), total, taken);
  const std::int64_t goodInPart = good > bad ? part - rareInPart : rareInPart;
  return part < taken ? good - goodInPart : goodInPart;
}

/// Devroye's rejection from a Pareto distribution.
std::int64_t zipfAttempt(RandomSource source, double exponent) {
  const double excess = exponent - 1;
  const double atOne = std::pow(2.0, excess);
  if (std::isinf(atOne)) {
    return 1;
  }
  const std::int64_t k = floorToCount(std::pow(1 - source.uniform(), -1 / excess));
  const double v = source.uniform();
  if (k < 1) {
    return 0;
  }
  const double ratio = std::pow(1 + 1.0 / k, excess);
  return v * k * (ratio - 1) / (atOne - 1) <= ratio / atOne ? k : 0;
}

} // namespace mulga::runtime::sample
