#include "infer/iteration.h"

#include "infer/arrays.h"
#include "infer/calls.h"
#include "infer/convert.h"
#include "infer/coroutines.h"
#include "infer/extensions.h"
#include "infer/grids.h"
#include "infer/indexing.h"
#include "infer/lists.h"
#include "infer/operators.h"
#include "infer/texts.h"

#include <algorithm>
#include <span>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;

/// The sequences that an iterator or an adaptor such as `zip` reads.
std::span<const TypeRef> sourcesOf(const Type& type) {
  switch (type.kind) {
  case Kind::Enumerate:
  case Kind::Reversed: return std::span(type.items).first(1);
  case Kind::Zip:
  case Kind::Iterator: return type.items;
  default: return {};
  }
}

bool hasUnitStep(const Emitter& e, const Value& range) {
  return e.b.fn.intValue(range.leaves[2]) == 1;
}

ValueId rangeLength(Emitter& e, const Value& range) {
  if (hasUnitStep(e, range) && e.b.fn.intValue(range.leaves[0]) == 0) {
    return e.b.binary(Op::SMax, range.leaves[1], e.b.i64(0));
  }
  return e.b.emit(Op::RangeLength, ir::Type::I64, range.leaves);
}

ValueId rangeItem(Emitter& e, const Value& range, ValueId position) {
  const ir::Values& bounds = range.leaves;
  const bool isConstant = e.isConstant(range) && e.b.fn.intValue(position);
  if (isConstant || (hasUnitStep(e, range) && e.b.fn.intValue(bounds[0]) == 0)) {
    return e.b.add(bounds[0], e.b.mul(position, bounds[2]));
  }
  return e.b.emit(Op::RangeItem, ir::Type::I64, {position, bounds[0], bounds[1], bounds[2]});
}

ValueId zipLength(Emitter& e, const Value& zip) {
  ValueId shortest = ir::kNone;
  for (const Value& source : zip.items()) {
    const ValueId length = lengthOf(e, source);
    shortest = shortest == ir::kNone ? length : e.b.binary(Op::SMin, shortest, length);
  }
  return shortest == ir::kNone ? e.b.i64(0) : shortest;
}

bool readsList(const Type& sequence) {
  return sequence.is(Kind::List) ||
         std::ranges::any_of(sourcesOf(sequence), [](const TypeRef& t) { return readsList(*t); });
}

ValueId mirrored(Emitter& e, const Value& reversed, ValueId position) {
  return e.b.sub(e.b.sub(reversed.item(1).leaf(), e.b.i64(1)), position);
}

/// Nothing is left if the list has lost the item that would have come first.
ValueId reversedLength(Emitter& e, const Value& reversed) {
  const ValueId length = reversed.item(1).leaf();
  if (!readsList(*reversed.type)) {
    return length;
  }
  return e.b.select(e.b.binary(Op::SLe, length, lengthOf(e, reversed.item(0))), length, e.b.i64(0));
}

/// Whether there is an item at the position now, as the lists may have changed.
ValueId reaches(Emitter& e, const Value& sequence, ValueId position) {
  if (sequence.is(Kind::List) && !hasItemType(*sequence.type)) {
    return e.b.boolean(false);
  }
  if (sequence.is(Kind::List) || !readsList(*sequence.type)) {
    return e.b.binary(Op::ULt, position, lengthOf(e, sequence));
  }
  if (sequence.is(Kind::Reversed)) {
    return reaches(e, sequence.item(0), mirrored(e, sequence, position));
  }
  ValueId all = e.b.boolean(true);
  for (std::size_t i = 0; i < sourcesOf(*sequence.type).size(); ++i) {
    all = e.b.binary(Op::And, all, reaches(e, sequence.item(i), position));
  }
  return all;
}

enum CursorPart : std::uint8_t { kPosition, kState, kAdvance, kTake };

/// Calls one of the cursor's functions, moves it to the position that comes back, and returns what
/// comes with that.
Value moveCursor(Emitter& e, Value& cursor, CursorPart function) {
  const Value position = cursor.item(kPosition);
  const Value pair = call(e, cursor.item(function), {.values = {cursor.item(kState), position}});
  std::ranges::copy(convert(e, pair.item(1), position.type).leaves, cursor.leaves.begin());
  return pair.item(0);
}

Value iterateStruct(Emitter& e, const Value& value) {
  const Object iter = e.host.builtin("iter").type->object;
  const Object implementation = e.host.resolveCall(iter, {.types = {value.type}});
  if (!implementation) {
    throw TypingFailure("cannot iterate over " + nameOf(*value.type));
  }
  return asIterable(e, callLibrary(e, implementation, {.values = {value}}));
}

