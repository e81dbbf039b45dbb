#include "runtime/clocks.h"

#include <ctime>

std::int64_t mulga_read_clock(mulga::runtime::Context* /*context*/, std::int64_t clock) {
  constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;
  timespec now{};
  clock_gettime(static_cast<clockid_t>(clock), &now);
  return (now.tv_sec * kNanosecondsPerSecond) + now.tv_nsec;
}
