#include "infer/indexing.h"

#include "infer/arrays.h"
#include "infer/calls.h"
#include "infer/convert.h"
#include "infer/list_arguments.h"
#include "infer/lists.h"
#include "infer/promotion.h"
#include "infer/sites.h"
#include "infer/texts.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;

/// A shorter tuple of constants is indexed by a chain of selections, which needs no memory.
constexpr std::size_t kShortestTable = 9;

/// The positions that a slice selects on an axis.
struct Span {
  ValueId start;
  ValueId length;
  ValueId step;
};

/// A bound of a slice, or `ifAbsent`.
ValueId boundOr(Emitter& e, const Value& bound, ValueId ifAbsent, auto&& adjust) {
  if (bound.is(Kind::None)) {
    return ifAbsent;
  }
  if (bound.is(Kind::Optional)) {
    return e.b.select(bound.leaf(), adjust(bound.leaves[1]), ifAbsent);
  }
  return adjust(bound.leaf());
}

/// How many positions a slice cuts off the two ends of an axis, if its bounds are such constants.
std::optional<std::int64_t> constantTrim(const Emitter& e, const Value& slice) {
  const auto trimOf = [&](const Value& bound, std::int64_t least, std::int64_t most) {
    const auto known = bound.is(Kind::None) ? 0 : e.constantInteger(bound);
    const bool fits = known && (bound.is(Kind::None) || (*known >= least && *known <= most));
    return fits ? std::optional(std::abs(*known)) : std::nullopt;
  };
  const auto front = trimOf(slice.item(0), 0, ir::kMaxExtent);
  const auto back = trimOf(slice.item(1), -ir::kMaxExtent, -1);
  return front && back ? std::optional(*front + *back) : std::nullopt;
}

Span resolveSlice(Emitter& e, const Value& slice, ValueId extent) {
  ir::Builder& b = e.b;
  const ValueId zero = b.i64(0);
  const ValueId step = boundOr(e, slice.item(2), b.i64(1), std::identity());
  e.check(b.binary(Op::Ne, step, zero), "ValueError", "slice step cannot be zero");

  // Going backward, the positions run from `extent - 1` down to, but without, -1.
  const ValueId isBackward = b.binary(Op::SLt, step, zero);
  const ValueId lowest = b.select(isBackward, b.i64(-1), zero);
  const ValueId highest = b.add(extent, lowest);
  const auto clamp = [&](ValueId bound) {
    const ValueId fromEnd = b.binary(Op::SMax, b.add(bound, extent), lowest);
    return b.select(b.binary(Op::SLt, bound, zero), fromEnd, b.binary(Op::SMin, bound, highest));
  };
  const ValueId start = boundOr(e, slice.item(0), b.select(isBackward, highest, lowest), clamp);
  const ValueId stop = boundOr(e, slice.item(1), b.select(isBackward, lowest, highest), clamp);

  ValueId length = extent;
  if (b.fn.intValue(step) != 1) {
    length = b.emit(Op::RangeLength, ir::Type::I64, {start, stop, step});
  } else if (const auto trimmed = constantTrim(e, slice)) {
    // One form for `[1:-1]`, `[2:]` and `[:-2]` lets the passes see that their lengths are equal.
    length = *trimmed == 0 ? extent : b.binary(Op::SMax, b.sub(extent, b.i64(*trimmed)), zero);
  } else if (start != zero || stop != extent) {
    length = b.binary(Op::SMax, b.sub(stop, start), zero);
  }
  return {.start = start, .length = length, .step = step};
}

/// Turns an integer into a position in `[0, extent)`. The message's arguments are the two.
ValueId resolvePosition(Emitter& e, const Value& index, ValueId extent, bool isChecked,
                        const std::string& message) {
  const ValueId value = cast(e, index, Scalar::Int64).leaf();
  const bool mayWrap = isSigned(index.type->scalar) && e.constantInteger(index).value_or(-1) < 0;
  if (!isChecked) {
    return mayWrap ? e.b.binary(Op::WrapIndex, value, extent) : value;
  }
  if (mayWrap) {
    return e.b.emit(Op::Index, ir::Type::I64, {value, extent}, 0,
                    builtinError("IndexError", message));
  }
  e.b.check(e.b.binary(Op::ULt, value, extent), builtinError("IndexError", message, true),
            {value, extent});
  return value;
}

