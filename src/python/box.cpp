#include "python/box.h"

#include "infer/containers.h"
#include "python/caught.h"
#include "python/classes.h"
#include "python/elements.h"
#include "python/functions.h"
#include "python/generators.h"
#include "python/lists.h"
#include "python/structs.h"
#include "python/texts.h"
#include "python/unbox.h"
#include "runtime/memory.h"

#include <numpy/arrayscalars.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

std::array<PyArray_Descr*, kScalarCount> dtypes;

/// The base of an array that compiled code allocated. It lives in the buffer's own header.
PyTypeObject bufferType = {PyVarObject_HEAD_INIT(nullptr, 0)};
static_assert(sizeof(PyObject) <= runtime::kHostSpaceBytes);

void destroyBuffer(PyObject* self) {
  Py_SET_TYPE(self, nullptr);
  mulga_release(runtime::ownerOfHostSpace(self));
}

PyObject* baseFor(void* owner) {
  auto* base = static_cast<PyObject*>(runtime::hostSpace(owner));
  if (Py_TYPE(base) != nullptr) {
    return Py_NewRef(base);
  }
  mulga_retain(owner);
  return PyObject_Init(base, &bufferType);
}

double floatOf(ir::Type type, Word word) {
  switch (type) {
  case ir::Type::F16:
    return static_cast<double>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(word)));
  case ir::Type::F32: return std::bit_cast<float>(static_cast<std::uint32_t>(word));
  default: return std::bit_cast<double>(word);
  }
}

Word wordOf(ir::Type type, std::int64_t bits) {
  const auto real = std::bit_cast<double>(bits);
  switch (type) {
  case ir::Type::F16: return std::bit_cast<std::uint16_t>(static_cast<_Float16>(real));
  case ir::Type::F32: return std::bit_cast<std::uint32_t>(static_cast<float>(real));
  default: return bits;
  }
}

PyObject* boxNumPyScalar(const Type& type, const Word* words) {
  std::array<char, 2 * sizeof(Word)> bytes{};
  const int size = itemSize(realPart(type.scalar));
  for (std::size_t part = 0; part < type.leaves.size(); ++part) {
    std::memcpy(&bytes[part * size], &words[part], size);
  }
  return PyArray_Scalar(bytes.data(), dtypeFor(type.scalar), nullptr);
}

PyObject* boxTime(const Type& type, Word word) {
  PyArray_Descr* dtype = specialDescriptor(type);
  PyObject* time = dtype != nullptr ? PyArray_Scalar(&word, dtype, nullptr) : nullptr;
  Py_XDECREF(dtype);
  return time;
}

PyObject* boxScalar(const Type& type, const Word* words, Boxing boxing) {
  const Word word = words[0];
  switch (type.scalar) {
  case Scalar::Float64: return PyFloat_FromDouble(std::bit_cast<double>(word));
  case Scalar::Int64: return PyLong_FromLong(static_cast<std::int64_t>(word));
  case Scalar::Bool: return Py_NewRef((word & 1) != 0 ? Py_True : Py_False);
  case Scalar::Int8: return PyLong_FromLong(static_cast<std::int8_t>(word));
  case Scalar::Int16: return PyLong_FromLong(static_cast<std::int16_t>(word));
  case Scalar::Int32: return PyLong_FromLong(static_cast<std::int32_t>(word));
  case Scalar::UInt8: return PyLong_FromLong(static_cast<std::uint8_t>(word));
  case Scalar::UInt16: return PyLong_FromLong(static_cast<std::uint16_t>(word));
  case Scalar::UInt32: return PyLong_FromLong(static_cast<std::uint32_t>(word));
  case Scalar::UInt64: return PyLong_FromUnsignedLong(word);
  case Scalar::Datetime:
  case Scalar::Timedelta: return boxTime(type, word);
  default: break;
  }
  if (boxing == Boxing::Display && type.scalar != Scalar::Complex128) {
    return boxNumPyScalar(type, words);
  }
  const double real = floatOf(type.leaves[0], word);
  return isComplex(type.scalar) ? PyComplex_FromDoubles(real, floatOf(type.leaves[1], words[1]))
                                : PyFloat_FromDouble(real);
}

/// Returns a new reference.
PyArray_Descr* dtypeOf(const Type& type) {
  PyArray_Descr* native = nullptr;
  if (isNumeric(type.scalar)) {
    native = dtypeFor(type.scalar);
    Py_INCREF(native);
  } else {
    native = specialDescriptor(type);
  }
  if (!type.isSwapped || native == nullptr) {
    return native;
  }
  PyArray_Descr* swapped = PyArray_DescrNewByteorder(native, NPY_SWAP);
  Py_DECREF(native);
  return swapped;
}

