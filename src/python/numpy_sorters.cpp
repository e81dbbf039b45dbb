#include "python/numpy_sorters.h"

#include "python/api.h"
#include "runtime/sorters.h"

#include <dlfcn.h>

namespace mulga::python {
namespace {

using runtime::Element;

struct SortedType {
  Element element;
  int number;
  /// The type's letter in a mangled name, if NumPy selects it with SIMD.
  char mangled = 0;
};

constexpr SortedType kTypes[] = {
    {Element::Int8, NPY_INT8},
    {Element::Int16, NPY_INT16},
    {Element::Int32, NPY_INT32, 'i'},
    {Element::Int64, NPY_INT64, 'l'},
    {Element::UInt8, NPY_UINT8},
    {Element::UInt16, NPY_UINT16},
    {Element::UInt32, NPY_UINT32, 'j'},
    {Element::UInt64, NPY_UINT64, 'm'},
    {Element::Float16, NPY_FLOAT16},
    {Element::Float32, NPY_FLOAT32, 'f'},
    {Element::Float64, NPY_FLOAT64, 'd'},
    {Element::Complex64, NPY_COMPLEX64},
    {Element::Complex128, NPY_COMPLEX128},
    {Element::Time, NPY_DATETIME},
};

/// NumPy's C API offers no pointer to its selections, but its library exports them, once for each
/// instruction set. A mangled name spells out the signature, so one that is found can be called.
class Selections {
public:
  Selections() {
    const nb::object module = nb::module_::import_("numpy._core._multiarray_umath");
    const nb::object path = checked(PyUnicode_EncodeFSDefault(module.attr("__file__").ptr()));
    library_ = dlopen(PyBytes_AS_STRING(path.ptr()), RTLD_LAZY | RTLD_NOLOAD);
    const nb::object features = nb::getattr(module, "__cpu_features__", nb::dict());
    for (const char* target : {"X86_V4", "AVX512_SKX", "X86_V3", "AVX2"}) {
      if (PyDict_GetItemString(features.ptr(), target) == Py_True) {
        targets_.emplace_back(target);
      }
    }
  }

  /// The best that this processor runs, or null.
  void* find(const std::string& function, char type, const char* parameters) const {
    for (const std::string& target : targets_) {
      const std::string name = function + "_" + target;
      const std::string symbol = "_ZN2np10qsort_simd" + std::to_string(name.size()) + name + "I" +
                                 type + "EEvPT_" + parameters;
      if (void* found = library_ != nullptr ? dlsym(library_, symbol.c_str()) : nullptr) {
        return found;
      }
    }
    return nullptr;
  }

private:
  void* library_ = nullptr;
  std::vector<std::string> targets_;
};

} // namespace

void installSorters() {
  const Selections selections;
  for (const SortedType& type : kTypes) {
    const nb::object dtype =
        checked(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type.number)));
    const PyArray_ArrFuncs& table =
        *PyDataType_GetArrFuncs(reinterpret_cast<PyArray_Descr*>(dtype.ptr()));
    runtime::Sorters& sorters = runtime::sortersOf(type.element);
    sorters.sort = {table.sort[NPY_QUICKSORT], table.sort[NPY_STABLESORT]};
    sorters.argsort = {table.argsort[NPY_QUICKSORT], table.argsort[NPY_STABLESORT]};
    if (type.mangled != 0) {
      sorters.select = reinterpret_cast<decltype(sorters.select)>(
          selections.find("QSelect", type.mangled, "ll"));
      sorters.argselect = reinterpret_cast<decltype(sorters.argselect)>(
          selections.find("ArgQSelect", type.mangled, "Plll"));
    }
  }
}

} // namespace mulga::python