bool isEllipsis(const Value& value) {
  return value.is(Kind::Object) && value.type->object->name == "Ellipsis";
}

/// A bool is no position: NumPy takes it as a mask.
bool isPosition(const Value& value) {
  return value.type->isIntegral() && value.type->scalar != Scalar::Bool;
}

/// Applies integers, slices, None and Ellipsis to an array.
class BasicIndex {
public:
  BasicIndex(Emitter& e, const Value& array, const Value& index)
      : e_(e), parts_(index.is(Kind::Tuple) ? index.items() : Values{index}),
        source_(openArray(e, array)), view_(source_) {
    for (Value& part : parts_) {
      part = unwrapScalar(e, part);
    }
  }

  [[nodiscard]] bool isValid() const {
    return std::ranges::all_of(parts_, [](const Value& part) {
      return isPosition(part) || part.is(Kind::Slice) || part.is(Kind::None) || isEllipsis(part);
    });
  }

  [[nodiscard]] bool selectsElement() const {
    return std::ssize(parts_) == source_.type.rank && std::ranges::all_of(parts_, isPosition);
  }

  ArrayView apply() {
    const int skipped = countSkippedAxes();
    view_.shape.clear();
    view_.strides.clear();
    for (const Value& part : parts_) {
      if (isPosition(part)) {
        applyPosition(part);
      } else if (part.is(Kind::Slice)) {
        applySlice(part);
      } else if (part.is(Kind::None)) {
        view_.shape.push_back(e_.b.i64(1));
        view_.strides.push_back(e_.b.i64(0));
      } else {
        keepAxes(skipped);
      }
    }
    keepAxes(source_.type.rank - axis());
    view_.type.layout = resultLayout();
    return view_;
  }

private:
  /// What is left of an axis, from least to most.
  enum class Kept : std::uint8_t { Nothing, Run, All, Scattered };

  [[nodiscard]] int axis() const { return static_cast<int>(kept_.size()); }

  [[nodiscard]] int countSkippedAxes() const {
    const auto used = std::ranges::count_if(
        parts_, [](const Value& part) { return isPosition(part) || part.is(Kind::Slice); });
    if (used > source_.type.rank) {
      throw TypingFailure("too many indices: " + nameOf(source_.type) + " is " +
                              std::to_string(source_.type.rank) + "-dimensional, but is given " +
                              std::to_string(used),
                          "pass an array with more axes, or drop an index");
    }
    if (std::ranges::count_if(parts_, isEllipsis) > 1) {
      throw TypingFailure("an index can only have a single ellipsis ('...')");
    }
    return source_.type.rank - static_cast<int>(used);
  }

  void applyPosition(const Value& part) {
    const std::string message =
        "index {0} is out of bounds for axis " + std::to_string(axis()) + " with size {1}";
    const ValueId position =
        resolvePosition(e_, part, source_.shape[axis()], e_.checksBounds(), message);
    view_.data = e_.b.offset(view_.data, position, source_.strides[axis()]);
    kept_.push_back(Kept::Nothing);
  }

  void applySlice(const Value& slice) {
    const ValueId stride = source_.strides[axis()];
    const Span span = resolveSlice(e_, slice, source_.shape[axis()]);
    view_.data = e_.b.offset(view_.data, span.start, stride);
    view_.shape.push_back(span.length);
    view_.strides.push_back(e_.b.mul(stride, span.step));
    // Judged by the slice's form alone, so that a view's type doesn't depend on other values.
    if (e_.b.fn.intValue(span.step) != 1) {
      kept_.push_back(Kept::Scattered);
    } else {
      const bool isWhole = slice.item(0).is(Kind::None) && slice.item(1).is(Kind::None);
      kept_.push_back(isWhole ? Kept::All : Kept::Run);
    }
  }

