#include "infer/tables.h"

#include "infer/calls.h"
#include "infer/cells.h"
#include "infer/containers.h"
#include "infer/convert.h"
#include "infer/lists.h"
#include "infer/merge.h"
#include "infer/operators.h"
#include "infer/promotion.h"
#include "infer/texts.h"
#include "ir/table_calls.h"
#include "runtime/tables.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <unordered_map>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;
using Args = const Values&;

constexpr std::int64_t kWordBytes = sizeof(runtime::Word);

// Keys

/// A value in the type of a table's keys. If it does not `fit`, no key of that type equals it.
struct Key {
  ir::Values leaves;
  ValueId fits;
};

Key asKey(Emitter& e, const Value& value, const TypeRef& type, bool rounds);

Key zeroKey(Emitter& e, const Type& type, bool fits) {
  Key key{{}, e.b.boolean(fits)};
  for (const ir::Type leaf : type.leaves) {
    key.leaves.push_back(e.b.zero(leaf));
  }
  return key;
}

ValueId areEqual(Emitter& e, const Value& a, const Value& b) {
  const std::uint16_t fastMath = std::exchange(e.b.fastMath, 0);
  const ValueId answer = truth(e, binary(e, frontend::Operator::Equal, a, b));
  e.b.fastMath = fastMath;
  return answer;
}

Key numberAsKey(Emitter& e, const Value& value, const TypeRef& type, bool rounds) {
  const Value converted = castToElement(e, value, *type);
  const bool isRounded = rounds && !isIntegral(type->scalar) && isNumeric(type->scalar) &&
                         (isComplex(type->scalar) || !isComplex(value.type->scalar));
  return {converted.leaves, isRounded ? e.b.boolean(true) : areEqual(e, converted, value)};
}

Key tupleAsKey(Emitter& e, const Value& value, const TypeRef& type, bool rounds) {
  Key key{{}, e.b.boolean(true)};
  for (std::size_t i = 0; i < type->items.size(); ++i) {
    const Key part = asKey(e, value.item(i), type->items[i], rounds);
    key.leaves.insert(key.leaves.end(), part.leaves.begin(), part.leaves.end());
    key.fits = e.b.binary(Op::And, key.fits, part.fits);
  }
  return key;
}

Key optionalAsKey(Emitter& e, const Value& value, const TypeRef& type, bool rounds) {
  Key key = asKey(e, value.item(0), type, rounds);
  const Key ifNone = asKey(e, noneValue(), type, rounds);
  for (std::size_t i = 0; i < key.leaves.size(); ++i) {
    key.leaves[i] = e.b.select(value.leaf(), key.leaves[i], ifNone.leaves[i]);
  }
  key.fits = e.b.select(value.leaf(), key.fits, ifNone.fits);
  return key;
}

/// Whether values of this type only ever equal others of their own kind.
bool isBasic(const Type& type) {
  return type.is(Kind::Scalar) || type.is(Kind::Tuple) || type.is(Kind::None) ||
         type.is(Kind::String) || type.is(Kind::Text) || isTable(type);
}

/// With `rounds`, a number is first rounded to a float type, as it would be when stored.
Key asKey(Emitter& e, const Value& value, const TypeRef& type, bool rounds) {
  if (value.is(Kind::Optional)) {
    return optionalAsKey(e, value, type, rounds);
  }
  if (haveSameStorage(value.type, type)) {
    return {value.leaves, e.b.boolean(true)};
  }
  if (value.is(Kind::None) || type->is(Kind::None)) {
    return zeroKey(e, *type, type->is(Kind::Optional));
  }
  if (type->is(Kind::Optional)) {
    Key key = asKey(e, value, type->items[0], rounds);
    key.leaves.insert(key.leaves.begin(), e.b.boolean(true));
    return key;
  }
  if (value.is(Kind::Scalar) && type->is(Kind::Scalar)) {
    return numberAsKey(e, value, type, rounds);
  }
  if (value.is(Kind::Tuple) && type->is(Kind::Tuple) &&
      value.type->items.size() == type->items.size()) {
    return tupleAsKey(e, value, type, rounds);
  }
  if (type->leaves.empty()) {
    return {{}, areEqual(e, {type, {}}, value)};
  }
  if (const TypeRef common = join(type, value.type); common && haveSameStorage(common, type)) {
    return {convert(e, value, type).leaves, e.b.boolean(true)};
  }
  if (!isBasic(*value.type) || !isBasic(*type) || (isTable(*type) && isTable(*value.type))) {
    throw TypingFailure("cannot look for " + nameOf(*value.type) + " among " + nameOf(*type),
                        "convert it to the type of the keys");
  }
  return zeroKey(e, *type, false);
}

// Entries

