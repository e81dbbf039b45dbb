// Hands the inner loops of ufuncs to the runtime.
#include "python/bindings.h"
#include "python/thread_states.h"
#include "python/ufunc_loop.h"
#include "runtime/foreign_loops.h"
#include "runtime/small_products.h"
#include "runtime/small_systems.h"

#define NO_IMPORT_UFUNC
#define PY_UFUNC_UNIQUE_SYMBOL mulgaUfuncApi
#include <numpy/ufuncobject.h>

namespace mulga::python {
namespace {

/// What a loop last raised on this thread, until the library asks for it.
constinit thread_local PyObject* loopError = nullptr;
/// The same for the threads of the pool, whose errors are raised by another. The GIL guards it.
constinit PyObject* workerError = nullptr;

/// Runs with or without the GIL, and takes it only if there is an exception.
bool takeLoopError() {
  const bool raised = hasPendingError();
  if (raised) {
    const HeldGil gil;
    const nb::python_error error;
    PyObject*& slot = isForeignThread() ? workerError : loopError;
    Py_XSETREF(slot, error.value().inc_ref().ptr());
  }
  return raised;
}

/// `shortcut` names the runtime's own version of the loop, if it has one.
bool registerUfuncLoop(std::int64_t key, nb::handle object, int index, std::string_view shortcut) {
  if (!nb::isinstance(object, packageAttribute("numpy", "ufunc"))) {
    throw nb::type_error("a loop must come from a ufunc");
  }
  const auto& ufunc = *reinterpret_cast<PyUFuncObject*>(object.ptr());
  if (index < 0 || index >= ufunc.ntypes || ufunc.functions == nullptr ||
      ufunc.functions[index] == nullptr) {
    return false;
  }
  const runtime::Shortcut product = runtime::findProductShortcut(shortcut);
  return runtime::registerLoop(
      key, {.function = ufunc.functions[index],
            .data = ufunc.data == nullptr ? nullptr : ufunc.data[index],
            .shortcut = product == nullptr ? runtime::findSystemShortcut(shortcut) : product,
            .prepare = keepThreadState,
            .takeError = takeLoopError});
}

} // namespace

void bindLoopFunctions(nb::module_& module) {
  module.def("register_loop", registerUfuncLoop);
  module.def("take_loop_error", [] {
    PyObject* error = std::exchange(loopError != nullptr ? loopError : workerError, nullptr);
    return error != nullptr ? nb::steal(error) : nb::none();
  });
}

} // namespace mulga::python
