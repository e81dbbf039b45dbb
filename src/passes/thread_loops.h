// Emits the code that runs one block of a kernel: a loop over its threads for each region.
//
// A value that a later region needs is computed once if it is uniform, computed again if it follows
// cheaply from the thread's indices, and otherwise kept in an array with an item for each thread.
#pragma once

#include "passes/kernel_regions.h"
#include "passes/kernel_registers.h"

#include <array>

namespace mulga::passes {

/// What the code around a block knows, as values of the function that is being built.
struct BlockSetting {
  ir::Values arguments;
  /// All as i64, or pointers. Those that differ by thread are filled in on the way.
  std::array<ir::ValueId, kRegisterCount> registers{};
  /// Where the loop over `threadIdx.x` ends.
  ir::ValueId rowLength = ir::kNone;
  /// The address of the arrays of kept values.
  ir::ValueId kept = ir::kNone;

  ir::ValueId& at(Register name, int axis = 0) { return registers[static_cast<int>(name) + axis]; }
};

/// Continues after the block's code. Returns the number of bytes that the kept values take.
std::int64_t emitBlock(ir::Builder& b, const ir::Function& kernel, const Regions& regions,
                       BlockSetting setting);

} // namespace mulga::passes
