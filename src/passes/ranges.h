// The intervals that integer values lie in.
#pragma once

#include "passes/facts.h"
#include "passes/polynomial.h"

#include <unordered_map>

namespace mulga::passes {

/// A promise that a value's magnitude is at most `2^bits`, which a run-time test has to keep.
struct Guard {
  ir::ValueId value;
  int bits;

  friend auto operator<=>(const Guard&, const Guard&) = default;
};

/// The intervals of values, as seen from one instruction.
class Ranges {
public:
  /// If `guardBits` is not 0, each value from outside the loop `region` is assumed to be that
  /// small.
  Ranges(const FunctionFacts& facts, ir::ValueId viewpoint, int region = -1, int guardBits = 0)
      : facts_(facts), fn_(facts.fn), viewpoint_(viewpoint), region_(region), guardBits_(guardBits),
        nearby_(facts.before(viewpoint)) {}

  /// Of the value read as signed, or of an `i1` read as 0 or 1.
  Interval of(ir::ValueId value);
  /// Of the exact result of an `add`, `sub`, `mul` or `shl`, which may not fit its type.
  Interval unwrapped(const ir::Instr& instr);

  [[nodiscard]] const std::vector<Fact>& facts() const { return nearby_; }
  /// The assumptions that have been made so far.
  [[nodiscard]] const std::vector<Guard>& guards() const { return guards_; }

private:
  Interval compute(ir::ValueId value, const Interval& full);
  Interval ofParam(ir::ValueId value, const Interval& full);
  Interval ofCarried(ir::ValueId value, const Interval& full);
  [[nodiscard]] Interval refine(ir::ValueId value, Interval range) const;
  Interval ofDivision(const ir::Instr& instr, const Interval& full);
  Interval ofBitwise(const ir::Instr& instr, const Interval& full);

  const FunctionFacts& facts_;
  const ir::Function& fn_;
  ir::ValueId viewpoint_;
  int region_;
  int guardBits_;
  std::vector<Fact> nearby_;
  int depth_ = 0;
  std::unordered_map<ir::ValueId, Interval> known_;
  std::vector<Guard> guards_;
};

} // namespace mulga::passes
