#include "python/unbox.h"

#include "infer/containers.h"
#include "infer/failure.h"
#include "infer/promotion.h"
#include "python/addresses.h"
#include "python/box.h"
#include "python/classes.h"
#include "python/devices.h"
#include "python/elements.h"
#include "python/functions.h"
#include "python/generators.h"
#include "python/shared.h"
#include "python/structs.h"
#include "python/tables.h"
#include "python/texts.h"
#include "runtime/memory.h"

#include <numpy/arrayscalars.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

/// Deeper than this, the compiler's own recursion over the type would be at risk.
constexpr int kDeepestTuple = 64;

std::optional<Scalar> scalarOfNumber(int typeNumber) {
  switch (typeNumber) {
  case NPY_BOOL: return Scalar::Bool;
  case NPY_BYTE: return Scalar::Int8;
  case NPY_SHORT: return Scalar::Int16;
  case NPY_INT: return Scalar::Int32;
  case NPY_LONG:
  case NPY_LONGLONG: return Scalar::Int64;
  case NPY_UBYTE: return Scalar::UInt8;
  case NPY_USHORT: return Scalar::UInt16;
  case NPY_UINT: return Scalar::UInt32;
  case NPY_ULONG:
  case NPY_ULONGLONG: return Scalar::UInt64;
  case NPY_HALF: return Scalar::Float16;
  case NPY_FLOAT: return Scalar::Float32;
  case NPY_DOUBLE: return Scalar::Float64;
  case NPY_CFLOAT: return Scalar::Complex64;
  case NPY_CDOUBLE: return Scalar::Complex128;
  default: return std::nullopt;
  }
}

bool isSwapped(const PyArray_Descr* dtype) {
  return dtype->byteorder == NPY_OPPBYTE;
}

/// Null if it is not supported.
TypeRef typeOfDType(PyArray_Descr* dtype) {
  const auto scalar = scalarOfNumber(dtype->type_num);
  return scalar ? makeType({.kind = Kind::DType, .scalar = *scalar, .isSwapped = isSwapped(dtype)})
                : specialDType(dtype);
}

/// A record has no byte order or alignment of its own, only its fields have.
[[gnu::always_inline]] inline bool hasElement(const Type& type, PyArray_Descr* dtype) {
  if (isNumeric(type.scalar)) [[likely]] {
    return isSwapped(dtype) == type.isSwapped && scalarOfNumber(dtype->type_num) == type.scalar;
  }
  return isSpecialElement(type, dtype) &&
         (type.scalar == Scalar::Record || isSwapped(dtype) == type.isSwapped);
}

bool isAligned(int flags, Scalar element) {
  return (flags & NPY_ARRAY_ALIGNED) != 0 || element == Scalar::Record;
}

Access accessOf(int flags) {
  return (flags & NPY_ARRAY_WRITEABLE) != 0 ? Access::Writable : Access::ReadOnly;
}

nb::object dtypeOfScalar(PyObject* object) {
  return checked(reinterpret_cast<PyObject*>(PyArray_DescrFromScalar(object)));
}

bool isNumPyScalar(PyObject* object) {
  return PyArray_IsScalar(object, Generic);
}

std::optional<Scalar> scalarOfNumPyScalar(PyObject* object) {
  PyArray_Descr* dtype = PyArray_DescrFromScalar(object);
  const auto scalar = dtype != nullptr ? scalarOfNumber(dtype->type_num) : std::nullopt;
  Py_XDECREF(dtype);
  return scalar;
}

/// Whether the class gives arithmetic another meaning, as masked arrays, matrices and units do.
bool changesArithmetic(PyTypeObject* type) {
  if (type == deviceTypes().view) {
    return false;
  }
  const nb::handle base(reinterpret_cast<PyObject*>(&PyArray_Type));
  const nb::handle derived(reinterpret_cast<PyObject*>(type));
  const auto overrides = [&](const char* name) {
    return !nb::getattr(derived, name, nb::none()).is(nb::getattr(base, name, nb::none()));
  };
  return overrides("__mul__") || overrides("__array_ufunc__");
}

Layout layoutOf(int flags) {
  if ((flags & NPY_ARRAY_C_CONTIGUOUS) != 0) {
    return Layout::C;
  }
  return (flags & NPY_ARRAY_F_CONTIGUOUS) != 0 ? Layout::F : Layout::Any;
}

