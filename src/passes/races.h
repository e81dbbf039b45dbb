// Finds writes that every iteration of a parallel loop makes to the same place. A store at an index
// that is computed from the iteration cannot be judged, and is the user's promise.
#pragma once

#include "ir/loops.h"

#include <span>

namespace mulga::passes {

/// Names the array, if the blocks or anything that they call make such a write.
std::optional<std::string> findSharedWrite(const ir::Module& module, const ir::Function& fn,
                                           std::span<const ir::BlockId> blocks, ir::ValueId index);

/// The user's name for a value, in quotes, or else the fallback.
std::string quotedName(const ir::Instr& instr, const std::string& fallback);

} // namespace mulga::passes
