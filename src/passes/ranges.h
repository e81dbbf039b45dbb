// The intervals that integer values lie in, and the conditions that hold at each point.
#pragma once

#include "ir/loops.h"
#include "passes/polynomial.h"

#include <unordered_map>

namespace mulga::passes {

/// A condition that is known to have a value, because a branch or a check has tested it.
struct Fact {
  ir::ValueId condition;
  bool holds;
  /// The block that tested it.
  ir::BlockId block;
  bool isBranch;
};

/// What does not depend on the point of view, computed once for a compact function.
class FunctionFacts {
public:
  explicit FunctionFacts(const ir::Function& fn);

  const ir::Function& fn;
  const ir::Graph graph;

  /// The loop whose index this value is, if any.
  [[nodiscard]] const ir::CountedLoop* loopIndexedBy(ir::ValueId value) const;
  /// The facts that hold just before an instruction, nearest first. Far ones may be left out.
  [[nodiscard]] std::vector<Fact> before(ir::ValueId instr) const;
  /// Whether a check before the instruction has shown the value to be a valid extent.
  [[nodiscard]] bool isExtentBefore(ir::ValueId value, ir::ValueId instr) const;

private:
  struct Link {
    Fact fact;
    int previous;
  };
  int push(int previous, const Fact& fact);

  std::unordered_map<ir::ValueId, ir::CountedLoop> countedLoops_;
  std::vector<Link> links_;
  /// By instruction, the nearest link.
  std::vector<int> nearest_;
  std::unordered_multimap<ir::ValueId, ir::ValueId> extentChecks_;
};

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
      : facts_(facts), fn_(facts.fn), viewpoint_(viewpoint), region_(region),
        guardBits_(guardBits) {}

  /// Of the value read as signed, or of an `i1` read as 0 or 1.
  Interval of(ir::ValueId value);
  /// Of the exact result of an `add`, `sub`, `mul` or `shl`, which may not fit its type.
  Interval unwrapped(const ir::Instr& instr);

  /// The assumptions that have been made so far.
  [[nodiscard]] const std::vector<Guard>& guards() const { return guards_; }

private:
  Interval compute(ir::ValueId value, const Interval& full);
  Interval ofParam(ir::ValueId value, const Interval& full);
  Interval ofDivision(const ir::Instr& instr, const Interval& full);
  Interval ofBitwise(const ir::Instr& instr, const Interval& full);

  const FunctionFacts& facts_;
  const ir::Function& fn_;
  ir::ValueId viewpoint_;
  int region_;
  int guardBits_;
  int depth_ = 0;
  std::unordered_map<ir::ValueId, Interval> known_;
  std::vector<Guard> guards_;
};

} // namespace mulga::passes