TypeRef typeOfArray(PyArrayObject* array) {
  if (!PyArray_CheckExact(array) && changesArithmetic(Py_TYPE(array))) {
    throw TypingFailure(std::string("a ") + Py_TYPE(array)->tp_name +
                            " would lose its meaning in compiled code",
                        "pass np.asarray(a), or for a masked array a.filled(value)");
  }
  const TypeRef element = typeOfDType(PyArray_DESCR(array));
  if (!element) {
    const nb::handle dtype(reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
    throw TypingFailure(std::string("arrays of dtype ") + nb::str(dtype).c_str() +
                            " are not supported",
                        "convert it to a numeric dtype with .astype()");
  }
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_DIM(array, axis) > ir::kMaxExtent) {
      throw TypingFailure("an axis of the array is longer than 2**48");
    }
  }
  return makeType(withElement({.kind = Kind::Array,
                               .rank = PyArray_NDIM(array),
                               .layout = layoutOf(PyArray_FLAGS(array)),
                               .access = accessOf(PyArray_FLAGS(array)),
                               .isAligned = isAligned(PyArray_FLAGS(array), element->scalar)},
                              *element));
}

/// Gives int64 or uint64 and the bits, or nothing if the int fits neither.
std::optional<Scalar> readInteger(PyObject* object, Word& word) {
  int overflow = 0;
  word = PyLong_AsLongAndOverflow(object, &overflow);
  if (overflow == 0) [[likely]] {
    return Scalar::Int64;
  }
  word = PyLong_AsUnsignedLong(object);
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    return std::nullopt;
  }
  return Scalar::UInt64;
}

TypeRef typeOfNumPyScalar(PyObject* object) {
  const TypeRef dtype = typeOfDType(reinterpret_cast<PyArray_Descr*>(dtypeOfScalar(object).ptr()));
  if (!dtype || dtype->scalar != Scalar::Record) {
    return dtype ? elementType(*dtype) : nullptr;
  }
  const Access access = accessOf(reinterpret_cast<PyVoidScalarObject*>(object)->flags);
  return makeType(withElement({.kind = Kind::Record, .access = access}, *dtype));
}

TypeRef typeOfNumber(PyObject* object) {
  if (isNumPyScalar(object)) {
    return typeOfNumPyScalar(object);
  }
  if (PyBool_Check(object)) {
    return scalarType(Scalar::Bool, Mark::Weak);
  }
  if (PyLong_Check(object)) {
    Word word = 0;
    if (const auto scalar = readInteger(object, word)) {
      return scalarType(*scalar, Mark::Weak);
    }
    PyErr_Format(PyExc_OverflowError, "an int of %S bits does not fit in 64",
                 nb::handle(object).attr("bit_length")().ptr());
    throw nb::python_error();
  }
  if (PyFloat_Check(object) || PyComplex_Check(object)) {
    return scalarType(PyFloat_Check(object) ? Scalar::Float64 : Scalar::Complex128, Mark::Weak);
  }
  return nullptr;
}

std::array<PyObject*, 3> boundsOf(PyObject* slice) {
  const auto* bounds = reinterpret_cast<PySliceObject*>(slice);
  return {bounds->start, bounds->stop, bounds->step};
}

TypeRef typeOfSlice(PyObject* slice) {
  Types items;
  for (PyObject* bound : boundsOf(slice)) {
    if (bound != Py_None && PyIndex_Check(bound) == 0) {
      throw TypingFailure("slice bounds must be integers or None");
    }
    items.push_back(bound == Py_None ? makeType(Kind::None)
                                     : scalarType(Scalar::Int64, Mark::Weak));
  }
  return makeType(Kind::Slice, std::move(items));
}

/// Null for an object that is only known by its identity. Tuples are left to the caller.
TypeRef typeOfValue(PyObject* object) {
  if (PyArray_Check(object)) {
    return typeOfArray(reinterpret_cast<PyArrayObject*>(object));
  }
  if (TypeRef type = typeOfInstance(object)) {
    return type;
  }
  if (object == Py_None || PyRange_Check(object)) {
    return makeType(object == Py_None ? Kind::None : Kind::Range);
  }
  if (PySlice_Check(object)) {
    return typeOfSlice(object);
  }
  if (PyArray_DescrCheck(object)) {
    return typeOfDType(reinterpret_cast<PyArray_Descr*>(object));
  }
  return isAddress(object) ? typeOfAddress() : typeOfNumber(object);
}

