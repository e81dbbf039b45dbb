// A list holds a count of each reference in its items. Loading one is counted like any other new
// reference, by the last pass; storing one is counted here.
#include "infer/lists.h"

#include "infer/cells.h"
#include "infer/containers.h"
#include "infer/convert.h"
#include "infer/promotion.h"
#include "infer/sites.h"
#include "runtime/tables.h"

#include <algorithm>
#include <cstddef>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;
using runtime::List;

constexpr std::int64_t kWordBytes = sizeof(runtime::Word);

ValueId fieldAddress(Emitter& e, const Value& list, std::int64_t offset) {
  return e.b.offset(listAddress(e, list), e.b.i64(offset / kWordBytes), e.b.i64(kWordBytes));
}

ValueId loadField(Emitter& e, const Value& list, std::int64_t offset, ir::Type type) {
  return e.b.emit(Op::Load, type, {list.leaf(), fieldAddress(e, list, offset)});
}

void storeLength(Emitter& e, const Value& list, ValueId length) {
  e.b.emit(Op::Store, ir::Type::Void,
           {list.leaf(), fieldAddress(e, list, offsetof(List, length)), length});
}

/// The address of each leaf of an item.
ir::Values leafAddresses(Emitter& e, const Value& list, ValueId position) {
  const auto count = std::ssize(list.type->items[0]->leaves);
  const ValueId items = loadField(e, list, offsetof(List, items), ir::Type::Ptr);
  const ValueId first = e.b.offset(items, position, e.b.i64(formatOf(*list.type->items[0]).bytes));
  ir::Values addresses;
  for (std::int64_t i = 0; i < count; ++i) {
    addresses.push_back(e.b.offset(first, e.b.i64(i), e.b.i64(kWordBytes)));
  }
  return addresses;
}

/// Overwrites the place, which must own nothing, with an item of the list's item type.
void storeItem(Emitter& e, const Value& list, ValueId position, const Value& item) {
  storeValue(e, list.leaf(), leafAddresses(e, list, position), item);
}

ValueId callOnList(Emitter& e, const char* name, ir::Type result, const Value& list,
                   const ir::Values& arguments) {
  ir::Values operands = {list.leaf(), listAddress(e, list)};
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  return e.b.emit(Op::Runtime, result, std::move(operands), 1, std::make_shared<ir::Detail>(name));
}

void reserve(Emitter& e, const Value& list, std::int64_t count) {
  const ValueId done = callOnList(e, "mulga_list_reserve", ir::Type::I64, list, {e.b.i64(count)});
  e.check(e.b.binary(Op::Ne, done, e.b.i64(0)), "MemoryError", "no memory for a longer list");
}

void appendAll(Emitter& e, const Value& list, const Values& items) {
  if (items.empty()) {
    return;
  }
  reserve(e, list, std::ssize(items));
  ValueId length = listLength(e, list);
  for (const Value& item : items) {
    storeItem(e, list, length, asItemOf(e, list, item));
    length = e.b.increment(length);
  }
  storeLength(e, list, length);
}

/// A copy of a frozen value in which each display is a list of the type that `target` has there.
Value thaw(Emitter& e, const Value& value, const TypeRef& target) {
  if (!containsKind(*value.type, Kind::Display)) {
    return value;
  }
  const TypeRef& content = target->is(Kind::Optional) ? target->items[0] : target;
  Values items = value.items();
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = thaw(e, items[i], content->items[value.is(Kind::Display) ? 0 : i]);
  }
  if (!value.is(Kind::Display)) {
    return compose(*value.type, items);
  }
  Value list = allocateList(e, content);
  appendAll(e, list, items);
  return list;
}

} // namespace

Value makeDisplay(Emitter& e, const Values& items) {
  std::shared_ptr<Origin> origin = e.origins->at(e.trail);
  if (!origin->isInMemory) {
    return compose({.kind = Kind::Display, .origin = std::move(origin)}, items);
  }
  Value list = makeList(e, typesOf(items));
  appendAll(e, list, items);
  return list;
}

Value extendDisplay(Emitter& e, const Value& display, const Values& items) {
  if (display.is(Kind::Display)) {
    Values all = display.items();
    all.insert(all.end(), items.begin(), items.end());
    return compose(*display.type, all);
  }
  if (items.size() == 1) {
    appendToList(e, display, items[0]);
  } else {
    appendAll(e, display, items);
  }
  return display;
}

Value makeList(Emitter& e, const Types& items, const std::string& form) {
  const std::shared_ptr<Origin> origin = e.origins->at(e.trail);
  for (const TypeRef& item : items) {
    e.origins->widen(*origin, item);
  }
  Type type = *listTypeOf(origin);
  type.text = form;
  return allocateList(e, makeType(std::move(type)));
}

