#pragma once

#include "ir/function.h"

namespace mulga::infer {

/// Puts a generator's body in the place of the one call that resumes it, where nothing else sees
/// its state. A loop over it becomes the generator's own loops, with the loop's body at the yield.
/// Needs and leaves the function compact.
/// Declines for a loop if the generator has several yields, or the loop's header does anything
/// else.
void graftGenerators(ir::Function& fn);

} // namespace mulga::infer
