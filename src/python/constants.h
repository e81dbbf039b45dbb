// Constant data whose address may get out of a call.
//
// A constant string or a frozen array has no count, and normally lies in its function's code. But
// it may be stored in a typed container, an instance or a generator that outlives the function.
#pragma once

#include "ir/function.h"

namespace mulga::python {

/// Moves such data out of the code, so that the code can be freed. It stays for good, once for each
/// distinct value. `sharesMemory` says whether the arguments or the result could hold on to it.
/// Data that a C function may get is made writable instead of read-only, and is not shared.
/// Needs: numbered blobs, and the GIL.
void detachEscapingConstants(ir::Module& module, bool sharesMemory);

} // namespace mulga::python
