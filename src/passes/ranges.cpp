#include "passes/ranges.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// Keeps each query's cost independent of the function's size.
constexpr int kDeepestOperand = 16;
/// How far into a loop's last iteration a carried value is followed.
constexpr int kDeepestCarried = 4;

/// The least number of the form 2^k - 1 that is not below the value.
Wide fillLowBits(Wide value) {
  Wide mask = 0;
  while (mask < value) {
    mask = (2 * mask) + 1;
  }
  return mask;
}

} // namespace

Interval Ranges::of(ValueId value) {
  if (const auto constant = fn_.intValue(value)) {
    return {*constant, *constant};
  }
  if (const auto known = known_.find(value); known != known_.end()) {
    return known->second;
  }
  const Type type = fn_[value].type;
  Interval range = type == Type::I1 ? Interval{0, 1} : Interval::ofWidth(bitWidth(type));
  const bool isGuarded = guardBits_ != 0 && !facts_.graph.isInLoop(fn_[value].block, region_);
  if (isGuarded) {
    range = Ranges(facts_, viewpoint_).of(value);
    const Interval small{-(Wide{1} << guardBits_), Wide{1} << guardBits_};
    if (!range.isWithin(small)) {
      range = intersect(range, small);
      guards_.push_back({value, guardBits_});
    }
  } else if (type != Type::I1 && depth_ < kDeepestOperand) {
    ++depth_;
    const Interval computed = compute(value, range);
    range = computed.isWithin(range) ? computed : range;
    --depth_;
    range = refine(value, range);
  }
  return known_[value] = range;
}

/// Narrows by the comparisons of the value with constants.
Interval Ranges::refine(ValueId value, Interval range) const {
  for (const Fact& fact : nearby_) {
    if ((fact.op != Op::SLt && fact.op != Op::SLe) || (fact.left != value && fact.right != value)) {
      continue;
    }
    const Wide gap = (fact.op == Op::SLt) == fact.holds ? 1 : 0;
    const bool isBelow = (fact.left == value) == fact.holds;
    if (const auto bound = fn_.intValue(fact.left == value ? fact.right : fact.left)) {
      range = intersect(range, isBelow ? Interval{range.low, *bound - gap}
                                       : Interval{*bound + gap, range.high});
    }
  }
  return facts_.isExtentBefore(value, viewpoint_) ? intersect(range, {0, kMaxExtent}) : range;
}

Interval Ranges::unwrapped(const Instr& instr) {
  const Interval left = of(instr.args[0]);
  const Interval right = of(instr.args[1]);
  switch (instr.op) {
  case Op::Add: return left + right;
  case Op::Sub: return left - right;
  case Op::Mul:
    return instr.args[0] == instr.args[1] ? intersect(left * right, {0, (left * right).high})
                                          : left * right;
  default: {
    const Interval count = intersect(right, {0, 63});
    return left * Interval{Wide{1} << std::min<Wide>(count.low, 63),
                           Wide{1} << std::max<Wide>(count.high, 0)};
  }
  }
}

Interval Ranges::compute(ValueId value, const Interval& full) {
  const Instr& instr = fn_[value];
  const auto operand = [&](int i) { return of(instr.args[i]); };
  switch (instr.op) {
  case Op::Param: return ofParam(value, full);
  case Op::Add:
  case Op::Sub:
  case Op::Mul:
  case Op::Shl: return unwrapped(instr);
  case Op::SExt:
  case Op::Trunc: return operand(0);
  case Op::ZExt:
    return operand(0).low >= 0 ? operand(0)
                               : Interval{0, (Wide{1} << bitWidth(fn_[instr.args[0]].type)) - 1};
  case Op::Extent: return intersect(operand(0), {0, kMaxExtent});
  case Op::Index:
  case Op::WrapIndex: return {0, std::min<Wide>(operand(1).high, kMaxExtent) - 1};
  case Op::SMin:
    return {std::min(operand(0).low, operand(1).low), std::min(operand(0).high, operand(1).high)};
  case Op::SMax:
    return {std::max(operand(0).low, operand(1).low), std::max(operand(0).high, operand(1).high)};
  case Op::Select: return hull(operand(1), operand(2));
  case Op::RangeItem:
    if (operand(3).low >= 0) {
      return {operand(1).low, std::max(operand(1).low, operand(2).high - 1)};
    }
    if (operand(3).high <= 0) {
      return {std::min(operand(1).high, operand(2).low + 1), operand(1).high};
    }
    return hull(operand(1), operand(2));
  case Op::RangeLength: {
    const Interval span = operand(1) - operand(0);
    return {0, std::min(full.high, std::max(span.high, -span.low))};
  }
  case Op::LeadingZeros:
  case Op::CountOnes: return {0, 64};
  case Op::GpuIndex:
  case Op::ThreadId: return {0, Interval::ofWidth(32).high};
  case Op::UDiv:
  case Op::URem:
  case Op::FloorDiv:
  case Op::FloorMod: return ofDivision(instr, full);
  default: return ofBitwise(instr, full);
  }
}

