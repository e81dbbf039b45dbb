#include "python/descriptions.h"

#include "infer/coroutines.h"
#include "infer/texts.h"
#include "infer/times.h"
#include "python/elements.h"

namespace mulga::python {
namespace {

using namespace infer;

constexpr std::string_view kLayouts = "CFA";

/// A record is described by its dtype, and any other element by its name.
nb::object describeElement(const Type& type) {
  if (type.scalar == Scalar::Record) {
    return checked(reinterpret_cast<PyObject*>(specialDescriptor(type)));
  }
  return nb::cast(nameOfElement(type));
}

/// Fills in the element of `type`, but for its byte order.
Type withDescribedElement(Type type, nb::handle element) {
  if (PyArray_DescrCheck(element.ptr())) {
    if (const TypeRef dtype = specialDType(reinterpret_cast<PyArray_Descr*>(element.ptr()), true)) {
      return withElement(std::move(type), *dtype);
    }
    throw nb::type_error("not a supported structured dtype");
  }
  const auto name = nb::cast<std::string_view>(element);
  const std::size_t bracket = std::min(name.find('['), name.size());
  const auto scalar = scalarNamed(name.substr(0, bracket));
  const auto unit = timeUnitNamed(name.substr(bracket));
  if (!scalar || !unit) {
    throw nb::type_error("not the name of a supported scalar type");
  }
  type.scalar = *scalar;
  type.unit = *unit;
  return type;
}

TypeRef scalarFrom(const nb::tuple& d) {
  const Type element = withDescribedElement({}, d[1]);
  return nb::cast<bool>(d[2]) ? scalarType(element.scalar, Mark::Weak) : elementType(element);
}

TypeRef arrayFrom(const nb::tuple& d) {
  return makeType(withDescribedElement(
      {.kind = Kind::Array,
       .rank = nb::cast<int>(d[2]),
       .layout = static_cast<Layout>(kLayouts.find(nb::cast<std::string_view>(d[3]))),
       .access = nb::cast<bool>(d[4]) ? Access::ReadOnly : Access::Writable,
       .isAligned = nb::cast<bool>(d[5]),
       .isSwapped = nb::cast<bool>(d[6])},
      d[1]));
}

} // namespace

nb::tuple describe(const Type& type) {
  if (type.object && type.is(Kind::Scalar)) {
    return nb::make_tuple("int_enum", unwrap(type.object));
  }
  if (type.object && type.is(Kind::Tuple)) {
    return nb::make_tuple("named_tuple", describe(type.items), unwrap(type.object));
  }
  switch (type.kind) {
  case Kind::Scalar:
  case Kind::Record: return nb::make_tuple("scalar", describeElement(type), type.isWeak());
  case Kind::Array:
    return nb::make_tuple("array", describeElement(type), type.rank,
                          kLayouts.substr(static_cast<int>(type.layout), 1),
                          type.access != Access::Writable, type.isAligned, type.isSwapped);
  case Kind::Buffer:
    return nb::make_tuple("buffer", type.access != Access::Writable, type.text,
                          describeElement(type), type.rank);
  case Kind::Text: return nb::make_tuple(isBytes(type) ? "bytes" : "text");
  case Kind::Tuple: return nb::make_tuple("tuple", describe(type.items));
  case Kind::List:
    return nb::make_tuple("list", describe(*type.items[0]), type.text,
                          type.access == Access::Frozen);
  case Kind::Struct: return nb::make_tuple("struct", unwrap(type.object), describe(type.items));
  case Kind::Choice:
    if (isGenerator(type)) {
      const Types parts = {yieldedBy(type), type.items[0]->items[kReturned]};
      return nb::make_tuple("coroutine", nameOf(type), describe(parts));
    }
    [[fallthrough]];
  case Kind::Closure: return nb::make_tuple("function", nameOf(type));
  case Kind::Coroutine: return nb::make_tuple("coroutine", nameOf(type), describe(type.items));
  case Kind::Cell: return nb::make_tuple("cell");
  case Kind::Cursor: return nb::make_tuple("cursor", type.text);
  case Kind::Unbound: return nb::make_tuple("undefined");
  case Kind::Slice: return nb::make_tuple("slice", describe(type.items));
  case Kind::Optional: return nb::make_tuple("optional", describe(*type.items[0]));
  case Kind::None: return nb::make_tuple("none");
  case Kind::Range: return nb::make_tuple("range");
  case Kind::Generator: return nb::make_tuple("generator");
  case Kind::String: return nb::make_tuple("str", type.text);
  case Kind::DType: return nb::make_tuple("dtype", describeElement(type), type.isSwapped);
  case Kind::Object: return nb::make_tuple("object", unwrap(type.object));
  default: return nb::make_tuple("other", nameOf(type));
  }
}

nb::tuple describe(const Types& types) {
  nb::list items;
  for (const TypeRef& type : types) {
    items.append(describe(*type));
  }
  return nb::tuple(items);
}

TypeRef typeFrom(nb::handle description) {
  const auto d = nb::cast<nb::tuple>(description);
  const auto tag = nb::cast<std::string_view>(d[0]);
  if (tag == "scalar") {
    return scalarFrom(d);
  }
  if (tag == "array") {
    return arrayFrom(d);
  }
  if (tag == "tuple" || tag == "slice") {
    return makeType(tag == "tuple" ? Kind::Tuple : Kind::Slice, typesFrom(d[1]));
  }
  if (tag == "named_tuple") {
    return makeType({.kind = Kind::Tuple, .object = wrap(d[2]), .items = typesFrom(d[1])});
  }
  if (tag == "int_enum") {
    return makeType(
        {.kind = Kind::Scalar, .scalar = Scalar::Int64, .mark = Mark::Weak, .object = wrap(d[1])});
  }
  if (tag == "list") {
    return makeType({.kind = Kind::List,
                     .access = nb::cast<bool>(d[3]) ? Access::Frozen : Access::Writable,
                     .text = nb::cast<std::string>(d[2]),
                     .items = {typeFrom(d[1])}});
  }
  if (tag == "struct") {
    return makeType({.kind = Kind::Struct, .object = wrap(d[1]), .items = typesFrom(d[2])});
  }
  if (tag == "cell") {
    return makeType(Kind::Cell);
  }
  if (tag == "undefined") {
    return makeType(Kind::Unbound);
  }
  if (tag == "optional") {
    return makeType(Kind::Optional, {typeFrom(d[1])});
  }
  if (tag == "none" || tag == "range") {
    return makeType(tag == "none" ? Kind::None : Kind::Range);
  }
  if (tag == "generator") {
    return makeType(Kind::Generator);
  }
  if (tag == "str") {
    return stringType(nb::cast<std::string>(d[1]));
  }
  if (tag == "dtype") {
    return makeType(
        withDescribedElement({.kind = Kind::DType, .isSwapped = nb::cast<bool>(d[2])}, d[1]));
  }
  if (tag == "buffer") {
    return makeType(
        withDescribedElement({.kind = Kind::Buffer,
                              .rank = nb::cast<int>(d[4]),
                              .access = nb::cast<bool>(d[1]) ? Access::ReadOnly : Access::Writable,
                              .text = nb::cast<std::string>(d[2])},
                             d[3]));
  }
  if (tag == "text" || tag == "bytes") {
    return textType(tag == "bytes");
  }
  if (tag == "object") {
    return objectType(wrap(d[1]));
  }
  throw nb::type_error("this type cannot be written in a signature");
}

Types typesFrom(nb::handle descriptions) {
  Types types;
  for (const nb::handle description : descriptions) {
    types.push_back(typeFrom(description));
  }
  return types;
}

} // namespace mulga::python
