// Arrays: their parts, their elements, and making them.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// An array with all its strides spelled out, whatever its layout.
struct ArrayView {
  /// Its rank is set from `shape` when the view is closed.
  Type type;
  ir::ValueId owner = ir::kNone;
  ir::ValueId data = ir::kNone;
  ir::Values shape;
  ir::Values strides;
};

ArrayView openArray(Emitter& e, const Value& array);
Value closeArray(const ArrayView& view);

/// Reads or writes the element at `view.data`.
Value loadElement(Emitter& e, const ArrayView& view);
void storeElement(Emitter& e, const ArrayView& view, const Value& scalar);

/// The type that each part of an element has in memory, and the conversions from and to those
/// parts.
ir::Type storageType(const Type& array);
Value decodeElement(Emitter& e, const Type& array, const ir::Values& parts);
ir::Values encodeElement(Emitter& e, const Type& array, const Value& scalar);

/// Its operand is the number of bytes.
ir::DetailPtr noMemoryError();

/// Raises, or refuses to compile, if the array must not be written.
void requireWritable(Emitter& e, const Type& array);

/// `dtype` is of that kind, and `shape` holds int64 values that are still to be checked.
Value allocateArray(Emitter& e, const ir::Values& shape, const Type& dtype, Layout layout,
                    bool zeroed);

} // namespace mulga::infer
