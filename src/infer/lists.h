// Lists. A display such as `[a, b]` stays a compile-time value, as cheap as a tuple, unless some
// use needs a list in memory: see origins.h.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// `[a, b]`.
Value makeDisplay(Emitter& e, const Values& items);
/// Adds to a display that is still being built, in either of its forms.
Value extendDisplay(Emitter& e, const Value& display, const Values& items);
/// An empty list in memory, with room for items of these types.
Value makeList(Emitter& e, const Types& items, const std::string& form = {});
/// An empty one of just this type.
Value allocateList(Emitter& e, TypeRef type);
/// Converts a value that is to be stored in the list, after making room for its type.
Value asItemOf(Emitter& e, const Value& list, const Value& item);

/// Makes sure that no display in the value is only a compile-time one, unless it is frozen.
void requireInMemory(const Type& type);
/// The same, but a frozen list is copied. The result must only be read.
Value readableList(Emitter& e, const Value& value);
/// Converts a list or a display to a list type that `join` gave, or that is declared.
Value convertList(const Value& value, const TypeRef& target);

/// The fields of a `runtime::List` that describe its items.
struct ItemFormat {
  std::int64_t bytes = 0;
  std::uint64_t references = 0;
};
ItemFormat formatOf(const Type& item);

bool hasItemType(const Type& list);
/// The operand for the functions of runtime/lists.h, which follows the list's owner.
ir::ValueId listAddress(Emitter& e, const Value& list);
ir::ValueId listLength(Emitter& e, const Value& list);
// The position must be in range.
Value listItemAt(Emitter& e, const Value& list, ir::ValueId position);
void replaceListItem(Emitter& e, const Value& list, ir::ValueId position, const Value& item);
void appendToList(Emitter& e, const Value& list, const Value& item);

} // namespace mulga::infer