  void keepAxes(int count) {
    for (int i = 0; i < count; ++i) {
      view_.shape.push_back(source_.shape[axis()]);
      view_.strides.push_back(source_.strides[axis()]);
      kept_.push_back(Kept::All);
    }
  }

  /// From the slowest axis on, a dense view drops axes, cuts at most one, and keeps the rest.
  [[nodiscard]] Layout resultLayout() const {
    std::vector<Kept> kept = kept_;
    if (source_.type.layout == Layout::F) {
      std::ranges::reverse(kept);
    }
    const bool isDense = std::ranges::is_sorted(kept) && std::ranges::count(kept, Kept::Run) <= 1 &&
                         std::ranges::count(kept, Kept::Scattered) == 0;
    return isDense ? source_.type.layout : Layout::Any;
  }

  Emitter& e_;
  Values parts_;
  ArrayView source_;
  ArrayView view_;
  std::vector<Kept> kept_;
};

Value sliceTuple(Emitter& e, const Value& tuple, const Value& slice) {
  const Values items = tuple.items();
  const Span span = resolveSlice(e, slice, e.b.i64(std::ssize(items)));
  const auto start = e.b.fn.intValue(span.start);
  const auto length = e.b.fn.intValue(span.length);
  const auto step = e.b.fn.intValue(span.step);
  if ((!start || !length || !step) && tuple.is(Kind::Display)) {
    return getItem(e, readableList(e, tuple), slice);
  }
  if (!start || !length || !step) {
    throw TypingFailure("a tuple can only be sliced with constant bounds",
                        "its length is part of its type; use an array instead");
  }
  Values selected;
  for (std::int64_t i = 0; i < *length; ++i) {
    selected.push_back(items[*start + (i * *step)]);
  }
  return tuple.is(Kind::Display) ? makeDisplay(e, selected) : tupleOf(selected);
}

Value indexTuple(Emitter& e, const Value& tuple, const Value& index) {
  const auto length = std::ssize(tuple.type->items);
  const auto known = e.constantInteger(index);
  const std::int64_t lowest = isSigned(index.type->scalar) ? -length : 0;
  const std::string message =
      (tuple.is(Kind::Display) ? "list" : "tuple") + std::string(" index out of range");
  if (length == 0 || (known && (*known < lowest || *known >= length))) {
    e.raise("IndexError", message);
  }
  const ValueId position = resolvePosition(e, index, e.b.i64(length), true, message);
  return tupleItemAt(e, tuple, position);
}

/// Reads one of the constants from a table in memory.
Value lookUp(Emitter& e, const Values& constants, const TypeRef& common, ValueId position) {
  // The IR holds a constant as an int64 or a float64, so the table does too.
  Scalar wide = isIntegral(common->scalar) ? Scalar::Int64 : Scalar::Float64;
  wide = isComplex(common->scalar) ? Scalar::Complex128 : wide;
  auto table = std::make_shared<ir::BlobDetail>();
  for (const Value& constant : constants) {
    for (const std::int64_t bits : e.freeze(cast(e, convert(e, constant, common), wide)).bits) {
      table->bytes.append(reinterpret_cast<const char*>(&bits), sizeof bits);
    }
  }
  const Value array = e.materialize({.type = arrayType(wide, 1, Layout::C),
                                     .bits = {0, 0, std::ssize(constants)},
                                     .blobs = {std::move(table)}});
  return cast(e, arrayItemAt(e, array, position), common->scalar, common->mark);
}

/// Whether a store needs no help from the library.
bool isPlainStore(const Type& array, const Type& value) {
  if (!value.is(Kind::Scalar)) {
    return false;
  }
  return isTime(array.scalar) ? value.scalar == array.scalar || value.isIntegral()
                              : isNumeric(array.scalar);
}

[[noreturn]] void refuseBound(const Type& bound) {
  throw TypingFailure("slice bounds must be integers or None, not " + nameOf(bound),
                      "int(x) and // give integers");
}

/// Only objects such as `np.mgrid` take slices of floats.
void requireIntegerBounds(const Type& index) {
  for (const TypeRef& item : index.items) {
    if (index.is(Kind::Slice) && item->is(Kind::Scalar) && !item->isIntegral()) {
      refuseBound(*item);
    }
    requireIntegerBounds(*item);
  }
}

