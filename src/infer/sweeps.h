// The intrinsics for whole arrays. mulga/_lib/intrinsics.py describes their arguments.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

Value broadcastShape(Emitter& e, const Values& args);
Value emitSweep(Emitter& e, const Values& args);
Value countTrue(Emitter& e, const Values& args);

} // namespace mulga::infer
