#include "infer/cells.h"

#include "infer/convert.h"
#include "infer/promotion.h"
#include "infer/sites.h"
#include "runtime/cells.h"
#include "runtime/memory.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;

constexpr std::int64_t kWordBytes = sizeof(runtime::Word);

std::int64_t countReferences(const Types& layout) {
  std::int64_t count = 0;
  for (const TypeRef& type : layout) {
    count += std::ranges::count(type->leaves, ir::Type::Ref);
  }
  return count;
}

ir::Values slotAddresses(Emitter& e, const Value& cell, const Types& layout, std::size_t slot) {
  const ValueId data = e.b.convert(Op::Data, cell.leaf(), ir::Type::Ptr);
  ir::Values addresses;
  for (const std::int64_t word : slotWords(layout, slot)) {
    addresses.push_back(e.b.offset(data, e.b.i64(word), e.b.i64(kWordBytes)));
  }
  return addresses;
}

/// Appends, for each leaf, whether a value of this type may have a borrowed owner there.
void findBorrowable(const Type& type, std::vector<bool>& flags) {
  if (type.is(Kind::List) || type.is(Kind::Cell) || type.is(Kind::Coroutine)) {
    flags.push_back(false);
    return;
  }
  std::size_t ownLeaves = type.leaves.size();
  for (const TypeRef& item : type.items) {
    ownLeaves -= item->leaves.size();
  }
  flags.insert(flags.end(), ownLeaves, true);
  for (const TypeRef& item : type.items) {
    findBorrowable(*item, flags);
  }
}

void storeCounted(Emitter& e, ValueId owner, ValueId address, ValueId reference) {
  e.b.emit(Op::Retain, ir::Type::Void, {reference});
  e.b.emit(Op::Store, ir::Type::Void, {owner, address, reference});
}

void storeAdopted(Emitter& e, ValueId owner, ValueId address, ValueId reference) {
  const ValueId bits = e.b.convert(Op::Bitcast, reference, ir::Type::I64);
  const ValueId mark = e.b.binary(Op::And, bits, e.b.i64(runtime::kBorrowedOwnerBit));
  const auto [isCounted, isBorrowed] = e.b.branch(e.b.binary(Op::Eq, mark, e.b.i64(0)));
  const ir::BlockId after = e.b.fn.addBlock();
  e.b.block = isCounted;
  storeCounted(e, owner, address, reference);
  e.b.jump(after);
  e.b.block = isBorrowed;
  const ValueId proxy =
      e.b.emit(Op::Runtime, ir::Type::Ref, {bits}, 0, std::make_shared<ir::Detail>("mulga_adopt"));
  const ValueId proxyBits = e.b.convert(Op::Bitcast, proxy, ir::Type::I64);
  e.check(e.b.binary(Op::Ne, proxyBits, e.b.i64(0)), "MemoryError", "no memory to keep a value");
  storeCounted(e, owner, address, proxy);
  e.b.jump(after);
  e.b.block = after;
}

} // namespace

Value loadValue(Emitter& e, ValueId owner, const ir::Values& addresses, const TypeRef& type) {
  Value value{type, {}};
  for (const ValueId address : addresses) {
    const ir::Type leafType = type->leaves[value.leaves.size()];
    const bool isBool = leafType == ir::Type::I1;
    const ValueId leaf = e.b.emit(Op::Load, isBool ? ir::Type::I8 : leafType, {owner, address});
    value.leaves.push_back(isBool ? e.b.binary(Op::Ne, leaf, e.b.zero(ir::Type::I8)) : leaf);
  }
  return value;
}

void storeValue(Emitter& e, ValueId owner, const ir::Values& addresses, const Value& value) {
  std::vector<bool> isBorrowable;
  findBorrowable(*value.type, isBorrowable);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const ValueId leaf = value.leaves[i];
    const Op source = e.b.fn[leaf].op;
    if (e.b.typeOf(leaf) != ir::Type::Ref) {
      const bool isBool = e.b.typeOf(leaf) == ir::Type::I1;
      const ValueId stored = isBool ? e.b.convert(Op::ZExt, leaf, ir::Type::I8) : leaf;
      e.b.emit(Op::Store, ir::Type::Void, {owner, addresses[i], stored});
    } else if (isBorrowable[i] && source != Op::Allocate && source != Op::Const) {
      storeAdopted(e, owner, addresses[i], leaf);
    } else {
      storeCounted(e, owner, addresses[i], leaf);
    }
  }
}

void replaceValue(Emitter& e, ValueId owner, const ir::Values& addresses, const Value& value) {
  ir::Values old;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    if (value.type->leaves[i] == ir::Type::Ref) {
      old.push_back(e.b.emit(Op::Load, ir::Type::Ref, {owner, addresses[i]}));
    }
  }
  storeValue(e, owner, addresses, value);
  for (const ValueId reference : old) {
    e.b.emit(Op::Release, ir::Type::Void, {reference});
  }
}

std::vector<std::int64_t> slotWords(const Types& layout, std::size_t slot) {
  std::int64_t nextReference = 1;
  std::int64_t nextOther = 1 + countReferences(layout);
  std::vector<std::int64_t> words;
  for (std::size_t i = 0; i <= slot; ++i) {
    words.clear();
    for (const ir::Type leaf : layout.at(i)->leaves) {
      words.push_back(leaf == ir::Type::Ref ? nextReference++ : nextOther++);
    }
  }
  return words;
}

Value newCell(Emitter& e, const Types& layout) {
  const std::int64_t words = 1 + std::ssize(makeType(Kind::Tuple, layout)->leaves);
  const ValueId owner =
      e.b.emit(Op::Allocate, ir::Type::Ref, {e.b.i64(words * kWordBytes)}, runtime::kZeroedCell,
               builtinError("MemoryError", "no memory for an object"));
  if (const std::int64_t references = countReferences(layout); references > 0) {
    const ValueId data = e.b.convert(Op::Data, owner, ir::Type::Ptr);
    e.b.emit(Op::Runtime, ir::Type::Void, {owner, data, e.b.i64(references)}, 1,
             std::make_shared<ir::Detail>("mulga_cell_start"));
  }
  return {makeType(Kind::Cell), {owner}};
}

Value loadCell(Emitter& e, const Value& cell, const Types& layout, std::size_t slot) {
  return loadValue(e, cell.leaf(), slotAddresses(e, cell, layout, slot), layout[slot]);
}

void storeCell(Emitter& e, const Value& cell, const Types& layout, std::size_t slot,
               const Value& value) {
  if (!conversionCost(*value.type, *layout[slot])) {
    throw TypingFailure("cannot convert " + nameOf(*value.type) + " to " + nameOf(*layout[slot]));
  }
  const Value converted = convert(e, value, layout[slot]);
  replaceValue(e, cell.leaf(), slotAddresses(e, cell, layout, slot), converted);
}

} // namespace mulga::infer
