#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// Keeps a buffer whose address has been taken until its function returns, or the same `pin` runs
/// again. That is about as long as a variable would keep it in CPython. Replaces every `pin`.
/// Needs: no pass after it but the one that counts references.
void holdPinnedBuffers(ir::Module& module);

} // namespace mulga::passes
