#pragma once

#include "ir/function.h"

namespace mulga::ir {

/// Checks types, dominance, and the shapes of edges and loops that passes rely on.
/// Throws `std::logic_error` with the first fault.
void verify(const Function& fn);

} // namespace mulga::ir
