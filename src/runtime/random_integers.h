// Uniform integers, which use up 32-bit words as CPython or NumPy does.
#pragma once

#include "runtime/random_source.h"

namespace mulga::runtime::sample {

/// `random.getrandbits`, for a count from 0 to 64.
std::uint64_t bits(RandomSource source, std::int64_t count);
/// From 0 to `last`, inclusive. `zeros` counts the leading zeros of `last + 1` for Python, and of
/// `last` for NumPy: compiled code has a fast instruction for that, or knows the number.
std::uint64_t pythonUpTo(RandomSource source, std::uint64_t last, std::int64_t zeros);
std::uint64_t numpyUpTo(RandomSource source, std::uint64_t last, std::int64_t zeros);

} // namespace mulga::runtime::sample
