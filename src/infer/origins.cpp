#include "infer/origins.h"

#include "infer/containers.h"
#include "infer/failure.h"
#include "infer/promotion.h"
#include "infer/texts.h"

namespace mulga::infer {
namespace {

/// Far more than any function needs: a round adds to what is known about some list.
constexpr int kMostRounds = 2000;

/// Rebuilds the type from the inside out, with `change` applied to each list.
TypeRef mapLists(const TypeRef& type, const std::function<TypeRef(const TypeRef&)>& change) {
  if (!containsKind(*type, Kind::List)) {
    return type;
  }
  Types items;
  for (const TypeRef& item : type->items) {
    items.push_back(mapLists(item, change));
  }
  const TypeRef rebuilt = withItems(*type, std::move(items));
  return type->is(Kind::List) ? change(rebuilt) : rebuilt;
}

/// Leaves alone the lists whose types are final, and all that they hold.
TypeRef withNewOrigins(const TypeRef& type, const std::weak_ptr<Origins>& owner,
                       bool (*looksInto)(const Type&)) {
  if (!looksInto(*type) || isDeclared(*type) ||
      (type->is(Kind::List) && type->access == Access::Frozen)) {
    return type;
  }
  Type adopted = *type;
  for (TypeRef& item : adopted.items) {
    item = withNewOrigins(item, owner, looksInto);
  }
  if (type->is(Kind::List)) {
    adopted.origin = std::make_shared<Origin>(owner, adopted.items[0]);
  }
  return makeType(std::move(adopted));
}

std::shared_ptr<Origins> ownerOf(const Type& type) {
  return type.origin ? type.origin->owner.lock() : nullptr;
}

void requireStorable(const Type& item) {
  constexpr std::size_t kMostLeaves = 64;
  for (const Kind kind : {Kind::Format, Kind::Method, Kind::Enumerate, Kind::Zip, Kind::Reversed,
                          Kind::Grid, Kind::Iterator, Kind::Cursor}) {
    if (containsKind(item, kind)) {
      throw TypingFailure("a list cannot hold " + nameOf(item),
                          "it holds numbers, strings, arrays, tuples and lists");
    }
  }
  if (item.leaves.size() > kMostLeaves) {
    throw TypingFailure("a list cannot hold so large a tuple", "use an array for each item");
  }
}

TypeRef commonItem(const TypeRef& held, const TypeRef& added) {
  const TypeRef common = joinListItems(held, added);
  if (!common) {
    throw TypingFailure("a list cannot hold both " + nameOf(*held) + " and " + nameOf(*added),
                        "all its items have one type: use a tuple, or two lists");
  }
  return common;
}

} // namespace

std::shared_ptr<Origin> Origins::at(const Trail& trail) {
  std::shared_ptr<Origin>& origin = origins_[trail];
  if (!origin) {
    origin = std::make_shared<Origin>(weak_from_this(), makeType(Kind::Unbound));
  }
  return origin;
}

TypeRef Origins::adopt(const TypeRef& type) {
  return withNewOrigins(type, weak_from_this(),
                        [](const Type& part) { return containsKind(part, Kind::List); });
}

TypeRef Origins::adoptArgument(const TypeRef& type) {
  return withNewOrigins(type, weak_from_this(), holdsContainers);
}

void Origins::settle(const std::function<void()>& work) {
  for (int round = 0; round < kMostRounds; ++round) {
    try {
      work();
      return;
    } catch (const Retype& request) {
      if (request.owner != this) {
        throw;
      }
    }
  }
  throw TypingFailure("the types of this function's lists keep changing",
                      "start each list with an item of its final type");
}

void Origins::widen(Origin& origin, const TypeRef& item) {
  requireStorable(*withTexts(item));
  const TypeRef held = refreshed(origin.item);
  const TypeRef common = commonItem(held, displaysAsLists(item));
  if (equal(*common, *held)) {
    return;
  }
  if (origin.isGuessed && held->is(Kind::Unbound)) {
    // What the others were given may have come of the wrong guess.
    for (const auto& [trail, other] : origins_) {
      other->item = other->isGuessed ? other->item : held;
    }
  }
  origin.item = adopt(common);
}

TypeRef listTypeOf(const std::shared_ptr<Origin>& origin) {
  return makeType({.kind = Kind::List, .origin = origin, .items = {refreshed(origin->item)}});
}

TypeRef refreshed(const TypeRef& type) {
  if (type->is(Kind::List) && type->origin) {
    return withItems(*type, {refreshed(type->origin->item)});
  }
  if (!containsKind(*type, Kind::List)) {
    return type;
  }
  Types items;
  for (const TypeRef& item : type->items) {
    items.push_back(refreshed(item));
  }
  return withItems(*type, std::move(items));
}

TypeRef withoutOrigins(const TypeRef& type) {
  return mapLists(type, [](const TypeRef& list) {
    Type closed = *list;
    closed.origin = nullptr;
    return makeType(std::move(closed));
  });
}

void requireRoom(const Type& list, const TypeRef& item) {
  const TypeRef& held = list.items[0];
  if (const auto owner = ownerOf(list)) {
    owner->widen(*list.origin, item);
    // A function that is passed the list sees more general marks than its maker does.
    if (!equal(*refreshed(list.origin->item), *held) && haveSameStorage(list.origin->item, held)) {
      owner->widen(*list.origin, held);
    }
    if (!equal(*refreshed(list.origin->item), *held)) {
      throw Retype(owner.get());
    }
  } else if (!haveSameStorage(commonItem(held, displaysAsLists(item)), held)) {
    const bool isEntry = isEntries(list) && item->is(Kind::Tuple);
    const Types parts(item->items.begin() + (isEntry ? kEntryKey : 0), item->items.end());
    throw TypingFailure(
        "cannot store " + (isEntry ? nameOf(parts) : nameOf(*item)) + " in a " +
            (isEntry ? nounFor(list) : nameOf(list)) + " that another function made",
        "copy it first with " + nounFor(list) + "(x), or give it its final type where it is made");
  }
}

void requireMemory(const Type& display, const TypeRef& item) {
  const auto owner = ownerOf(display);
  if (!owner) {
    throw TypingFailure("this needs a list that can change, but a global list is frozen",
                        "copy it with list(x), or pass it as an argument");
  }
  for (const TypeRef& own : display.items) {
    owner->widen(*display.origin, own);
  }
  if (item) {
    owner->widen(*display.origin, item);
  }
  display.origin->isInMemory = true;
  throw Retype(owner.get());
}

void noteGuesses(const Type& type) {
  if (type.origin && (type.items.empty() || type.items[0]->is(Kind::Unbound))) {
    type.origin->isGuessed = true;
  }
  for (const TypeRef& item : type.items) {
    noteGuesses(*item);
  }
}

} // namespace mulga::infer
