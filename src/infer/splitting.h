#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// Makes the functions of a generator of this type from its body, which is compact. `start` has
/// just begun the one that takes the arguments and returns the state.
void splitGenerator(Emitter& start, const ir::Function& body, const Type& generator);

} // namespace mulga::infer
