// Finds writes that every iteration of a parallel loop makes to the same place. A store at an index
// that is computed from the iteration cannot be judged, and is the user's promise.
#pragma once

#include "ir/loops.h"

#include <span>

namespace mulga::passes {

struct SharedWrite {
  /// The array's name, for a message.
  std::string name;
  /// Its owner, or `kNone` if the write is not a plain store in the blocks themselves.
  ir::ValueId owner = ir::kNone;
};

/// Searches the blocks and all that they call.
std::vector<SharedWrite> findSharedWrites(const ir::Module& module, const ir::Function& fn,
                                          std::span<const ir::BlockId> blocks, ir::ValueId index);

/// The user's name for a value, in quotes, or else the fallback.
std::string quotedName(const ir::Instr& instr, const std::string& fallback);

} // namespace mulga::passes
