#include "passes/prover.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// Ordinary index expressions take under ten steps.
constexpr int kStepsPerGoal = 60;
constexpr int kDeepestExpression = 8;
constexpr Wide kLargestDivisor = 1 << 16;
/// The sizes to assume, in turn: enough for sums, for products of two, and for products of three.
constexpr std::array kGuardBits = {48, 30, 19};

void append(std::vector<Guard>& to, const std::vector<Guard>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

} // namespace

Prover::Prover(const FunctionFacts& facts, ValueId viewpoint, int region)
    : facts_(facts), fn_(facts.fn), viewpoint_(viewpoint), region_(region),
      ranges_(facts, viewpoint) {}

bool Prover::varies(ValueId value) const {
  return region_ < 0 || facts_.graph.isInLoop(fn_[value].block, region_);
}

std::optional<std::vector<Guard>>
Prover::findGuards(const std::function<Interval(Ranges&)>& compute) {
  if (compute(ranges_).isWithin(Interval::ofWidth(64))) {
    return std::vector<Guard>();
  }
  for (const int bits : kGuardBits) {
    Ranges guarded(facts_, viewpoint_, region_, bits);
    if (region_ >= 0 && compute(guarded).isWithin(Interval::ofWidth(64))) {
      return guarded.guards();
    }
  }
  return std::nullopt;
}

Prover::Form Prover::formOf(ValueId value, int depth) {
  const Instr& instr = fn_[value];
  if (const auto constant = fn_.intValue(value)) {
    return {*constant, {}};
  }
  Form opaque{Polynomial::of(value), {}};
  const bool isScaling = instr.op == Op::Shl && fn_.intValue(instr.args[1]);
  const bool isArithmetic =
      instr.op == Op::Add || instr.op == Op::Sub || instr.op == Op::Mul || isScaling;
  if (!isArithmetic || instr.type != Type::I64 || depth > kDeepestExpression) {
    return opaque;
  }
  const auto guards = findGuards([&](Ranges& ranges) { return ranges.unwrapped(instr); });
  if (!guards || (!guards->empty() && !varies(value))) {
    return opaque;
  }
  Form left = formOf(instr.args[0], depth + 1);
  const Form right = formOf(instr.args[1], depth + 1);
  switch (instr.op) {
  case Op::Add: left.polynomial = left.polynomial + right.polynomial; break;
  case Op::Sub: left.polynomial = left.polynomial - right.polynomial; break;
  case Op::Mul: left.polynomial = left.polynomial * right.polynomial; break;
  default: left.polynomial = left.polynomial * (Wide{1} << (fn_[instr.args[1]].imm & 63));
  }
  append(left.guards, right.guards);
  append(left.guards, *guards);
  return left.polynomial.isModest() ? left : opaque;
}

Prover::Form Prover::difference(ValueId plus, ValueId minus, Wide constant) {
  Form form = formOf(plus);
  const Form subtracted = formOf(minus);
  form.polynomial = form.polynomial - subtracted.polynomial + constant;
  append(form.guards, subtracted.guards);
  return form;
}

const std::vector<Prover::Form>& Prover::inequalities() {
  if (inequalities_) {
    return *inequalities_;
  }
  std::vector<Form> forms;
  for (const Fact& fact : ranges_.facts()) {
    const bool isStrict = fact.op == Op::SLt || fact.op == Op::ULt;
    const bool isSigned = fact.op == Op::SLt || fact.op == Op::SLe;
    // A loop's own test is covered by the bounds of its index.
    if ((!isStrict && !isSigned && fact.op != Op::ULe) ||
        (facts_.loopIndexedBy(fact.left) != nullptr && fn_[fact.left].block == fact.block)) {
      continue;
    }
    if (isSigned && !fact.holds) {
      forms.push_back(difference(fact.left, fact.right, isStrict ? 0 : -1));
    } else if (isSigned || (fact.holds && ranges_.of(fact.right).low >= 0)) {
      forms.push_back(difference(fact.right, fact.left, isStrict ? -1 : 0));
      if (!isSigned) {
        forms.push_back(formOf(fact.left));
      }
    }
  }
  return inequalities_.emplace(std::move(forms));
}

Condition Prover::isAtMost(ValueId left, ValueId right, Wide slack) {
  if (ranges_.of(left).high + slack <= ranges_.of(right).low) {
    return Condition::always();
  }
  return start(difference(right, left, -slack));
}

Condition Prover::isAtLeast(ValueId value, Wide low) {
  if (ranges_.of(value).low >= low) {
    return Condition::always();
  }
  Form goal = formOf(value);
  goal.polynomial = goal.polynomial - low;
  return start(goal);
}

Condition Prover::isBelow(ValueId value, Wide high) {
  if (ranges_.of(value).high < high) {
    return Condition::always();
  }
  Form goal = formOf(value);
  goal.polynomial = Polynomial(high - 1) - goal.polynomial;
  return start(goal);
}

