#include "infer/reshape_in_place.h"

#include <algorithm>

namespace mulga::infer {
namespace {

bool mayHold(const Type& holder, const Type& array) {
  if (holder.is(Kind::Array)) {
    return holder.scalar == array.scalar && holder.rank == array.rank;
  }
  return std::ranges::any_of(holder.items, [&](const TypeRef& t) { return mayHold(*t, array); });
}

/// Only through a list can the caller see an array that this function made.
bool mayHoldInList(const Type& holder, const Type& array) {
  return holder.is(Kind::List) ? mayHold(holder, array)
                               : std::ranges::any_of(holder.items, [&](const TypeRef& t) {
                                   return mayHoldInList(*t, array);
                                 });
}

bool isNew(const ir::Function& fn, const Value& array) {
  return fn[array.leaf()].op == ir::Op::Allocate;
}

/// Whether it is plain which buffer, argument or constant the array's memory belongs to.
bool hasKnownOwner(const ir::Function& fn, const Value& array) {
  const ir::Instr& owner = fn[array.leaf()];
  return isNew(fn, array) || owner.op == ir::Op::Const ||
         (owner.op == ir::Op::Param && owner.block == 0);
}

/// How many of the arrays in the holder may be this one.
int countAliases(const ir::Function& fn, const Value& holder, const Value& array) {
  if (!mayHold(*holder.type, *array.type)) {
    return 0;
  }
  if (holder.is(Kind::List)) {
    return 1;
  }
  if (holder.is(Kind::Array)) {
    const bool differs =
        holder.leaf() != array.leaf() && hasKnownOwner(fn, holder) && hasKnownOwner(fn, array);
    return differs ? 0 : 1;
  }
  int count = 0;
  for (const Value& item : holder.items()) {
    count += countAliases(fn, item, array);
  }
  return count;
}

} // namespace

void requireSoleHolder(const Emitter& e, const Activation& activation, const Frame& frame,
                       const Value& array) {
  const auto refuse = [](const std::string& holder) {
    throw TypingFailure("cannot set the shape of this array: " + holder +
                            " may be the same array, and would keep the old shape",
                        "write a = a.reshape(shape)");
  };
  const ir::Function& fn = e.b.fn;
  if (array.type->access == Access::Frozen) {
    refuse("a global");
  }
  if (activation.specialization != nullptr) {
    const TypeRef arguments = makeType(Kind::Tuple, activation.specialization->arguments);
    if ((isNew(fn, array) ? mayHoldInList : mayHold)(*arguments, *array.type)) {
      refuse("the caller's argument");
    }
  }
  int holders = 0;
  for (const Value& slot : frame.slots) {
    holders += countAliases(fn, slot, array);
  }
  if (holders > 1) {
    refuse("another variable");
  }
}

} // namespace mulga::infer
