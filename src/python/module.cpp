#define MULGA_IMPORTS_NUMPY
#include "ir/text.h"
#include "ir/verifier.h"
#include "python/addresses.h"
#include "python/bind_maintenance.h"
#include "python/bindings.h"
#include "python/box.h"
#include "python/classes.h"
#include "python/errors.h"
#include "python/functions.h"
#include "python/generator_objects.h"
#include "python/generators.h"
#include "python/numpy_sorters.h"
#include "python/object_blocks.h"
#include "python/offload.h"
#include "python/shared.h"
#include "python/structs.h"
#include "python/texts.h"
#include "runtime/memory.h"
#include "runtime/parallel.h"

namespace mulga::python {
namespace {

/// Only reads fields, so it needs no GIL. What is not an array may span anything.
runtime::Span spanOfObject(void* object) {
  if (!PyArray_Check(static_cast<PyObject*>(object))) {
    return {0, UINTPTR_MAX};
  }
  auto* array = static_cast<PyArrayObject*>(object);
  const auto start = reinterpret_cast<std::uintptr_t>(PyArray_DATA(array));
  runtime::Span span = {start, start + PyArray_ITEMSIZE(array)};
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    const npy_intp reach = (PyArray_DIM(array, axis) - 1) * PyArray_STRIDE(array, axis);
    span[reach < 0 ? 0 : 1] += reach;
  }
  return span;
}

void bindRuntimeFunctions(nb::module_& module) {
  module.def("get_num_threads", [] { return mulga_get_num_threads(&runtime::currentContext()); });
  module.def("set_num_threads",
             [](std::int64_t count) { mulga_set_num_threads(&runtime::currentContext(), count); });
  module.def("thread_limit", runtime::threadLimit);
  module.def("set_thread_limit", runtime::setThreadLimit);
  module.def("live_buffers", runtime::liveBuffers);
  module.def("total_buffers", runtime::totalBuffers);
  module.def("fresh_large_buffers", runtime::freshLargeBuffers);
  module.def("peak_bytes", runtime::peakBytes);
  module.def("reset_peak_bytes", runtime::resetPeakBytes);
}

std::string runPasses(std::string_view text, const nb::iterable& names) {
  ir::Module module = ir::parse(text);
  passes::runPass(module, "verify");
  for (const nb::handle name : names) {
    passes::runPass(module, nb::cast<std::string_view>(name));
    passes::runPass(module, "verify");
  }
  std::string result = ir::print(module);
  for (const ir::Warning& warning : module.warnings) {
    result += "; warning: " + warning.text + "\n";
  }
  return result;
}

} // namespace
} // namespace mulga::python

void mulga::python::prepareRuntime() {
  if (PyArray_ImportNumPyAPI() != 0) {
    throw nb::python_error();
  }
  // Compiled functions, and what they hold, usually live until the process ends.
  nb::set_leak_warnings(false);
  installSorters();
  prepareBoxing();
  installHostHooks();
  installUnicodeHooks();
  prepareClasses();
  runtime::setSpanOfHostObject(spanOfObject);
}

NB_MODULE(_core, module) {
  using namespace mulga::python;
  prepareRuntime();
  installInterpreter();
  bindDispatcherFunctions(module);
  bindMaintenanceFunctions(module);
  bindAddresses(module);
  bindAheadOfTimeFunctions(module);
  bindCallbackFunctions(module);
  bindCudaFunctions(module);
  bindCudaArrayFunctions(module);
  bindCudaLaunchFunctions(module);
  bindOffloadFunctions(module);
  bindRemarkFunctions(module);
  bindLoopFunctions(module);
  bindUfuncFunctions(module);
  bindRuntimeFunctions(module);
  bindGeneratorFunctions(module);
  bindStructs(module);
  bindGeneratorObjects(module);
  bindFunctionValues(module);
  bindSharedContainers(module);
  bindClasses(module);
  module.def("run_passes", runPasses);
}