void checkNesting(int depth) {
  if (depth > kDeepestTuple) {
    throw TypingFailure("tuples or lists are nested more than " + std::to_string(kDeepestTuple) +
                        " deep");
  }
}

TypeRef typeOfArgument(nb::handle object, int depth);

TypeRef typeOfTuple(PyObject* tuple, Types items) {
  return makeType({.kind = Kind::Tuple, .object = namedClassOf(tuple), .items = std::move(items)});
}

/// Whether the object is a Python number or a string that has this type. Most items of a long list
/// are.
bool isPlainValue(const Type& type, PyObject* object) {
  std::array<Word, 4> words{};
  return (type.is(Kind::Text) || (type.is(Kind::Scalar) && type.isWeak())) &&
         unbox(type, object, words.data()) != nullptr;
}

/// The type that holds all the items of a list. `holder` is "list", "dict" or "set".
TypeRef commonTypeOf(PyObject* list, int depth, const std::string& holder) {
  constexpr std::size_t kMostLeaves = 64;
  TypeRef common = makeType(Kind::Unbound);
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); ++i) {
    if (isPlainValue(*common, PyList_GET_ITEM(list, i))) {
      continue;
    }
    const TypeRef item = typeOfArgument(nb::borrow(PyList_GET_ITEM(list, i)), depth + 1);
    const TypeRef joined = joinListItems(common, item);
    if (!joined || joined->leaves.size() > kMostLeaves) {
      throw TypingFailure("a " + holder + " cannot hold " +
                              (joined ? "" : nameOf(*common) + " and ") + nameOf(*item),
                          "pass a tuple or an array");
    }
    common = joined;
  }
  return common;
}

TypeRef typeOfTable(PyObject* table, int depth) {
  const bool isDict = PyDict_Check(table);
  const char* noun = isDict ? "dict" : "set";
  const TypeRef key = commonTypeOf(checked(PySequence_List(table)).ptr(), depth, noun);
  const TypeRef value =
      isDict ? commonTypeOf(checked(PyDict_Values(table)).ptr(), depth, noun) : nullptr;
  return tableType(PyFrozenSet_Check(table) ? "frozenset" : noun, key, value);
}

TypeRef typeOfArgument(nb::handle object, int depth) {
  checkNesting(depth);
  if (PyList_CheckExact(object.ptr())) {
    return makeType(Kind::List, {commonTypeOf(object.ptr(), depth, "list")});
  }
  if (PyDict_CheckExact(object.ptr()) || PyAnySet_CheckExact(object.ptr())) {
    return typeOfTable(object.ptr(), depth);
  }
  if (const Shared* shared = asSharedContainer(object.ptr())) {
    return isEntries(*shared->type) ? tableOver(shared->type) : shared->type;
  }
  if (TypeRef type = typeOfInstance(object.ptr())) {
    return type;
  }
  if (PyTuple_Check(object.ptr())) {
    Types items;
    for (const nb::handle item : nb::borrow<nb::tuple>(object)) {
      items.push_back(typeOfArgument(item, depth + 1));
    }
    return typeOfTuple(object.ptr(), std::move(items));
  }
  if (TypeRef type = typeOfTextOrBuffer(object.ptr())) {
    return type;
  }
  if (TypeRef type = typeOfValue(object.ptr())) {
    return type;
  }
  if (isGenerator(object.ptr())) {
    return makeType(Kind::Generator);
  }
  if (const Held* held = asHandle(object.ptr()); held != nullptr && held->type) {
    return held->type;
  }
  if (const nb::object parts = takeApart(object); !parts.is_none()) {
    return makeType({.kind = Kind::Struct,
                     .object = wrap(parts[0]),
                     .items = typeOfArgument(parts[1], depth + 1)->items});
  }
  // Other objects' attributes would be frozen at the first call, and later changes missed.
  if (nb::cast<bool>(packageAttribute("mulga._host", "is_static")(object))) {
    return objectType(wrap(object));
  }
  throw TypingFailure(
      std::string("an object of type ") + Py_TYPE(object.ptr())->tp_name +
          " cannot be passed to compiled code",
      nb::cast<std::string>(packageAttribute("mulga._lib.hints", "for_argument")(object)));
}