Interval Ranges::ofParam(ValueId value, const Interval& full) {
  const BlockId block = fn_[value].block;
  if (const CountedLoop* loop = facts_.loopIndexedBy(value)) {
    const Interval begin = of(loop->begin);
    const Interval end = of(loop->end);
    const bool isInBody = facts_.graph.dominates(loop->body, fn_[viewpoint_].block);
    return {begin.low,
            isInBody ? std::max(begin.low, end.high - 1) : std::max(begin.high, end.high)};
  }
  if (block == 0 || facts_.graph.isHeader(block)) {
    return block == 0 ? full : ofCarried(value, full);
  }
  Interval range{full.high, full.low};
  for (const BlockId predecessor : facts_.graph.predecessors(block)) {
    range = hull(range, of(facts_.incoming(value, predecessor)));
  }
  return range;
}

Interval Ranges::ofCarried(ValueId value, const Interval& full) {
  const LoopEdges edges = edgesOf(facts_.graph, facts_.graph.loopOf(fn_[value].block));
  const Interval first = of(facts_.incoming(value, edges.preheader));
  if (const Direction direction = facts_.directionOf(value); direction != Direction::Unknown) {
    const Wide reach = FunctionFacts::kCounterReach;
    return first + (direction == Direction::Rises ? Interval{0, reach} : Interval{-reach, 0});
  }
  if (full.isWithin(first) || depth_ >= kDeepestOperand - kDeepestCarried) {
    return full;
  }
  // The next value belongs to an earlier iteration, of which the facts here say nothing.
  Ranges earlier(facts_, fn_.blocks[edges.latch].instrs.back());
  earlier.known_[value] = full;
  earlier.depth_ = kDeepestOperand - kDeepestCarried;
  return hull(first, earlier.of(facts_.incoming(value, edges.latch)));
}

Interval Ranges::ofDivision(const Instr& instr, const Interval& full) {
  const Interval dividend = of(instr.args[0]);
  const Interval divisor = of(instr.args[1]);
  if (divisor.low < 0) {
    return full;
  }
  if (instr.op == Op::URem || instr.op == Op::FloorMod) {
    return {0, std::max<Wide>(divisor.high - 1, 0)};
  }
  const Wide least = std::max<Wide>(divisor.low, 1);
  if (dividend.low >= 0) {
    return {0, dividend.high / least};
  }
  return instr.op == Op::FloorDiv
             ? Interval{(dividend.low / least) - 1, std::max<Wide>(dividend.high / least, 0)}
             : full;
}

Interval Ranges::ofBitwise(const Instr& instr, const Interval& full) {
  const Op op = instr.op;
  if (op != Op::And && op != Op::UMin && op != Op::Or && op != Op::Xor && op != Op::LShr &&
      op != Op::AShr) {
    return full;
  }
  const Interval left = of(instr.args[0]);
  const Interval right = of(instr.args[1]);
  if (op == Op::And || op == Op::UMin) {
    const Wide high =
        std::min(left.low >= 0 ? left.high : full.high, right.low >= 0 ? right.high : full.high);
    return left.low >= 0 || right.low >= 0 ? Interval{0, high} : full;
  }
  if (op == Op::Or || op == Op::Xor) {
    return left.low >= 0 && right.low >= 0
               ? Interval{0, fillLowBits(std::max(left.high, right.high))}
               : full;
  }
  const auto count = static_cast<int>(std::clamp<Wide>(right.low, 0, 63));
  if (op == Op::LShr && left.low < 0) {
    return {count > 0 ? 0 : full.low, (full.high - full.low) >> count};
  }
  return {std::min<Wide>(left.low >> count, 0), std::max<Wide>(left.high >> count, -1)};
}

} // namespace mulga::passes
