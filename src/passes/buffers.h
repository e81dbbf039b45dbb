// Which references may be one buffer, and which instructions may see or change its contents.
#pragma once

#include "ir/function.h"
#include "ir/graph.h"

#include <functional>
#include <set>
#include <unordered_map>

namespace mulga::passes {

/// Stays valid while only sweeps, and instructions that nothing uses, change.
class Buffers {
public:
  explicit Buffers(const ir::Function& fn);

  const ir::Graph graph;

  /// Whether it is a buffer that the function has just been given by the allocator.
  [[nodiscard]] bool isNew(ir::ValueId owner) const;
  /// Whether it holds a count of its own, as a borrowed reference does not.
  [[nodiscard]] bool isOwned(ir::ValueId owner) const;
  /// Whether it can only be a buffer that the function has allocated.
  [[nodiscard]] bool isLocal(ir::ValueId owner) const;
  /// The instructions that pass the reference on, where others only read or write through it.
  [[nodiscard]] const ir::Values& escapesOf(ir::ValueId owner) const;

  [[nodiscard]] bool mayAlias(ir::ValueId first, ir::ValueId second) const;
  [[nodiscard]] bool mayWrite(ir::ValueId instr, ir::ValueId owner) const;
  [[nodiscard]] bool mayTouch(ir::ValueId instr, ir::ValueId owner) const;

  /// Whether `first` has run, or been given its value, whenever `second` is reached.
  [[nodiscard]] bool precedes(ir::ValueId first, ir::ValueId second) const;
  /// What may run after `first` and before `second`. The first must precede the second, in one
  /// loop.
  [[nodiscard]] ir::Values between(ir::ValueId first, ir::ValueId second) const;
  /// The instructions with `owner` as an operand that may run after `start` and before `owner` is
  /// given another value. A path ends after any of them that `isLast` accepts.
  [[nodiscard]] ir::Values usesAfter(ir::ValueId start, ir::ValueId owner,
                                     const std::function<bool(ir::ValueId)>& isLast) const;

private:
  /// The allocations that a reference may come from, or these two.
  using Origins = std::set<ir::ValueId>;
  static constexpr ir::ValueId kBorrowed = -1;
  static constexpr ir::ValueId kUnknown = -2;

  void findEscapes();
  [[nodiscard]] const Origins& originsOf(ir::ValueId owner) const;
  void collectOrigins(ir::ValueId owner, Origins& origins, std::set<ir::ValueId>& seen) const;
  [[nodiscard]] bool isPrivate(ir::ValueId owner) const;
  [[nodiscard]] bool namesAllItTouches(const ir::Instr& instr) const;
  [[nodiscard]] std::size_t positionOf(ir::ValueId instr) const;

  const ir::Function& fn_;
  std::unordered_map<ir::ValueId, ir::Values> escapes_;
  mutable std::unordered_map<ir::ValueId, Origins> origins_;
};

/// Whether it is an allocation of a small, constant size.
bool fitsOnStack(const ir::Function& fn, ir::ValueId owner);

} // namespace mulga::passes
