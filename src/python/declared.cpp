#include "python/declared.h"

#include "infer/failure.h"
#include "python/unbox.h"
#include "runtime/memory.h"

#include <numpy/arrayscalars.h>

#include <algorithm>
#include <bit>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

bool isInteger(PyObject* object) {
  return PyLong_Check(object) || PyArray_IsScalar(object, Bool) ||
         (PyArray_IsScalar(object, Integer) && !PyArray_IsScalar(object, Timedelta));
}

bool isReal(PyObject* object) {
  return PyFloat_Check(object) || isInteger(object) || PyArray_IsScalar(object, Floating);
}

bool isNumber(PyObject* object) {
  return isReal(object) || PyComplex_Check(object) || PyArray_IsScalar(object, ComplexFloating);
}

Word integerWord(Scalar scalar, PyObject* object) {
  const nb::object number = checked(PyNumber_Long(object));
  const Word word =
      isSigned(scalar) ? PyLong_AsLong(number.ptr()) : PyLong_AsUnsignedLong(number.ptr());
  const int spare = 64 - (8 * itemSize(scalar));
  const Word kept =
      isSigned(scalar) ? static_cast<std::int64_t>(word << spare) >> spare : word << spare >> spare;
  if (kept != word || (word == ~Word{0} && PyErr_Occurred() != nullptr)) {
    PyErr_Clear();
    PyErr_Format(PyExc_OverflowError, "%S does not fit in %s", number.ptr(),
                 std::string(nameOf(scalar)).c_str());
    throw nb::python_error();
  }
  return word;
}

Word floatWord(ir::Type type, double value) {
  if (value == -1 && PyErr_Occurred() != nullptr) {
    throw nb::python_error();
  }
  switch (type) {
  case ir::Type::F16: return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
  case ir::Type::F32: return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  default: return std::bit_cast<Word>(value);
  }
}

Word* loadNumber(const Type& type, PyObject* object, Word* words) {
  if (isFloat(type.scalar) && isReal(object)) {
    *words = floatWord(type.leaves[0], PyFloat_AsDouble(object));
  } else if (isIntegral(type.scalar) && isInteger(object)) {
    *words =
        type.scalar == Scalar::Bool ? PyObject_IsTrue(object) : integerWord(type.scalar, object);
  } else if (isComplex(type.scalar) && isNumber(object)) {
    const Py_complex value = PyComplex_AsCComplex(object);
    words[0] = floatWord(type.leaves[0], value.real);
    words[1] = floatWord(type.leaves[1], value.imag);
  } else {
    return nullptr;
  }
  return words + type.leaves.size();
}

int requiredFlags(const Type& type) {
  int flags = type.access == Access::Writable ? NPY_ARRAY_WRITEABLE : 0;
  flags |= type.isAligned && type.scalar != Scalar::Record ? NPY_ARRAY_ALIGNED : 0;
  flags |= type.layout == Layout::C ? NPY_ARRAY_C_CONTIGUOUS : 0;
  return flags | (type.layout == Layout::F ? NPY_ARRAY_F_CONTIGUOUS : 0);
}

Word* loadArray(const Type& type, PyObject* object, Word* words) {
  auto* array = reinterpret_cast<PyArrayObject*>(object);
  if (!PyArray_Check(object) || PyArray_NDIM(array) != type.rank ||
      !PyArray_CHKFLAGS(array, requiredFlags(type)) || !isDTypeOf(type, PyArray_DESCR(array))) {
    return nullptr;
  }
  const npy_intp* shape = PyArray_DIMS(array);
  const auto isTooLong = [](npy_intp extent) { return extent > ir::kMaxExtent; };
  if (!PyArray_CheckExact(object) || std::any_of(shape, shape + type.rank, isTooLong)) {
    typeOf(object); // refuses these, and a subclass that would lose its meaning
  }
  *words++ = reinterpret_cast<Word>(object) | runtime::kBorrowedOwnerBit;
  *words++ = reinterpret_cast<Word>(PyArray_DATA(array));
  words = std::copy_n(shape, type.rank, words);
  return type.layout == Layout::Any ? std::copy_n(PyArray_STRIDES(array), type.rank, words) : words;
}

Word* load(const Type& type, PyObject* object, Word* words, ListExchange& lists);

Word* loadTuple(const Type& type, PyObject* object, Word* words, ListExchange& lists) {
  if (!PyTuple_Check(object) || PyTuple_GET_SIZE(object) != std::ssize(type.items)) {
    return nullptr;
  }
  for (Py_ssize_t i = 0; words != nullptr && i < std::ssize(type.items); ++i) {
    words = load(*type.items[i], PyTuple_GET_ITEM(object, i), words, lists);
  }
  return words;
}

/// The exchange would truncate a float, so the items are tried here first.
bool itemsFit(const Type& item, PyObject* list) {
  ListExchange trial;
  std::vector<Word> unused(item.leaves.size() + 1);
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); ++i) {
    if (load(item, nb::borrow(PyList_GET_ITEM(list, i)).ptr(), unused.data(), trial) == nullptr) {
      return false;
    }
  }
  return true;
}

Word* load(const Type& type, PyObject* object, Word* words, ListExchange& lists) {
  if (type.is(Kind::List) && PyList_CheckExact(object) && !itemsFit(*type.items[0], object)) {
    return nullptr;
  }
  if (type.is(Kind::Scalar) && isNumeric(type.scalar)) {
    return loadNumber(type, object, words);
  }
  switch (type.kind) {
  case Kind::Array: return loadArray(type, object, words);
  case Kind::Tuple: return loadTuple(type, object, words, lists);
  case Kind::Optional:
    *words = 1;
    return object == Py_None ? std::fill_n(words, type.leaves.size(), 0)
                             : load(*type.items[0], object, words + 1, lists);
  default: return lists.load(type, object, words);
  }
}

} // namespace

Word* loadDeclared(const Type& type, PyObject* object, Word* words, ListExchange& lists) {
  try {
    return load(type, object, words, lists);
  } catch (const TypingFailure&) {
    return nullptr;
  } catch (const nb::builtin_exception&) {
    return nullptr;
  }
}

std::string describeMisfit(nb::handle object) {
  try {
    return nameOf(*typeOf(object));
  } catch (const std::exception&) {
    const nb::object dtype = nb::getattr(object, "dtype", nb::none());
    const std::string name = Py_TYPE(object.ptr())->tp_name;
    return dtype.is_none() ? name : name + " of " + nb::str(dtype).c_str();
  }
}

} // namespace mulga::python
