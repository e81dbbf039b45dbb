#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// The `imm` of a `barrier` at which a thread only lets the others have a turn.
constexpr std::int64_t kTurnBarrier = -1;

/// Puts such a barrier on the back edge of each loop that may be waiting for another thread: one
/// whose end depends on an atomic operation, or on a load if the loop has a fence or changes
/// nothing itself. A `for` loop ends by itself, and is left as it is.
void takeTurnsInSpinLoops(ir::Function& fn);

} // namespace mulga::passes
