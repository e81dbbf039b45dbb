// The forms of `Kind::List`, which its `text` names.
//
//   ""                          a list        "List"          a `typed.List`
//   "dict", "set", "frozenset"  the entries   "Dict", "Set"   of a `typed.Dict` or a `typed.Set`
//
// A dict or a set is a *table*: a struct whose one field is its list of entries, so that it gets
// its type from later uses as a list does. An entry is a tuple of the hash, the key and any value.
//
// The forms on the right are *shared*: the interpreter holds the same memory. They are laid out as
// the plain ones are, and convert to and from them. One that has an item type but no open origin is
// *declared*, and converts what is stored in it.
#pragma once

#include "infer/type.h"

namespace mulga::infer {

enum EntryPart : std::uint8_t { kEntryHash, kEntryKey, kEntryValue };

bool isShared(const Type& list);
bool isDeclared(const Type& list);
bool isEntries(const Type& list);
bool hasValues(const Type& entries);
bool isTable(const Type& type);
/// The list itself, or a table's entries. Null for any other type.
const Type* listIn(const Type& type);
/// Whether it contains lists or tables. What other structs hold is their own business.
bool holdsContainers(const Type& type);
/// Whether the interpreter may keep memory that a value of this type refers to.
bool holdsSharedMemory(const Type& type);

/// "list", "dict" or "set", for messages.
std::string nounFor(const Type& list);
/// The form of a variable that holds either, if there is one.
std::optional<std::string> joinForms(const Type& a, const Type& b);
/// The type in which each container is shared, if it can be.
TypeRef asShared(const TypeRef& type);
/// The type in which no container can change.
TypeRef asFrozen(const TypeRef& type);
/// Throws `TypingFailure` if the list is, or belongs to, a frozen global.
void requireChangeable(const Type& list);

/// Whether one list could hold items of all these types.
bool haveCommonType(const Types& items);

TypeRef entryType(const TypeRef& key, const TypeRef& value);
/// See runtime/tables.h. Throws `TypingFailure` if the type is not hashable.
std::string shapeOfKey(const Type& key);
/// Whether a declared container whose items are `held` can convert this one.
bool isConvertibleItem(const TypeRef& item, const TypeRef& held);

} // namespace mulga::infer
