// Launching kernels. One whose arguments are device arrays and numbers runs no Python code.
#include "cuda/driver_function.h"
#include "cuda/driver_kernel.h"
#include "python/bindings.h"
#include "python/compile.h"
#include "python/descriptions.h"
#include "python/devices.h"
#include "python/errors.h"
#include "python/launch_shape.h"
#include "python/thread_states.h"

#include <algorithm>
#include <alloca.h>
#include <limits>

namespace mulga::python {
namespace {

using runtime::Word;

/// The warnings are Python's business, which says below what size it wants to hear of a grid.
void noteLaunch(const cuda::LaunchShape& shape) {
  static std::int64_t mostBlocksOfInterest = std::numeric_limits<std::int64_t>::max();
  if (shape.blocks() <= mostBlocksOfInterest) [[unlikely]] {
    mostBlocksOfInterest = nb::cast<std::int64_t>(
        packageAttribute("mulga.cuda._warnings", "note_launch")(shape.blocks()));
  }
}

[[noreturn]] void raiseKernelError(const Overload& overload, runtime::Context& context,
                                   runtime::Status status) {
  const std::string thread = cuda::takeFailedThread();
  raiseFromStatus(overload.program, context, status);
  if (!thread.empty()) {
    nb::python_error error;
    error.value().attr("add_note")("in " + thread);
    error.restore();
  }
  throw nb::python_error();
}

/// Returns false, and launches nothing, if the arguments don't have the overload's types.
bool tryLaunch(const Dispatcher& dispatcher, const Overload& overload,
               const cuda::LaunchShape& shape, PyObject* const* arguments) {
  auto* words = static_cast<Word*>(alloca(dispatcher.wordCount * sizeof(Word)));
  if (!unboxArguments(overload, arguments, words)) {
    return false;
  }
  std::size_t count = 0;
  for (const infer::TypeRef& type : overload.arguments) {
    count += type->leaves.size();
  }
  noteLaunch(shape);
  runtime::Context& context = runtime::currentContext();
  const void* outerProgram = std::exchange(context.program, &overload.program);
  const auto restore = [&](runtime::Context* used) { used->program = outerProgram; };
  std::unique_ptr<runtime::Context, decltype(restore)> running(&context, restore);
  const runtime::Status status =
      withoutGil([&] { return overload.kernel->launch(context, shape, std::span(words, count)); });
  running.reset();
  if (status != runtime::kOk) {
    raiseKernelError(overload, context, status);
  }
  return true;
}

struct Call {
  Call(Dispatcher& dispatcher, const nb::tuple& arguments) {
    if (!dispatcher.isKernel) {
      throw nb::type_error("expected a kernel");
    }
    translatingErrors(dispatcher.function, [&] {
      star = bindArguments(dispatcher, PySequence_Fast_ITEMS(arguments.ptr()),
                           PyTuple_GET_SIZE(arguments.ptr()), nullptr, bound);
      overload = &overloadFor(dispatcher, bound);
    });
  }

