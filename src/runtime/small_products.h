// Matrix products that BLAS is wrong for: tiny ones, oddly strided ones, and those of integers.
#pragma once

#include "runtime/foreign_loops.h"

#include <string_view>

namespace mulga::runtime {

/// The shortcut for a loop such as "matmul dd->d", or null if there is none.
Shortcut findProductShortcut(std::string_view loop);

} // namespace mulga::runtime
