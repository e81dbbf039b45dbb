#include "infer/arrays.h"

#include "infer/convert.h"
#include "infer/read_only.h"
#include "infer/sites.h"
#include "infer/texts.h"

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;

ir::Values denseStrides(ir::Builder& b, const ir::Values& shape, const Type& type) {
  const int rank = static_cast<int>(shape.size());
  ir::Values strides(rank);
  ValueId stride = b.i64(itemSize(type));
  for (int step = 0; step < rank; ++step) {
    const int axis = type.layout == Layout::C ? rank - 1 - step : step;
    strides[axis] = stride;
    if (step + 1 < rank) {
      stride = b.mul(stride, shape[axis]);
    }
  }
  return strides;
}

ValueId partAddress(ir::Builder& b, const ArrayView& view, int part) {
  return b.offset(view.data, b.i64(part), b.i64(itemSize(realPart(view.type.scalar))));
}

std::uint16_t accessFlags(const Type& array) {
  return array.isAligned ? 0 : ir::Unaligned;
}

/// The exact product may not fit in 64 bits, so it is first estimated in floating point. Empty axes
/// are left out, since the strides must not overflow either.
void checkTotalSize(Emitter& e, const ir::Values& shape, int itemSize) {
  constexpr double kMostBytes = 0x1p62;
  ir::Builder& b = e.b;
  ValueId estimate = b.fn.floatConstant(ir::Type::F64, itemSize);
  for (const ValueId extent : shape) {
    const ValueId factor = b.binary(Op::SMax, extent, b.i64(1));
    estimate = b.binary(Op::FMul, estimate, b.convert(Op::SIToF, factor, ir::Type::F64));
  }
  e.check(b.binary(Op::FLt, estimate, b.fn.floatConstant(ir::Type::F64, kMostBytes)), "ValueError",
          "array is too big");
}

/// Empty unless the elements are strings or bytes in the native byte order.
std::optional<Value> loadText(Emitter& e, const ArrayView& view) {
  const std::string& name = view.type.record->name;
  if (!name.starts_with("<U") && !name.starts_with("|S")) {
    return std::nullopt;
  }
  ArrayView element = view;
  element.shape = element.strides = {};
  element.type.access = Access::Locked;
  const bool areBytes = name.starts_with("|S");
  return callTextIntrinsic(e, "call_text",
                           {{stringType("load_element"), {}},
                            {textType(areBytes), {}},
                            closeArray(element),
                            e.integer(itemSize(view.type)),
                            e.integer(areBytes ? 1 : sizeof(char32_t))});
}

/// A record refers to its element. Anything else is a value, so it refers to a copy.
Value loadRecord(Emitter& e, const ArrayView& view) {
  if (view.type.record->hasFields) {
    return {elementType(view.type), {view.owner, view.data}};
  }
  if (auto text = loadText(e, view)) {
    return *text;
  }
  const Value copy = allocateArray(e, {}, view.type, Layout::C, false);
  e.b.emit(Op::Runtime, ir::Type::Void,
           {copy.leaves[0], copy.leaves[1], view.owner, view.data, e.b.i64(itemSize(view.type))}, 1,
           std::make_shared<ir::Detail>("mulga_copy_bytes"));
  return {elementType(*copy.type), copy.leaves};
}

} // namespace

ir::Type storageType(const Type& array) {
  if (array.scalar == Scalar::Bool) {
    return ir::Type::I8;
  }
  const ir::Type type = machineType(array.scalar);
  return array.isSwapped ? ir::integerOfWidth(ir::bitWidth(type)) : type;
}

ir::DetailPtr noMemoryError() {
  return builtinError("MemoryError", "Unable to allocate {0} bytes for an array");
}

ArrayView openArray(Emitter& e, const Value& array) {
  ArrayView view{.type = *array.type, .owner = array.leaves[0], .data = array.leaves[1]};
  const auto shape = array.leaves.begin() + 2;
  for (int axis = 0; axis < view.type.rank; ++axis) {
    view.shape.push_back(e.b.convert(Op::Extent, shape[axis], ir::Type::I64));
  }
  view.strides = view.type.layout == Layout::Any
                     ? ir::Values(shape + view.type.rank, array.leaves.end())
                     : denseStrides(e.b, view.shape, view.type);
  return view;
}

