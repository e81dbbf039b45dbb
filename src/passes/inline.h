#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// The place, as reached through that call.
ir::LocationPtr calledFrom(const ir::LocationPtr& location, const ir::LocationPtr& call);

/// Replaces a call by a copy of the callee, which must not be `caller` itself. The caller is left
/// valid but not compact.
void inlineCall(ir::Function& caller, ir::ValueId call, const ir::Function& callee);

} // namespace mulga::passes
