// Solves small, well-conditioned real systems without the overhead of LAPACK.
#pragma once

#include "runtime/foreign_loops.h"

#include <string_view>

namespace mulga::runtime {

/// The shortcut for a loop such as "inv d->d", or null if there is none.
Shortcut findSystemShortcut(std::string_view loop);

} // namespace mulga::runtime
