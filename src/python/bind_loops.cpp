// Hands the inner loops of ufuncs to the runtime.
#include "python/bindings.h"
#include "runtime/foreign_loops.h"
#include "runtime/small_products.h"
#include "runtime/small_systems.h"

#define NO_IMPORT_UFUNC
#define PY_UFUNC_UNIQUE_SYMBOL mulgaUfuncApi
#include <numpy/ufuncobject.h>

#include <cerrno>

namespace mulga::python {
namespace {

/// What a loop last raised on this thread, until the library asks for it.
constinit thread_local PyObject* loopError = nullptr;

/// Runs with or without the GIL, and takes it only if there is an exception.
bool takeLoopError() {
  const PyThreadState* thread = PyGILState_GetThisThreadState();
  if (thread == nullptr) {
    // A thread of the pool: an exception went with the state that NumPy made to raise it.
    return errno == ENOMEM;
  }
#if PY_VERSION_HEX >= 0x030C0000
  const bool raised = thread->current_exception != nullptr;
#else
  const bool raised = thread->curexc_type != nullptr;
#endif
  if (raised) {
    const nb::gil_scoped_acquire gil;
    const nb::python_error error;
    Py_XSETREF(loopError, error.value().inc_ref().ptr());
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
            .takeError = takeLoopError});
}

} // namespace

void bindLoopFunctions(nb::module_& module) {
  module.def("register_loop", registerUfuncLoop);
  module.def("take_loop_error", [] {
    return loopError != nullptr ? nb::steal(std::exchange(loopError, nullptr)) : nb::none();
  });
}

} // namespace mulga::python
