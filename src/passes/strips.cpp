#include "passes/strips.h"

#include "ir/builder.h"

namespace mulga::passes {

using namespace ir;

//     outer(first, ...):  last = first | (length - 1);  more = last < end
//     header(i, ...):     the loop, up to `more ? last + 1 : end`
//     between:            if more: poll, and jump to outer(i, ...)
//
// Strips end at multiples of the length, so no sum can overflow.
CountedLoop cutIntoStrips(Function& fn, const CountedLoop& loop, std::int64_t length) {
  const BlockId outer = fn.addBlock();
  const Values carried = fn.blocks[loop.header].params;
  for (const ValueId param : carried) {
    fn.addParam(outer, fn[param].type);
  }
  fn.blocks[loop.preheader].successors = {outer};
  fn.blocks[outer].hints = ShortLoop;

  CountedLoop inner = loop;
  inner.preheader = outer;
  inner.begin = fn.blocks[outer].params[loop.position];
  Builder b(fn, outer);
  const ValueId last = b.binary(Op::Or, inner.begin, b.i64(length - 1));
  const ValueId hasMore = b.binary(Op::SLt, last, loop.end);
  inner.end = b.select(hasMore, b.add(last, b.i64(1)), loop.end);
  b.jump(loop.header, fn.blocks[outer].params);
  fn[fn.blocks[loop.header].instrs[0]].args[1] = inner.end;
  fn.blocks[loop.header].hints |= ShortLoop;

  inner.exit = b.block = fn.addBlock();
  fn.blocks[loop.header].successors[1] = inner.exit;
  const BlockId again = b.branch(hasMore).first;
  fn.terminator(inner.exit).imm = -1;
  fn.blocks[inner.exit].successors[1] = loop.exit;
  b.block = again;
  b.emit(Op::Poll, Type::Void, {});
  b.jump(outer, carried);
  return inner;
}

} // namespace mulga::passes