Word* unboxTime(const Type& type, PyObject* object, Word* words) {
  if (!isNumPyScalar(object) ||
      !hasElement(type, reinterpret_cast<PyArray_Descr*>(dtypeOfScalar(object).ptr()))) {
    return nullptr;
  }
  PyArray_ScalarAsCtype(object, words);
  return words + 1;
}

Word* unboxRecord(const Type& type, PyObject* object, Word* words) {
  const auto* record = reinterpret_cast<PyVoidScalarObject*>(object);
  if (!PyArray_IsScalar(object, Void) || accessOf(record->flags) != type.access ||
      !hasElement(type, reinterpret_cast<PyArray_Descr*>(record->descr))) {
    return nullptr;
  }
  *words++ = reinterpret_cast<Word>(object) | runtime::kBorrowedOwnerBit;
  *words++ = reinterpret_cast<Word>(record->obval);
  return words;
}

Word* unboxNumPyScalar(const Type& type, PyObject* object, Word* words) {
  if (isTime(type.scalar)) {
    return unboxTime(type, object, words);
  }
  if (Py_TYPE(object) != dtypeFor(type.scalar)->typeobj &&
      !(isNumPyScalar(object) && scalarOfNumPyScalar(object) == type.scalar)) {
    return nullptr;
  }
  const char* bytes = reinterpret_cast<const char*>(object) + sizeof(PyObject);
  const int size = itemSize(realPart(type.scalar));
  for (std::size_t part = 0; part < type.leaves.size(); ++part) {
    *words = 0;
    std::memcpy(words++, bytes + (part * size), size);
  }
  return words;
}

/// For an instance of a subclass of `int`, `float` or `complex`.
bool hasOwnType(PyObject* number) {
  return PyBool_Check(number) || isNumPyScalar(number) || isEnumMember(number);
}

Word* unboxPythonNumber(Scalar scalar, PyObject* object, Word* words) {
  switch (scalar) {
  case Scalar::Float64:
    if (!PyFloat_CheckExact(object) && (!PyFloat_Check(object) || hasOwnType(object))) {
      return nullptr;
    }
    *words = std::bit_cast<Word>(PyFloat_AS_DOUBLE(object));
    return words + 1;
  case Scalar::Bool:
    *words = object == Py_True ? 1 : 0;
    return PyBool_Check(object) ? words + 1 : nullptr;
  case Scalar::Complex128:
    if (!PyComplex_CheckExact(object) && (!PyComplex_Check(object) || hasOwnType(object))) {
      return nullptr;
    }
    std::memcpy(words, &reinterpret_cast<PyComplexObject*>(object)->cval, 2 * sizeof(Word));
    return words + 2;
  default:
    if (!PyLong_CheckExact(object) && (!PyLong_Check(object) || hasOwnType(object))) {
      return nullptr;
    }
    return readInteger(object, *words) == scalar ? words + 1 : nullptr;
  }
}

Word* unboxArray(const Type& type, PyObject* object, Word* words) {
  if (!PyArray_CheckExact(object) &&
      (!PyArray_Check(object) || changesArithmetic(Py_TYPE(object)))) {
    return unboxAddress(type, object, words);
  }
  auto* array = reinterpret_cast<PyArrayObject*>(object);
  const int flags = PyArray_FLAGS(array);
  const int rank = type.rank;
  if (PyArray_NDIM(array) != rank || layoutOf(flags) != type.layout ||
      ((flags & NPY_ARRAY_WRITEABLE) != 0) != (type.access == Access::Writable) ||
      isAligned(flags, type.scalar) != type.isAligned || !hasElement(type, PyArray_DESCR(array))) {
    return nullptr;
  }
  *words++ = reinterpret_cast<Word>(object) | runtime::kBorrowedOwnerBit;
  *words++ = reinterpret_cast<Word>(PyArray_DATA(array));
  for (int axis = 0; axis < rank; ++axis) {
    if (PyArray_DIM(array, axis) > ir::kMaxExtent) {
      return nullptr;
    }
    *words++ = PyArray_DIM(array, axis);
  }
  if (type.layout == Layout::Any) {
    words = std::copy_n(PyArray_STRIDES(array), rank, words);
  }
  return words;
}