ValueId callWithKey(Emitter& e, const char* name, const Value& entries, const ir::Values& key) {
  const Type& entry = *entries.type->items[0];
  const bool isAdding = std::string_view(name) == ir::kAddKey;
  ir::Values operands = {entries.leaf(), listAddress(e, entries)};
  operands.insert(operands.end(), key.begin(), key.end());
  return e.b.emit(Op::Runtime, ir::Type::I64, std::move(operands), isAdding ? 1 : 0,
                  std::make_shared<ir::KeyDetail>(name, shapeOfKey(*entry.items[kEntryKey]),
                                                  formatOf(entry).bytes));
}

ValueId loadField(Emitter& e, const Value& entries, std::int64_t offset, ir::Type type) {
  const ValueId address =
      e.b.offset(listAddress(e, entries), e.b.i64(offset / kWordBytes), e.b.i64(kWordBytes));
  return e.b.emit(Op::Load, type, {entries.leaf(), address});
}

/// The address of each leaf of an entry's key or value.
ir::Values addressesOf(Emitter& e, const Value& entries, ValueId position, EntryPart part) {
  const Type& entry = *entries.type->items[0];
  const ValueId items = loadField(e, entries, offsetof(runtime::List, items), ir::Type::Ptr);
  const ValueId start = e.b.offset(items, position, e.b.i64(formatOf(entry).bytes));
  const std::int64_t first = 1 + (part == kEntryKey ? 0 : std::ssize(entry.items[1]->leaves));
  ir::Values addresses;
  for (std::int64_t i = 0; i < std::ssize(entry.items[part]->leaves); ++i) {
    addresses.push_back(e.b.offset(start, e.b.i64(first + i), e.b.i64(kWordBytes)));
  }
  return addresses;
}

/// Words the refusal for a table, where a list's would show whole entries.
void requireCommonPart(const Type& entries, const Type& entry, EntryPart part) {
  const TypeRef& held = entries.items[0]->items[part];
  const TypeRef& added = entry.items[part];
  if (isDeclared(entries) ? !isConvertibleItem(added, held)
                          : !joinListItems(held, displaysAsLists(added))) {
    const char* parts = part == kEntryValue ? "values" : "keys";
    throw TypingFailure("a " + nounFor(entries) + " cannot hold both " + nameOf(*held) + " and " +
                            nameOf(*added) +
                            (hasValues(entries) ? std::string(" as ") + parts : ""),
                        hasValues(entries) ? std::string("all its ") + parts + " have one type"
                                           : "all its items have one type");
  }
}

Value asEntry(Emitter& e, const Value& entries, const Value& key, const Value* value) {
  shapeOfKey(*key.type);
  Values parts = {scalarValue(Scalar::UInt64, Mark::Strong, e.b.i64(0)), key};
  if (value != nullptr) {
    parts.push_back(*value);
  }
  const Value entry = tupleOf(parts);
  for (std::size_t part = kEntryKey; hasItemType(*entries.type) && part < parts.size(); ++part) {
    requireCommonPart(*entries.type, *entry.type, static_cast<EntryPart>(part));
  }
  return asItemOf(e, entries, entry);
}

Value addEntry(Emitter& e, const Value& entries, const Value& entry) {
  const ValueId position = callWithKey(e, ir::kAddKey, entries, entry.item(kEntryKey).leaves);
  e.check(e.b.binary(Op::SLe, e.b.i64(0), position), "MemoryError",
          "no memory for a larger " + nounFor(*entries.type));
  for (std::size_t part = kEntryKey; part < entry.type->items.size(); ++part) {
    const auto addresses = addressesOf(e, entries, position, static_cast<EntryPart>(part));
    storeValue(e, entries.leaf(), addresses, entry.item(part));
  }
  return pythonInt(position);
}

/// Gives the position of the key's entry.
Value put(Emitter& e, const Value& table, const Value& key, const Value* value, bool replaces) {
  const Value entries = table.item(0);
  const Value entry = asEntry(e, entries, formatted(e, key), value);
  const ValueId position = callWithKey(e, ir::kFindKey, entries, entry.item(kEntryKey).leaves);
  const auto keep = [&] {
    if (value != nullptr && replaces) {
      replaceValue(e, entries.leaf(), addressesOf(e, entries, position, kEntryValue),
                   entry.item(kEntryValue));
    }
    return pythonInt(position);
  };
  return choose(
      e, e.b.binary(Op::SLt, position, e.b.i64(0)), [&] { return addEntry(e, entries, entry); },
      keep);
}

// Intrinsics

Value findKey(Emitter& e, Args args) {
  shapeOfKey(*args[1].type);
  const Value entries = args[0].item(0);
  if (!hasItemType(*entries.type)) {
    return e.integer(-1);
  }
  const Key key =
      asKey(e, args[1], entries.type->items[0]->items[kEntryKey], isDeclared(*entries.type));
  const auto find = [&] { return pythonInt(callWithKey(e, ir::kFindKey, entries, key.leaves)); };
  return choose(e, key.fits, find, [&] { return e.integer(-1); });
}

