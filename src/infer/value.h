// A value of the compiled language: a type, and the IR values of its leaves.
#pragma once

#include "infer/type.h"

namespace mulga::infer {

struct Value {
  TypeRef type;
  ir::Values leaves;

  [[nodiscard]] bool is(Kind kind) const { return type->is(kind); }
  [[nodiscard]] ir::ValueId leaf() const { return leaves[0]; }
  /// The values that make up a tuple, or any other type that has items.
  [[nodiscard]] std::vector<Value> items() const;
  [[nodiscard]] Value item(std::size_t index) const;
};
using Values = std::vector<Value>;

inline Value scalarValue(Scalar scalar, Mark mark, ir::ValueId leaf) {
  return {scalarType(scalar, mark), {leaf}};
}
inline Value pythonInt(ir::ValueId leaf) {
  return scalarValue(Scalar::Int64, Mark::Weak, leaf);
}
inline Value pythonBool(ir::ValueId leaf) {
  return scalarValue(Scalar::Bool, Mark::Weak, leaf);
}
Value noneValue();

/// Fills in the items of `shape`, after the leaves that are its own.
Value compose(Type shape, const Values& items, ir::Values ownLeaves = {});
inline Value tupleOf(const Values& items) {
  return compose({.kind = Kind::Tuple}, items);
}

/// Turns list displays, at any depth, into tuples.
Value displaysAsTuples(const Value& value);

Types typesOf(const Values& values);
ir::Values leavesOf(const Values& values);

} // namespace mulga::infer
