#include "infer/containers.h"

#include "infer/extensions.h"
#include "infer/failure.h"
#include "infer/function_values.h"
#include "infer/origins.h"
#include "infer/promotion.h"

#include <algorithm>

namespace mulga::infer {
namespace {

std::string sharedForm(const std::string& form) {
  if (form == "dict" || form == "set") {
    return form == "dict" ? "Dict" : "Set";
  }
  return form.empty() ? "List" : form;
}

/// Changes each list in the type, from the inside out.
TypeRef mapContainers(const TypeRef& type, void (*change)(Type&)) {
  if (!holdsContainers(*type)) {
    return type;
  }
  Type changed = *type;
  for (TypeRef& item : changed.items) {
    item = mapContainers(item, change);
  }
  if (type->is(Kind::List)) {
    changed.origin = nullptr;
    change(changed);
  }
  return makeType(std::move(changed));
}

char shapeOfLeaf(ir::Type leaf) {
  switch (leaf) {
  case ir::Type::F16: return 'e';
  case ir::Type::F32: return 'f';
  case ir::Type::F64: return 'd';
  default: return static_cast<char>('0' + std::max(ir::bitWidth(leaf) / 8, 1));
  }
}

std::string shapeOfItems(const Type& type) {
  std::string shape;
  for (const TypeRef& item : type.items) {
    shape += shapeOfKey(*item);
  }
  return shape;
}

} // namespace

bool isShared(const Type& list) {
  return list.is(Kind::List) && (list.text == "List" || list.text == "Dict" || list.text == "Set");
}

bool isDeclared(const Type& list) {
  return isShared(list) && !list.items[0]->is(Kind::Unbound) &&
         (!list.origin || list.origin->owner.expired());
}

bool isEntries(const Type& list) {
  return list.is(Kind::List) && !list.text.empty() && list.text != "List";
}

bool hasValues(const Type& entries) {
  return entries.text == "dict" || entries.text == "Dict";
}

bool isTable(const Type& type) {
  return type.is(Kind::Struct) && type.items.size() == 1 && isEntries(*type.items[0]);
}

const Type* listIn(const Type& type) {
  if (isTable(type)) {
    return type.items[0].get();
  }
  return type.is(Kind::List) ? &type : nullptr;
}

bool holdsContainers(const Type& type) {
  if (type.is(Kind::Tuple) || type.is(Kind::Optional)) {
    return std::ranges::any_of(type.items, [](const TypeRef& t) { return holdsContainers(*t); });
  }
  return isTable(type) || holdsLists(type);
}

bool holdsSharedMemory(const Type& type) {
  return isShared(type) || (type.is(Kind::Struct) && !isTable(type)) || type.is(Kind::Closure) ||
         type.is(Kind::Coroutine) ||
         std::ranges::any_of(type.items, [](const TypeRef& t) { return holdsSharedMemory(*t); });
}

std::string nounFor(const Type& list) {
  if (!isEntries(list)) {
    return "list";
  }
  return hasValues(list) ? "dict" : "set";
}

std::optional<std::string> joinForms(const Type& a, const Type& b) {
  if (a.text == b.text) {
    return a.text;
  }
  const bool isFrozen = a.access == Access::Frozen || b.access == Access::Frozen;
  const std::string shared = sharedForm(a.text);
  return !isFrozen && shared == sharedForm(b.text) ? std::optional(shared) : std::nullopt;
}

TypeRef asShared(const TypeRef& type) {
  return mapContainers(type, [](Type& list) {
    list.text = list.access == Access::Frozen ? list.text : sharedForm(list.text);
  });
}

TypeRef asFrozen(const TypeRef& type) {
  return mapContainers(type, [](Type& list) {
    list.access = list.text == "frozenset" ? Access::Writable : Access::Frozen;
  });
}

void requireChangeable(const Type& list) {
  if (list.access == Access::Frozen) {
    const std::string noun = nounFor(list);
    throw TypingFailure("this needs a " + noun + " that can change, but a global " + noun +
                            " is frozen",
                        "copy it with " + noun + "(x), or pass it as an argument");
  }
}

bool haveCommonType(const Types& items) {
  TypeRef common = makeType(Kind::Unbound);
  for (const TypeRef& item : items) {
    common = common ? joinListItems(common, displaysAsLists(item)) : nullptr;
  }
  return common != nullptr;
}

TypeRef entryType(const TypeRef& key, const TypeRef& value) {
  Types parts = {scalarType(Scalar::UInt64), key};
  if (value) {
    parts.push_back(value);
  }
  return makeType(Kind::Tuple, std::move(parts));
}

std::string shapeOfKey(const Type& key) {
  const Equality equality = equalityOf(key);
  if (equality == Equality::UsersOwn) {
    throw TypingFailure(nameOf(key) + " cannot be a dict's key or a set's item: its class has an "
                                      "__eq__ or a __hash__ of its own",
                        "use a tuple of its fields as the key");
  }
  if (equality == Equality::Identity) {
    return {shapeOfLeaf(ir::Type::I64)};
  }
  if (key.is(Kind::Scalar)) {
    return std::string(key.leaves.size(), shapeOfLeaf(key.leaves[0]));
  }
  if (key.is(Kind::Text)) {
    return "s" + std::string(key.leaves.size() - 1, '.');
  }
  if (key.is(Kind::Optional)) {
    return "1" + shapeOfItems(key);
  }
  if (isTable(key) && key.items[0]->text == "frozenset") {
    const Type& entry = *key.items[0]->items[0];
    return "{" + (entry.is(Kind::Unbound) ? "" : shapeOfKey(*entry.items[kEntryKey])) + "}";
  }
  // A struct that refers to memory may change, or define an equality of its own.
  const bool isValue = key.is(Kind::Struct) && !containsKind(key, Kind::Cell) && !isTable(key);
  if (key.is(Kind::Tuple) || isValue || (key.leaves.empty() && !holdsLists(key))) {
    return shapeOfItems(key);
  }
  throw TypingFailure(nameOf(key) + " cannot be a dict's key or a set's item",
                      "use numbers, strings, enums, frozensets, or tuples of them");
}

bool isConvertibleItem(const TypeRef& item, const TypeRef& held) {
  if (held->is(Kind::Optional) || item->is(Kind::Optional)) {
    const auto content = [](const TypeRef& t) { return t->is(Kind::Optional) ? t->items[0] : t; };
    return item->is(Kind::None) || isConvertibleItem(content(item), content(held));
  }
  if (held->is(Kind::Tuple) && item->is(Kind::Tuple)) {
    return std::ranges::equal(item->items, held->items, isConvertibleItem);
  }
  // A Python number's type comes from a first use, which gives no leave to cut later values.
  if (listIn(*held) != nullptr || isFunctionValue(*held) ||
      (held->is(Kind::Scalar) && !held->isWeak())) {
    return conversionCost(*item, *held).has_value();
  }
  const TypeRef common = join(held, item);
  return common && haveSameStorage(common, held);
}

} // namespace mulga::infer
