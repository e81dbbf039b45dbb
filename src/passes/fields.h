// The fields of compiled classes. A `load` or a `store` of one has a *tag* as its `imm`, and can
// only overlap accesses that have the same tag: never an array, a list or another field.
#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// Moves the load of a field ahead of the loops that store to no field with its tag, so that an
/// array in a field is as good as one in a variable. LLVM keeps the others in registers.
/// Declines in a loop that calls out of compiled code.
void hoistFieldLoads(ir::Module& module);

} // namespace mulga::passes
