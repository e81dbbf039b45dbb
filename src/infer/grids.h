// The iterators that visit each index of a shape, such as `np.ndindex` and `a.flat`. A `for` loop
// over one becomes a nest of counted loops. Other uses reach an item by its position, and divide.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// Its items are `function(state, index)`. `shape` is a tuple of int64 values, none negative.
Value makeGrid(Emitter& e, Type type, const Value& state, const Value& shape);
ir::ValueId gridLength(Emitter& e, const Value& grid);
Value gridItemAt(Emitter& e, const Value& grid, ir::ValueId position);

/// The lengths of the loops that go around the innermost one, in a loop over the sequence.
ir::Values outerExtents(const Value& sequence);
/// What is left of such a sequence at one index of an outer axis. Earlier axes must be fixed.
Value fixAxis(Emitter& e, const Value& sequence, std::size_t axis, ir::ValueId index);

} // namespace mulga::infer
