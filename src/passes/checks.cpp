#include "passes/checks.h"

#include "passes/float_ranges.h"
#include "passes/passes.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;
using Action = Relaxation::Action;

std::optional<Relaxation> relaxIndex(Prover& prover, const Instr& instr, ValueId id, bool mayTest) {
  const ValueId index = instr.args[0];
  const ValueId extent = instr.args[1];
  const bool isChecked = instr.op == Op::Index;
  if (prover.ranges().of(index).high < 0) {
    return Relaxation{id, Action::AddExtent,
                      isChecked ? prover.canWrap(index, extent) : Condition::always()};
  }
  const Condition notNegative = prover.isAtLeast(index, 0);
  const Condition belowEnd = isChecked ? prover.isAtMost(index, extent, 1) : Condition::always();
  if (!notNegative.isNever() && !belowEnd.isNever()) {
    return Relaxation{id, Action::UseIndex, notNegative & belowEnd};
  }
  if (isChecked && !belowEnd.isNever()) {
    return Relaxation{id, Action::Wrap, prover.canWrap(index, extent) & belowEnd};
  }
  if (isChecked && !mayTest) {
    return Relaxation{id, Action::CheckUnsigned, notNegative};
  }
  return std::nullopt;
}

/// Turns the instruction into one that folds to `value`.
void forward(Instr& instr, ValueId value) {
  instr = {.op = Op::Bitcast, .type = instr.type, .block = instr.block, .args = {value}};
}

void checkUnsigned(Function& fn, ValueId id) {
  const Instr index = fn[id];
  const ValueId test = fn.addValue({.op = Op::ULt,
                                    .type = Type::I1,
                                    .block = index.block,
                                    .args = {index.args[0], index.args[1]}});
  Values operands = index.args;
  operands.insert(operands.begin(), test);
  const ValueId check = fn.addValue({.op = Op::Check,
                                     .block = index.block,
                                     .args = std::move(operands),
                                     .detail = index.detail,
                                     .location = index.location});
  Values& instrs = fn.blocks[index.block].instrs;
  instrs.insert(std::ranges::find(instrs, id), {test, check});
  forward(fn[id], index.args[0]);
}

/// The value of a comparison, if it is always the same.
std::optional<bool> decide(Prover& prover, const Instr& test) {
  const ValueId left = test.args[0];
  const ValueId right = test.args[1];
  if (test.op == Op::Eq || test.op == Op::Ne) {
    const bool differ =
        prover.isAtMost(left, right, 1).isAlways() || prover.isAtMost(right, left, 1).isAlways();
    return differ ? std::optional(test.op == Op::Ne) : std::nullopt;
  }
  const Wide gap = test.op == Op::SLt ? 1 : 0;
  if (prover.isAtMost(left, right, gap).isAlways()) {
    return true;
  }
  return prover.isAtMost(right, left, 1 - gap).isAlways() ? std::optional(false) : std::nullopt;
}

/// Returns whether it changed the instruction.
bool narrowDivision(Prover& prover, Instr& instr) {
  const bool isQuotient = instr.op == Op::FloorDiv || instr.op == Op::UDiv;
  const bool isNatural = prover.isAtLeast(instr.args[0], 0).isAlways();
  if (isNatural && !isQuotient && prover.isAtMost(instr.args[0], instr.args[1], 1).isAlways()) {
    forward(instr, instr.args[0]);
    return true;
  }
  const Instr before = instr;
  if (isNatural && prover.isAtLeast(instr.args[1], 0).isAlways()) {
    instr.op = isQuotient ? Op::UDiv : Op::URem;
  }
  // Vector units can divide by a constant in 32 bits, but not in 64.
  const Interval narrow = Interval::ofWidth(32);
  const bool isSigned = instr.op == Op::FloorDiv || instr.op == Op::FloorMod;
  if ((isSigned || isNatural) && prover.ranges().of(instr.args[0]).isWithin(narrow) &&
      prover.ranges().of(instr.args[1]).isWithin({1, narrow.high})) {
    instr.imm = 32;
  }
  return instr.op != before.op || instr.imm != before.imm;
}

/// Returns whether it made the instruction cheaper.
bool narrow(Function& fn, const FunctionFacts& facts, ValueId id, Instr& instr) {
  Prover prover(facts, id);
  if (instr.op == Op::FloorDiv || instr.op == Op::FloorMod || instr.op == Op::UDiv ||
      instr.op == Op::URem) {
    return narrowDivision(prover, instr);
  }
  if (instr.op == Op::SExt) {
    const ValueId wide = fn[instr.args[0]].args[0];
    const Interval fits = Interval::ofWidth(bitWidth(fn[instr.args[0]].type));
    forward(instr, wide);
    return fn[wide].type == instr.type && prover.ranges().of(wide).isWithin(fits);
  }
  if (instr.op == Op::UMin || instr.op == Op::ULt) {
    // These limit the count of a shift.
    const Wide highest = prover.ranges().of(instr.args[1]).low - (instr.op == Op::ULt ? 1 : 0);
    const bool isBelow = prover.ranges().of(instr.args[0]).isWithin({0, highest});
    forward(instr, instr.op == Op::ULt ? fn.constant(Type::I1, 1) : instr.args[0]);
    return isBelow;
  }
  if (instr.op == Op::SMin || instr.op == Op::SMax) {
    const bool isOrdered = prover.isAtMost(instr.args[0], instr.args[1]).isAlways();
    const bool isDecided = isOrdered || prover.isAtMost(instr.args[1], instr.args[0]).isAlways();
    forward(instr, instr.args[isOrdered == (instr.op == Op::SMin) ? 0 : 1]);
    return isDecided;
  }
  const std::optional<bool> outcome = isFloat(fn[instr.args[0]].type)
                                          ? decideFloatComparison(fn, prover.ranges(), instr)
                                          : decide(prover, instr);
  if (outcome) {
    forward(instr, fn.constant(Type::I1, *outcome ? 1 : 0));
  }
  return outcome.has_value();
}

