#pragma once

#include "ir/function.h"

#include <set>

namespace mulga::passes {

/// Finds the references that are loaded from a list and need no count, as in `rows[i][j]`: they are
/// only read or written through, before anything can change the list. Keeps each list alive until
/// then.
std::set<ir::ValueId> borrowLoadedReferences(ir::Function& fn);

} // namespace mulga::passes
