//     if a[i] < b[j]:  out[k] = a[i]
//     else:            out[k] = b[j]
//
// With a check of `k` on each side, this stays a branch that is mispredicted half the time. With
// one check ahead of it, LLVM turns it into conditional moves.
#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/passes.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// The `index` that is the first thing that the block could be seen to do, if its operands come
/// from earlier blocks.
ValueId leadingIndex(const Function& fn, BlockId block) {
  const Values& instrs = fn.blocks[block].instrs;
  const ValueId first =
      *std::ranges::find_if(instrs, [&](ValueId id) { return !isPure(fn[id].op); });
  const Instr& instr = fn[first];
  const bool isMovable =
      instr.op == Op::Index && instr.args.size() == 2 &&
      std::ranges::none_of(instr.args, [&](ValueId arg) { return fn[arg].block == block; });
  return isMovable ? first : kNone;
}

bool shareFirstCheck(Function& fn, BlockId block, ValueMap& replacements) {
  const ValueId ifTrue = leadingIndex(fn, fn.blocks[block].successors[0]);
  const ValueId ifFalse = leadingIndex(fn, fn.blocks[block].successors[1]);
  if (ifTrue == kNone || ifFalse == kNone || fn[ifTrue].args != fn[ifFalse].args) {
    return false;
  }
  auto either = std::make_shared<EitherSite>();
  either->name = "IndexError";
  either->ifTrue = {fn[ifTrue].detail, fn[ifTrue].location};
  either->ifFalse = {fn[ifFalse].detail, fn[ifFalse].location};
  Values operands = fn[ifTrue].args;
  operands.push_back(fn.terminator(block).args[0]);
  const ValueId shared =
      Builder(fn, block).emit(Op::Index, Type::I64, std::move(operands), 0, std::move(either));
  for (const ValueId old : {ifTrue, ifFalse}) {
    std::erase(fn.blocks[fn[old].block].instrs, old);
    replacements.set(old, shared);
  }
  return true;
}

} // namespace

void shareChecks(Function& fn) {
  const Graph graph(fn);
  ValueMap replacements;
  for (const BlockId block : graph.order()) {
    if (graph.loopOf(block) >= 0 && !graph.isHeader(block) &&
        fn.terminator(block).op == Op::Branch) {
      while (shareFirstCheck(fn, block, replacements)) {
      }
    }
  }
  if (!replacements.empty()) {
    replaceUses(fn, replacements);
    simplify(fn);
  }
}

} // namespace mulga::passes
