#pragma once

#include "ir/function.h"

namespace mulga::infer {

/// Turns each `print` into a `gpucall` with a format for the GPU's `printf`. Throws `TypingFailure`
/// for what that cannot show.
void formatPrintsForGpu(ir::Module& module);

} // namespace mulga::infer