ValueId listPosition(Emitter& e, const Value& list, const Value& index, const char* message) {
  return resolvePosition(e, index, listLength(e, list), e.checksBounds(), message);
}

/// Empty for what the library does: a constant's constant part, and a slice with a step.
std::optional<Value> indexText(Emitter& e, const Value& string, const Value& index) {
  const Value key = unwrapScalar(e, index);
  const bool isRun = key.is(Kind::Slice) && key.item(2).is(Kind::None);
  if ((string.is(Kind::String) && e.isConstant(key)) || (!isRun && !key.type->isIntegral())) {
    return std::nullopt;
  }
  const Value text = asText(e, string);
  if (isRun) {
    const Span span = resolveSlice(e, key, textLength(e, text));
    return textSlice(e, text, span.start, span.length);
  }
  const char* message = isBytes(*text.type) ? "index out of range" : "string index out of range";
  return textItemAt(e, text,
                    resolvePosition(e, key, textLength(e, text), e.checksBounds(), message));
}

[[noreturn]] void refuseSubscript(const Value& container, const Value& index) {
  if (!container.is(Kind::Array) && !container.is(Kind::Tuple) && !container.is(Kind::Range) &&
      !withTexts(container.type)->is(Kind::Text) && !container.is(Kind::Buffer) &&
      !holdsLists(*container.type)) {
    throw TypingFailure(nameOf(*container.type) + " cannot be indexed",
                        container.is(Kind::Scalar)
                            ? "it is a single number: check the array's number of axes"
                            : "use an array or a tuple");
  }
  throw TypingFailure("cannot index " + nameOf(*container.type) + " with " + nameOf(*index.type),
                      "use integers and slices; int(x) and // give integers");
}

} // namespace

Value getItem(Emitter& e, const Value& container, const Value& subscript) {
  const Value base = unwrap(e, container);
  if (!base.is(Kind::Object)) {
    requireIntegerBounds(*subscript.type);
  }
  const Value index = base.is(Kind::Array) ? asArrayIndex(e, subscript) : subscript;
  if (base.is(Kind::List)) {
    if (const Value key = unwrapScalar(e, index); key.type->isIntegral()) {
      return listItemAt(e, base, listPosition(e, base, key, "list index out of range"));
    }
  }
  if (base.is(Kind::Array)) {
    if (BasicIndex basic(e, base, index); basic.isValid()) {
      const ArrayView view = basic.apply();
      return basic.selectsElement() ? loadElement(e, view) : closeArray(view);
    }
  } else if (base.is(Kind::Tuple) || base.is(Kind::Display)) {
    const Value key = unwrapScalar(e, index);
    if (key.is(Kind::Slice)) {
      return sliceTuple(e, base, key);
    }
    if (key.type->isIntegral()) {
      return indexTuple(e, base, key);
    }
  }
  if (base.is(Kind::Text) || isString(*base.type)) {
    if (auto result = indexText(e, base, index)) {
      return *result;
    }
  }
  if (auto result = tryOperatorOverload(e, "getitem", {base, index})) {
    return *result;
  }
  refuseSubscript(base, index);
}

