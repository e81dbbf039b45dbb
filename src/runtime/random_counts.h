// The discrete distributions of `np.random`. The caller checks the parameters as NumPy does.
#pragma once

#include "runtime/random_source.h"

namespace mulga::runtime::sample {

std::int64_t poisson(RandomSource source, double mean);
std::int64_t binomial(RandomSource source, std::int64_t trials, double p);
std::int64_t negativeBinomial(RandomSource source, double successes, double p);
std::int64_t geometric(RandomSource source, double p);
std::int64_t logSeries(RandomSource source, double p);
std::int64_t hypergeometric(RandomSource source, std::int64_t good, std::int64_t bad,
                            std::int64_t taken);
/// 0 if the attempt is rejected. An exponent near 1 can need more than Ctrl-C should wait for.
std::int64_t zipfAttempt(RandomSource source, double exponent);

} // namespace mulga::runtime::sample
