#include "driver/state.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace mock {
namespace {

std::atomic<pid_t> initializedIn = 0;

} // namespace

Driver& driver() {
  static auto* instance = new Driver; // never destroyed: callbacks may outlive main()
  return *instance;
}

void initialize() {
  require(driver().deviceCount > 0, CUDA_ERROR_NO_DEVICE, "");
  pid_t none = 0;
  initializedIn.compare_exchange_strong(none, getpid());
  require(initializedIn == getpid(), CUDA_ERROR_NOT_INITIALIZED, "the process has forked");
}

uintptr_t newHandle() {
  static uintptr_t last = uintptr_t{5} << 56;
  return last += 16;
}

void checkDevice(CUdevice device) {
  require(device >= 0 && device < driver().deviceCount, CUDA_ERROR_INVALID_DEVICE,
          "there is no such device");
}

std::vector<Context*>& contextStack() {
  // A thread's last calls can come after its thread-local objects have been destroyed.
  thread_local auto* stack = new std::vector<Context*>;
  return *stack;
}

Context& currentContext() {
  require(!contextStack().empty(), CUDA_ERROR_INVALID_CONTEXT, "this thread has no context");
  Context& context = *contextStack().back();
  require(context.retained > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was released");
  context.checkHealth();
  return context;
}

void report(const char* where, const Error& error) {
  if (*error.what() != '\0') {
    std::fprintf(stderr, "mock libcuda: error %d in %s: %s\n", static_cast<int>(error.code), where,
                 error.what());
  }
}

CUresult driverCall(const char* name, const std::function<void()>& body) {
  try {
    require(initializedIn == getpid(), CUDA_ERROR_NOT_INITIALIZED,
            "cuInit has not succeeded in this process");
    require(!inCallback(), CUDA_ERROR_NOT_PERMITTED, "a host callback may not call the driver");
    const std::scoped_lock lock(driver().mutex);
    ++driver().callCounts[name];
    body();
    return CUDA_SUCCESS;
  } catch (const Error& error) {
    report(name, error);
    return error.code;
  }
}

} // namespace mock

/// The mock's own, for tests: how often the function of that name has been called.
extern "C" [[gnu::visibility("default")]] int cuMockCallCount(const char* name) {
  const std::scoped_lock lock(mock::driver().mutex);
  return mock::driver().callCounts[name];
}
