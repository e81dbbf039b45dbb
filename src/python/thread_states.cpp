#include "python/thread_states.h"

#include <pthread.h>
#include <unistd.h>

// glibc exports this, but no longer declares it.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer*, void (*)(void*), void*);

namespace mulga::python {
namespace {

constinit thread_local bool hasKeptState = false;

void sleepIfPythonExits(void* /*unused*/) {
  while (Py_IsInitialized() == 0) {
    pause();
  }
}

} // namespace

void keepThreadState() {
  if (PyGILState_GetThisThreadState() == nullptr && Py_IsInitialized() != 0) {
    PyThreadState_New(PyInterpreterState_Main());
    hasKeptState = true;
  }
}

void sleepIfEndedAtExit() {
  // A handler whose record is in no frame runs before the first frame is unwound.
  static constinit thread_local _pthread_cleanup_buffer handler{};
  if (handler.__routine == nullptr) {
    _pthread_cleanup_push(&handler, sleepIfPythonExits, nullptr);
  }
}

bool isForeignThread() {
  return hasKeptState;
}

} // namespace mulga::python