/// Whether the leaves describe just what the array does.
bool isWholeOf(PyArrayObject* array, const Type& type, const Word* words) {
  const auto* shape = reinterpret_cast<const npy_intp*>(words + 2);
  if (PyArray_DATA(array) != reinterpret_cast<void*>(words[1]) ||
      PyArray_NDIM(array) != type.rank || !isDTypeOf(type, PyArray_DESCR(array)) ||
      !std::equal(shape, shape + type.rank, PyArray_DIMS(array))) {
    return false;
  }
  if (type.layout == Layout::Any) {
    return std::equal(shape + type.rank, shape + (2 * static_cast<std::ptrdiff_t>(type.rank)),
                      PyArray_STRIDES(array));
  }
  return PyArray_CHKFLAGS(array, type.layout == Layout::C ? NPY_ARRAY_C_CONTIGUOUS
                                                          : NPY_ARRAY_F_CONTIGUOUS) != 0;
}

/// An array over the memory of a record or a buffer. It keeps a `bytearray` from being resized.
nb::object memoryOfArgument(PyObject* argument) {
  if (!PyArray_IsScalar(argument, Void)) {
    return nb::steal(PyArray_FromBuffer(argument, PyArray_DescrFromType(NPY_UINT8), -1, 0));
  }
  const auto* record = reinterpret_cast<PyVoidScalarObject*>(argument);
  nb::object memory = nb::steal(
      PyArray_NewFromDescr(&PyArray_Type, PyArray_DescrFromScalar(argument), 0, nullptr, nullptr,
                           record->obval, record->flags & NPY_ARRAY_WRITEABLE, nullptr));
  const bool isMade =
      memory && PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(memory.ptr()),
                                      Py_NewRef(argument)) == 0;
  return isMade ? memory : nb::object();
}

/// A structured view of a `np.recarray` is one too.
PyTypeObject* classOfView(const Type& type, PyObject* argument) {
  const bool isRecArray = type.record != nullptr && type.record->hasFields && argument != nullptr &&
                          std::string_view(Py_TYPE(argument)->tp_name) == "recarray";
  return isRecArray ? Py_TYPE(argument) : &PyArray_Type;
}

PyObject* boxArray(const Type& type, const Word* words) {
  PyObject* const hostObject = hostObjectOf(words[0]);
  const bool isBorrowed = hostObject != nullptr;
  PyObject* owner = isBorrowed ? hostObject : reinterpret_cast<PyObject*>(words[0]);
  const bool isLocked = type.access == Access::Locked;
  nb::object memory;
  // The bytes of a string are not a buffer to NumPy. Like constant data, they are copied.
  const bool isCopied = isBorrowed && (PyUnicode_Check(owner) || PyTuple_Check(owner));
  if (isCopied) {
    std::vector<Word> unowned(words, words + type.leaves.size());
    unowned[0] = 0;
    return boxArray(type, unowned.data());
  }
  if (isBorrowed && !PyArray_Check(owner)) {
    memory = memoryOfArgument(owner);
    if (!memory) {
      return nullptr;
    }
    owner = memory.ptr();
  }
  auto* argument = isBorrowed ? reinterpret_cast<PyArrayObject*>(owner) : nullptr;
  if (isBorrowed && !isLocked && isWholeOf(argument, type, words)) {
    return Py_NewRef(owner);
  }
  // The type may stand for several arrays, of which only some are read-only. The owner tells.
  const bool isWritable =
      !isLocked && (isBorrowed ? PyArray_ISWRITEABLE(argument) : owner != nullptr);
  const auto* shape = reinterpret_cast<const npy_intp*>(words + 2);
  const int flags = (isWritable ? NPY_ARRAY_WRITEABLE : 0) |
                    (type.layout == Layout::F ? NPY_ARRAY_F_CONTIGUOUS : 0);
  nb::object result = nb::steal(PyArray_NewFromDescr(
      classOfView(type, isBorrowed ? owner : nullptr), dtypeOf(type), type.rank, shape,
      type.layout == Layout::Any ? shape + type.rank : nullptr, reinterpret_cast<void*>(words[1]),
      flags, nullptr));
  auto* array = reinterpret_cast<PyArrayObject*>(result.ptr());
  if (array == nullptr) {
    return nullptr;
  }
  // Constant data goes when the function does.
  if (owner == nullptr) {
    return PyArray_NewCopy(array, NPY_KEEPORDER);
  }
  return PyArray_SetBaseObject(array, isBorrowed ? Py_NewRef(owner) : baseFor(owner)) == 0
             ? result.release().ptr()
             : nullptr;
}

PyObject* boxItems(const Type& type, const Word* words, Boxing boxing) {
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(type.items)));
  for (Py_ssize_t i = 0; tuple && i < std::ssize(type.items); ++i) {
    PyObject* item = box(*type.items[i], words, boxing);
    if (item == nullptr) {
      return nullptr;
    }
    PyTuple_SET_ITEM(tuple.ptr(), i, item);
    words += type.items[i]->leaves.size();
  }
  return tuple.release().ptr();
}

PyObject* callWithItems(PyObject* callable, const Type& type, const Word* words, Boxing boxing) {
  const nb::object items = nb::steal(callable != nullptr ? boxItems(type, words, boxing) : nullptr);
  return items ? PyObject_Call(callable, items.ptr(), nullptr) : nullptr;
}

