// The continuous distributions of `np.random`. The caller checks the parameters as NumPy does.
#pragma once

#include "runtime/random_source.h"

namespace mulga::runtime::sample {

double normal(RandomSource source, double mean, double deviation);
double lognormal(RandomSource source, double mean, double deviation);
double exponential(RandomSource source, double scale);
double gamma(RandomSource source, double shape, double scale);
double beta(RandomSource source, double a, double b);
double chiSquare(RandomSource source, double freedom);
double noncentralChiSquare(RandomSource source, double freedom, double shift);
double fisher(RandomSource source, double above, double below);
double noncentralFisher(RandomSource source, double above, double below, double shift);
double student(RandomSource source, double freedom);
double cauchy(RandomSource source);
double pareto(RandomSource source, double shape);
double weibull(RandomSource source, double shape);
double power(RandomSource source, double shape);
double rayleigh(RandomSource source, double scale);
double wald(RandomSource source, double mean, double scale);
double laplace(RandomSource source, double centre, double scale);
double gumbel(RandomSource source, double mode, double scale);
double logistic(RandomSource source, double centre, double scale);
double triangular(RandomSource source, double left, double mode, double right);
double vonMises(RandomSource source, double mean, double kappa);

} // namespace mulga::runtime::sample
