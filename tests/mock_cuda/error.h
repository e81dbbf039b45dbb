#pragma once

// The definitions of the functions that cuda.h declares are all that the library exports.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <cstdint>
#include <stdexcept>
#include <string>

namespace mock {

/// Ends a driver call or a kernel. The reason is printed, unless it is empty because the code is
/// an ordinary answer.
struct Error : std::runtime_error {
  Error(CUresult code, const std::string& reason) : std::runtime_error(reason), code(code) {}

  CUresult code;
};

[[noreturn]] void fail(CUresult code, const std::string& reason);

inline void require(bool condition, CUresult code, const char* reason) {
  if (!condition) {
    fail(code, reason);
  }
}

std::string hex(uint64_t value);

/// The integer in an environment variable.
int64_t setting(const char* name, int64_t otherwise);

} // namespace mock
