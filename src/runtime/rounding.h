// Rounding a float to decimal places.
#pragma once

#include "runtime/context.h"

extern "C" {
/// CPython's `round(x, digits)` to the last bit, except that overflow gives an infinity.
double mulga_round_decimal(mulga::runtime::Context* context, double x, std::int64_t digits);
}
