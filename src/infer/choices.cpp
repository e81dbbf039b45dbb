#include "infer/choices.h"

#include "infer/convert.h"
#include "infer/merge.h"
#include "infer/promotion.h"

#include <algorithm>
#include <tuple>

namespace mulga::infer {
namespace {

Types alternativesOf(const TypeRef& type) {
  return type->is(Kind::Choice) ? type->items : Types{type};
}

/// Null unless they are the same function, with captures that can be joined.
TypeRef joinAlternatives(const TypeRef& a, const TypeRef& b) {
  if (!haveSameShape(*a, *b)) {
    return nullptr;
  }
  Types items;
  for (std::size_t i = 0; i < a->items.size(); ++i) {
    items.push_back(join(a->items[i], b->items[i]));
    if (!items.back()) {
      return nullptr;
    }
  }
  return withItems(*a, std::move(items));
}

/// Addresses only tell lambdas apart, since their order may differ in another process, and the disk
/// cache would then miss.
std::tuple<std::string, std::uintptr_t, std::string> rankOf(const TypeRef& type) {
  const void* identity = type->object ? type->object->identity : nullptr;
  return {nameOf(*type), reinterpret_cast<std::uintptr_t>(identity), nameOf(type->items)};
}

void addAlternative(Types& alternatives, const TypeRef& added) {
  for (TypeRef& known : alternatives) {
    if (TypeRef joined = joinAlternatives(known, added)) {
      known = std::move(joined);
      return;
    }
  }
  // In order, so that lists of the same functions have one type, however they were made.
  alternatives.insert(std::ranges::upper_bound(alternatives, rankOf(added), {}, rankOf), added);
}

} // namespace

bool isFunction(const Type& type) {
  return type.is(Kind::Closure) || (type.is(Kind::Choice) && isFunction(*type.items[0])) ||
         (type.is(Kind::Object) && type.object->isFunction);
}

TypeRef joinAsChoice(const TypeRef& a, const TypeRef& b) {
  Types alternatives = alternativesOf(a);
  for (const TypeRef& added : alternativesOf(b)) {
    addAlternative(alternatives, added);
  }
  return alternatives.size() == 1 ? alternatives[0] : makeType(Kind::Choice, alternatives);
}

std::optional<std::size_t> alternativeFor(const Type& choice, const TypeRef& function) {
  for (std::size_t i = 0; i < choice.items.size(); ++i) {
    const TypeRef joined = joinAlternatives(choice.items[i], function);
    if (joined && haveSameStorage(joined, choice.items[i])) {
      return i;
    }
  }
  return std::nullopt;
}

bool fitsChoice(const Type& actual, const Type& choice) {
  return std::ranges::all_of(alternativesOf(makeType(actual)), [&](const TypeRef& function) {
    return alternativeFor(choice, function).has_value();
  });
}

Value convertToChoice(Emitter& e, const Value& value, const TypeRef& choice) {
  Values items;
  for (const TypeRef& type : choice->items) {
    items.push_back(zeroValue(e, type));
  }
  const Values sources = value.is(Kind::Choice) ? value.items() : Values{value};
  std::vector<bool> isFilled(items.size());
  ir::ValueId which = ir::kNone;
  for (std::int64_t i = 0; i < std::ssize(sources); ++i) {
    const auto position = alternativeFor(*choice, sources[i].type);
    if (!position) {
      throw TypingFailure("cannot convert " + nameOf(*value.type) + " to " + nameOf(*choice));
    }
    const Value converted = convert(e, sources[i], choice->items[*position]);
    const ir::ValueId number = e.b.i64(static_cast<std::int64_t>(*position));
    if (i == 0) {
      which = number;
      items[*position] = converted;
    } else {
      const ir::ValueId isThis = e.b.binary(ir::Op::Eq, value.leaf(), e.b.i64(i));
      which = e.b.select(isThis, number, which);
      items[*position] =
          isFilled[*position] ? select(e, isThis, converted, items[*position]) : converted;
    }
    isFilled[*position] = true;
  }
  return compose(*choice, items, {which});
}

Value withChosen(Emitter& e, const Value& choice, const std::function<Value(const Value&)>& use) {
  const Values functions = choice.items();
  std::vector<Path> paths;
  TypeRef common;
  for (std::int64_t i = 0; i < std::ssize(functions); ++i) {
    ir::BlockId others = ir::kNone;
    if (i + 1 < std::ssize(functions)) {
      std::tie(e.b.block, others) = e.b.branch(e.b.binary(ir::Op::Eq, choice.leaf(), e.b.i64(i)));
    }
    try {
      const Value result = use(functions[i]);
      const TypeRef joined = common ? join(common, result.type) : result.type;
      if (!joined) {
        throw TypingFailure("this calls one of several functions, of which " +
                                nameOf(*functions[i].type) + " returns " + nameOf(*result.type) +
                                " but another " + nameOf(*common),
                            "make them return the same type");
      }
      common = joined;
      paths.push_back({.block = e.b.block, .values = {result}});
    } catch (const DeadEnd&) { // NOLINT(bugprone-empty-catch): the others may return
    }
    e.b.block = others != ir::kNone ? others : e.b.block;
  }
  if (paths.empty()) {
    throw DeadEnd();
  }
  return mergePaths(e, std::move(paths), {common})[0];
}

} // namespace mulga::infer
