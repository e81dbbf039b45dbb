#include "cuda/driver.h"

#include <cstdlib>
#include <dlfcn.h>
#include <pthread.h>

namespace mulga::cuda {
namespace {

/// The first to take PTX 7.0, as 1000 * major + 10 * minor.
constexpr int kOldestDriver = 11000;

Driver calls;
bool hasForked = false;
thread_local bool isInCallback = false;

[[noreturn]] void throwNoGpu(const std::string& reason) {
  throw Error(Error::Kind::Unsupported, reason);
}

void* openLibrary() {
  if (const char* path = std::getenv("NUMBA_CUDA_DRIVER"); path != nullptr && *path != '\0') {
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      throwNoGpu(std::string("the library that NUMBA_CUDA_DRIVER names cannot be loaded: ") +
                 dlerror());
    }
    return library;
  }
  // Not plain libcuda.so, which is often the toolkit's stub.
  for (const char* path : {"libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"}) {
    if (void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
      return library;
    }
  }
  throwNoGpu("NVIDIA's driver (libcuda.so.1) was not found");
}

template <typename Signature>
void bind(DriverCall<Signature>& call, void* library, const char* name) {
  call = {reinterpret_cast<Signature*>(dlsym(library, name)), name};
  if (call.unchecked == nullptr) {
    throwNoGpu(std::string("NVIDIA's driver is too old: it has no ") + name);
  }
}

/// What the user can do about a result, or null.
const char* adviceFor(int result) {
  switch (result) {
  case kOutOfMemory: return "Delete the device arrays that are no longer needed.";
  case 209: return "The code was compiled for another kind of GPU.";
  case 222: return "The driver is older than the PTX: update it, or install an older toolkit.";
  case 701: return "The block needs too many registers: use fewer threads, or max_registers.";
  case 702: return "A kernel ran for longer than a GPU that drives a display allows.";
  case 700:
  case 710:
  case 714:
  case 715:
  case 716:
  case 717:
  case 718:
  case 719:
    return "A kernel has crashed, perhaps an earlier one, and this process cannot use the GPU "
           "again. "
           "Run with MULGA_CUDA_DEVICE=cpu to find an index that is out of range.";
  case 803:
  case 804: return "The driver's library and its kernel module differ: restart after an update.";
  default: return nullptr;
  }
}

} // namespace

void throwDriverError(int result, const char* function, std::string_view log) {
  const char* name = nullptr;
  const char* text = nullptr;
  calls.errorName.unchecked(result, &name);
  calls.errorText.unchecked(result, &text);
  std::string message = std::string(function) + " failed with " +
                        (name != nullptr ? name : "error " + std::to_string(result));
  if (text != nullptr) {
    message += std::string(": ") + text;
  }
  if (const char* advice = adviceFor(result)) {
    message += std::string("\n") + advice;
  }
  if (!log.empty()) {
    message += "\n" + std::string(log);
  }
  throw Error(Error::Kind::Call, message, result);
}

void openDriver() {
  void* library = openLibrary();
#define CALL(name, symbol, ...) bind(calls.name, library, #symbol);
#include "cuda/driver.def"
#undef CALL
  calls.deviceUuid = reinterpret_cast<int (*)(char*, int)>(dlsym(library, "cuDeviceGetUuid"));

  const int result = calls.init.unchecked(0);
  if (result == kStubLibrary) {
    throwNoGpu("the libcuda that was found is the toolkit's stub, not a driver");
  }
  if (result == kNoDevice) {
    throwNoGpu("NVIDIA's driver found no GPU");
  }
  calls.init.check(result);
  int version = 0;
  calls.version(&version);
  if (version < kOldestDriver) {
    throwNoGpu("NVIDIA's driver is for CUDA " + std::to_string(version / 1000) +
               ", and 11 or later is needed");
  }
  pthread_atfork(nullptr, nullptr, [] { hasForked = true; });
}

const Driver& driver() {
  if (!mayCallDriver()) [[unlikely]] {
    throw Error(Error::Kind::Misuse,
                hasForked ? "CUDA was initialised before this process was forked, so it cannot "
                            "use the GPU: start processes with the 'spawn' method"
                          : "a stream's callback cannot use the GPU");
  }
  return calls;
}

CallbackScope::CallbackScope() {
  isInCallback = true;
}

CallbackScope::~CallbackScope() {
  isInCallback = false;
}

bool mayCallDriver() {
  return !hasForked && !isInCallback;
}

bool isForkedChild() {
  return hasForked;
}

} // namespace mulga::cuda
