#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// `owner.name`. A method gives a value that is only good for calling.
Value getAttribute(Emitter& e, const Value& owner, const std::string& name);

} // namespace mulga::infer