Condition Prover::canWrap(ValueId index, ValueId extent) {
  Form goal = formOf(index);
  const Form length = formOf(extent);
  goal.polynomial = goal.polynomial + length.polynomial;
  append(goal.guards, length.guards);
  return start(goal);
}

Condition Prover::isTrue(ValueId flag) {
  constexpr Wide kExactInDouble = Wide{1} << 53;
  const Instr& test = fn_[flag];
  if (test.op == Op::Const) {
    return test.imm != 0 ? Condition::always() : Condition::never();
  }
  if (!varies(flag)) {
    return Condition::is(flag, true);
  }
  if (test.op == Op::And || test.op == Op::Or) {
    const Condition first = isTrue(test.args[0]);
    return test.op == Op::And ? first & isTrue(test.args[1]) : first | isTrue(test.args[1]);
  }
  if (test.args.empty() || fn_[test.args[0]].type != Type::I64) {
    return Condition::never();
  }
  const ValueId left = test.args[0];
  switch (test.op) {
  case Op::SLt: return isAtMost(left, test.args[1], 1);
  case Op::SLe: return isAtMost(left, test.args[1]);
  case Op::ULt: return isAtLeast(left, 0) & isAtMost(left, test.args[1], 1);
  case Op::ULe: return isAtLeast(left, 0) & isAtMost(left, test.args[1]);
  case Op::Ne: return isAtMost(left, test.args[1], 1) | isAtMost(test.args[1], left, 1);
  case Op::FitsDouble: return isAtLeast(left, -kExactInDouble) & isBelow(left, kExactInDouble + 1);
  default: return Condition::never();
  }
}

Condition Prover::isSkipped() const {
  Condition skipped = Condition::never();
  for (const Fact& fact : ranges_.facts()) {
    if (fact.branchedOn != kNone && facts_.graph.isInLoop(fact.block, region_) &&
        !varies(fact.branchedOn)) {
      skipped = std::move(skipped) | Condition::is(fact.branchedOn, !fact.holds);
    }
  }
  return skipped;
}

bool Prover::isGuardedByEquality(ValueId value) {
  const Values used = formOf(value).polynomial.variables();
  return std::ranges::any_of(ranges_.facts(), [&](const Fact& fact) {
    if (fact.branchedOn == kNone || (fact.op != Op::Eq && fact.op != Op::Ne)) {
      return false;
    }
    // Two indices that are compared with each other, as in `i != j`, are no edge case.
    Values tested = difference(fact.left, fact.right, 0).polynomial.variables();
    std::erase_if(tested, [&](ValueId variable) { return !varies(variable); });
    const bool isPlainIndex = used.size() == 1 && used[0] == value;
    return tested.size() == 1 && !isPlainIndex && std::ranges::count(used, tested[0]) > 0;
  });
}

Condition Prover::start(const Form& goal) {
  stepsLeft_ = kStepsPerGoal;
  return prove(goal.polynomial, region_ >= 0) & Condition::keeps(goal.guards);
}

Condition Prover::prove(const Polynomial& goal, bool mayTest) {
  const Interval range = goal.evaluate([&](ValueId value) { return ranges_.of(value); });
  if (range.low >= 0) {
    return Condition::always();
  }
  if (range.high < 0 || !goal.isModest()) {
    return Condition::never();
  }
  const Values variables = goal.variables();
  const auto varying =
      std::ranges::find_if(variables, [&](ValueId value) { return varies(value); });
  if (mayTest && varying == variables.end()) {
    return prove(goal, false).isAlways() ? Condition::always() : asTest(goal);
  }
  if (--stepsLeft_ < 0) {
    return Condition::never();
  }
  if (mayTest) {
    return eliminate(goal, *varying, true);
  }
  // The latest variable may have no bounds, yet cancel once another is replaced.
  for (const ValueId variable : variables) {
    if (eliminate(goal, variable, false).isAlways()) {
      return Condition::always();
    }
  }
  return Condition::never();
}

Condition Prover::asTest(const Polynomial& goal) {
  // The positive and the negative terms are summed apart, and then compared.
  const auto guards = findGuards([&](Ranges& ranges) {
    std::array<Interval, 2> sides{};
    for (const auto& [monomial, coefficient] : goal.terms()) {
      const Wide size = coefficient < 0 ? -coefficient : coefficient;
      Interval term{size, size};
      for (const ValueId factor : monomial) {
        term = term * ranges.of(factor);
      }
      Interval& side = sides[coefficient < 0 ? 1 : 0];
      side = side + term;
    }
    return hull(sides[0], sides[1]);
  });
  return guards ? Condition::nonNegative(goal) & Condition::keeps(*guards) : Condition::never();
}

