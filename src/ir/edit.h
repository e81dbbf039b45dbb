// Structural edits that several passes share.
#pragma once

#include "ir/function.h"
#include "ir/graph.h"

#include <span>
#include <unordered_map>

namespace mulga::ir {

/// Maps old values to new ones. A value with no entry stands for itself.
class ValueMap {
public:
  void set(ValueId from, ValueId to);
  [[nodiscard]] bool contains(ValueId from) const;
  [[nodiscard]] ValueId operator()(ValueId from) const { return contains(from) ? to_[from] : from; }
  [[nodiscard]] Values operator()(Values values) const;
  /// Follows entries until a value has none.
  [[nodiscard]] ValueId resolve(ValueId from) const;
  [[nodiscard]] bool empty() const { return to_.empty(); }

private:
  Values to_;
};

/// Rewrites every operand to what it resolves to.
void replaceUses(Function& fn, const ValueMap& replacements);

/// Drops unreachable blocks and unplaced values, and renumbers the rest in reverse post-order.
void compact(Function& fn);

/// Moves the instructions from `position` on, and the successors, to a new block.
BlockId splitBlock(Function& fn, BlockId block, std::size_t position);

struct Copy {
  ValueMap values;
  std::unordered_map<BlockId, BlockId> blocks;
};

/// Copies blocks into `target`, which may be `source`. Operands and successors that are not among
/// them are kept, unless `copy` already maps them. Constants are made anew.
void copyBlocks(const Function& source, std::span<const BlockId> blocks, Function& target,
                Copy& copy);

/// Duplicates a loop, and has the code after it take its values from whichever copy ran. Nothing
/// leads to the copy yet: the caller must jump to it from a block that the preheader dominates.
/// `graph` is stale afterwards.
Copy duplicateLoop(Function& fn, const Graph& graph, int loop);

} // namespace mulga::ir
