// NVIDIA's driver library. It is opened at run time, so the build needs nothing of CUDA.
#pragma once

#include "cuda/kernel.h"

namespace mulga::cuda {

/// Any of the driver's opaque pointers.
using Handle = std::uintptr_t;

enum DriverResult : std::uint16_t {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kStubLibrary = 34,
  kNoDevice = 100,
  kNotFound = 500,
  kNotReady = 600,
};

/// Throws the `Error` for a result of the named function. `log` is the JIT compiler's.
[[noreturn]] void throwDriverError(int result, const char* function, std::string_view log = {});

template <typename Signature>
struct DriverCall {
  Signature* unchecked = nullptr;
  const char* name = nullptr;

  /// Throws unless the call succeeds.
  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    check(unchecked(arguments...));
  }
  void check(int result, std::string_view log = {}) const {
    if (result != kSuccess) [[unlikely]] {
      throwDriverError(result, name, log);
    }
  }
};

struct Driver {
#define CALL(name, symbol, ...) DriverCall<int(__VA_ARGS__)> name;
#include "cuda/driver.def"
#undef CALL
  /// May be null.
  int (*deviceUuid)(char*, int) = nullptr;
};

/// Opens and initialises the library. Throws an `Error` whose message says why there is no GPU.
void openDriver();

/// Only once it is open. Throws where it may not be called: in a forked child, or in a callback.
const Driver& driver();

/// While one lives, its thread is running a stream's callback.
class CallbackScope {
public:
  CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;
  ~CallbackScope();
};

/// Whether `driver` would succeed.
bool mayCallDriver();

/// In a forked child, the parent's locks may be held, and its memory is not ours to free.
bool isForkedChild();

} // namespace mulga::cuda