Value closeArray(const ArrayView& view) {
  Type type = view.type;
  type.rank = static_cast<int>(view.shape.size());
  Value array{makeType(std::move(type)), {view.owner, view.data}};
  array.leaves.insert(array.leaves.end(), view.shape.begin(), view.shape.end());
  if (array.type->layout == Layout::Any) {
    array.leaves.insert(array.leaves.end(), view.strides.begin(), view.strides.end());
  }
  return array;
}

Value loadElement(Emitter& e, const ArrayView& view) {
  if (view.type.scalar == Scalar::Record) {
    return loadRecord(e, view);
  }
  ir::Values parts;
  for (int part = 0; part < (isComplex(view.type.scalar) ? 2 : 1); ++part) {
    const ValueId address = partAddress(e.b, view, part);
    parts.push_back(e.b.emit({.op = Op::Load,
                              .type = storageType(view.type),
                              .flags = accessFlags(view.type),
                              .args = {view.owner, address}}));
  }
  return decodeElement(e, view.type, parts);
}

Value decodeElement(Emitter& e, const Type& array, const ir::Values& parts) {
  ir::Builder& b = e.b;
  const ir::Type stored = storageType(array);
  Value element{elementType(array), parts};
  const ir::Type type = element.type->leaves[0];
  for (ValueId& part : element.leaves) {
    if (type == ir::Type::I1) {
      part = b.binary(Op::Ne, part, b.zero(stored));
    } else if (array.isSwapped) {
      part = b.convert(Op::Bitcast, b.convert(Op::ByteSwap, part, stored), type);
    }
  }
  return element;
}

ir::Values encodeElement(Emitter& e, const Type& array, const Value& scalar) {
  const Scalar element = array.scalar;
  if (isComplex(scalar.type->scalar) && !isComplex(element) && element != Scalar::Bool) {
    throw TypingFailure("cannot store " + nameOf(*scalar.type) + " in an array of " +
                            std::string(nameOf(element)),
                        "take its .real or abs(), or make the array complex");
  }
  ir::Builder& b = e.b;
  const ir::Type stored = storageType(array);
  ir::Values parts = castToElement(e, scalar, array).leaves;
  for (ValueId& part : parts) {
    if (element == Scalar::Bool) {
      part = b.convert(Op::ZExt, part, stored);
    } else if (array.isSwapped) {
      part = b.convert(Op::ByteSwap, b.convert(Op::Bitcast, part, stored), stored);
    }
  }
  return parts;
}

void storeElement(Emitter& e, const ArrayView& view, const Value& scalar) {
  const ir::Values parts = encodeElement(e, view.type, scalar);
  requireWritable(e, view.type);
  const std::uint16_t flags = accessFlags(view.type) | (e.checksBounds() ? ir::Checked : 0);
  for (int part = 0; part < std::ssize(parts); ++part) {
    const ValueId address = partAddress(e.b, view, part);
    e.b.emit({.op = Op::Store, .flags = flags, .args = {view.owner, address, parts[part]}});
  }
}

void requireWritable(Emitter& e, const Type& array) {
  if (array.access == Access::Frozen) {
    throw TypingFailure("cannot write to a global array: compiled code has a frozen copy of it",
                        "pass the array as an argument");
  }
  if (array.access != Access::Writable) {
    e.raise("ValueError", kReadOnlyMessage);
  }
}

Value allocateArray(Emitter& e, const ir::Values& shape, const Type& dtype, Layout layout,
                    bool zeroed) {
  ir::Builder& b = e.b;
  ArrayView view{.type = withElement({.kind = Kind::Array, .layout = layout}, dtype)};
  ValueId bytes = b.i64(itemSize(dtype));
  for (const ValueId extent : shape) {
    // One test covers both faults. The host picks the message by the operand.
    auto error = std::make_shared<BuiltinError>();
    error->name = "ValueError";
    error->message = "array is too big: an axis of length {0}";
    error->messageIfNegative = "negative dimensions are not allowed";
    b.check(b.binary(Op::ULe, extent, b.i64(ir::kMaxExtent)), std::move(error), {extent});
    view.shape.push_back(b.convert(Op::Extent, extent, ir::Type::I64));
    bytes = b.mul(bytes, extent);
  }
  if (shape.size() > 1 || itemSize(dtype) > (std::int64_t{1} << 62) / ir::kMaxExtent) {
    checkTotalSize(e, shape, itemSize(dtype));
  }
  view.owner = b.emit(Op::Allocate, ir::Type::Ref, {bytes}, zeroed ? 1 : 0, noMemoryError());
  view.data = b.convert(Op::Data, view.owner, ir::Type::Ptr);
  return closeArray(view);
}

} // namespace mulga::infer
