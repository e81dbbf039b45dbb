// The clocks of Python's `time` module.
#pragma once

#include "runtime/context.h"

extern "C" {
/// In nanoseconds. `clock` is one of POSIX's, such as `CLOCK_MONOTONIC`.
std::int64_t mulga_read_clock(mulga::runtime::Context* context, std::int64_t clock);
}
