#include "ir/builder.h"

#include "ir/fold.h"

namespace mulga::ir {

ValueId Builder::emit(Instr instr) {
  if (const ValueId folded = fold(fn, instr); folded != kNone) {
    return folded;
  }
  instr.block = block;
  if (!instr.location) {
    instr.location = location;
  }
  const bool beforeTerminator = isTerminated();
  const ValueId id = fn.addValue(std::move(instr));
  Values& instrs = fn.blocks[block].instrs;
  instrs.insert(instrs.end() - (beforeTerminator ? 1 : 0), id);
  return id;
}

ValueId Builder::emit(Op op, Type type, Values args, std::int64_t imm, DetailPtr detail) {
  const bool computesOnFloats = infoOf(op).operands.starts_with('F') || op == Op::Math;
  return emit({.op = op,
               .type = type,
               .flags = computesOnFloats ? fastMath : std::uint16_t{0},
               .imm = imm,
               .args = std::move(args),
               .detail = std::move(detail)});
}

ValueId Builder::binary(Op op, ValueId left, ValueId right) {
  return emit(op, infoOf(op).result == 'b' ? Type::I1 : typeOf(left), {left, right});
}

ValueId Builder::increment(ValueId index) {
  return emit({.op = Op::Add, .type = Type::I64, .flags = NoSignedWrap, .args = {index, i64(1)}});
}

ValueId Builder::select(ValueId condition, ValueId ifTrue, ValueId ifFalse) {
  return emit(Op::Select, typeOf(ifTrue), {condition, ifTrue, ifFalse});
}

ValueId Builder::offset(ValueId pointer, ValueId index, ValueId stride) {
  return emit(Op::Offset, Type::Ptr, {pointer, index, stride});
}

void Builder::check(ValueId condition, DetailPtr site, const Values& operands) {
  if (fn.intValue(condition) == 1) {
    return;
  }
  Values args = {condition};
  args.insert(args.end(), operands.begin(), operands.end());
  emit(Op::Check, Type::Void, std::move(args), 0, std::move(site));
}

void Builder::jump(BlockId target, Values args) {
  terminate(Op::Jump, std::move(args));
  fn.blocks[block].successors = {target};
}

std::pair<BlockId, BlockId> Builder::branch(ValueId condition, bool isLikely) {
  terminate(Op::Branch, {condition});
  fn.terminator(block).imm = isLikely ? 1 : 0;
  const BlockId ifTrue = fn.addBlock();
  const BlockId ifFalse = fn.addBlock();
  fn.blocks[block].successors = {ifTrue, ifFalse};
  return {ifTrue, ifFalse};
}

void Builder::terminate(Op op, Values args, DetailPtr detail) {
  if (isTerminated()) {
    fn.blocks[block].instrs.pop_back();
    fn.blocks[block].successors.clear();
  }
  emit(op, Type::Void, std::move(args), 0, std::move(detail));
}

BlockId Builder::loop(ValueId count, const std::function<void(ValueId)>& body) {
  const BlockId header = fn.addBlock();
  const ValueId index = fn.addParam(header, Type::I64);
  jump(header, {i64(0)});
  block = header;
  const auto [inside, exit] = branch(binary(Op::SLt, index, count));
  block = inside;
  body(index);
  jump(header, {increment(index)});
  block = exit;
  return header;
}

bool Builder::isTerminated() const {
  return !fn.blocks[block].instrs.empty() && has(fn.terminator(block).op, Terminates);
}

} // namespace mulga::ir