Value allocateList(Emitter& e, TypeRef type) {
  const ItemFormat format = formatOf(*type->items[0]);
  const bool isOfTable = isEntries(*type);
  const ValueId owner = e.b.emit(Op::Allocate, ir::Type::Ref,
                                 {e.b.i64(isOfTable ? sizeof(runtime::Table) : sizeof(List))}, 0,
                                 builtinError("MemoryError", "no memory for a " + nounFor(*type)));
  Value list{std::move(type), {owner}};
  callOnList(e, isOfTable ? "mulga_table_start" : "mulga_list_start", ir::Type::Void, list,
             {e.b.i64(format.bytes), e.b.i64(static_cast<std::int64_t>(format.references))});
  return list;
}

Value asItemOf(Emitter& e, const Value& list, const Value& item) {
  const TypeRef& held = list.type->items[0];
  requireChangeable(*list.type);
  if (!isDeclared(*list.type)) {
    requireRoom(*list.type, item.type);
  } else if (!isConvertibleItem(item.type, held)) {
    throw TypingFailure("cannot store " + nameOf(*item.type) + " in a " + nameOf(*list.type),
                        "convert the value, or declare another type with List.empty_list()");
  }
  return convert(e, item, held);
}

void requireInMemory(const Type& type) {
  if (type.is(Kind::Display) && type.access != Access::Frozen) {
    requireMemory(type);
  }
  for (const TypeRef& item : type.items) {
    requireInMemory(*item);
  }
}

Value readableList(Emitter& e, const Value& value) {
  requireInMemory(*value.type);
  if (!value.is(Kind::Display)) {
    return value;
  }
  return thaw(e, value, generalize(displaysAsLists(value.type), Mark::Weak));
}

Value convertList(const Value& value, const TypeRef& target) {
  if (value.is(Kind::Display)) {
    requireMemory(*value.type, hasItemType(*target) ? target->items[0] : nullptr);
  }
  requireRoom(*value.type, target->items[0]);
  if (target->access != Access::Frozen) {
    requireChangeable(*value.type);
  }
  if (!haveSameStorage(value.type->items[0], target->items[0])) {
    throw TypingFailure("cannot convert " + nameOf(*value.type) + " to " + nameOf(*target),
                        "build a list with items of that type");
  }
  Type converted = *target;
  converted.origin = value.type->origin;
  return {makeType(std::move(converted)), value.leaves};
}

ItemFormat formatOf(const Type& item) {
  ItemFormat format{.bytes = std::ssize(item.leaves) * kWordBytes};
  if (item.is(Kind::Scalar) && item.leaves.size() == 1) {
    format.bytes = itemSize(item);
  }
  for (std::size_t i = 0; i < item.leaves.size(); ++i) {
    format.references |= item.leaves[i] == ir::Type::Ref ? std::uint64_t{1} << i : 0;
  }
  return format;
}

bool hasItemType(const Type& list) {
  return !list.items[0]->is(Kind::Unbound);
}

ValueId listAddress(Emitter& e, const Value& list) {
  return e.b.convert(Op::Data, list.leaf(), ir::Type::Ptr);
}

ValueId listLength(Emitter& e, const Value& list) {
  if (!hasItemType(*list.type)) {
    return e.b.i64(0);
  }
  const ValueId length = loadField(e, list, offsetof(List, length), ir::Type::I64);
  return e.b.convert(Op::Extent, length, ir::Type::I64);
}

Value listItemAt(Emitter& e, const Value& list, ValueId position) {
  if (!hasItemType(*list.type)) {
    e.raise("IndexError", "list index out of range");
  }
  return loadValue(e, list.leaf(), leafAddresses(e, list, position), list.type->items[0]);
}

void replaceListItem(Emitter& e, const Value& list, ValueId position, const Value& item) {
  const Value stored = asItemOf(e, list, item);
  replaceValue(e, list.leaf(), leafAddresses(e, list, position), stored);
}

void appendToList(Emitter& e, const Value& list, const Value& item) {
  const Value stored = asItemOf(e, list, item);
  const ValueId length = listLength(e, list);
  const ValueId capacity = loadField(e, list, offsetof(List, capacity), ir::Type::I64);
  const auto [hasRoom, isFull] = e.b.branch(e.b.binary(Op::SLt, length, capacity), true);
  const ir::BlockId after = e.b.fn.addBlock();
  e.b.block = hasRoom;
  e.b.jump(after);
  e.b.block = isFull;
  reserve(e, list, 1);
  e.b.jump(after);
  e.b.block = after;
  storeItem(e, list, length, stored);
  storeLength(e, list, e.b.increment(length));
}

} // namespace mulga::infer