Word* unboxTuple(const Type& type, PyObject* object, Word* words) {
  if (!PyTuple_Check(object) || PyTuple_GET_SIZE(object) != std::ssize(type.items) ||
      ((type.object || !PyTuple_CheckExact(object)) && !hasClassOf(type, object))) {
    return nullptr;
  }
  for (Py_ssize_t i = 0; words != nullptr && i < std::ssize(type.items); ++i) {
    words = unbox(*type.items[i], PyTuple_GET_ITEM(object, i), words);
  }
  return words;
}

Word* unboxSlice(const Type& type, PyObject* object, Word* words) {
  for (int i = 0; i < 3; ++i) {
    PyObject* bound = boundsOf(object)[i];
    if (type.items[i]->is(Kind::None) != (bound == Py_None)) {
      return nullptr;
    }
    // As for any slice, a bound that is too large is clamped.
    if (bound != Py_None) {
      *words++ = PyNumber_AsSsize_t(bound, nullptr);
    }
    if (PyErr_Occurred() != nullptr) {
      PyErr_Clear();
      return nullptr;
    }
  }
  return words;
}

Word* unboxRange(PyObject* object, Word* words) {
  for (const char* name : {"start", "stop", "step"}) {
    if (readInteger(nb::getattr(object, name).ptr(), *words++) != Scalar::Int64) {
      return nullptr;
    }
  }
  return words;
}

[[gnu::noinline]] Word* unboxRare(const Type& type, PyObject* object, Word* words) {
  switch (type.kind) {
  case Kind::Object: return object == type.object->identity ? words : nullptr;
  case Kind::Slice: return PySlice_Check(object) ? unboxSlice(type, object, words) : nullptr;
  case Kind::Generator: return unboxGenerator(object, words);
  case Kind::Range: return PyRange_Check(object) ? unboxRange(object, words) : nullptr;
  case Kind::String: {
    std::string_view text;
    return PyUnicode_Check(object) && !isEnumMember(object) &&
                   nb::try_cast(nb::handle(object), text) && text == type.text
               ? words
               : nullptr;
  }
  case Kind::DType:
    return PyArray_DescrCheck(object) && hasElement(type, reinterpret_cast<PyArray_Descr*>(object))
               ? words
               : nullptr;
  case Kind::Literal: return isLiteral(type, object) ? words : nullptr;
  case Kind::Closure:
  case Kind::Choice:
  case Kind::Coroutine: return unboxFunction(type, object, words);
  case Kind::List: return unboxShared(type, object, words);
  case Kind::Struct:
    return isTable(type) ? unboxShared(*type.items[0], object, words)
                         : unboxStruct(type, object, words);
  case Kind::Record: return unboxRecord(type, object, words);
  case Kind::Buffer: return unboxBuffer(type, object, words);
  default: return nullptr;
  }
}

void freezeArray(const Type& original, PyArrayObject* array, Constant& constant) {
  Type type = original;
  type.layout = original.layout == Layout::F ? Layout::F : Layout::C;
  type.access = Access::Frozen;
  type.isAligned = true;
  constant.type = makeType(type);
  const nb::object bytes =
      checked(PyArray_ToString(array, type.layout == Layout::F ? NPY_FORTRANORDER : NPY_CORDER));
  auto blob = std::make_shared<ir::BlobDetail>();
  blob->bytes.assign(PyBytes_AS_STRING(bytes.ptr()), PyBytes_GET_SIZE(bytes.ptr()));
  constant.blobs.push_back(std::move(blob));
  constant.bits = {0, 0};
  constant.bits.insert(constant.bits.end(), PyArray_DIMS(array), PyArray_DIMS(array) + type.rank);
}

Constant freezeNested(nb::handle object, int depth);

/// As in `np.mgrid[0:1:0.1]`, whose slice is a constant from Python 3.14 on.
bool hasFloatBound(PyObject* slice) {
  return std::ranges::any_of(boundsOf(slice), [](PyObject* bound) {
    return PyFloat_Check(bound) || PyComplex_Check(bound);
  });
}