[[gnu::noinline]] PyObject* boxRare(const Type& type, const Word* words, Boxing boxing) {
  switch (type.kind) {
  case Kind::Optional:
    return (words[0] & 1) != 0 ? box(*type.items[0], words + 1, boxing) : Py_NewRef(Py_None);
  case Kind::Record: {
    auto* array = reinterpret_cast<PyArrayObject*>(boxArray(type, words));
    return array != nullptr ? PyArray_Return(array) : nullptr;
  }
  case Kind::Text: return boxText(type, words);
  case Kind::Buffer: return Py_NewRef(hostObjectOf(words[0]));
  case Kind::Closure:
  case Kind::Choice:
  case Kind::Coroutine: return boxFunction(type, words, boxing);
  case Kind::Struct:
    return isTable(type) ? ListExchange().store(type, words, boxing)
                         : boxStruct(type, words, boxing);
  case Kind::Display:
  case Kind::List: return ListExchange().store(type, words, boxing);
  case Kind::String: return PyUnicode_FromStringAndSize(type.text.data(), std::ssize(type.text));
  case Kind::Object: return Py_NewRef(unwrap(type.object).ptr());
  case Kind::DType: return reinterpret_cast<PyObject*>(dtypeOf(type));
  case Kind::Generator: return boxGenerator(words);
  case Kind::Range:
    return PyObject_CallFunction(reinterpret_cast<PyObject*>(&PyRange_Type), "lll", words[0],
                                 words[1], words[2]);
  case Kind::Slice:
    return callWithItems(reinterpret_cast<PyObject*>(&PySlice_Type), type, words, boxing);
  case Kind::Exception: return callWithItems(unwrap(type.object).ptr(), type, words, boxing);
  case Kind::Caught: return boxCaught(type, words[0]);
  case Kind::Format: {
    const nb::object pattern = nb::steal(PyUnicode_FromString(type.text.c_str()));
    const nb::object format =
        nb::steal(pattern ? PyObject_GetAttrString(pattern.ptr(), "format") : nullptr);
    return callWithItems(format.ptr(), type, words, Boxing::Display);
  }
  default:
    PyErr_SetString(PyExc_TypeError, "this value has no form in the interpreter");
    return nullptr;
  }
}

} // namespace

void prepareBoxing() {
  static constexpr std::array<int, kScalarCount> kTypeNumbers = {
      NPY_BOOL,   NPY_INT8,   NPY_INT16, NPY_INT32, NPY_INT64,  NPY_UINT8,  NPY_UINT16,
      NPY_UINT32, NPY_UINT64, NPY_HALF,  NPY_FLOAT, NPY_DOUBLE, NPY_CFLOAT, NPY_CDOUBLE};
  for (int scalar = 0; scalar < kScalarCount; ++scalar) {
    dtypes[scalar] = PyArray_DescrFromType(kTypeNumbers[scalar]);
  }
  bufferType.tp_name = "mulga._core.Buffer";
  bufferType.tp_basicsize = sizeof(PyObject);
  bufferType.tp_dealloc = destroyBuffer;
  if (PyType_Ready(&bufferType) != 0) {
    throw nb::python_error();
  }
}

PyObject* box(const Type& type, const Word* words, Boxing boxing) {
  switch (type.kind) {
  case Kind::Scalar: return type.object ? boxInstance(type, words) : boxScalar(type, words, boxing);
  case Kind::None: return Py_NewRef(Py_None);
  case Kind::Array: return boxArray(type, words);
  case Kind::Tuple:
    return type.object ? makeNamedTuple(type, nb::steal(boxItems(type, words, boxing)).ptr())
                       : boxItems(type, words, boxing);
  default: return boxRare(type, words, boxing);
  }
}

nb::object box(const Constant& constant) {
  std::vector<Word> words;
  words.reserve(constant.bits.size());
  for (std::size_t i = 0; i < constant.bits.size(); ++i) {
    words.push_back(wordOf(constant.type->leaves[i], constant.bits[i]));
  }
  return checked(box(*constant.type, words.data(), Boxing::Display));
}

PyObject* hostObjectOf(Word owner) {
  const auto borrowed =
      reinterpret_cast<Word>(runtime::borrowedFormOf(reinterpret_cast<void*>(owner)));
  return (borrowed & runtime::kBorrowedOwnerBit) != 0
             ? reinterpret_cast<PyObject*>(borrowed & ~runtime::kBorrowedOwnerBit)
             : nullptr;
}

void releaseLeaves(const Type& type, const Word* words) {
  for (std::size_t i = 0; i < type.leaves.size(); ++i) {
    if (type.leaves[i] == ir::Type::Ref) {
      mulga_release(reinterpret_cast<void*>(words[i]));
    }
  }
}

PyArray_Descr* dtypeFor(Scalar scalar) {
  return dtypes[static_cast<int>(scalar)];
}

std::int64_t constantBits(ir::Type type, Word word) {
  return ir::isFloat(type) ? std::bit_cast<std::int64_t>(floatOf(type, word))
                           : static_cast<std::int64_t>(word);
}

} // namespace mulga::python
