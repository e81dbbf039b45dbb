#include "python/devices.h"

#include "python/thread_states.h"

namespace mulga::python {
namespace {

[[noreturn]] void throwForPython(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const cuda::Error& error) {
    // A compiler's log may not be valid UTF-8.
    const nb::object exception = packageAttribute("mulga.cuda._errors", "from_core")(
        static_cast<int>(error.kind), error.code, nb::bytes(error.what()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
    throw nb::python_error();
  }
}

} // namespace

DeviceTypes& deviceTypes() {
  static DeviceTypes types;
  return types;
}

void runWithoutGil(void (*run)(void*), void* work) {
  PyThreadState* thread = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    run(work);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  sleepIfEndedAtExit();
  PyEval_RestoreThread(thread);
  if (failure) [[unlikely]] {
    throwForPython(failure);
  }
}

passes::Target kernelTarget() {
  return withoutGil([] { return cuda::currentDevice().target(); });
}

std::unique_ptr<cuda::Kernel> loadKernel(const ir::Module& module, const cuda::KernelNeeds& needs,
                                         const cuda::LoadOptions& options) {
  try {
    return withoutGil([&] { return cuda::currentDevice().load(module, needs, options); });
  } catch (const std::runtime_error& error) {
    const std::string what = error.what();
    throw std::runtime_error(what.starts_with("in ") ? what : "in loading the kernel: " + what);
  }
}

} // namespace mulga::python
