// Restores SSA form after an edit that gives a value more than one definition.
#pragma once

#include "ir/function.h"

namespace mulga::ir {

/// What stands for one value from the end of each of some blocks on.
using Definitions = std::map<BlockId, ValueId>;

/// Has each use of these values take the definition that reaches it, through new block parameters
/// where several do. It takes zero where none does. A value that defines itself in a block keeps
/// its uses in that block.
void redefine(Function& fn, const std::map<ValueId, Definitions>& values);

} // namespace mulga::ir
