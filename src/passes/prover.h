// Shows that an inequality holds at an instruction: outright, or under a test ahead of a loop.
//
// The goal is a polynomial that must not be negative. Its latest variable is replaced by a bound,
// from its definition or from a branch above, until what is left is plainly true or mentions only
// values from outside the loop. For `a[i + j]` in `for i in range(n): for j in range(m - i)`:
//
//     len - 1 - i - j   ->   len - 1 - i - (m - i - 1)   =   len - m
//
// Integers wrap, so arithmetic is only looked into where intervals show that it doesn't. Under a
// test, that may be by assuming that values from outside are small, which the test then checks.
#pragma once

#include "passes/condition.h"

namespace mulga::passes {

class Prover {
public:
  /// With `region` -1 the answers are only "always" and "never", which means "not shown".
  Prover(const FunctionFacts& facts, ir::ValueId viewpoint, int region = -1);

  /// `left + slack <= right`, as signed numbers.
  Condition isAtMost(ir::ValueId left, ir::ValueId right, Wide slack = 0);
  /// `low <= value`, and `value <= high`.
  Condition isAtLeast(ir::ValueId value, Wide low);
  Condition isBelow(ir::ValueId value, Wide high);
  /// `-extent <= index`.
  Condition canWrap(ir::ValueId index, ir::ValueId extent);
  /// That an `i1` is true.
  Condition isTrue(ir::ValueId flag);

  /// When the region doesn't reach the viewpoint at all, because of a branch that it doesn't
  /// change.
  [[nodiscard]] Condition isSkipped() const;
  /// Whether a branch in the region tests the value's loop indices for equality. It may well spare
  /// the one iteration that is out of range, and a test of the whole range would then always fail.
  bool isGuardedByEquality(ir::ValueId value);

  Polynomial polynomialOf(ir::ValueId value) { return formOf(value).polynomial; }
  Ranges& ranges() { return ranges_; }

private:
  /// A polynomial that equals a value, as long as the guards hold.
  struct Form {
    Polynomial polynomial;
    std::vector<Guard> guards;
  };

  [[nodiscard]] bool varies(ir::ValueId value) const;
  Form formOf(ir::ValueId value, int depth = 0);
  /// `plus - minus + constant`.
  Form difference(ir::ValueId plus, ir::ValueId minus, Wide constant);
  /// The guards under which `compute` gives an interval that fits in 64 bits.
  std::optional<std::vector<Guard>> findGuards(const std::function<Interval(Ranges&)>& compute);
  const std::vector<Form>& inequalities();

  Condition start(const Form& goal);
  Condition prove(const Polynomial& goal, bool mayTest);
  Condition asTest(const Polynomial& goal);
  Condition eliminate(const Polynomial& goal, ir::ValueId variable, bool mayTest);
  /// Tries `goal` with `variable`, whose coefficient is `factor`, at its lower or upper bound.
  Condition substituteBounds(const Polynomial& goal, ir::ValueId variable, const Polynomial& factor,
                             bool useLower, bool mayTest);

  const FunctionFacts& facts_;
  const ir::Function& fn_;
  ir::ValueId viewpoint_;
  int region_;
  Ranges ranges_;

  /// The known facts as polynomials that are not negative.
  std::optional<std::vector<Form>> inequalities_;
  int stepsLeft_ = 0;
};

} // namespace mulga::passes
