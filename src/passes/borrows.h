#pragma once

#include "ir/function.h"

#include <set>

namespace mulga::passes {

/// Finds the references that are loaded from a container and need no count, as in `rows[i][j]` or
/// `groups[k].append(x)`: they are not passed on, and nothing can take them out of the container
/// while they are in use. Keeps each container alive until then.
std::set<ir::ValueId> borrowLoadedReferences(ir::Function& fn);

} // namespace mulga::passes
