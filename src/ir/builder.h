// Appends instructions to a function, folding them on the way.
#pragma once

#include "ir/function.h"

#include <functional>

namespace mulga::ir {

class Builder {
public:
  /// Appends to `block`, ahead of its terminator if it has one.
  Builder(Function& fn, BlockId block) : fn(fn), block(block) {}

  Function& fn;
  BlockId block;
  /// Given to new instructions.
  LocationPtr location;
  /// Given to new float operations.
  std::uint16_t fastMath = 0;

  ValueId emit(Instr instr);
  ValueId emit(Op op, Type type, Values args, std::int64_t imm = 0, DetailPtr detail = nullptr);
  /// An operation whose result has the type of its first operand, or is a comparison's `i1`.
  ValueId binary(Op op, ValueId left, ValueId right);
  ValueId convert(Op op, ValueId value, Type type) { return emit(op, type, {value}); }

  ValueId i64(std::int64_t value) { return fn.constant(Type::I64, value); }
  ValueId boolean(bool value) { return fn.constant(Type::I1, value ? 1 : 0); }
  ValueId zero(Type type) { return fn.constant(type, 0); }

  ValueId add(ValueId left, ValueId right) { return binary(Op::Add, left, right); }
  ValueId sub(ValueId left, ValueId right) { return binary(Op::Sub, left, right); }
  ValueId mul(ValueId left, ValueId right) { return binary(Op::Mul, left, right); }
  /// Adds one to an index that is below some bound, and so cannot overflow.
  ValueId increment(ValueId index);
  ValueId negate(ValueId condition) { return binary(Op::Xor, condition, boolean(true)); }
  ValueId select(ValueId condition, ValueId ifTrue, ValueId ifFalse);
  ValueId offset(ValueId pointer, ValueId index, ValueId stride);

  /// Emits nothing if the condition is known to hold.
  void check(ValueId condition, DetailPtr site, const Values& operands = {});

  // These replace the block's terminator, if it has one.
  void jump(BlockId target, Values args = {});
  /// Makes and returns the two successors.
  std::pair<BlockId, BlockId> branch(ValueId condition, bool isLikely = false);
  void terminate(Op op, Values args = {}, DetailPtr detail = nullptr);

  /// Emits `for index in range(count): body(index)`, continues after it, and returns its header.
  BlockId loop(ValueId count, const std::function<void(ValueId)>& body);

  [[nodiscard]] Type typeOf(ValueId value) const { return fn[value].type; }

private:
  [[nodiscard]] bool isTerminated() const;
};

} // namespace mulga::ir
