// Iteration. A *sequence* has a length and random access, so a loop over any mix of
// `range`, `enumerate`, `zip` and `reversed` has a single index. It is a counted loop unless it
// reads a list, whose length is looked at anew each time. Any other iterable is a *cursor*, which
// the library defines.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// A sequence or a cursor. Unwraps an optional, and refuses what cannot be iterated.
Value asIterable(Emitter& e, const Value& value);
/// The same, but reads a cursor into a list.
Value asSequence(Emitter& e, const Value& value);

ir::ValueId lengthOf(Emitter& e, const Value& sequence);
/// The position must be in range.
Value itemAt(Emitter& e, const Value& sequence, ir::ValueId position);

/// The number of items at most, if the type alone limits it.
std::optional<std::int64_t> lengthLimit(const Type& sequence);
/// Whether items differ in type, so that a loop over them must be unrolled.
bool needsUnrolling(const Type& iterator);
/// Whether iterating uses the value up, as it does for Python's iterators.
bool isSinglePass(const Type& type);

Value makeIterator(Emitter& e, const Value& iterable);
/// How many of an iterator's first leaves change as it advances.
std::size_t positionLeaves(const Type& iterator);
ir::ValueId hasNext(Emitter& e, Value& iterator);
/// Returns the next item, and advances the iterator.
Value takeNext(Emitter& e, Value& iterator);

/// The items of a sequence that must have exactly `count`.
Values unpack(Emitter& e, const Value& value, int count);
/// The items of a tuple or a list display, for `*`.
Values spread(Emitter& e, const Value& value);

} // namespace mulga::infer
