#include "ir/sweep.h"

#include <algorithm>

namespace mulga::ir {
namespace {

/// Holds a sweep whose values are stale: the instruction's operands are the real ones.
struct SweepDetail : AccessDetail {
  Sweep form;
};

/// Visits the values in the order of the instruction's operands.
void forEachValue(Sweep& sweep, const auto& visit, const auto& beforeOperand) {
  std::ranges::for_each(sweep.extents, visit);
  for (SweepOperand& operand : sweep.operands) {
    beforeOperand(operand);
    if (!operand.isTotal()) {
      visit(operand.owner);
      visit(operand.data);
    }
    for (Values* values : {&operand.shape, &operand.strides, &operand.shifts, &operand.start}) {
      std::ranges::for_each(*values, visit);
    }
  }
  std::ranges::for_each(sweep.captures, visit);
}

/// Adds the extents, other than broadcasts, that make up the value.
void collectExtents(const Function& fn, ValueId value, Values& seen) {
  if (std::ranges::find(seen, value) != seen.end()) {
    return;
  }
  seen.push_back(value);
  if (fn[value].op == Op::Broadcast) {
    collectExtents(fn, fn[value].args[0], seen);
    collectExtents(fn, fn[value].args[1], seen);
  }
}

} // namespace

int SweepOperand::inputCount() const {
  return role == Role::Read || role == Role::Update || role == Role::Position ? element.parts : 0;
}

int SweepOperand::outputCount() const {
  return isWritten(role) && !isTable(role) ? element.parts : 0;
}

Type SweepOperand::partType() const {
  if (element.number != runtime::Number::Float) {
    return integerOfWidth(8 * element.partBytes);
  }
  if (element.partBytes == 2) {
    return Type::F16;
  }
  return element.partBytes == 4 ? Type::F32 : Type::F64;
}

bool SweepOperand::isSameView(const SweepOperand& other) const {
  return !isTotal() && owner == other.owner && data == other.data && shape == other.shape &&
         strides == other.strides && shifts == other.shifts && element == other.element;
}

bool Sweep::has(Role role) const {
  return std::ranges::count(operands, role, &SweepOperand::role) > 0;
}

bool Sweep::hasRolls() const {
  return std::ranges::any_of(operands, [](const SweepOperand& o) { return !o.shifts.empty(); });
}

bool Sweep::fitsRuntime() const {
  const auto packed = std::ranges::count(operands, true, &SweepOperand::isPacked);
  // Rolls have the positions visited piece by piece.
  if (hasRolls() && (isOrdered || packed > 0 || has(Role::ReadTable) || has(Role::WriteTable))) {
    return false;
  }
  const auto count = std::ssize(operands) + 1;
  return count <= runtime::kMostSweepOperands && count * rank() <= runtime::kMostSweepStrides &&
         std::ssize(captures) + (3 * packed) <= runtime::kMostSweepCaptures &&
         rank() <= runtime::kMostSweepAxes;
}

Instr encode(const Sweep& sweep) {
  // In the order of `Role`.
  constexpr std::string_view kLetters = "rwufsptT";
  auto detail = std::make_shared<SweepDetail>();
  detail->form = sweep;
  Values args;
  forEachValue(
      detail->form, [&](ValueId value) { args.push_back(value); },
      [&](const SweepOperand& operand) {
        detail->name += kLetters[static_cast<int>(operand.role)];
        if (isWritten(operand.role) && operand.hasMemory()) {
          detail->writtenOwners.push_back(args.size());
        }
      });
  return {.op = Op::Sweep, .args = std::move(args), .detail = std::move(detail)};
}

Sweep decode(const Instr& instr) {
  Sweep sweep = static_cast<const SweepDetail&>(*instr.detail).form;
  auto next = instr.args.begin();
  forEachValue(sweep, [&](ValueId& value) { value = *next++; }, [](const SweepOperand&) {});
  return sweep;
}

SweepOperand tableOf(Builder& b, const SweepOperand& array, Role role) {
  ValueId low = b.i64(0);
  ValueId high = b.i64(array.element.bytes());
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const ValueId reach = b.mul(b.sub(array.shape[axis], b.i64(1)), array.strides[axis]);
    low = b.add(low, b.binary(Op::SMin, reach, b.i64(0)));
    high = b.add(high, b.binary(Op::SMax, reach, b.i64(0)));
  }
  const ValueId data = b.offset(array.data, low, b.i64(1));
  return {.role = role, .owner = array.owner, .data = data, .shape = {b.sub(high, low)}};
}

bool isPartOfExtent(const Function& fn, ValueId part, ValueId whole) {
  if (part == whole || fn.intValue(part) == 1 || fn[whole].op != Op::Broadcast) {
    return part == whole || fn.intValue(part) == 1;
  }
  Values own;
  Values all;
  collectExtents(fn, part, own);
  collectExtents(fn, whole, all);
  return std::ranges::all_of(own, [&](ValueId value) {
    return fn[value].op == Op::Broadcast || std::ranges::find(all, value) != all.end();
  });
}

bool isSameExtent(const Function& fn, ValueId first, ValueId second) {
  return isPartOfExtent(fn, first, second) && isPartOfExtent(fn, second, first);
}

} // namespace mulga::ir