/// Reads no further than Python does, as the cursor may have no end.
Values unpackCursor(Emitter& e, Value cursor, int count) {
  const std::string expected = "(expected " + std::to_string(count);
  Values items;
  for (int i = 0; i < count; ++i) {
    const std::string message =
        "not enough values to unpack " + expected + ", got " + std::to_string(i) + ")";
    const ValueId isFound = hasNext(e, cursor);
    if (e.b.fn.intValue(isFound) == 0) {
      e.raise("ValueError", message);
    }
    e.check(isFound, "ValueError", message);
    items.push_back(takeNext(e, cursor));
  }
  e.check(e.b.negate(hasNext(e, cursor)), "ValueError",
          "too many values to unpack " + expected + ")");
  return items;
}

} // namespace

Value asIterable(Emitter& e, const Value& value) {
  Value content = unwrap(e, value);
  if (content.is(Kind::Cursor)) {
    return content;
  }
  if (isGenerator(*content.type)) {
    return callIteratorFunction(e, "cursor_of", {content});
  }
  if (content.is(Kind::Struct) || content.is(Kind::Object)) {
    if (auto items = tryExtendedCall(e, e.host.builtin("iter").type->object, {{content}})) {
      return asIterable(e, *items);
    }
  }
  if (content.is(Kind::Text) || isString(*content.type)) {
    return asText(e, content);
  }
  if (content.is(Kind::Struct) || content.is(Kind::Buffer)) {
    return iterateStruct(e, content);
  }
  if (content.is(Kind::Display)) {
    return tupleOf(content.items());
  }
  if (content.is(Kind::Record) && content.type->record->hasFields) {
    return call(e, e.materialize(e.host.builtin("tuple")), {.values = {content}});
  }
  const bool isIterable = content.is(Kind::Tuple) || content.is(Kind::Range) ||
                          content.is(Kind::Enumerate) || content.is(Kind::Zip) ||
                          content.is(Kind::Reversed) || content.is(Kind::List) ||
                          content.is(Kind::Grid) || content.type->rank > 0;
  if (!isIterable) {
    throw TypingFailure("cannot iterate over " + nameOf(*content.type),
                        content.type->isIntegral() ? "to count up to n, use range(n)"
                                                   : "use an array, a list, a tuple or a range");
  }
  return content;
}

Value asSequence(Emitter& e, const Value& value) {
  Value iterable = asIterable(e, value);
  if (!iterable.is(Kind::Cursor)) {
    return iterable;
  }
  return call(e, e.materialize(e.host.builtin("list")), {.values = {iterable}});
}

ValueId lengthOf(Emitter& e, const Value& sequence) {
  switch (sequence.type->kind) {
  case Kind::Tuple: return e.b.i64(std::ssize(sequence.type->items));
  case Kind::Array: return openArray(e, sequence).shape[0];
  case Kind::Range: return rangeLength(e, sequence);
  case Kind::Text: return textLength(e, sequence);
  case Kind::Zip: return zipLength(e, sequence);
  case Kind::List: return listLength(e, sequence);
  case Kind::Grid: return gridLength(e, sequence);
  case Kind::Reversed: return reversedLength(e, sequence);
  default: return lengthOf(e, sequence.item(0));
  }
}

Value itemAt(Emitter& e, const Value& sequence, ValueId position) {
  switch (sequence.type->kind) {
  case Kind::Tuple: return tupleItemAt(e, sequence, position);
  case Kind::Array: return arrayItemAt(e, sequence, position);
  case Kind::Text: return textItemAt(e, sequence, position);
  case Kind::Range: return pythonInt(rangeItem(e, sequence, position));
  case Kind::Enumerate: {
    const Value number = pythonInt(e.b.add(sequence.item(1).leaf(), position));
    return tupleOf({number, itemAt(e, sequence.item(0), position)});
  }
  case Kind::Reversed: return itemAt(e, sequence.item(0), mirrored(e, sequence, position));
  case Kind::List: return listItemAt(e, sequence, position);
  case Kind::Grid: return gridItemAt(e, sequence, position);
  default: {
    Values items = sequence.items();
    for (Value& item : items) {
      item = itemAt(e, item, position);
    }
    return tupleOf(items);
  }
  }
}

