#include "infer/attributes.h"

#include "infer/arrays.h"
#include "infer/calls.h"
#include "infer/convert.h"
#include "infer/exceptions.h"
#include "infer/extensions.h"
#include "infer/hints.h"
#include "infer/promotion.h"
#include "infer/texts.h"

#include <algorithm>
#include <array>

namespace mulga::infer {
namespace {

Value tupleOfIntegers(const ir::Values& leaves) {
  Values items;
  for (const ir::ValueId leaf : leaves) {
    items.push_back(pythonInt(leaf));
  }
  return tupleOf(items);
}

/// The attributes that arrays share with NumPy's scalars.
std::optional<Value> elementAttribute(Emitter& e, const Type& type, const std::string& name) {
  if (name == "dtype") {
    return Value{dtypeType(type), {}};
  }
  if (name == "ndim" || name == "itemsize") {
    return e.integer(name == "ndim" ? type.rank : itemSize(type));
  }
  return std::nullopt;
}

std::optional<Value> arrayAttribute(Emitter& e, const Value& array, const std::string& name) {
  if (name == "shape" || name == "strides") {
    const ArrayView view = openArray(e, array);
    return tupleOfIntegers(name == "shape" ? view.shape : view.strides);
  }
  const Scalar element = array.type->scalar;
  if ((name == "real" || name == "imag") && isComplex(element)) {
    ArrayView view = openArray(e, array);
    view.type.scalar = realPart(element);
    view.type.layout = Layout::Any;
    view.data =
        e.b.offset(view.data, e.b.i64(name == "real" ? 0 : 1), e.b.i64(itemSize(element) / 2));
    return closeArray(view);
  }
  return elementAttribute(e, *array.type, name);
}

std::optional<Value> scalarAttribute(Emitter& e, const Value& scalar, const std::string& name) {
  if ((name != "real" && name != "imag") || isTime(scalar.type->scalar)) {
    return elementAttribute(e, *scalar.type, name);
  }
  if (scalar.type->scalar == Scalar::Bool && scalar.type->isWeak()) {
    return scalarAttribute(e, cast(e, scalar, Scalar::Int64, Mark::Weak), name);
  }
  const Scalar part = realPart(scalar.type->scalar);
  ir::ValueId leaf = scalar.leaf();
  if (name == "imag") {
    leaf = isComplex(scalar.type->scalar) ? scalar.leaves[1] : e.b.zero(machineType(part));
  }
  return scalarValue(part, scalar.type->mark, leaf);
}

std::optional<Value> boundAttribute(const Value& owner, const std::string& name) {
  static constexpr std::array<std::string_view, 3> kBounds = {"start", "stop", "step"};
  const std::size_t position = std::ranges::find(kBounds, name) - kBounds.begin();
  if (position == kBounds.size()) {
    return std::nullopt;
  }
  return owner.is(Kind::Range) ? pythonInt(owner.leaves[position]) : owner.item(position);
}

std::optional<Value> fieldAttribute(Emitter& e, const Value& tuple, const std::string& name) {
  if (!tuple.type->object) {
    return std::nullopt;
  }
  const Types fields = e.host.attribute(objectType(tuple.type->object), "_fields").type->items;
  const auto field = std::ranges::find(fields, name, [](const TypeRef& f) { return f->text; });
  return field == fields.end() ? std::nullopt : std::optional(tuple.item(field - fields.begin()));
}

std::optional<Value> builtinAttribute(Emitter& e, const Value& owner, const std::string& name) {
  switch (owner.type->kind) {
  case Kind::Array: return arrayAttribute(e, owner, name);
  case Kind::Scalar: return scalarAttribute(e, owner, name);
  case Kind::Record: return elementAttribute(e, *owner.type, name);
  case Kind::Tuple: return fieldAttribute(e, owner, name);
  case Kind::Range:
  case Kind::Slice: return boundAttribute(owner, name);
  case Kind::DType: return e.materialize(e.host.attribute(owner.type, name));
  default: return std::nullopt;
  }
}

} // namespace

Value getAttribute(Emitter& e, const Value& owner, const std::string& name) {
  const Value value = formatted(e, unwrap(e, owner));
  if (auto result = builtinAttribute(e, value, name)) {
    return *result;
  }
  if (auto result = exceptionAttribute(e, value, name)) {
    return *result;
  }
  if (auto result = tryExtendedAttribute(e, value, name)) {
    return *result;
  }
  if (const Object getter = e.host.resolveAttribute(value.type, name)) {
    return callLibrary(e, getter, {.values = {value}});
  }
  if (value.is(Kind::Object)) {
    return e.materialize(e.libraryDepth > 0 ? e.host.attribute(value.type, name)
                                            : e.compilation.frozenAttribute(value.type, name));
  }
  const bool isDisplay = value.is(Kind::Display);
  if (e.host.hasMethod(isDisplay ? displaysAsLists(makeType(Kind::Display)) : value.type, name)) {
    return compose({.kind = Kind::Method, .text = name}, {value});
  }
  const Constant type =
      e.host.typeObject(isDisplay ? displaysAsLists(makeType(Kind::Display)) : value.type);
  throw TypingFailure(nameOf(*value.type) + " has no attribute '" + name + "' in compiled code",
                      hintFrom(e.host, "for_attribute", {type, {stringType(name)}}));
}

} // namespace mulga::infer
