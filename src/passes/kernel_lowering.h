// Spells out what a kernel does with its block's memory and with other threads, in plain
// instructions and cuts. The result still describes one thread.
#pragma once

#include "ir/builder.h"
#include "runtime/block_frame.h"

namespace mulga::passes {

/// The start of a block that threads may only enter once they have waited for something.
struct Cut {
  runtime::Wait wait = runtime::Wait::Nothing;
  ir::LocationPtr location;
};
using Cuts = std::map<ir::BlockId, Cut>;

/// A frame holds a `runtime::BlockFrame`, the static shared arrays, the dynamic shared bytes, each
/// thread's local arrays, and the values that threads keep across cuts, in that order.
struct LoweredKernel {
  Cuts cuts;
  std::int64_t staticSharedBytes = 0;
  /// For one thread.
  std::int64_t localBytes = 0;
  bool needsFrame = false;
  bool findsRaces = false;
};

/// Leaves `gpuindex` instructions for the registers of kernel_registers.h in function 0, and passes
/// them on to the other functions.
LoweredKernel lowerKernel(ir::Module& module, bool findsRaces);

/// The detail for raising `raised` with a thread's registers after so many other operands.
ir::DetailPtr threadSite(ir::DetailPtr raised, std::size_t position);

} // namespace mulga::passes