std::optional<std::int64_t> lengthLimit(const Type& sequence) {
  if (sequence.is(Kind::Tuple)) {
    return std::ssize(sequence.items);
  }
  std::optional<std::int64_t> least;
  for (const TypeRef& source : sourcesOf(sequence)) {
    if (const auto limit = lengthLimit(*source)) {
      least = std::min(least.value_or(*limit), *limit);
    }
  }
  return least;
}

bool needsUnrolling(const Type& iterator) {
  if (!iterator.is(Kind::Tuple)) {
    return std::ranges::any_of(sourcesOf(iterator),
                               [](const TypeRef& source) { return needsUnrolling(*source); });
  }
  return iterator.items.empty() || std::ranges::any_of(iterator.items, [&](const TypeRef& item) {
           return !equal(*generalize(item, Mark::Weak), *generalize(iterator.items[0], Mark::Weak));
         });
}

bool isSinglePass(const Type& type) {
  if (type.is(Kind::Coroutine)) {
    return false;
  }
  return type.is(Kind::Enumerate) || type.is(Kind::Zip) || type.is(Kind::Reversed) ||
         type.is(Kind::Grid) || type.is(Kind::Cursor) ||
         std::ranges::any_of(type.items, [](const TypeRef& item) { return isSinglePass(*item); });
}

Value makeIterator(Emitter& e, const Value& iterable) {
  if (iterable.is(Kind::Iterator)) {
    return iterable;
  }
  Value sequence = asIterable(e, iterable);
  if (sequence.is(Kind::Cursor)) {
    return sequence;
  }
  const Type shape{.kind = Kind::Iterator, .isParallel = sequence.type->isParallel};
  if (sequence.is(Kind::Range) && hasUnitStep(e, sequence)) {
    return compose(shape, {}, {sequence.leaves[0], sequence.leaves[1]});
  }
  return compose(shape, {sequence}, {e.b.i64(0), lengthOf(e, sequence)});
}

std::size_t positionLeaves(const Type& iterator) {
  return iterator.is(Kind::Cursor) ? iterator.items[kPosition]->leaves.size() : 1;
}

ValueId hasNext(Emitter& e, Value& iterator) {
  if (iterator.is(Kind::Cursor)) {
    return truth(e, moveCursor(e, iterator, kAdvance));
  }
  const auto position = e.b.fn.intValue(iterator.leaves[0]);
  const auto limit = lengthLimit(*iterator.type);
  if (position && limit && *position >= *limit) {
    return e.b.boolean(false);
  }
  if (readsList(*iterator.type)) {
    return reaches(e, iterator.item(0), iterator.leaves[0]);
  }
  return e.b.binary(Op::SLt, iterator.leaves[0], iterator.leaves[1]);
}

Value takeNext(Emitter& e, Value& iterator) {
  if (iterator.is(Kind::Cursor)) {
    return moveCursor(e, iterator, kTake);
  }
  const ValueId position = iterator.leaves[0];
  iterator.leaves[0] = e.b.increment(position);
  return iterator.type->items.empty() ? pythonInt(position) : itemAt(e, iterator.item(0), position);
}

Values unpack(Emitter& e, const Value& value, int count) {
  const Value sequence = asIterable(e, value);
  if (sequence.is(Kind::Cursor)) {
    return unpackCursor(e, sequence, count);
  }
  const std::string expected = "(expected " + std::to_string(count) + ", got {0})";
  const ValueId length = lengthOf(e, sequence);
  if (const auto limit = lengthLimit(*sequence.type);
      limit && (*limit < count || (sequence.is(Kind::Tuple) && *limit > count))) {
    throw TypingFailure("cannot unpack " + nameOf(*sequence.type) + " into " +
                            counted(count, "variable"),
                        "it has " + counted(*limit, "item"));
  }
  e.check(e.b.binary(Op::SLe, e.b.i64(count), length), "ValueError",
          "not enough values to unpack " + expected, {length});
  e.check(e.b.binary(Op::SLe, length, e.b.i64(count)), "ValueError",
          "too many values to unpack " + expected, {length});
  if (sequence.is(Kind::Tuple)) {
    return sequence.items();
  }
  Values items;
  for (int i = 0; i < count; ++i) {
    items.push_back(itemAt(e, sequence, e.b.i64(i)));
  }
  return items;
}

Values spread(Emitter& e, const Value& value) {
  const Value content = unwrap(e, value);
  if (!content.is(Kind::Tuple) && !content.is(Kind::Display)) {
    throw TypingFailure("`*` needs a tuple, whose length is known when compiling, not " +
                            nameOf(*content.type),
                        "write out the items: a[0], a[1]");
  }
  return content.items();
}

} // namespace mulga::infer
