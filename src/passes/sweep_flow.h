// How arrays flow from sweep to sweep in one function, and the edits that fusion makes.
#pragma once

#include "ir/regions.h"
#include "ir/sweep.h"
#include "passes/buffers.h"

namespace mulga::passes {

class SweepFlow {
public:
  explicit SweepFlow(ir::Function& fn) : fn(fn), buffers(fn), regions(fn, buffers.graph) {}

  ir::Function& fn;
  const Buffers buffers;
  const ir::Regions regions;

  /// In an order in which each comes after those that precede it.
  [[nodiscard]] ir::Values sweeps() const;

  /// The instructions that may see what the sweep stores in this output, if all of them are known.
  [[nodiscard]] std::optional<ir::Values> observersOf(ir::ValueId sweep,
                                                      const ir::SweepOperand& output) const;
  /// Whether the second can do the first's reading in its place: it runs after it, no more often,
  /// and nothing between them writes any of the first's arrays.
  [[nodiscard]] bool canPostpone(ir::ValueId first, const ir::Sweep& sweep,
                                 ir::ValueId second) const;

  void replace(ir::ValueId id, const ir::Sweep& sweep);
  void remove(ir::ValueId id);
  /// Notes that a store to the buffer is gone, so that `dropUnused` may drop the buffer as well.
  void noteUnwritten(ir::ValueId owner) { unwritten_.insert(owner); }
  /// Drops the outputs that nothing sees, the sweeps that are left with none, and their buffers.
  void dropUnused();

private:
  bool dropUnusedOutputs(ir::ValueId id, const std::vector<int>& useCounts);

  std::set<ir::ValueId> unwritten_;
};

/// The steps of `fuseSweeps`.
void inlineProducers(SweepFlow& flow);
/// Returns whether it merged any.
bool mergeSiblings(SweepFlow& flow);
void reuseBuffers(SweepFlow& flow);

} // namespace mulga::passes