Condition Prover::eliminate(const Polynomial& goal, ValueId variable, bool mayTest) {
  const auto factor = goal.coefficientOf(variable);
  if (!factor) {
    return Condition::never();
  }
  const bool useLower =
      factor->evaluate([&](ValueId value) { return ranges_.of(value); }).high > 0 &&
      factor->terms().rbegin()->second > 0;
  const Condition hasSign = prove(useLower ? *factor : *factor * -1, mayTest);
  if (hasSign.isNever()) {
    return Condition::never();
  }
  Condition result = substituteBounds(goal, variable, *factor, useLower, mayTest);
  for (const Form& fact : inequalities()) {
    if (result.isAlways()) {
      break;
    }
    const auto own = fact.polynomial.coefficientOf(variable);
    if (own && own->asConstant() == (useLower ? 1 : -1) && (mayTest || fact.guards.empty())) {
      const Polynomial rest = goal - (fact.polynomial * *factor * (useLower ? 1 : -1));
      // Going only toward earlier values is what makes the search end.
      const Values others = fact.polynomial.variables();
      if (others[0] == variable || rest.variables().size() < goal.variables().size()) {
        result = std::move(result) | (prove(rest, mayTest) & Condition::keeps(fact.guards));
      }
    }
  }
  return hasSign & result;
}

Condition Prover::substituteBounds(const Polynomial& goal, ValueId variable,
                                   const Polynomial& factor, bool useLower, bool mayTest) {
  const Polynomial rest = goal - (factor * Polynomial::of(variable));
  const auto at = [&](ValueId bound, Wide shift = 0) {
    const Form form = formOf(bound);
    if (!mayTest && !form.guards.empty()) {
      return Condition::never();
    }
    return prove(rest + (factor * (form.polynomial + shift)), mayTest) &
           Condition::keeps(form.guards);
  };
  const auto atEither = [&](ValueId first, ValueId second) {
    const Condition byFirst = at(first);
    return byFirst.isAlways() ? byFirst : byFirst | at(second);
  };
  const auto atBoth = [&](ValueId first, ValueId second) {
    const Condition byFirst = at(first);
    return byFirst.isNever() ? byFirst : byFirst & at(second);
  };

  const Instr& instr = fn_[variable];
  const Values& args = instr.args;
  const CountedLoop* loop = facts_.loopIndexedBy(variable);
  if (loop != nullptr && facts_.graph.dominates(loop->body, fn_[viewpoint_].block)) {
    return useLower ? at(loop->begin) : at(loop->end, -1);
  }
  if (facts_.directionOf(variable) == (useLower ? Direction::Rises : Direction::Falls)) {
    const ValueId first = facts_.incoming(variable, facts_.graph.predecessors(instr.block).front());
    const Wide reach = useLower ? FunctionFacts::kCounterReach : -FunctionFacts::kCounterReach;
    const auto guards =
        findGuards([&](Ranges& ranges) { return ranges.of(first) + Interval{reach, reach}; });
    if (guards && (mayTest || guards->empty())) {
      return at(first) & Condition::keeps(*guards);
    }
  }
  switch (instr.op) {
  case Op::Extent: return at(args[0]);
  case Op::SMin: return useLower ? atBoth(args[0], args[1]) : atEither(args[0], args[1]);
  case Op::SMax: return useLower ? atEither(args[0], args[1]) : atBoth(args[0], args[1]);
  case Op::Select: return atBoth(args[1], args[2]);
  case Op::RangeItem: {
    const bool ascends = ranges_.of(args[3]).high > 0;
    const Condition hasDirection = prove(formOf(args[3]).polynomial * (ascends ? 1 : -1), mayTest) &
                                   Condition::keeps(formOf(args[3]).guards);
    return hasDirection & (ascends == useLower ? at(args[1]) : at(args[2], ascends ? -1 : 1));
  }
  case Op::UDiv:
  case Op::FloorDiv: {
    // With `c * q <= x < c * q + c`, the goal is taken `c` times.
    const Wide divisor = fn_.intValue(args[1]).value_or(0);
    if (divisor <= 0 || divisor > kLargestDivisor ||
        (instr.op == Op::UDiv && ranges_.of(args[0]).low < 0)) {
      break;
    }
    const Form dividend = formOf(args[0]);
    const Polynomial bound = dividend.polynomial - (useLower ? divisor - 1 : 0);
    return prove((rest * divisor) + (factor * bound) + (divisor - 1), mayTest) &
           Condition::keeps(dividend.guards);
  }
  case Op::Index:
  case Op::WrapIndex: return useLower ? prove(rest, mayTest) : at(args[1], -1);
  case Op::URem:
  case Op::FloorMod: {
    const Form divisor = formOf(args[1]);
    const Condition isPositive =
        prove(divisor.polynomial, mayTest) & Condition::keeps(divisor.guards);
    return isPositive & (useLower ? prove(rest, mayTest) : at(args[1], -1));
  }
  default: break;
  }
  // A bound from the type alone says little about the data, so it is never worth a test.
  const Interval range = ranges_.of(variable);
  const bool isSharp = instr.op == Op::And || range.high - range.low < 2;
  return prove(rest + (factor * (useLower ? range.low : range.high)),
               mayTest && (isSharp || (useLower && range.low == 0)));
}

} // namespace mulga::passes
