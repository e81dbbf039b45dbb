// Brings paths together.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// A block that has no terminator yet, and the values that it carries forward.
struct Path {
  ir::BlockId block;
  Values values;
};

/// Converts each path's values to `types`, and continues in a block that all the paths lead to.
/// Only the leaves that differ become its parameters.
Values mergePaths(Emitter& e, std::vector<Path> paths, const Types& types);

/// Runs `ifTrue` or `ifFalse` by the condition, and joins their results.
Value choose(Emitter& e, ir::ValueId condition, const std::function<Value()>& ifTrue,
             const std::function<Value()>& ifFalse);

} // namespace mulga::infer
