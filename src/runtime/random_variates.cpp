// The order of the draws and of the roundings is what makes the results equal CPython's.
#include "runtime/random_variates.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace mulga::runtime::sample {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// Cheng's algorithm GB.
double gammaAboveOne(RandomSource source, double shape) {
  constexpr double kMargin = 1e-7;
  const double spread = std::sqrt(2 * shape - 1);
  while (true) {
    const double u = source.uniform();
    if (u <= kMargin || u >= 1 - kMargin) {
      continue;
    }
    const double height = u * u * (1 - source.uniform());
    const double logit = std::log(u / (1 - u)) / spread;
    const double x = shape * std::exp(logit);
    const double bound = shape - std::log(4.0) + (shape + spread) * logit - x;
    if (bound + (1 + std::log(4.5)) - 4.5 * height >= 0 || bound >= std::log(height)) {
      return x;
    }
  }
}

/// Ahrens and Dieter's algorithm GS.
double gammaBelowOne(RandomSource source, double shape) {
  const double area = (std::numbers::e + shape) / std::numbers::e;
  while (true) {
    const double point = area * source.uniform();
    const bool inTail = point > 1;
    const double x = inTail ? -std::log((area - point) / shape) : std::pow(point, 1 / shape);
    if (source.uniform() <= (inTail ? std::pow(x, shape - 1) : std::exp(-x))) {
      return x;
    }
  }
}

} // namespace

double gauss(RandomSource source) {
  std::optional<double>& spare = source.spareNormal();
  if (spare) {
    return *std::exchange(spare, std::nullopt);
  }
  const double angle = source.uniform() * kTurn;
  const double radius = std::sqrt(-2 * std::log(1 - source.uniform()));
  spare = std::sin(angle) * radius;
  return std::cos(angle) * radius;
}

double normalVariate(RandomSource source) {
  const double width = 4 * std::exp(-0.5) / std::numbers::sqrt2;
  while (true) {
    const double numerator = width * (source.uniform() - 0.5);
    const double denominator = 1 - source.uniform();
    const double x = numerator / denominator;
    if (x * x / 4 <= -std::log(denominator)) {
      return x;
    }
  }
}

double gammaVariate(RandomSource source, double shape) {
  if (!std::isfinite(2 * shape)) {
    return NAN;
  }
  if (shape == 1) {
    return -std::log(1 - source.uniform());
  }
  return shape > 1 ? gammaAboveOne(source, shape) : gammaBelowOne(source, shape);
}

double vonMisesVariate(RandomSource source, double mean, double kappa) {
  if (std::isnan(kappa)) {
    return NAN;
  }
  if (kappa <= 1e-6) {
    return kTurn * source.uniform();
  }
  const double half = 0.5 / kappa;
  const double envelope = half + std::sqrt(1 + half * half);
  while (true) {
    const double cosine = std::cos(std::numbers::pi * source.uniform());
    const double ratio = cosine / (envelope + cosine);
    const double u = source.uniform();
    if (u < 1 - ratio * ratio || u <= (1 - ratio) * std::exp(ratio)) {
      const double inverse = 1 / envelope;
      const double offset = std::acos((inverse + cosine) / (1 + inverse * cosine));
      const double angle = std::fmod(mean + (source.uniform() > 0.5 ? offset : -offset), kTurn);
      return angle < 0 ? angle + kTurn : std::abs(angle);
    }
  }
}

} // namespace mulga::runtime::sample
