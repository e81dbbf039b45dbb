// Divides a kernel into regions: stretches with one entry, which a thread runs without waiting.
//
// A region starts at the entry, at each cut, and wherever ways from different regions meet, so no
// code is in two. If only values that a whole block shares decide which region comes next, its
// threads move in lockstep, and those branches and values need not be run for each thread.
#pragma once

#include "ir/graph.h"
#include "passes/kernel_lowering.h"

namespace mulga::passes {

struct Region {
  /// In reverse post-order, so the start is first.
  std::vector<ir::BlockId> blocks;
  /// Those of them that lead to the start of a region.
  std::vector<ir::BlockId> exits;
  Cut cut;
  bool returns = false;
};

class Regions {
public:
  Regions(const ir::Function& fn, const LoweredKernel& kernel);

  /// In the reverse post-order of their starts.
  [[nodiscard]] const std::vector<Region>& all() const { return regions_; }
  [[nodiscard]] const ir::Graph& graph() const { return graph_; }
  [[nodiscard]] int regionOf(ir::BlockId block) const { return regionOf_[block]; }
  [[nodiscard]] bool isStart(ir::BlockId block) const { return isStart_[block]; }
  /// If so, a region's exits are jumps to one start, or one branch on a uniform value.
  [[nodiscard]] bool isLockstep() const { return isLockstep_; }
  /// Whether it is the same for all threads, and can be computed ahead of its region.
  [[nodiscard]] bool isUniform(ir::ValueId value) const { return isUniform_[value]; }

private:
  void markCuts();
  void divide();
  bool numberBlocks();
  void findUniform();
  [[nodiscard]] bool receivesUniform(ir::BlockId start, std::size_t position) const;
  [[nodiscard]] std::vector<ir::BlockId> destinations(ir::BlockId block) const;
  void dropNeedlessCuts();
  bool liftBranch(const Region& region);
  [[nodiscard]] bool hasOneWayOn(const Region& region) const;

  const ir::Function& fn_;
  const Cuts& cuts_;
  ir::Graph graph_;
  bool isLockstep_ = true;
  std::vector<bool> isStart_;
  std::vector<int> regionOf_;
  std::vector<Region> regions_;
  std::vector<bool> isUniform_;
};

} // namespace mulga::passes
