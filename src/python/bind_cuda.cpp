// A device array is described by a NumPy array whose data pointer is a device address. Python only
// reads its shape and strides, and never its elements.
#include "python/bindings.h"
#include "python/errors.h"

#include <nanobind/stl/array.h>

namespace mulga::python {
namespace {

PyArrayObject* requireDenseArray(nb::handle object) {
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  if (!PyArray_Check(object.ptr()) || !PyArray_ISONESEGMENT(array) ||
      PyDataType_REFCHK(PyArray_DESCR(array))) {
    throw nb::type_error("expected a contiguous array of numbers");
  }
  return array;
}

nb::object allocateLike(nb::handle model) {
  PyArrayObject* array = requireDenseArray(model);
  void* memory = cuda::currentDevice().allocate(PyArray_NBYTES(array));
  nb::capsule owner(memory, [](void* pointer) noexcept { cuda::currentDevice().free(pointer); });
  Py_INCREF(PyArray_DESCR(array));
  nb::object view = checked(PyArray_NewFromDescr(
      &PyArray_Type, PyArray_DESCR(array), PyArray_NDIM(array), PyArray_DIMS(array),
      PyArray_STRIDES(array), memory, NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(view.ptr()), owner.release().ptr()) !=
      0) {
    throw nb::python_error();
  }
  return view;
}

template <void (cuda::Device::*Copy)(void*, const void*, std::int64_t)>
void copy(nb::handle to, nb::handle from) {
  PyArrayObject* target = requireDenseArray(to);
  PyArrayObject* source = requireDenseArray(from);
  if (PyArray_NBYTES(target) != PyArray_NBYTES(source) || !PyArray_ISWRITEABLE(target)) {
    throw nb::value_error("the target must be writable, and as large as the source");
  }
  (cuda::currentDevice().*Copy)(PyArray_DATA(target), PyArray_DATA(source), PyArray_NBYTES(source));
}

nb::list launch(nb::handle object, const cuda::Sizes& grid, const cuda::Sizes& block,
                const nb::tuple& arguments) {
  Dispatcher& dispatcher = requireDispatcher(object);
  const cuda::LaunchShape shape{grid, block};
  cuda::checkShape(shape);
  std::vector<PyObject*> bound;
  nb::object star;
  const Overload& overload = *translatingErrors(dispatcher.function, [&] {
    star = bindArguments(dispatcher, PySequence_Fast_ITEMS(arguments.ptr()),
                         PyTuple_GET_SIZE(arguments.ptr()), nullptr, bound);
    return &overloadFor(dispatcher, bound);
  });
  std::vector<runtime::Word> words(
      infer::makeType(infer::Kind::Tuple, overload.arguments)->leaves.size() + 1);
  if (!overload.kernel || !unboxArguments(overload, bound.data(), words.data())) {
    throw nb::type_error("the kernel cannot take these arguments");
  }

  runtime::Context& context = runtime::currentContext();
  const void* outerProgram = std::exchange(context.program, &overload.program);
  const runtime::Status status =
      overload.kernel->launch(context, shape, std::span(words).first(words.size() - 1));
  context.program = outerProgram;
  if (status != runtime::kOk) {
    raiseFromStatus(overload.program, context, status);
    throw nb::python_error();
  }
  nb::list written;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    if (overload.writesArgument[i]) {
      written.append(nb::handle(bound[i]));
    }
  }
  return written;
}

} // namespace

void bindCudaFunctions(nb::module_& module) {
  module.def("device_allocate_like", allocateLike);
  module.def("copy_to_device", copy<&cuda::Device::copyToDevice>);
  module.def("copy_to_host", copy<&cuda::Device::copyToHost>);
  module.def("device_synchronize", [] { cuda::currentDevice().synchronize(); });
  module.def("launch", launch);
}

} // namespace mulga::python
