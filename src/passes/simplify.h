// The steps of `simplify`. Each returns whether it changed anything.
#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// Folds instructions, and replaces each by an equal one that dominates it.
bool numberValues(ir::Function& fn);

/// Rewrites branches, and joins blocks that always run one after the other.
bool simplifyBranches(ir::Function& fn);

/// Drops parameters that always get one value, and all that nothing uses.
bool removeDeadCode(ir::Function& fn);

/// Whether the instruction may run where the program would not have run it.
bool isSpeculatable(const ir::Function& fn, const ir::Instr& instr);

} // namespace mulga::passes
