#include "infer/value.h"

namespace mulga::infer {

Values Value::items() const {
  // A type's own leaves come first, so the items are counted off from the end.
  Values result(type->items.size());
  auto end = leaves.end();
  for (std::size_t i = result.size(); i-- > 0;) {
    const auto begin = end - std::ssize(type->items[i]->leaves);
    result[i] = {type->items[i], {begin, end}};
    end = begin;
  }
  return result;
}

Value Value::item(std::size_t index) const {
  auto end = leaves.end();
  for (std::size_t i = index + 1; i < type->items.size(); ++i) {
    end -= std::ssize(type->items[i]->leaves);
  }
  return {type->items[index], {end - std::ssize(type->items[index]->leaves), end}};
}

Value noneValue() {
  return {makeType(Kind::None), {}};
}

Value compose(Type shape, const Values& items, ir::Values ownLeaves) {
  shape.items = typesOf(items);
  const ir::Values itemLeaves = leavesOf(items);
  ownLeaves.insert(ownLeaves.end(), itemLeaves.begin(), itemLeaves.end());
  return {makeType(std::move(shape)), std::move(ownLeaves)};
}

Value displaysAsTuples(const Value& value) {
  if (!value.is(Kind::Display) &&
      !(value.is(Kind::Tuple) && containsKind(*value.type, Kind::Display))) {
    return value;
  }
  Values items = value.items();
  for (Value& item : items) {
    item = displaysAsTuples(item);
  }
  return tupleOf(items);
}

Types typesOf(const Values& values) {
  Types types;
  types.reserve(values.size());
  for (const Value& value : values) {
    types.push_back(value.type);
  }
  return types;
}

ir::Values leavesOf(const Values& values) {
  ir::Values leaves;
  for (const Value& value : values) {
    leaves.insert(leaves.end(), value.leaves.begin(), value.leaves.end());
  }
  return leaves;
}

} // namespace mulga::infer