  std::vector<PyObject*> bound;
  nb::object star;
  const Overload* overload = nullptr;
};

void launchPlaced(nb::handle object, const WrittenShape& written, const nb::tuple& arguments) {
  Dispatcher& dispatcher = requireDispatcher(object);
  const Call call(dispatcher, arguments);
  if (!tryLaunch(dispatcher, *call.overload, written.shape, call.bound.data())) {
    throw nb::type_error("the kernel cannot take these arguments");
  }
}

nb::list writtenArguments(nb::handle object, const nb::tuple& arguments) {
  const Call call(requireDispatcher(object), arguments);
  nb::list changed;
  for (std::size_t i = 0; i < call.bound.size(); ++i) {
    if (call.overload->writesArgument[i]) {
      changed.append(nb::handle(call.bound[i]));
    }
  }
  return changed;
}

/// The argument as the kernel takes it. Null if it needs a copy, or is another library's.
nb::object place(PyObject* value) {
  static PyObject* const memoryName = PyUnicode_InternFromString("_memory");
  if (PyObject_TypeCheck(value, deviceTypes().array) != 0) {
    return checked(PyObject_GetAttr(value, memoryName));
  }
  const auto isNumber = [](PyObject* item) {
    return PyLong_Check(item) || PyFloat_Check(item) || PyComplex_Check(item) ||
           (PyArray_IsScalar(item, Generic) && !PyArray_IsScalar(item, Void));
  };
  const bool isPlain =
      isNumber(value) || value == Py_None ||
      (PyTuple_Check(value) &&
       std::ranges::all_of(std::span(PySequence_Fast_ITEMS(value), PyTuple_GET_SIZE(value)),
                           isNumber));
  return isPlain ? nb::borrow(value) : nb::object();
}

void launch(nb::handle object, nb::handle shape, const nb::args& arguments) {
  const Dispatcher& dispatcher = requireDispatcher(object);
  const auto& written = nb::cast<const WrittenShape&>(shape);
  const Py_ssize_t count = PyTuple_GET_SIZE(arguments.ptr());
  const auto placed = nb::steal<nb::tuple>(checked(PyTuple_New(count)).release());
  for (Py_ssize_t i = 0; i < count; ++i) {
    nb::object value = place(PyTuple_GET_ITEM(arguments.ptr(), i));
    if (!value) {
      packageAttribute("mulga.cuda._host_copies", "launch_with_copies")(object, shape, arguments);
      return;
    }
    PyTuple_SET_ITEM(placed.ptr(), i, value.release().ptr());
  }
  if (dispatcher.isKernel && count == dispatcher.simpleArity) {
    for (const auto& overload : dispatcher.overloads) {
      if (tryLaunch(dispatcher, *overload, written.shape, PySequence_Fast_ITEMS(placed.ptr()))) {
        return;
      }
    }
  }
  launchPlaced(object, written, placed);
}

void configureKernel(nb::handle object, int mostRegisters, int sharedCarveout,
                     const nb::object& findLibdevice, const nb::object& findLinked) {
  Dispatcher& dispatcher = requireDispatcher(object);
  cuda::LoadOptions& options = dispatcher.loadOptions;
  options.usesCache = dispatcher.usesCache;
  options.mostRegisters = mostRegisters;
  options.sharedCarveout = sharedCarveout;
  options.findLibdevice = [findLibdevice] {
    const HeldGil gil;
    return nb::cast<std::string>(findLibdevice());
  };
  options.findLinked = [findLinked](const std::string& ptx, int capability) {
    const HeldGil gil;
    std::vector<cuda::LinkInput> inputs;
    for (const nb::handle input : findLinked(ptx, capability)) {
      const auto bytes = nb::cast<nb::bytes>(input[2]);
      inputs.push_back({.kind = nb::cast<int>(input[0]),
                        .name = nb::cast<std::string>(input[1]),
                        .bytes = std::string(bytes.c_str(), bytes.size())});
    }
    return inputs;
  };
}

cuda::Kernel* kernelForValues(nb::handle object, const nb::tuple& arguments) {
  return Call(requireDispatcher(object), arguments).overload->kernel.get();
}

cuda::Kernel* kernelForTypes(nb::handle object, nb::handle descriptions) {
  Dispatcher& dispatcher = requireDispatcher(object);
  return translatingErrors(dispatcher.function, [&] {
    const infer::Types types = typesFrom(descriptions);
    for (const auto& overload : dispatcher.overloads) {
      if (equal(overload->arguments, types)) {
        return overload->kernel.get();
      }
    }
    return compileOverload(dispatcher, types).kernel.get();
  });
}

nb::dict describeLimits(const cuda::KernelLimits& limits) {
  nb::dict all;
  all["threads"] = limits.mostThreads;
  all["shared"] = limits.staticSharedBytes;
  all["constant"] = limits.constantBytes;
  all["local"] = limits.localBytes;
  all["registers"] = limits.registers;
  all["cooperative"] = limits.isCooperative;
  return all;
}

void bindLoadedKernel(nb::module_& module) {
  using cuda::Kernel;
  nb::class_<Kernel>(module, "LoadedKernel")
      .def("limits",
           [](Kernel& self) { return describeLimits(withoutGil([&] { return self.limits(); })); })
      .def("best_block_size",
           [](Kernel& self, std::int64_t sharedBytes) {
             return withoutGil([&] { return self.bestBlockSize(sharedBytes); });
           })
      .def("most_resident_blocks", [](Kernel& self, std::int64_t threads, std::int64_t bytes) {
        cuda::checkShape({.block = {threads, 1, 1}, .sharedBytes = bytes});
        return withoutGil([&] { return self.mostResidentBlocks(threads, bytes); });
      });
  module.def("kernel_for_values", kernelForValues, nb::rv_policy::reference,
             nb::keep_alive<0, 1>());
  module.def("kernel_for_types", kernelForTypes, nb::rv_policy::reference, nb::keep_alive<0, 1>());
}

void loadRawFunction(cuda::DriverFunction* self, const nb::bytes& image, const std::string& name,
                     bool isCooperative) {
  const std::string bytes(image.c_str(), image.size());
  withoutGil([&] {
    if (!cuda::platform().isGpu) {
      throw cuda::Error(cuda::Error::Kind::Unsupported, "this kernel needs a GPU");
    }
    new (self) cuda::DriverFunction(cuda::currentGpu(), bytes, name, {}, isCooperative);
  });
}

void launchRawFunction(cuda::DriverFunction& function, const WrittenShape& written,
                       const nb::list& values) {
  std::vector<void*> parameters;
  for (const nb::handle value : values) {
    parameters.push_back(const_cast<char*>(nb::cast<nb::bytes>(value).c_str()));
  }
  noteLaunch(written.shape);
  withoutGil([&] { function.launch(written.shape, parameters.data()); });
}

} // namespace

void bindCudaLaunchFunctions(nb::module_& module) {
  nb::class_<WrittenShape>(module, "LaunchShape")
      .def(nb::init<nb::handle>(), nb::arg().none())
      .def_prop_ro("stream", [](const WrittenShape& self) { return self.shape.stream; });
  module.def("configure_kernel", configureKernel);
  module.def("launch", launch);
  module.def("launch_placed", launchPlaced);
  module.def("written_arguments", writtenArguments);
  bindLoadedKernel(module);
  nb::class_<cuda::DriverFunction>(module, "RawFunction")
      .def("__init__", loadRawFunction)
      .def("launch", launchRawFunction)
      .def("limits",
           [](const cuda::DriverFunction& self) { return describeLimits(self.limits()); });
}

} // namespace mulga::python
