#include "infer/type.h"

#include "infer/failure.h"
#include "infer/times.h"

#include <algorithm>
#include <array>

namespace mulga::infer {
namespace {

/// Room for a table of 2**16 pairs, and for any tuple that is accepted as an argument.
constexpr int kLargestType = 1 << 18;
constexpr int kDeepestType = 80;

std::string (*structNamer)(const Type&) = nullptr;

struct ScalarInfo {
  std::string_view name;
  int itemSize;
  ir::Type machineType;
};

constexpr auto kScalars = std::to_array<ScalarInfo>({
    {"bool", 1, ir::Type::I1},
    {"int8", 1, ir::Type::I8},
    {"int16", 2, ir::Type::I16},
    {"int32", 4, ir::Type::I32},
    {"int64", 8, ir::Type::I64},
    {"uint8", 1, ir::Type::I8},
    {"uint16", 2, ir::Type::I16},
    {"uint32", 4, ir::Type::I32},
    {"uint64", 8, ir::Type::I64},
    {"float16", 2, ir::Type::F16},
    {"float32", 4, ir::Type::F32},
    {"float64", 8, ir::Type::F64},
    {"complex64", 8, ir::Type::F32},
    {"complex128", 16, ir::Type::F64},
    {"datetime64", 8, ir::Type::I64},
    {"timedelta64", 8, ir::Type::I64},
    {"record", 0, ir::Type::I8},
});

void requireNumeric(Scalar scalar) {
  if (!isNumeric(scalar)) {
    throw TypingFailure("this operation takes numbers, not a " + std::string(nameOf(scalar)));
  }
}

/// The leaves that come before those of the items.
std::vector<ir::Type> ownLeaves(const Type& type) {
  switch (type.kind) {
  case Kind::Scalar: return std::vector(isComplex(type.scalar) ? 2 : 1, machineType(type.scalar));
  case Kind::Array: {
    std::vector leaves = {ir::Type::Ref, ir::Type::Ptr};
    leaves.resize(2 + (type.rank * (type.layout == Layout::Any ? 2 : 1)), ir::Type::I64);
    return leaves;
  }
  case Kind::Record: return {ir::Type::Ref, ir::Type::Ptr};
  case Kind::Buffer: return {ir::Type::Ref, ir::Type::Ptr, ir::Type::I64};
  case Kind::Text: return {ir::Type::Ref, ir::Type::Ptr, ir::Type::I64, ir::Type::I64};
  case Kind::Choice: return {ir::Type::I64};
  case Kind::Coroutine:
  case Kind::Cell:
  case Kind::List: return {ir::Type::Ref};
  case Kind::Caught: return {ir::Type::Ref};
  case Kind::Optional:
  case Kind::MaybeBound: return {ir::Type::I1};
  case Kind::Generator: return {ir::Type::Ref, ir::Type::Ptr};
  case Kind::Range: return std::vector(3, ir::Type::I64);
  case Kind::Iterator: return std::vector(2, ir::Type::I64);
  default: return {};
  }
}

/// Without its module.
std::string nameOfClass(const Type& type) {
  return type.object->name.substr(type.object->name.rfind('.') + 1);
}

std::string nameOfArray(const Type& type) {
  std::string name = type.access == Access::Writable ? "" : "readonly ";
  name += type.isSwapped ? "byte-swapped " : "";
  name += nameOfElement(type) + "[";
  for (int axis = 0; axis < type.rank; ++axis) {
    const bool isDense = (type.layout == Layout::C && axis == type.rank - 1) ||
                         (type.layout == Layout::F && axis == 0);
    name += axis > 0 ? ", " : "";
    name += isDense ? "::1" : ":";
  }
  return name + (type.rank == 0 ? "()]" : "]");
}

} // namespace

int itemSize(Scalar scalar) {
  return kScalars[static_cast<int>(scalar)].itemSize;
}

ir::Type machineType(Scalar scalar) {
  return kScalars[static_cast<int>(scalar)].machineType;
}

Scalar realPart(Scalar scalar) {
  if (!isComplex(scalar)) {
    return scalar;
  }
  return scalar == Scalar::Complex64 ? Scalar::Float32 : Scalar::Float64;
}

std::string_view nameOf(Scalar scalar) {
  return kScalars[static_cast<int>(scalar)].name;
}

std::optional<Scalar> scalarNamed(std::string_view name) {
  const auto* found = std::ranges::find(kScalars, name, &ScalarInfo::name);
  if (found == kScalars.end()) {
    return std::nullopt;
  }
  return static_cast<Scalar>(found - kScalars.begin());
}

TypeRef makeType(Type type) {
  // Both orders mean the same below two axes.
  if (type.is(Kind::Array) && (type.rank == 0 || (type.rank == 1 && type.layout == Layout::F))) {
    type.layout = Layout::C;
  }
  type.leaves = ownLeaves(type);
  type.size = 1;
  type.depth = 0;
  for (const TypeRef& item : type.items) {
    type.size += item->size;
    type.depth = std::max(type.depth, item->depth + 1);
    if (type.size > kLargestType || type.depth > kDeepestType) {
      throw TypingFailure("this value is too large or too deeply nested to compile",
                          "a tuple cannot grow in a loop or a recursion, nor a list hold itself");
    }
    if (!type.is(Kind::List) && !type.is(Kind::Coroutine)) {
      type.leaves.insert(type.leaves.end(), item->leaves.begin(), item->leaves.end());
    }
  }
  return std::make_shared<const Type>(std::move(type));
}

TypeRef makeType(Kind kind, Types items) {
  return makeType({.kind = kind, .items = std::move(items)});
}

TypeRef scalarType(Scalar scalar, Mark mark) {
  requireNumeric(scalar);
  // Never destroyed: other threads may still be running when the process exits.
  static const auto* const table = [] {
    auto* types = new std::array<std::array<TypeRef, 3>, kScalarCount>;
    for (int s = 0; s < kScalarCount; ++s) {
      for (const Mark m : {Mark::Natural, Mark::Weak, Mark::Strong}) {
        (*types)[s][static_cast<int>(m)] =
            makeType({.kind = Kind::Scalar, .scalar = static_cast<Scalar>(s), .mark = m});
      }
    }
    return types;
  }();
  return (*table)[static_cast<int>(scalar)][static_cast<int>(mark)];
}

TypeRef arrayType(Scalar element, int rank, Layout layout) {
  requireNumeric(element);
  return makeType({.kind = Kind::Array, .scalar = element, .rank = rank, .layout = layout});
}

TypeRef stringType(std::string text) {
  return makeType({.kind = Kind::String, .text = std::move(text)});
}

TypeRef objectType(Object object) {
  return makeType({.kind = Kind::Object, .object = std::move(object)});
}

TypeRef withItems(const Type& type, Types items) {
  Type changed = type;
  changed.items = std::move(items);
  return makeType(std::move(changed));
}

TypeRef elementType(const Type& type) {
  if (isNumeric(type.scalar)) {
    return scalarType(type.scalar);
  }
  if (isTime(type.scalar)) {
    return makeType({.kind = Kind::Scalar, .scalar = type.scalar, .unit = type.unit});
  }
  return makeType(withElement({.kind = Kind::Record, .access = type.access}, type));
}

TypeRef dtypeType(const Type& type) {
  return makeType(withElement({.kind = Kind::DType}, type));
}

Type withElement(Type type, const Type& source) {
  type.scalar = source.scalar;
  type.unit = source.unit;
  type.record = source.record;
  type.isSwapped = source.isSwapped;
  return type;
}

bool haveSameElement(const Type& a, const Type& b) {
  return a.scalar == b.scalar && a.unit == b.unit && a.record == b.record;
}

int itemSize(const Type& type) {
  return type.record != nullptr ? type.record->itemSize : itemSize(type.scalar);
}

std::string nameOfElement(const Type& type) {
  if (type.record != nullptr) {
    return type.record->hasFields ? "Record(" + type.record->name + ")" : type.record->name;
  }
  return std::string(nameOf(type.scalar)) + nameOf(type.unit);
}

bool haveSameShape(const Type& a, const Type& b) {
  const auto identity = [](const Type& type) {
    return type.object ? type.object->identity : nullptr;
  };
  return a.kind == b.kind && haveSameElement(a, b) && a.mark == b.mark && a.rank == b.rank &&
         a.layout == b.layout && a.access == b.access && a.isAligned == b.isAligned &&
         a.isSwapped == b.isSwapped && a.isParallel == b.isParallel && a.text == b.text &&
         identity(a) == identity(b) && a.items.size() == b.items.size();
}

bool equal(const Type& a, const Type& b) {
  return &a == &b || (haveSameShape(a, b) && equal(a.items, b.items));
}

bool equal(const Types& a, const Types& b) {
  return std::ranges::equal(a, b, [](const TypeRef& x, const TypeRef& y) { return equal(*x, *y); });
}

TypeRef generalize(const TypeRef& type, Mark least) {
  if (type->is(Kind::Scalar)) {
    return type->mark >= least || type->object ? type : scalarType(type->scalar, least);
  }
  if (type->items.empty()) {
    return type;
  }
  Types items;
  for (const TypeRef& item : type->items) {
    items.push_back(generalize(item, least));
  }
  return withItems(*type, std::move(items));
}

bool containsKind(const Type& type, Kind kind) {
  return type.is(kind) || std::ranges::any_of(type.items, [&](const TypeRef& item) {
           return containsKind(*item, kind);
         });
}

bool holdsLists(const Type& type) {
  if (type.is(Kind::Struct) || type.is(Kind::Cursor) || type.is(Kind::Closure) ||
      type.is(Kind::Coroutine)) {
    return false;
  }
  return type.is(Kind::List) || type.is(Kind::Display) ||
         std::ranges::any_of(type.items, [](const TypeRef& item) { return holdsLists(*item); });
}

std::string nameOf(const Type& type) {
  switch (type.kind) {
  case Kind::Scalar: return type.object ? nameOfClass(type) : nameOfElement(type);
  case Kind::Record: return nameOfElement(type);
  case Kind::Buffer: return type.text;
  case Kind::Text: return type.scalar == Scalar::UInt8 ? "bytes" : "str";
  case Kind::Array: return nameOfArray(type);
  case Kind::Tuple:
    if (type.object) {
      return nameOfClass(type) + "(" + nameOf(type.items) + ")";
    }
    return "(" + nameOf(type.items) + (type.items.size() == 1 ? ",)" : ")");
  case Kind::None: return "None";
  case Kind::Optional: return "optional(" + nameOf(type.items) + ")";
  case Kind::String: return "str '" + type.text + "'";
  case Kind::Format: return "f-string";
  case Kind::Object:
  case Kind::Exception: return type.object->name;
  case Kind::Caught: return type.text.empty() ? "exception" : "the class of an exception";
  case Kind::DType: return "dtype(" + nameOfElement(type) + ")";
  case Kind::Range: return "range";
  case Kind::Slice: return "slice";
  case Kind::Literal: return "Literal[" + nameOfElement(type) + "](" + type.text + ")";
  case Kind::Closure: return type.text;
  case Kind::Choice: return "one of (" + nameOf(type.items) + ")";
  case Kind::Coroutine: return "generator " + type.object->name;
  case Kind::Generator: return "Generator";
  case Kind::Method: return "method '" + type.text + "' of " + nameOf(type.items);
  case Kind::Display: return "list";
  case Kind::List:
    return (type.text == "List" ? "typed.List[" : "list[") +
           (type.items[0]->is(Kind::Unbound) ? "" : nameOf(type.items)) + "]";
  case Kind::Struct: return structNamer(type);
  case Kind::Cell: return "cell";
  case Kind::Cursor:
  case Kind::Grid: return type.text;
  case Kind::Enumerate: return "enumerate";
  case Kind::Zip: return "zip";
  case Kind::Reversed: return "reversed";
  case Kind::Iterator: return "iterator";
  case Kind::MaybeBound: return nameOf(type.items);
  default: return "no value";
  }
}

void setStructNamer(std::string (*namer)(const Type&)) {
  structNamer = namer;
}

std::string nameOf(const Types& types) {
  std::string names;
  for (const TypeRef& type : types) {
    names += (names.empty() ? "" : ", ") + nameOf(*type);
  }
  return names;
}

} // namespace mulga::infer
