// `a.shape = ...`. An array is a value here, so all that can change is the one variable.
#pragma once

#include "infer/frame.h"

namespace mulga::infer {

/// Refuses the assignment unless the array object is held by just one slot of the frame, and is
/// none of the function's arguments.
void requireSoleHolder(const Emitter& e, const Activation& activation, const Frame& frame,
                       const Value& array);

} // namespace mulga::infer
