// A device array is described by a NumPy array whose data pointer is a device address. Python only
// reads its shape and strides, and never its elements.
#include "python/bindings.h"
#include "python/devices.h"

#include <nanobind/stl/vector.h>

namespace mulga::python {
namespace {

/// The start of DLPack's `DLTensor`, which `DLManagedTensor` starts with too.
struct Tensor {
  void* data;
  std::int32_t deviceKind;
  std::int32_t deviceOrdinal;
};

/// The start of `DLManagedTensorVersioned`.
struct VersionedTensor {
  std::uint32_t major;
  std::uint32_t minor;
  void* manager;
  void* deleter;
  std::uint64_t flags;
  Tensor tensor;
};

nb::tuple swapDlpackDevice(nb::handle capsule, int kind, int ordinal) {
  const char* name = PyCapsule_CheckExact(capsule.ptr()) ? PyCapsule_GetName(capsule.ptr()) : "";
  const std::string_view text = name != nullptr ? name : "";
  if (!text.ends_with("dltensor") && !text.ends_with("dltensor_versioned")) {
    throw nb::type_error("__dlpack__ did not return a DLPack capsule");
  }
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  auto* versioned = text.ends_with("versioned") ? static_cast<VersionedTensor*>(pointer) : nullptr;
  if (versioned != nullptr && versioned->major != 1) {
    throw nb::buffer_error("only version 1 of DLPack is supported");
  }
  Tensor& tensor = versioned != nullptr ? versioned->tensor : *static_cast<Tensor*>(pointer);
  return nb::make_tuple(std::exchange(tensor.deviceKind, kind),
                        std::exchange(tensor.deviceOrdinal, ordinal),
                        versioned != nullptr && (versioned->flags & 1) != 0);
}

PyTypeObject* requireArrayClass(nb::handle type) {
  auto* cls = reinterpret_cast<PyTypeObject*>(type.ptr());
  if (!PyType_Check(type.ptr()) || PyType_IsSubtype(cls, &PyArray_Type) == 0) {
    throw nb::type_error("expected a class of arrays");
  }
  return cls;
}

nb::object arrayAt(nb::handle type, std::uintptr_t address, nb::handle dtype,
                   const std::vector<npy_intp>& shape, const std::vector<npy_intp>& strides,
                   nb::handle owner, bool isWritable) {
  PyTypeObject* cls = requireArrayClass(type);
  auto* element = reinterpret_cast<PyArray_Descr*>(dtype.ptr());
  if (!PyArray_DescrCheck(dtype.ptr()) || PyDataType_REFCHK(element)) {
    throw nb::type_error("expected a dtype without objects");
  }
  if (shape.size() != strides.size()) {
    throw nb::value_error("there must be one stride for each axis");
  }
  // An empty array may have no address, and NumPy would then allocate.
  static std::max_align_t nothing;
  void* data = address != 0 ? reinterpret_cast<void*>(address) : &nothing;
  dtype.inc_ref();
  nb::object array = checked(PyArray_NewFromDescr(cls, element, static_cast<int>(shape.size()),
                                                  shape.data(), strides.data(), data,
                                                  isWritable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.inc_ref().ptr()) !=
      0) {
    throw nb::python_error();
  }
  return array;
}

std::uintptr_t addressOf(nb::handle array) {
  if (!PyArray_Check(array.ptr())) {
    throw nb::type_error("expected an array");
  }
  return reinterpret_cast<std::uintptr_t>(
      PyArray_DATA(reinterpret_cast<PyArrayObject*>(array.ptr())));
}

} // namespace

void bindCudaArrayFunctions(nb::module_& module) {
  module.def("register_device_types", [](const nb::type_object& array, nb::handle view) {
    deviceTypes() = {.array = reinterpret_cast<PyTypeObject*>(array.inc_ref().ptr()),
                     .view = requireArrayClass(view.inc_ref())};
  });
  module.def("array_at", arrayAt);
  module.def("address_of", addressOf);
  module.def("swap_dlpack_device", swapDlpackDevice);
}

} // namespace mulga::python
