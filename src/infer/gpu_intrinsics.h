// The intrinsics of CUDA kernels. mulga/_lib/gpu_intrinsics.py describes their arguments, which the
// library has checked.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// Gives nothing if the name is not one of these intrinsics.
std::optional<Value> callGpuIntrinsic(Emitter& e, const std::string& name, const Values& arguments);

} // namespace mulga::infer
