// The primitives that the library is written over. mulga/_lib/intrinsics.py documents each.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

Value callIntrinsic(Emitter& e, const std::string& name, const Values& arguments);

} // namespace mulga::infer
