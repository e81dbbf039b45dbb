#include "passes/checks.h"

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
  const ValueId test =
      fn.addValue({.op = Op::ULt, .type = Type::I1, .block = index.block, .args = index.args});
  const ValueId check = fn.addValue({.op = Op::Check,
                                     .block = index.block,
                                     .args = {test, index.args[0], index.args[1]},
                                     .detail = index.detail,
                                     .location = index.location});
  Values& instrs = fn.blocks[index.block].instrs;
  instrs.insert(std::ranges::find(instrs, id), {test, check});
  forward(fn[id], index.args[0]);
}

/// The cheaper instruction that intervals alone justify, if any.
std::optional<Instr> narrowByRanges(Function& fn, const FunctionFacts& facts, ValueId id) {
  Instr instr = fn[id];
  Ranges ranges(facts, id);
  const auto operand = [&](int i) { return ranges.of(instr.args[i]); };
  if (instr.op == Op::FloorDiv || instr.op == Op::FloorMod) {
    Prover prover(facts, id);
    if ((prover.isAtLeast(instr.args[0], 0) & prover.isAtLeast(instr.args[1], 0)).isAlways()) {
      instr.op = instr.op == Op::FloorDiv ? Op::UDiv : Op::URem;
      return instr;
    }
  } else if (instr.op == Op::SExt && fn[instr.args[0]].op == Op::Trunc) {
    const Instr& narrow = fn[instr.args[0]];
    if (fn[narrow.args[0]].type == instr.type &&
        ranges.of(narrow.args[0]).isWithin(Interval::ofWidth(bitWidth(narrow.type)))) {
      forward(instr, narrow.args[0]);
      return instr;
    }
  } else if (instr.op == Op::SLt && fn.intValue(instr.args[1]) == 0 && operand(0).low >= 0 &&
             !facts.graph.isHeader(instr.block)) {
    forward(instr, fn.constant(Type::I1, 0));
    return instr;
  }
  return std::nullopt;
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
  case Action::UseIndex: forward(instr, instr.args[0]); return;
  case Action::CheckUnsigned: checkUnsigned(fn, relaxation.instr); return;
  case Action::AddExtent: instr.op = Op::Add; break;
  case Action::Wrap: instr.op = Op::WrapIndex; break;
  }
  instr.detail = nullptr;
}

void dropProvenChecks(Function& fn) {
  // A check that goes may have been the fact that proves another, which is then still true. But
  // intervals are read off the code, so nothing changes until all the proofs are done.
  std::vector<Relaxation> relaxations;
  std::vector<std::pair<ValueId, Instr>> narrowed;
  const FunctionFacts facts(fn);
  forEachInstr(fn, [&](ValueId id) {
    const Op op = fn[id].op;
    if (isRelaxable(fn, fn[id])) {
      if (auto relaxation = findRelaxation(facts, id, -1)) {
        relaxations.push_back(std::move(*relaxation));
      }
    } else if (op == Op::FloorDiv || op == Op::FloorMod || op == Op::SExt || op == Op::SLt) {
      if (auto instr = narrowByRanges(fn, facts, id)) {
        narrowed.emplace_back(id, std::move(*instr));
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
