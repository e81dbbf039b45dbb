#include "infer/promotion.h"

#include "infer/choices.h"
#include "infer/containers.h"
#include "infer/coroutines.h"
#include "infer/exceptions.h"
#include "infer/failure.h"
#include "infer/foreign_calls.h"
#include "infer/function_values.h"
#include "infer/texts.h"
#include "infer/times.h"

#include <algorithm>

namespace mulga::infer {
namespace {

constexpr std::int64_t kSafeCost = kLeastScalarConversionCost;
constexpr std::int64_t kChangeOfKindCost = 1 << 5;
constexpr std::int64_t kNarrowingCost = 1 << 24;

Scalar signedOfSize(int bytes) {
  switch (bytes) {
  case 2: return Scalar::Int16;
  case 4: return Scalar::Int32;
  default: return Scalar::Int64;
  }
}

/// The narrowest float that NumPy considers to hold every value of the type.
Scalar floatFor(Scalar scalar) {
  if (!isIntegral(scalar)) {
    return realPart(scalar);
  }
  switch (itemSize(scalar)) {
  case 1: return Scalar::Float16;
  case 2: return Scalar::Float32;
  default: return Scalar::Float64;
  }
}

TypeRef joinScalars(const Type& a, const Type& b) {
  if (isTime(a.scalar) || isTime(b.scalar)) {
    return joinTimes(a, b);
  }
  const Mark mark = std::max(a.mark, b.mark);
  const bool staysUnsigned = (a.scalar == Scalar::UInt64 && b.mark == Mark::Natural) ||
                             (b.scalar == Scalar::UInt64 && a.mark == Mark::Natural);
  return scalarType(staysUnsigned ? Scalar::UInt64 : promote(a.scalar, b.scalar), mark);
}

TypeRef joinArrays(const Type& a, const Type& b) {
  if (!haveSameElement(a, b) || a.rank != b.rank || a.isSwapped != b.isSwapped) {
    return nullptr;
  }
  Type joined = a;
  joined.layout = a.layout == b.layout ? a.layout : Layout::Any;
  joined.access = std::max(a.access, b.access);
  joined.isAligned = a.isAligned && b.isAligned;
  return makeType(std::move(joined));
}

/// Joins types of which one at least is `absent` or `wrapper`.
TypeRef joinWrapped(const TypeRef& a, const TypeRef& b, Kind absent, Kind wrapper) {
  const auto content = [&](const TypeRef& type) {
    return type->is(wrapper) ? type->items[0] : type;
  };
  TypeRef inner;
  if (a->is(absent) || b->is(absent)) {
    inner = content(a->is(absent) ? b : a);
  } else {
    inner = join(content(a), content(b));
  }
  return inner ? makeType(wrapper, {inner}) : nullptr;
}

TypeRef joinItems(const Type& a, const Type& b) {
  Types items;
  for (std::size_t i = 0; i < a.items.size(); ++i) {
    items.push_back(join(a.items[i], b.items[i]));
    if (!items.back()) {
      return nullptr;
    }
  }
  return withItems(a, std::move(items));
}

/// A named tuple may stand wherever a plain one does.
bool isNamed(const Type& type) {
  return type.is(Kind::Tuple) && type.object != nullptr;
}

TypeRef withoutNames(const Type& tuple) {
  return makeType(Kind::Tuple, tuple.items);
}

bool isList(const Type& type) {
  return type.is(Kind::List) || type.is(Kind::Display);
}

/// Converting to the result is what makes the lists themselves take it.
TypeRef joinLists(const Type& a, const Type& b) {
  TypeRef item = makeType(Kind::Unbound);
  for (const Type* list : {&a, &b}) {
    for (const TypeRef& added : list->items) {
      item = item ? joinListItems(item, displaysAsLists(added)) : nullptr;
    }
  }
  const auto form = joinForms(a, b);
  if (!item || !form) {
    return nullptr;
  }
  const auto accessOf = [](const Type& list) {
    return list.is(Kind::List) ? list.access : Access::Writable;
  };
  return makeType({.kind = Kind::List,
                   .access = std::max(accessOf(a), accessOf(b)),
                   .text = *form,
                   .origin = a.origin,
                   .items = {item}});
}

/// A list can be made to hold more general items, but not others.
std::optional<std::int64_t> listCost(const Type& actual, const Type& declared) {
  const TypeRef common = isList(actual) ? joinLists(actual, declared) : nullptr;
  if (!common || !haveSameStorage(common->items[0], declared.items[0])) {
    return std::nullopt;
  }
  if (actual.is(Kind::List) && haveSameStorage(actual.items[0], common->items[0])) {
    return actual.text == declared.text ? 0 : 1;
  }
  return isDeclared(actual) ? std::nullopt : std::optional(kSafeCost);
}

/// Arithmetic turns a 0-d array into a scalar, so a variable may well be first one, then the other.
TypeRef asScalar(const TypeRef& type) {
  if (type->is(Kind::Array) && type->rank == 0 && type->scalar != Scalar::Record) {
    return elementType(*type);
  }
  return type->is(Kind::Scalar) ? type : nullptr;
}

std::optional<std::int64_t> scalarCost(Scalar actual, Scalar declared) {
  if (actual == declared) {
    return 0;
  }
  if (isComplex(actual) && !isComplex(declared)) {
    return std::nullopt;
  }
  const bool isSafe = promote(actual, declared) == declared &&
                      !(actual == Scalar::UInt64 && declared == Scalar::Int64);
  const int kindsCrossed = (isIntegral(actual) != isIntegral(declared) ? 1 : 0) +
                           (isComplex(actual) != isComplex(declared) ? 1 : 0);
  return (isSafe ? kSafeCost : kNarrowingCost) + (kindsCrossed * kChangeOfKindCost) +
         std::abs(itemSize(actual) - itemSize(declared));
}

std::optional<std::int64_t> timeCost(const Type& actual, const Type& declared) {
  const TypeRef common = joinTimes(actual, declared);
  if (!common || !haveSameElement(*common, declared)) {
    return std::nullopt;
  }
  const int steps = static_cast<int>(declared.unit.base) - static_cast<int>(actual.unit.base);
  return actual.unit == declared.unit ? 0 : kSafeCost + steps;
}

/// Whether both refer to elements in memory, in the same way.
bool areBothViews(const Type& a, const Type& b) {
  return a.kind == b.kind && a.text == b.text &&
         (a.is(Kind::Array) || a.is(Kind::Record) || a.is(Kind::Buffer));
}

std::optional<std::int64_t> arrayCost(const Type& actual, const Type& declared) {
  if (!haveSameElement(actual, declared) || actual.rank != declared.rank ||
      (declared.layout != Layout::Any && declared.layout != actual.layout)) {
    return std::nullopt;
  }
  const bool differInAccess =
      (actual.access == Access::Writable) != (declared.access == Access::Writable);
  return (actual.layout != declared.layout ? 1 : 0) + (differInAccess ? 2 : 0);
}

std::optional<std::int64_t> itemsCost(const Type& actual, const Type& declared) {
  std::int64_t total = 0;
  for (std::size_t i = 0; i < actual.items.size(); ++i) {
    const auto cost = conversionCost(*actual.items[i], *declared.items[i]);
    if (!cost) {
      return std::nullopt;
    }
    total += *cost;
  }
  return total;
}

} // namespace

Scalar promote(Scalar a, Scalar b) {
  if (a > b) {
    std::swap(a, b);
  }
  if (!isIntegral(b)) {
    const Scalar real = std::max(floatFor(a), realPart(b));
    if (!isComplex(b)) {
      return real;
    }
    return real == Scalar::Float64 ? Scalar::Complex128 : Scalar::Complex64;
  }
  if (isSigned(a) && isUnsigned(b)) {
    return std::max(a, signedOfSize(2 * itemSize(b)));
  }
  return b;
}

TypeRef join(const TypeRef& a, const TypeRef& b) {
  const auto either = [&](Kind kind) { return a->is(kind) || b->is(kind); };
  if (equal(*a, *b)) {
    return a;
  }
  if (either(Kind::Consumed)) {
    return a->is(Kind::Consumed) ? a : b; // whose text may say why it cannot be read
  }
  if (either(Kind::Unbound) || either(Kind::MaybeBound)) {
    return joinWrapped(a, b, Kind::Unbound, Kind::MaybeBound);
  }
  if (either(Kind::None) || either(Kind::Optional)) {
    return joinWrapped(a, b, Kind::None, Kind::Optional);
  }
  if (TypeRef caught = joinExceptions(*a, *b)) {
    return caught;
  }
  if (isFunction(*a) && isFunction(*b)) {
    return joinAsChoice(a, b);
  }
  if (isGenerator(*a) && isGenerator(*b)) {
    const TypeRef choice = joinAsChoice(a, b);
    return yieldedBy(*choice) ? choice : nullptr;
  }
  if (areBothViews(*a, *b)) {
    return joinArrays(*a, *b);
  }
  if (asScalar(a) && asScalar(b)) {
    return joinScalars(*asScalar(a), *asScalar(b));
  }
  if (isList(*a) && isList(*b) && (a->is(Kind::List) || !haveSameShape(*a, *b))) {
    return joinLists(*a, *b);
  }
  if ((isNamed(*a) || isNamed(*b)) && a->kind == b->kind && !haveSameShape(*a, *b)) {
    return join(withoutNames(*a), withoutNames(*b));
  }
  // Promoting what an f-string shows would change its text.
  if (isString(*a) && !haveSameStorage(a, b)) {
    return isString(*b) ? textType() : nullptr;
  }
  return haveSameShape(*a, *b) ? joinItems(*a, *b) : nullptr;
}

TypeRef joinListItems(const TypeRef& a, const TypeRef& b) {
  if (a->is(Kind::Unbound) || b->is(Kind::Unbound)) {
    return withTexts(a->is(Kind::Unbound) ? b : a);
  }
  return join(withTexts(a), b);
}

TypeRef displaysAsLists(const TypeRef& type) {
  if (!containsKind(*type, Kind::Display)) {
    return type;
  }
  if (type->is(Kind::Display)) {
    const TypeRef list = joinLists(*makeType(Kind::Display), *type);
    if (!list) {
      throw TypingFailure("a list cannot hold all of " + nameOf(type->items),
                          "all its items have one type: use a tuple");
    }
    return list;
  }
  Types items;
  std::ranges::transform(type->items, std::back_inserter(items), displaysAsLists);
  return withItems(*type, std::move(items));
}

bool haveSameStorage(const TypeRef& a, const TypeRef& b) {
  return equal(*generalize(a, Mark::Strong), *generalize(b, Mark::Strong));
}

std::optional<std::int64_t> conversionCost(const Type& actual, const Type& declared) {
  if (declared.is(Kind::Optional) && !actual.is(Kind::Optional)) {
    const auto cost = actual.is(Kind::None) ? 0 : conversionCost(actual, *declared.items[0]);
    return cost ? std::optional(*cost + 1) : std::nullopt;
  }
  if (actual.is(Kind::Optional) && !declared.is(Kind::Optional)) {
    const auto cost = conversionCost(*actual.items[0], declared);
    return cost ? std::optional(*cost + kNarrowingCost) : std::nullopt;
  }
  if (declared.is(Kind::Scalar) && declared.object) {
    return equal(actual, declared) ? std::optional<std::int64_t>(0) : std::nullopt;
  }
  if (actual.is(Kind::Scalar) && declared.is(Kind::Scalar)) {
    return isTime(actual.scalar) || isTime(declared.scalar)
               ? timeCost(actual, declared)
               : scalarCost(actual.scalar, declared.scalar);
  }
  if (areBothViews(actual, declared)) {
    return arrayCost(actual, declared);
  }
  if (convertsToFunctionValue(actual, declared)) {
    return 0;
  }
  if (declared.is(Kind::Choice)) {
    return fitsChoice(actual, declared) ? std::optional<std::int64_t>(0) : std::nullopt;
  }
  if (declared.is(Kind::Text) && isString(declared) && isString(actual)) {
    return actual.is(Kind::Text) ? 0 : 1;
  }
  if (convertsToVoidPointer(actual, declared)) {
    return kSafeCost;
  }
  if (declared.is(Kind::List)) {
    return listCost(actual, declared);
  }
  if (isNamed(actual) && !isNamed(declared)) {
    return conversionCost(*withoutNames(actual), declared);
  }
  return haveSameShape(actual, declared) ? itemsCost(actual, declared) : std::nullopt;
}

TypeRef refineDeclared(const TypeRef& actual, const TypeRef& declared) {
  if (convertsToFunctionValue(*actual, *declared)) {
    return refineFunctionValue(actual, *declared);
  }
  if (areBothViews(*actual, *declared)) {
    Type refined = *actual;
    refined.access = std::max(actual->access, declared->access);
    return makeType(std::move(refined));
  }
  if (declared->is(Kind::Optional) != actual->is(Kind::Optional) && !actual->is(Kind::None)) {
    return declared->is(Kind::Optional)
               ? makeType(Kind::Optional, {refineDeclared(actual, declared->items[0])})
               : refineDeclared(actual->items[0], declared);
  }
  if (isNamed(*actual) && !isNamed(*declared)) {
    return refineDeclared(withoutNames(*actual), declared);
  }
  if (declared->items.empty() || declared->is(Kind::List) || !haveSameShape(*actual, *declared)) {
    return declared;
  }
  Types items;
  for (std::size_t i = 0; i < declared->items.size(); ++i) {
    items.push_back(refineDeclared(actual->items[i], declared->items[i]));
  }
  return withItems(*declared, std::move(items));
}

} // namespace mulga::infer
