// Which instructions get cheaper when something is known about their operands, and how.
#pragma once

#include "ir/edit.h"
#include "passes/prover.h"

namespace mulga::passes {

struct Relaxation {
  enum class Action : std::uint8_t {
    /// A `check` cannot fail.
    Drop,
    /// An `index` or `wrapindex` is in range and not negative.
    UseIndex,
    /// It is in range and negative.
    AddExtent,
    /// It is in range.
    Wrap,
    /// It is not negative.
    CheckUnsigned,
    /// A branch on `fitsdouble` is taken.
    TakeBranch,
    /// The counted loop whose test this is has few enough trips to need no poll.
    BoundLoop,
  };

  ir::ValueId instr;
  Action action;
  /// When it is right.
  Condition condition;
};

/// Whether `findRelaxation` has anything to look for.
bool isRelaxable(const ir::Function& fn, const ir::Instr& instr);

std::optional<Relaxation> findRelaxation(const FunctionFacts& facts, ir::ValueId id, int region);

/// Rewrites the instructions in place, so their ids stay valid. `simplify` clears up afterwards.
void apply(ir::Function& fn, const Relaxation& relaxation);

} // namespace mulga::passes
