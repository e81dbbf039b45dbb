#include "infer/convert.h"

#include "infer/arrays.h"
#include "infer/choices.h"
#include "infer/exceptions.h"
#include "infer/extensions.h"
#include "infer/foreign_calls.h"
#include "infer/function_values.h"
#include "infer/lists.h"
#include "infer/merge.h"
#include "infer/texts.h"
#include "infer/times.h"

#include <limits>

namespace mulga::infer {
namespace {

using ir::Op;

ir::ValueId floatToInteger(ir::Builder& b, ir::ValueId value, Scalar target) {
  if (target == Scalar::UInt64) {
    // A negative value wraps, as it does for the narrower unsigned types.
    const ir::ValueId isNegative = b.binary(Op::FLt, value, b.zero(b.typeOf(value)));
    return b.select(isNegative, b.convert(Op::FToSI, value, ir::Type::I64),
                    b.convert(Op::FToUI, value, ir::Type::I64));
  }
  // These are the widths that a C compiler converts through.
  const bool isWide = target == Scalar::Int64 || target == Scalar::UInt32;
  const ir::ValueId whole = b.convert(Op::FToSI, value, isWide ? ir::Type::I64 : ir::Type::I32);
  return b.convert(Op::Trunc, whole, machineType(target));
}

ir::ValueId castReal(ir::Builder& b, ir::ValueId value, Scalar source, Scalar target) {
  const ir::Type type = machineType(target);
  if (source == target) {
    return value;
  }
  if (target == Scalar::Bool) {
    return b.binary(isFloat(source) ? Op::FNe : Op::Ne, value, b.zero(b.typeOf(value)));
  }
  if (isFloat(source)) {
    return isFloat(target) ? b.convert(Op::FCast, value, type) : floatToInteger(b, value, target);
  }
  if (isFloat(target)) {
    return b.convert(isSigned(source) ? Op::SIToF : Op::UIToF, value, type);
  }
  if (ir::bitWidth(type) < ir::bitWidth(b.typeOf(value))) {
    return b.convert(Op::Trunc, value, type);
  }
  return b.convert(isSigned(source) ? Op::SExt : Op::ZExt, value, type);
}

/// To an optional or a maybe-bound variable, whose empty form is `absent`.
Value convertToWrapper(Emitter& e, const Value& value, const TypeRef& target, Kind absent) {
  if (value.is(absent)) {
    return zeroValue(e, target);
  }
  const bool isWrapped = value.is(target->kind);
  if (isWrapped && containsKind(*value.type, Kind::Format)) {
    // Formatting may raise, so it must not run on the zeros of what is absent.
    const auto present = [&] { return convertToWrapper(e, value.item(0), target, absent); };
    return choose(e, value.leaf(), present, [&] { return zeroValue(e, target); });
  }
  Value result = convert(e, isWrapped ? value.item(0) : value, target->items[0]);
  result.leaves.insert(result.leaves.begin(), isWrapped ? value.leaf() : e.b.boolean(true));
  result.type = target;
  return result;
}

Value convertItems(Emitter& e, const Value& value, const TypeRef& target) {
  Values items = value.items();
  const auto itemLeaves = std::ssize(leavesOf(items));
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = convert(e, items[i], target->items[i]);
  }
  return compose(*target, items, {value.leaves.begin(), value.leaves.end() - itemLeaves});
}

} // namespace

Value cast(Emitter& e, const Value& value, Scalar target, Mark mark) {
  const Scalar source = isTime(value.type->scalar) ? Scalar::Int64 : realPart(value.type->scalar);
  const Scalar part = realPart(target);
  const bool hasImaginary = isComplex(value.type->scalar);
  Value result{scalarType(target, mark), {castReal(e.b, value.leaf(), source, part)}};
  if (isComplex(target)) {
    result.leaves.push_back(hasImaginary ? castReal(e.b, value.leaves[1], source, part)
                                         : e.b.zero(machineType(part)));
  } else if (target == Scalar::Bool && hasImaginary) {
    result.leaves[0] =
        e.b.binary(Op::Or, result.leaf(), castReal(e.b, value.leaves[1], source, part));
  }
  return result;
}

Value castToElement(Emitter& e, const Value& value, const Type& target) {
  return isTime(target.scalar) ? castToTime(e, value, target)
                               : cast(e, value, target.scalar, target.mark);
}

ir::ValueId clampToInt64(Emitter& e, const Value& value) {
  if (value.type->scalar == Scalar::UInt64) {
    return e.b.binary(Op::UMin, value.leaf(), e.b.i64(std::numeric_limits<std::int64_t>::max()));
  }
  return cast(e, value, Scalar::Int64).leaf();
}

Value zeroValue(Emitter& e, const TypeRef& type) {
  Value value{type, {}};
  for (const ir::Type leaf : type->leaves) {
    value.leaves.push_back(e.b.zero(leaf));
  }
  return value;
}

Value convert(Emitter& e, const Value& value, const TypeRef& target) {
  if (equal(*value.type, *target)) {
    return value;
  }
  if (convertsToVoidPointer(*value.type, *target)) {
    return toVoidPointer(e, value, target);
  }
  if (convertsToFunctionValue(*value.type, *target)) {
    return toFunctionValue(e, value, target);
  }
  switch (target->kind) {
  case Kind::Consumed: return {target, {}};
  case Kind::MaybeBound: return convertToWrapper(e, value, target, Kind::Unbound);
  case Kind::Optional: return convertToWrapper(e, value, target, Kind::None);
  case Kind::Scalar:
    return target->object ? Value{target, unwrap(e, value).leaves}
                          : castToElement(e, unwrapScalar(e, value), *target);
  case Kind::Text: return asText(e, unwrap(e, value));
  case Kind::Record:
  case Kind::Buffer: return {target, unwrap(e, value).leaves};
  case Kind::Array: {
    ArrayView view = openArray(e, unwrap(e, value));
    view.type = *target;
    return closeArray(view);
  }
  case Kind::Caught: return toCaught(e, unwrap(e, value), target);
  case Kind::Choice: return convertToChoice(e, unwrap(e, value), target);
  case Kind::Coroutine: return {target, unwrap(e, value).leaves};
  case Kind::List: return convertList(unwrap(e, value), target);
  default: return convertItems(e, unwrap(e, value), target);
  }
}

Value unwrap(Emitter& e, const Value& value) {
  if (!value.is(Kind::Optional)) {
    return value;
  }
  e.check(value.leaf(), "TypeError", "expected " + nameOf(value.type->items) + ", got None");
  return value.item(0);
}

Value unwrapScalar(Emitter& e, const Value& value) {
  Value content = unwrap(e, value);
  if (content.is(Kind::Array) && content.type->rank == 0) {
    return loadElement(e, openArray(e, content));
  }
  return withoutEnum(std::move(content));
}

Value select(Emitter& e, ir::ValueId condition, const Value& ifTrue, const Value& ifFalse) {
  Value result = ifTrue;
  for (std::size_t i = 0; i < result.leaves.size(); ++i) {
    result.leaves[i] = e.b.select(condition, ifTrue.leaves[i], ifFalse.leaves[i]);
  }
  return result;
}

} // namespace mulga::infer
