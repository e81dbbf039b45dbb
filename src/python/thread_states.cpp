#include "python/thread_states.h"

#include <Python.h>

namespace mulga::python {
namespace {

constinit thread_local bool hasKeptState = false;

} // namespace

void keepThreadState() {
  if (PyGILState_GetThisThreadState() == nullptr && Py_IsInitialized() != 0) {
    PyThreadState_New(PyInterpreterState_Main());
    hasKeptState = true;
  }
}

bool isForeignThread() {
  return hasKeptState;
}

} // namespace mulga::python
