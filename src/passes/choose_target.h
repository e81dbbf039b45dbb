#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// Answers the library's `on_gpu()`, and drops the code for the other target. One typed function
/// serves both, so this comes after linking.
void chooseTarget(ir::Module& module, bool isGpu);

} // namespace mulga::passes
