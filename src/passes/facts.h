// The conditions that hold at each point of a function.
#pragma once

#include "ir/loops.h"

#include <unordered_map>

namespace mulga::passes {

/// What a branch or a check has found: that `op` on two operands is true, or false.
struct Fact {
  ir::Op op;
  ir::ValueId left;
  ir::ValueId right;
  bool holds;
  /// The block that tested it.
  ir::BlockId block;
  /// The `i1` that a branch tested, or `kNone` for other facts.
  ir::ValueId branchedOn = ir::kNone;
};

/// How a loop changes one of its header's parameters.
enum class Direction : std::uint8_t { Unknown, Rises, Falls };

/// Computed once for a compact function.
class FunctionFacts {
public:
  /// Over any run of a program, a counter that moves by small steps gets no further than this.
  static constexpr std::int64_t kCounterReach = std::int64_t{1} << 61;

  explicit FunctionFacts(const ir::Function& fn);

  const ir::Function& fn;
  const ir::Graph graph;

  /// The loop whose index this value is, if any.
  [[nodiscard]] const ir::CountedLoop* loopIndexedBy(ir::ValueId value) const;
  /// The facts that hold just before an instruction, nearest first. Far ones may be left out.
  [[nodiscard]] std::vector<Fact> before(ir::ValueId instr) const;
  /// Whether a check before the instruction has shown the value to be a valid extent.
  [[nodiscard]] bool isExtentBefore(ir::ValueId value, ir::ValueId instr) const;

  /// For a counter: a header's parameter to which small constants of one sign are added.
  [[nodiscard]] Direction directionOf(ir::ValueId param) const;
  /// What a block's parameter receives from one of its predecessors.
  [[nodiscard]] ir::ValueId incoming(ir::ValueId param, ir::BlockId predecessor) const;

private:
  struct Link {
    Fact fact;
    int previous;
  };

  int push(int previous, const Fact& fact);
  int pushCondition(int previous, ir::ValueId condition, bool holds, ir::BlockId block,
                    bool isBranch);
  int pushEdge(int previous, ir::BlockId block);

  std::unordered_map<ir::ValueId, ir::CountedLoop> countedLoops_;
  std::vector<Link> links_;
  /// By instruction, the nearest link.
  std::vector<int> nearest_;
  std::unordered_multimap<ir::ValueId, ir::ValueId> extentChecks_;
};

} // namespace mulga::passes