Constant freezeObject(nb::handle object, int depth) {
  PyObject* raw = object.ptr();
  // Nearly every object that the library names is one of these.
  const bool isCode =
      PyFunction_Check(raw) || PyCFunction_Check(raw) || PyType_Check(raw) || PyModule_Check(raw);
  const nb::object parts = isCode ? nb::none() : takeApart(object);
  if (parts.is_none()) {
    return {.type = objectType(wrap(object))};
  }
  Constant constant = freezeNested(parts[1], depth + 1);
  constant.type = makeType({.kind = Kind::Struct,
                            .object = wrap(parts[0]),
                            .items = generalize(constant.type, Mark::Weak)->items});
  return constant;
}

Constant freezeNested(nb::handle object, int depth) {
  checkNesting(depth);
  if (isCompiledInstance(object.ptr())) {
    throw TypingFailure("an instance of a compiled class cannot be a global or a default",
                        "pass it as an argument");
  }
  Constant constant;
  if (auto table = freezeContainer(object)) {
    return std::move(*table);
  }
  if ((PyTuple_Check(object.ptr()) && !isEnumMember(object.ptr())) ||
      PyList_CheckExact(object.ptr())) {
    Types items;
    for (const nb::handle item : object) {
      const Constant part = freezeNested(item, depth + 1);
      items.push_back(part.type);
      constant.bits.insert(constant.bits.end(), part.bits.begin(), part.bits.end());
      constant.blobs.insert(constant.blobs.end(), part.blobs.begin(), part.blobs.end());
    }
    constant.type =
        PyTuple_Check(object.ptr())
            ? typeOfTuple(object.ptr(), std::move(items))
            : makeType(
                  {.kind = Kind::Display, .access = Access::Frozen, .items = std::move(items)});
    return constant;
  }
  if (PySlice_Check(object.ptr()) && hasFloatBound(object.ptr())) {
    const auto [start, stop, step] = boundsOf(object.ptr());
    constant = freezeNested(checked(PyTuple_Pack(3, start, stop, step)), depth);
    constant.type = makeType(Kind::Slice, constant.type->items);
    return constant;
  }
  if (auto text = isEnumMember(object.ptr()) ? std::nullopt : freezeText(object.ptr())) {
    return *text;
  }
  if (isAddress(object.ptr())) {
    return freezeAddress(object);
  }
  const TypeRef type = typeOfValue(object.ptr());
  if (!type) {
    return isGenerator(object.ptr()) ? freezeGenerator(object) : freezeObject(object, depth);
  }
  if (type->is(Kind::Array)) {
    freezeArray(*type, reinterpret_cast<PyArrayObject*>(object.ptr()), constant);
    return constant;
  }
  if (type->is(Kind::Record)) {
    const nb::object array = checked(PyArray_FromScalar(object.ptr(), nullptr));
    constant = freezeNested(array, depth);
    constant.type = elementType(*constant.type);
    return constant;
  }
  std::array<Word, 3> words{};
  if (unbox(*type, object.ptr(), words.data()) == nullptr) {
    throw TypingFailure("this " + nameOf(*type) + " does not fit in 64-bit integers");
  }
  for (std::size_t i = 0; i < type->leaves.size(); ++i) {
    constant.bits.push_back(constantBits(type->leaves[i], words[i]));
  }
  const bool isNatural = type->is(Kind::Scalar) && type->isWeak() && !type->object &&
                         type->scalar == Scalar::Int64 && constant.bits[0] >= 0;
  constant.type = isNatural ? scalarType(Scalar::Int64, Mark::Natural) : type;
  return constant;
}

} // namespace

TypeRef typeOf(nb::handle object) {
  return typeOfArgument(object, 0);
}

Word* unbox(const Type& type, PyObject* object, Word* words) {
  switch (type.kind) {
  case Kind::Scalar:
    if (type.object) [[unlikely]] {
      return unboxInstance(type, object, words);
    }
    return type.isWeak() ? unboxPythonNumber(type.scalar, object, words)
                         : unboxNumPyScalar(type, object, words);
  case Kind::Array: return unboxArray(type, object, words);
  case Kind::Text: return unboxText(type, object, words);
  case Kind::Tuple: return unboxTuple(type, object, words);
  case Kind::None: return object == Py_None ? words : nullptr;
  default: return unboxRare(type, object, words);
  }
}

bool isDTypeOf(const Type& type, PyArray_Descr* dtype) {
  return hasElement(type, dtype);
}

Constant freeze(nb::handle object) {
  return freezeNested(object, 0);
}

} // namespace mulga::python
