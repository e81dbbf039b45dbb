// The continuous distributions of Python's `random` that keep state or reject draws.
// A parameter for which no draw would ever be accepted gives NaN.
#pragma once

#include "runtime/random_source.h"

namespace mulga::runtime::sample {

/// Standard normal deviates, by the Box-Muller transform.
double gauss(RandomSource source);
/// The same, by Kinderman and Monahan's ratio of uniforms.
double normalVariate(RandomSource source);
/// With a scale of 1. The shape must not be 0 or less.
double gammaVariate(RandomSource source, double shape);
/// An angle from 0 to 2 pi, by Best and Fisher's method.
double vonMisesVariate(RandomSource source, double mean, double kappa);

} // namespace mulga::runtime::sample
