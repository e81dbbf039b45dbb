#include "python/elements.h"

#include <algorithm>
#include <array>
#include <deque>

namespace mulga::python {
namespace {

using namespace infer;

/// In the order of `TimeBase`.
constexpr std::array kNumPyBases = {NPY_FR_GENERIC, NPY_FR_Y,  NPY_FR_M,  NPY_FR_W,  NPY_FR_D,
                                    NPY_FR_h,       NPY_FR_m,  NPY_FR_s,  NPY_FR_ms, NPY_FR_us,
                                    NPY_FR_ns,      NPY_FR_ps, NPY_FR_fs, NPY_FR_as};

struct NumPyRecord : RecordFormat {
  nb::object dtype;
  /// The fields of the last dtype that was found equal, which saves comparing it on each call.
  /// Renaming fields gives a dtype a new dictionary.
  mutable nb::object lastFields;
};

PyArray_Descr* asDescriptor(nb::handle dtype) {
  return reinterpret_cast<PyArray_Descr*>(dtype.ptr());
}

PyArray_DatetimeMetaData& metadataOf(PyArray_Descr* dtype) {
  return reinterpret_cast<PyArray_DatetimeDTypeMetaData*>(PyDataType_C_METADATA(dtype))->meta;
}

int typeNumberOf(Scalar time) {
  return time == Scalar::Datetime ? NPY_DATETIME : NPY_TIMEDELTA;
}

TimeUnit unitOf(PyArray_Descr* dtype) {
  const PyArray_DatetimeMetaData& metadata = metadataOf(dtype);
  const auto base = std::ranges::find(kNumPyBases, metadata.base) - kNumPyBases.begin();
  return {.base = static_cast<TimeBase>(base), .count = metadata.num};
}

bool describes(const NumPyRecord& record, PyArray_Descr* dtype) {
  PyArray_Descr* own = asDescriptor(record.dtype);
  if (dtype->type_num != own->type_num || PyDataType_ELSIZE(dtype) != record.itemSize) {
    return false;
  }
  PyObject* fields = PyDataType_HASFIELDS(dtype) ? PyDataType_FIELDS(dtype) : nullptr;
  if (fields != nullptr && fields == record.lastFields.ptr()) {
    return true;
  }
  if (PyArray_EquivTypes(dtype, own) == 0) {
    return false;
  }
  record.lastFields = nb::borrow(fields);
  return true;
}

const RecordFormat* formatOf(PyArray_Descr* dtype) {
  // Never freed: types point to these, and the interpreter may be gone by then.
  static auto* const records = new std::deque<NumPyRecord>;
  const auto find = [&] {
    return std::ranges::find_if(*records,
                                [&](const auto& known) { return describes(known, dtype); });
  };
  if (const auto known = find(); known != records->end()) {
    return &*known;
  }
  NumPyRecord record;
  record.dtype = packageAttribute("mulga._descriptions",
                                  "plain_dtype")(nb::handle(reinterpret_cast<PyObject*>(dtype)));
  record.name = nb::str(record.dtype).c_str();
  record.itemSize = static_cast<int>(PyDataType_ELSIZE(dtype));
  record.hasFields = PyDataType_HASFIELDS(dtype);
  // Another thread may have run meanwhile.
  const auto known = find();
  return known != records->end() ? &*known : &records->emplace_back(std::move(record));
}

} // namespace

TypeRef specialDType(PyArray_Descr* dtype, bool takesBytes) {
  if (PyDataType_ISDATETIME(dtype)) {
    if (unitOf(dtype).count < 1) {
      return nullptr;
    }
    return makeType(
        {.kind = Kind::DType,
         .scalar = dtype->type_num == NPY_DATETIME ? Scalar::Datetime : Scalar::Timedelta,
         .unit = unitOf(dtype),
         .isSwapped = dtype->byteorder == NPY_OPPBYTE});
  }
  const bool isText = PyDataType_ISSTRING(dtype) && dtype->byteorder != NPY_OPPBYTE;
  const bool isRecord =
      PyDataType_ISFLEXIBLE(dtype) && (takesBytes || isText || PyDataType_HASFIELDS(dtype));
  if (!isRecord || PyDataType_REFCHK(dtype) || PyDataType_ELSIZE(dtype) > NPY_MAX_INT) {
    return nullptr;
  }
  return makeType({.kind = Kind::DType, .scalar = Scalar::Record, .record = formatOf(dtype)});
}

bool isSpecialElement(const Type& type, PyArray_Descr* dtype) {
  if (type.scalar == Scalar::Record) {
    return describes(static_cast<const NumPyRecord&>(*type.record), dtype);
  }
  return dtype->type_num == typeNumberOf(type.scalar) && unitOf(dtype) == type.unit;
}

PyArray_Descr* specialDescriptor(const Type& type) {
  if (type.scalar == Scalar::Record) {
    // A copy, since its receiver may rename the fields.
    return PyArray_DescrNew(asDescriptor(static_cast<const NumPyRecord&>(*type.record).dtype));
  }
  PyArray_Descr* dtype = PyArray_DescrNewFromType(typeNumberOf(type.scalar));
  if (dtype != nullptr) {
    metadataOf(dtype) = {.base = kNumPyBases[static_cast<int>(type.unit.base)],
                         .num = type.unit.count};
  }
  return dtype;
}

} // namespace mulga::python
