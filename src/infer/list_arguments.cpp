#include "infer/list_arguments.h"

#include "infer/containers.h"
#include "infer/lists.h"

#include <algorithm>
#include <initializer_list>

namespace mulga::infer {
namespace {

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// These look at a list's items themselves, which may be arrays of different shapes.
bool takesLists(std::string_view name) {
  return isAmong(name, {"numpy.array", "numpy.asarray", "numpy.concatenate", "numpy.stack",
                        "numpy.vstack", "numpy.hstack", "numpy.dstack", "numpy.column_stack",
                        "numpy.block", "numpy.nditer", "numpy.histogramdd",
                        "numpy.linalg.multi_dot", "numpy.place", "numpy.putmask"});
}

/// These return a list for a list, or pass it on to the user's function.
bool keepsLists(std::string_view name) {
  return name.starts_with("numpy.polynomial.polyutils.") ||
         isAmong(name, {"numpy.trim_zeros", "numpy.apply_along_axis", "numpy.piecewise"});
}

bool changesFirstList(std::string_view name) {
  return name.ends_with("shuffle") || name.starts_with("insort") ||
         isAmong(name, {"delitem", "iconcat"}) ||
         (name.starts_with("heap") && !name.starts_with("heapq."));
}

/// For these a tuple would not do in place of a list.
bool needsList(std::string_view name, std::size_t count) {
  return changesFirstList(name) || isAmong(name, {"print", "isinstance", "type"}) ||
         isAmong(name, {"str", "repr", "ascii", "format"}) ||
         isAmong(name, {"concat", "call", "reduce", "next", "operator.methodcaller"}) ||
         (count > 1 && isAmong(name, {"min", "max", "sum"}));
}

Value convertBy(Emitter& e, const std::string& method, const Value& sequence) {
  noteGuesses(*sequence.type);
  const Object converter = e.host.resolveMethod(method, {.types = {sequence.type}});
  return callLibrary(e, converter, {.values = {sequence}});
}

Value mapItems(const Value& tuple, const std::function<Value(const Value&)>& change) {
  Values items = tuple.items();
  std::ranges::transform(items, items.begin(), change);
  return tupleOf(items);
}

Value prepare(Emitter& e, const std::string& name, std::size_t count, const Value& value) {
  if (changesFirstList(name) && value.is(Kind::Display)) {
    requireMemory(*value.type);
  }
  if (needsList(name, count) || (name == "list" && value.type->access == Access::Frozen)) {
    return readableList(e, value);
  }
  if (!name.starts_with("numpy")) {
    // The function may hand out the items, so those stay what they are.
    return value.is(Kind::Display) ? tupleOf(value.items()) : value;
  }
  if (!takesLists(name) && !keepsLists(name)) {
    return asArrayLike(e, value);
  }
  noteGuesses(*value.type);
  return displaysAsTuples(value);
}

} // namespace

void prepareForFunction(Emitter& e, const std::string& name, Values& arguments) {
  const auto isRecordDType = [&](const Value& value) {
    const TypeRef dtype = value.leaves.empty() ? e.host.asDType(value.type) : nullptr;
    return dtype && dtype->record != nullptr;
  };
  if (isAmong(name, {"numpy.array", "numpy.asarray"}) &&
      std::ranges::any_of(arguments, isRecordDType)) {
    arguments[0] = withListsMarked(e, arguments[0]);
  }
  // As a tuple, a list of positions would be one position with several axes.
  if (name == "numpy.ufunc.at" && arguments.size() > 1) {
    arguments[1] = asArrayIndex(e, arguments[1]);
  }
  for (Value& value : arguments) {
    if (holdsLists(*value.type)) {
      value = prepare(e, name, arguments.size(), value);
    }
  }
}

void prepareForMethod(Emitter& e, const std::string& name, Values& arguments) {
  const Value receiver = arguments[0];
  if (receiver.is(Kind::Display) && !isAmong(name, {"index", "count", "copy"})) {
    requireMemory(*receiver.type, name == "append" ? arguments.back().type : nullptr);
  }
  if (receiver.is(Kind::Display)) {
    arguments[0] = haveCommonType(receiver.type->items) ? readableList(e, receiver)
                                                        : tupleOf(receiver.items());
  } else if (receiver.is(Kind::Text) || receiver.is(Kind::String)) {
    prepareForFunction(e, name, arguments);
  } else if (receiver.is(Kind::Struct)) {
    for (Value& value : arguments) {
      value = readableList(e, value);
    }
  } else if (!receiver.is(Kind::List) && !receiver.is(Kind::Tuple)) {
    prepareForFunction(e, "numpy." + name, arguments);
  }
}

Value asArrayLike(Emitter& e, const Value& value) {
  if (value.is(Kind::List)) {
    return convertBy(e, "__array__", value);
  }
  if (!value.is(Kind::Display) && !(value.is(Kind::Tuple) && holdsLists(*value.type))) {
    return value;
  }
  if (value.type->items.empty()) {
    noteGuesses(*value.type);
  }
  return mapItems(value, [&](const Value& item) { return asArrayLike(e, item); });
}

Value withListsMarked(Emitter& e, const Value& value) {
  if (!value.is(Kind::Display)) {
    return value.is(Kind::List) ? value : asArrayLike(e, value);
  }
  noteGuesses(*value.type);
  return tupleOf({e.materialize(e.host.builtin("list")),
                  mapItems(value, [&](const Value& item) { return withListsMarked(e, item); })});
}

Value asArrayIndex(Emitter& e, const Value& index) {
  const auto asArray = [&](const Value& part) {
    const bool isList = part.is(Kind::List) || part.is(Kind::Display);
    return isList ? convertBy(e, "_as_index", displaysAsTuples(part)) : part;
  };
  return index.is(Kind::Tuple) && holdsLists(*index.type) ? mapItems(index, asArray)
                                                          : asArray(index);
}

} // namespace mulga::infer
