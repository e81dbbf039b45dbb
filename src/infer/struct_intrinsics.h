// The intrinsics with which the library defines types: structs, cells and cursors.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// Empty if the name is not one of these. mulga/_lib/intrinsics.py describes them.
std::optional<Value> callStructIntrinsic(Emitter& e, const std::string& name,
                                         const Values& arguments);

} // namespace mulga::infer
