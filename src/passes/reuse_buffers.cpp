// Lets a sweep write its result over an input that nothing will read again.
//
// Whether the shapes agree, and whether anyone else holds the input, is tested at run time. So
// `x = x + v * dt` in a loop allocates once, though the first `x` is the caller's.
#include "passes/sweep_flow.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

class Reuser {
public:
  Reuser(SweepFlow& flow, ValueId id)
      : flow_(flow), fn_(flow.fn), id_(id), sweep_(decode(fn_[id])) {}

  void run() {
    for (const SweepOperand& output : sweep_.operands) {
      if (sweep_.mask || !isNewResult(output)) {
        continue;
      }
      const auto donor = std::ranges::find_if(
          sweep_.operands, [&](const SweepOperand& input) { return canDonate(input, output); });
      if (donor != sweep_.operands.end()) {
        takeOver(*donor, output);
      }
    }
  }

private:
  [[nodiscard]] bool isNewResult(const SweepOperand& output) const {
    if (output.role != Role::Write || !output.isDense) {
      return false;
    }
    const Instr& allocation = fn_[output.owner];
    const auto touches = [&](ValueId id) { return flow_.buffers.mayTouch(id, output.owner); };
    return allocation.op == Op::Allocate && allocation.imm == 0 &&
           allocation.block == fn_[id_].block && fn_[output.data].op == Op::Data &&
           std::ranges::count(fn_[id_].args, output.owner) == 1 &&
           std::ranges::none_of(flow_.buffers.between(output.owner, id_), touches);
  }

  [[nodiscard]] bool mayHaveSameShape(const SweepOperand& input, const SweepOperand& output) const {
    for (int axis = 0; axis < sweep_.rank(); ++axis) {
      if (fn_.intValue(input.shape[axis]) == 1 && fn_.intValue(output.shape[axis]) != 1) {
        return false;
      }
    }
    return input.element.bytes() == output.element.bytes();
  }

  [[nodiscard]] bool canDonate(const SweepOperand& input, const SweepOperand& output) const {
    if (input.role != Role::Read || !input.isDense || !input.shifts.empty() ||
        !mayHaveSameShape(input, output) || !flow_.buffers.isOwned(input.owner) ||
        !flow_.buffers.precedes(input.owner, output.owner) ||
        flow_.regions.isSeenByHandler(input.owner, id_)) {
      return false;
    }
    // Two buffers of a constant size may both end up on the stack.
    const bool isFixed = fitsOnStack(fn_, output.owner) && fitsOnStack(fn_, input.owner);
    const auto usesAfter = [&](ValueId start) {
      return flow_.buffers.usesAfter(start, input.owner, [](ValueId) { return false; });
    };
    // In a loop, the sweep itself may be the next to need the input.
    return !isFixed && std::ranges::count(fn_[id_].args, input.owner) == 1 &&
           usesAfter(output.owner) == Values{id_} && usesAfter(id_).empty();
  }

  /// Emits a copy of a pure value that is only computed after the allocation.
  ValueId early(Builder& b, ValueId value, ValueId allocation) {
    if (flow_.buffers.precedes(value, allocation)) {
      return value;
    }
    Instr copy = fn_[value];
    if (!isPure(copy.op)) {
      return kNone;
    }
    for (ValueId& arg : copy.args) {
      arg = early(b, arg, allocation);
      if (arg == kNone) {
        return kNone;
      }
    }
    return b.emit(std::move(copy));
  }

  /// Whether each element of the output lies where the input's does, or `kNone`.
  ValueId emitSameLayout(Builder& b, const SweepOperand& input, const SweepOperand& output) {
    ValueId same = b.boolean(true);
    for (int axis = 0; axis < sweep_.rank(); ++axis) {
      const bool isUnit = fn_.intValue(output.shape[axis]) == 1;
      for (const auto list : {&SweepOperand::shape, &SweepOperand::strides}) {
        const ValueId own = isUnit ? same : early(b, (input.*list)[axis], output.owner);
        const ValueId wanted = isUnit ? same : early(b, (output.*list)[axis], output.owner);
        if (own == kNone || wanted == kNone) {
          return kNone;
        }
        same = b.binary(Op::And, same, b.binary(Op::Eq, own, wanted));
      }
    }
    return same;
  }

  void takeOver(const SweepOperand& input, const SweepOperand& output) {
    // The builder appends to the block, from where its work is moved to the allocation.
    const BlockId block = fn_[id_].block;
    const auto oldEnd = std::ssize(fn_.blocks[block].instrs) - 1;
    Builder b(fn_, block);
    const ValueId same = emitSameLayout(b, input, output);
    const ValueId start = early(b, input.data, output.owner);
    if (same == kNone || start == kNone) {
      return;
    }
    const ValueId data = b.select(same, start, b.zero(Type::Ptr));
    Values& instrs = fn_.blocks[block].instrs;
    std::rotate(std::ranges::find(instrs, output.owner), instrs.begin() + oldEnd, instrs.end() - 1);
    Instr& allocation = fn_[output.owner];
    allocation.op = Op::Reuse;
    allocation.args = {allocation.args[0], input.owner, data};
  }

  SweepFlow& flow_;
  Function& fn_;
  ValueId id_;
  const Sweep sweep_;
};

} // namespace

void reuseBuffers(SweepFlow& flow) {
  for (const ValueId id : flow.sweeps()) {
    Reuser(flow, id).run();
  }
}

} // namespace mulga::passes