bool mayNarrow(const FunctionFacts& facts, const Instr& instr) {
  switch (instr.op) {
  case Op::SExt: return facts.fn[instr.args[0]].op == Op::Trunc;
  case Op::FloorDiv:
  case Op::FloorMod:
  case Op::UDiv:
  case Op::URem:
  case Op::UMin:
  case Op::ULt:
  case Op::SMin:
  case Op::SMax: return facts.fn[instr.args[0]].type == Type::I64;
  case Op::FEq:
  case Op::FNe:
  case Op::FLt:
  case Op::FLe: return true;
  // A loop's own test stays as it is, so that the loop stays recognisable.
  case Op::SLt:
  case Op::SLe:
  case Op::Eq:
  case Op::Ne: {
    const Instr& left = facts.fn[instr.args[0]];
    return left.type == Type::I64 &&
           (left.block != instr.block || facts.loopIndexedBy(instr.args[0]) == nullptr);
  }
  default: return false;
  }
}

} // namespace

bool isRelaxable(const Function& fn, const Instr& instr) {
  return instr.op == Op::Index || instr.op == Op::WrapIndex || instr.op == Op::Check ||
         (instr.op == Op::Branch && fn[instr.args[0]].op == Op::FitsDouble);
}

std::optional<Relaxation> findRelaxation(const FunctionFacts& facts, ValueId id, int region) {
  const Instr& instr = facts.fn[id];
  Prover prover(facts, id, region);
  std::optional<Relaxation> found;
  ValueId subject = instr.args[0];
  if (instr.op == Op::Index || instr.op == Op::WrapIndex) {
    found = relaxIndex(prover, instr, id, region >= 0);
  } else {
    found = {id, instr.op == Op::Check ? Action::Drop : Action::TakeBranch, prover.isTrue(subject)};
    const Instr& test = facts.fn[subject];
    subject = test.op == Op::ULt || test.op == Op::Ne ? test.args[0] : kNone;
  }
  if (!found || found->condition.isNever()) {
    return std::nullopt;
  }
  if (!found->condition.isAlways()) {
    if (subject != kNone && prover.isGuardedByEquality(subject)) {
      return std::nullopt;
    }
    found->condition = std::move(found->condition) | prover.isSkipped();
  }
  return found;
}

void apply(Function& fn, const Relaxation& relaxation) {
  const ValueId yes = fn.constant(Type::I1, 1);
  Instr& instr = fn[relaxation.instr];
  switch (relaxation.action) {
  case Action::Drop:
  case Action::TakeBranch: instr.args[0] = yes; return;
  case Action::BoundLoop: fn.blocks[instr.block].hints |= BoundedLoop; return;
  case Action::UseIndex: forward(instr, instr.args[0]); return;
  case Action::CheckUnsigned: checkUnsigned(fn, relaxation.instr); return;
  case Action::AddExtent: instr.op = Op::Add; break;
  case Action::Wrap: instr.op = Op::WrapIndex; break;
  }
  instr.args.resize(2);
  instr.detail = nullptr;
}

void dropProvenChecks(Function& fn) {
  // A check that goes may have been the fact that proves another, which is then still true. But
  // intervals are read off the code, so nothing changes until all the proofs are done.
  std::vector<Relaxation> relaxations;
  std::vector<std::pair<ValueId, Instr>> narrowed;
  const FunctionFacts facts(fn);
  forEachInstr(fn, [&](ValueId id) {
    if (isRelaxable(fn, fn[id])) {
      if (auto relaxation = findRelaxation(facts, id, -1)) {
        relaxations.push_back(std::move(*relaxation));
      }
    } else if (mayNarrow(facts, fn[id])) {
      if (Instr instr = fn[id]; narrow(fn, facts, id, instr)) {
        narrowed.emplace_back(id, std::move(instr));
      }
    }
  });
  for (auto& [id, instr] : narrowed) {
    fn[id] = std::move(instr);
  }
  for (const Relaxation& relaxation : relaxations) {
    apply(fn, relaxation);
  }
  if (!relaxations.empty() || !narrowed.empty()) {
    simplify(fn);
  }
}

void dropBoundsChecks(Function& fn) {
  forEachInstr(fn, [&](ValueId id) {
    if (fn[id].op == Op::Index) {
      apply(fn, {id, Action::Wrap, Condition::always()});
    } else if (fn[id].op == Op::Check && fn[id].detail && fn[id].detail->name == "IndexError" &&
               fn[fn[id].args[0]].op == Op::ULt) {
      apply(fn, {id, Action::Drop, Condition::always()});
    }
  });
  simplify(fn);
}

} // namespace mulga::passes
