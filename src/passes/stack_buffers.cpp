#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/buffers.h"
#include "passes/passes.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

constexpr std::int64_t kWordBytes = 8;

/// Turns the allocation into the address of bytes in the frame, and returns what must follow it.
Values moveToStack(Function& fn, ValueId id) {
  const std::int64_t bytes = std::max(*fn.intValue(fn[id].args[0]), std::int64_t{1});
  const bool isZeroed = fn[id].imm != 0;
  const BlockId block = fn[id].block;
  fn[id] = {.op = Op::Scratch, .type = Type::Ptr, .block = block, .imm = bytes};
  Values stores;
  for (std::int64_t word = 0; isZeroed && word * kWordBytes < bytes; ++word) {
    const Values offset = {id, fn.constant(Type::I64, word), fn.constant(Type::I64, kWordBytes)};
    stores.push_back(
        fn.addValue({.op = Op::Offset, .type = Type::Ptr, .block = block, .args = offset}));
    const Values store = {fn.constant(Type::Ref, 0), stores.back(), fn.constant(Type::I64, 0)};
    stores.push_back(fn.addValue({.op = Op::Store, .block = block, .args = store}));
  }
  return stores;
}

} // namespace

void moveBuffersToStack(Function& fn) {
  Values chosen;
  forEachInstr(fn, [&](ValueId id) {
    if (fitsOnStack(fn, id)) {
      chosen.push_back(id);
    }
  });
  if (chosen.empty()) {
    return;
  }
  const Buffers buffers(fn);
  std::erase_if(chosen, [&](ValueId id) { return !buffers.escapesOf(id).empty(); });
  ValueMap owners;
  for (const ValueId id : chosen) {
    owners.set(id, fn.constant(Type::Ref, 0));
  }
  forEachInstr(fn, [&](ValueId id) {
    if (fn[id].op == Op::Data && owners.contains(fn[id].args[0])) {
      fn[id].op = Op::Bitcast;
    } else {
      fn[id].args = owners(std::move(fn[id].args));
    }
  });
  for (const ValueId id : chosen) {
    const Values stores = moveToStack(fn, id);
    Values& instrs = fn.blocks[fn[id].block].instrs;
    instrs.insert(std::ranges::find(instrs, id) + 1, stores.begin(), stores.end());
  }
}

} // namespace mulga::passes
