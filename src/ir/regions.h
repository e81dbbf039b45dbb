// The regions of a function whose errors are caught.
//
//         %t = try
//         branch %t -> body, landing
//     body:     ...  endtry
//     landing:  %e = catch  ...
//
// The branch always goes to the body. Its other edge stands for the jumps to the landing from all
// that may raise before the matching `endtry`, so the landing only uses values from before the
// region, and passes may treat what is inside as they do anywhere. Regions nest.
//
// What that edge does not show is the memory that the body has written by the time it fails. So no
// load or sweep is moved into or out of a region, and any buffer from before it may be looked at.
#pragma once

#include "ir/function.h"
#include "ir/graph.h"

namespace mulga::ir {

/// Whether the function has a region.
bool catchesErrors(const Function& fn);

/// Whether the block ends in the branch of a `try`.
bool opensRegion(const Function& fn, BlockId block);

/// A snapshot. A region is named by the block that opens it, and `kNone` is the whole function.
class Regions {
public:
  Regions(const Function& fn, const Graph& graph);

  /// The innermost one around an instruction. That of an `endtry` is the one that it closes.
  [[nodiscard]] BlockId of(ValueId id) const { return regionOf_.empty() ? kNone : regionOf_[id]; }
  /// Where the instruction goes if it raises, or `kNone` if it leaves the function or cannot raise.
  [[nodiscard]] BlockId landingOf(ValueId id) const;
  /// Whether a handler may see the value if the instruction, or one after it, raises.
  [[nodiscard]] bool isSeenByHandler(ValueId value, ValueId id) const;
  /// Whether the loop can be left with a region open that began in it. Such a loop cannot be
  /// duplicated: the code after it would belong to two regions.
  [[nodiscard]] bool isLeftOpenBy(int loop) const;

private:
  const Function& fn_;
  const Graph& graph_;
  /// Empty if there are no regions.
  std::vector<BlockId> regionOf_;
};

} // namespace mulga::ir