void setItem(Emitter& e, const Value& container, const Value& subscript, const Value& assigned) {
  requireIntegerBounds(*subscript.type);
  const Value base = unwrap(e, container);
  if (base.is(Kind::Display)) {
    requireMemory(*base.type);
  }
  const Value index = base.is(Kind::Array) ? asArrayIndex(e, subscript) : subscript;
  Value value = assigned;
  if (base.is(Kind::Struct)) {
    value = readableList(e, assigned);
  } else if (!base.is(Kind::List)) {
    value = base.type->record != nullptr ? withListsMarked(e, assigned) : asArrayLike(e, assigned);
  }
  if (base.is(Kind::List)) {
    if (const Value key = unwrapScalar(e, index); key.type->isIntegral()) {
      const ValueId position = listPosition(e, base, key, "list assignment index out of range");
      replaceListItem(e, base, position, value);
      return;
    }
    requireInMemory(*value.type);
  }
  if (base.is(Kind::Array)) {
    if (BasicIndex basic(e, base, index); basic.isValid()) {
      const ArrayView view = basic.apply();
      const Value stored = unwrapScalar(e, value);
      if (basic.selectsElement() && isPlainStore(view.type, *stored.type)) {
        storeElement(e, view, stored);
        return;
      }
      requireWritable(e, view.type);
      // The view is taken here, where its indices are checked, and the library fills all of it.
      const Value everything = e.materialize(e.host.builtin("Ellipsis"));
      if ((basic.selectsElement() && isNumeric(view.type.scalar)) ||
          !tryOperatorOverload(e, "setitem", {closeArray(view), everything, stored})) {
        throw TypingFailure("cannot store " + nameOf(*stored.type) + " in " +
                                (basic.selectsElement() ? "one element of " : "") +
                                nameOf(*base.type),
                            basic.selectsElement() ? "an element holds a single number" : "");
      }
      return;
    }
  }
  if (tryOperatorOverload(e, "setitem", {base, index, value})) {
    return;
  }
  if (base.is(Kind::Text) || isString(*base.type)) {
    throw TypingFailure("a string's items cannot be assigned", "build a new one from slices");
  }
  if (base.is(Kind::Tuple)) {
    throw TypingFailure("a tuple's items cannot be assigned", "use an array, or build a new tuple");
  }
  refuseSubscript(base, index);
}

void deleteItem(Emitter& e, const Value& container, const Value& index) {
  const Value base = unwrap(e, container);
  if (base.is(Kind::Display)) {
    requireMemory(*base.type);
  }
  if (!tryOperatorOverload(e, "delitem", {base, unwrapScalar(e, index)})) {
    throw TypingFailure("deleting an item of " + nameOf(*base.type) + " by " + nameOf(*index.type) +
                            " is not possible",
                        "`del` takes a list, and an integer or a slice");
  }
}

Value makeSlice(Emitter& e, const Values& bounds) {
  Values items;
  for (const Value& bound : bounds) {
    const bool isOptional = bound.is(Kind::Optional);
    Value item = isOptional ? bound.item(0) : unwrapScalar(e, bound);
    if (item.type->isIntegral()) {
      item = pythonInt(clampToInt64(e, item));
    } else if (!item.is(Kind::None) && (isOptional || !item.is(Kind::Scalar))) {
      refuseBound(*item.type);
    }
    items.push_back(isOptional ? compose({.kind = Kind::Optional}, {item}, {bound.leaf()}) : item);
  }
  items.resize(3, noneValue());
  return compose({.kind = Kind::Slice}, items);
}

Value tupleItemAt(Emitter& e, const Value& tuple, ValueId position) {
  if (const auto known = e.b.fn.intValue(position)) {
    return tuple.item(*known);
  }
  const Values items = tuple.items();
  TypeRef common = items[0].type;
  for (const Value& item : items) {
    common = join(common, item.type);
    if (!common) {
      throw TypingFailure(nameOf(*tuple.type) +
                              " has items of different types, so its index must be a constant",
                          "loop over its items, or unpack it");
    }
  }
  if (common->is(Kind::Scalar) && isNumeric(common->scalar) && !common->object &&
      items.size() >= kShortestTable && e.isConstant(tuple)) {
    return lookUp(e, items, common, position);
  }
  Value result = convert(e, items[0], common);
  for (int i = 1; i < std::ssize(items); ++i) {
    const ValueId isThis = e.b.binary(Op::Eq, position, e.b.i64(i));
    result = select(e, isThis, convert(e, items[i], common), result);
  }
  return result;
}

Value arrayItemAt(Emitter& e, const Value& array, ValueId position) {
  ArrayView view = openArray(e, array);
  view.data = e.b.offset(view.data, position, view.strides[0]);
  if (view.type.rank == 1) {
    return loadElement(e, view);
  }
  view.shape.erase(view.shape.begin());
  view.strides.erase(view.strides.begin());
  view.type.layout = view.type.layout == Layout::C ? Layout::C : Layout::Any;
  return closeArray(view);
}

} // namespace mulga::infer
