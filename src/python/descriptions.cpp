#include "python/descriptions.h"

namespace mulga::python {
namespace {

using namespace infer;

constexpr std::string_view kLayouts = "CFA";

Scalar scalarFrom(nb::handle name) {
  if (const auto scalar = scalarNamed(nb::cast<std::string_view>(name))) {
    return *scalar;
  }
  throw nb::type_error("not the name of a supported scalar type");
}

TypeRef arrayFrom(const nb::tuple& d) {
  return makeType({.kind = Kind::Array,
                   .scalar = scalarFrom(d[1]),
                   .rank = nb::cast<int>(d[2]),
                   .layout = static_cast<Layout>(kLayouts.find(nb::cast<std::string_view>(d[3]))),
                   .access = nb::cast<bool>(d[4]) ? Access::ReadOnly : Access::Writable,
                   .isAligned = nb::cast<bool>(d[5]),
                   .isSwapped = nb::cast<bool>(d[6])});
}

} // namespace

nb::tuple describe(const Type& type) {
  const std::string_view scalar = nameOf(type.scalar);
  switch (type.kind) {
  case Kind::Scalar: return nb::make_tuple("scalar", scalar, type.isWeak());
  case Kind::Array:
    return nb::make_tuple("array", scalar, type.rank,
                          kLayouts.substr(static_cast<int>(type.layout), 1),
                          type.access != Access::Writable, type.isAligned, type.isSwapped);
  case Kind::Tuple: return nb::make_tuple("tuple", describe(type.items));
  case Kind::Slice: return nb::make_tuple("slice", describe(type.items));
  case Kind::Optional: return nb::make_tuple("optional", describe(*type.items[0]));
  case Kind::None: return nb::make_tuple("none");
  case Kind::Range: return nb::make_tuple("range");
  case Kind::String: return nb::make_tuple("str", type.text);
  case Kind::DType: return nb::make_tuple("dtype", scalar, type.isSwapped);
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
    return scalarType(scalarFrom(d[1]), nb::cast<bool>(d[2]) ? Mark::Weak : Mark::Strong);
  }
  if (tag == "array") {
    return arrayFrom(d);
  }
  if (tag == "tuple" || tag == "slice") {
    return makeType(tag == "tuple" ? Kind::Tuple : Kind::Slice, typesFrom(d[1]));
  }
  if (tag == "optional") {
    return makeType(Kind::Optional, {typeFrom(d[1])});
  }
  if (tag == "none" || tag == "range") {
    return makeType(tag == "none" ? Kind::None : Kind::Range);
  }
  if (tag == "str") {
    return stringType(nb::cast<std::string>(d[1]));
  }
  if (tag == "dtype") {
    return makeType(
        {.kind = Kind::DType, .scalar = scalarFrom(d[1]), .isSwapped = nb::cast<bool>(d[2])});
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
