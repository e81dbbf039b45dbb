// Constant folding and algebraic identities.
#pragma once

#include "ir/function.h"

namespace mulga::ir {

/// Returns a constant or an existing value that equals `instr`, or `kNone`. In that case `instr`
/// may have been rewritten to a simpler form. It must not be a reference into `fn`, which may grow.
ValueId fold(Function& fn, Instr& instr);

} // namespace mulga::ir
