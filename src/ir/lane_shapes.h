// How the values and the control flow of a loop differ between iterations that run side by side.
#pragma once

#include "ir/loops.h"

#include <unordered_map>

namespace mulga::ir {

/// Two vectors of float64 on AVX2, whose chains of dependent operations then overlap.
constexpr int kLanes = 8;

struct LaneShape {
  /// If set, each lane holds this much more than the one before it, in bytes for an address.
  std::optional<std::int64_t> step;
  /// That only holds if some index in it needs no wrapping.
  bool isGuess = false;

  [[nodiscard]] bool isUniform() const { return step == 0 && !isGuess; }
  [[nodiscard]] bool isLinear() const { return step && !isGuess; }
  bool operator==(const LaneShape&) const = default;
};

/// The loop must have no exit but its header's.
class LaneShapes {
public:
  LaneShapes(const Function& fn, const Graph& graph, const CountedLoop& loop);

  /// Where it is defined.
  [[nodiscard]] LaneShape of(ValueId value) const;
  /// As the block sees it.
  [[nodiscard]] LaneShape at(ValueId value, BlockId block) const;
  /// Whether lanes leave a loop between the definition and the block at different times.
  [[nodiscard]] bool isStaggered(ValueId value, BlockId block) const;

  /// Whether lanes may leave the inner loop at different times.
  [[nodiscard]] bool isDivergent(int loop) const { return isDivergent_[loop]; }
  /// Whether only some of the lanes that passed its loop's header may reach the block.
  [[nodiscard]] bool isPartial(BlockId block) const { return isPartial_[block]; }
  /// The first block of its loop that runs for the same lanes, which may be itself.
  [[nodiscard]] BlockId leaderOf(BlockId block) const { return leaders_[block]; }
  [[nodiscard]] bool hasVaryingBranch(BlockId block) const;

private:
  void findLeaders();
  [[nodiscard]] bool isAlwaysReached(BlockId from, BlockId to) const;
  void visit(BlockId block);
  void update(ValueId value, LaneShape shape);
  void raise(std::vector<bool>& flags, int position, bool value);
  [[nodiscard]] bool isPartialWithin(BlockId block, int loop) const;
  [[nodiscard]] bool lanesMeetAt(BlockId block) const;
  [[nodiscard]] LaneShape shapeOfInstr(const Instr& instr) const;
  [[nodiscard]] LaneShape shapeOfLinearOp(const Instr& instr) const;

  const Function& fn_;
  const Graph& graph_;
  CountedLoop loop_;
  std::unordered_map<ValueId, LaneShape> shapes_;
  std::vector<BlockId> leaders_;
  std::vector<bool> isPartial_;
  std::vector<bool> isDivergent_;
  bool changed_ = false;
};

} // namespace mulga::ir
