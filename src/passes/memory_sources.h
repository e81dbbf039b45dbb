// Where the memory behind a pointer or a reference comes from.
#pragma once

#include "ir/function.h"
#include "ir/graph.h"

#include <set>

namespace mulga::passes {

/// Stays valid while the function's edges do.
class MemorySources {
public:
  /// `isMovable` has an entry for each parameter.
  MemorySources(const ir::Function& fn, const std::vector<bool>& isMovable);

  /// Follows offsets, selections and jumps back to parameters, allocations and constant data, or
  /// to where the trail ends. Gives nothing for other types, and for null.
  [[nodiscard]] std::set<ir::ValueId> of(ir::ValueId value) const;

  /// The position among the function's parameters, or -1.
  [[nodiscard]] int parameterOf(ir::ValueId source) const;
  [[nodiscard]] bool isArray(ir::ValueId source) const;
  /// Whether all the memory that it may point to can be put on a device.
  [[nodiscard]] bool canMove(ir::ValueId pointer) const;

private:
  void collect(ir::ValueId value, std::set<ir::ValueId>& found, std::set<ir::ValueId>& seen) const;

  const ir::Function& fn_;
  const std::vector<bool>& isMovable_;
  ir::Graph graph_;
  std::set<ir::ValueId> lists_;
};

} // namespace mulga::passes
