// The passes over the lookups of dicts and sets. See ir/table_calls.h.
#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// Gives a lookup the result of an earlier one of the same key, as in `d[k] += 1`.
/// Needs: `prange` loops outlined, since this may hide that a shared table can grow.
/// Declines if a key may be added or removed between the two.
void shareLookups(ir::Function& fn);

/// Writes out the probing for a key made of numbers, and hands other keys to the runtime.
/// Needs: polls inserted, so that a probe gets none.
void expandLookups(ir::Function& fn);

} // namespace mulga::passes