Value putKey(Emitter& e, Args args) {
  return put(e, args[0], args[1], args.size() > 2 ? &args[2] : nullptr, true);
}

Value putDefault(Emitter& e, Args args) {
  return put(e, args[0], args[1], &args[2], false);
}

Value tableSize(Emitter& e, Args args) {
  const Value entries = args[0].item(0);
  if (!hasItemType(*entries.type)) {
    return e.integer(0);
  }
  const ValueId size = loadField(e, entries, offsetof(runtime::Table, size), ir::Type::I64);
  return pythonInt(e.b.convert(Op::Extent, size, ir::Type::I64));
}

Value copyEntries(Emitter& e, Args args) {
  const Value target = args[0].item(0);
  const Value source = args[1].item(0);
  if (!haveSameStorage(target.type->items[0], source.type->items[0])) {
    return e.boolean(false);
  }
  const ValueId done =
      e.b.emit(Op::Runtime, ir::Type::I64,
               {target.leaf(), listAddress(e, target), source.leaf(), listAddress(e, source)}, 1,
               std::make_shared<ir::Detail>("mulga_table_copy"));
  e.check(e.b.binary(Op::Ne, done, e.b.i64(0)), "MemoryError", "no memory for a copy");
  return e.boolean(true);
}

/// `model` is a list or a table.
Value inPlaceOf(const Type& model, const Value& list) {
  return model.is(Kind::List) ? list : compose(model, {list});
}

Value newContainer(Emitter& e, Args args) {
  const TypeRef type = e.host.asType(args[0].type->object);
  const Type& list = *listIn(*type);
  if (hasItemType(list)) {
    if (isEntries(list)) {
      shapeOfKey(*list.items[0]->items[kEntryKey]);
    }
    return inPlaceOf(*type, allocateList(e, makeType(list)));
  }
  Types items;
  for (const Value& model : std::span(args).subspan(1)) {
    items.push_back(listIn(*model.type)->items[0]);
  }
  return inPlaceOf(*type, makeList(e, items, list.text));
}

Value newAlike(Emitter& e, Args args) {
  const Type& list = *listIn(*args[0].type);
  return inPlaceOf(*args[0].type, isDeclared(list) ? allocateList(e, makeType(list))
                                                   : makeList(e, list.items, list.text));
}

Value makeEmpty(Emitter& e, std::string_view builtin) {
  return call(e, e.materialize(e.host.builtin(builtin)), {});
}

/// Whether the display can only be read by its constant keys.
bool isLiteral(const Values& keys, const Values& values) {
  return std::ranges::all_of(keys, [](const Value& key) { return key.is(Kind::String); }) &&
         !haveCommonType(typesOf(values));
}

Value makeLiteralDict(Emitter& e, const Values& keys, const Values& values) {
  Values uniqueKeys;
  Values lastValues;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto isSameKey = [&](const Value& key) { return equal(*key.type, *keys[i].type); };
    const std::size_t position = std::ranges::find_if(uniqueKeys, isSameKey) - uniqueKeys.begin();
    uniqueKeys.resize(std::max(uniqueKeys.size(), position + 1), keys[i]);
    lastValues.resize(uniqueKeys.size());
    lastValues[position] = readableList(e, formatted(e, values[i]));
  }
  const Values parts = {tupleOf(uniqueKeys), tupleOf(lastValues)};
  return callLibrary(e, e.host.resolveMethod("_as_literal_dict", {.types = typesOf(parts)}),
                     {.values = parts});
}

} // namespace

Value makeDict(Emitter& e, const Values& keys, const Values& values) {
  if (isLiteral(keys, values)) {
    return makeLiteralDict(e, keys, values);
  }
  Value dict = makeEmpty(e, "dict");
  for (std::size_t i = 0; i < keys.size(); ++i) {
    putEntry(e, dict, keys[i], &values[i]);
  }
  return dict;
}

Value makeSet(Emitter& e, const Values& keys) {
  Value set = makeEmpty(e, "set");
  for (const Value& key : keys) {
    putEntry(e, set, key);
  }
  return set;
}

void putEntry(Emitter& e, const Value& table, const Value& key, const Value* value) {
  if (!isTable(*table.type)) {
    throw TypingFailure("a dict whose values have different types cannot grow",
                        "give all its values one type");
  }
  put(e, table, key, value, true);
}

std::optional<Value> callTableIntrinsic(Emitter& e, const std::string& name,
                                        const Values& arguments) {
  static const std::unordered_map<std::string, Value (*)(Emitter&, Args)> table = {
      {"new_container", newContainer}, {"new_alike", newAlike}, {"table_size", tableSize},
      {"find_key", findKey},           {"put_key", putKey},     {"put_default", putDefault},
      {"copy_entries", copyEntries},
  };
  const auto found = table.find(name);
  return found == table.end() ? std::nullopt : std::optional(found->second(e, arguments));
}

} // namespace mulga::infer
