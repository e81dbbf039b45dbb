#include "infer/grids.h"

#include "infer/calls.h"
#include "infer/iteration.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;

/// A grid's items.
enum Part : std::uint8_t { kState, kFirstIndex, kShape };

} // namespace

Value makeGrid(Emitter& e, Type type, const Value& state, const Value& shape) {
  Values extents;
  for (const ValueId extent : shape.leaves) {
    extents.push_back(pythonInt(extent));
  }
  const Values zeros(extents.size(), pythonInt(e.b.i64(0)));
  return compose(std::move(type), {state, tupleOf(zeros), tupleOf(extents)});
}

ValueId gridLength(Emitter& e, const Value& grid) {
  ValueId length = e.b.i64(1);
  for (const ValueId extent : grid.item(kShape).leaves) {
    length = e.b.mul(length, extent);
  }
  return length;
}

Value gridItemAt(Emitter& e, const Value& grid, ValueId position) {
  const ir::Values shape = grid.item(kShape).leaves;
  const auto isFixed = [&](ValueId extent) { return e.b.fn.intValue(extent) == 1; };
  const auto slowest = std::ranges::find_if_not(shape, isFixed) - shape.begin();
  Value index = grid.item(kFirstIndex);
  for (auto axis = std::ssize(shape) - 1; axis > slowest; --axis) {
    index.leaves[axis] = e.b.binary(Op::URem, position, shape[axis]);
    position = e.b.binary(Op::UDiv, position, shape[axis]);
  }
  if (slowest < std::ssize(shape)) {
    index.leaves[slowest] = position;
  }
  return callLibrary(e, grid.type->object, {.values = {grid.item(kState), index}});
}

ir::Values outerExtents(const Value& sequence) {
  if (sequence.is(Kind::Enumerate)) {
    return outerExtents(sequence.item(0));
  }
  ir::Values extents = sequence.is(Kind::Grid) ? sequence.item(kShape).leaves : ir::Values();
  if (!extents.empty()) {
    extents.pop_back();
  }
  return extents;
}

Value fixAxis(Emitter& e, const Value& sequence, std::size_t axis, ValueId index) {
  Values items = sequence.items();
  if (sequence.is(Kind::Enumerate)) {
    items[0] = fixAxis(e, items[0], axis, index);
    items[1].leaves[0] = e.b.add(items[1].leaf(), e.b.mul(index, lengthOf(e, items[0])));
  } else {
    items[kFirstIndex].leaves[axis] = index;
    items[kShape].leaves[axis] = e.b.i64(1);
  }
  return compose(*sequence.type, items);
}

} // namespace mulga::infer
