// The host's side of a sweep that runs on a GPU.
#pragma once

#include "passes/device_kernels.h"
#include "passes/offload.h"

namespace mulga::passes {

/// A step's operands from this position on are what it works on.
constexpr std::size_t kFirstStepOperand = 4;

struct StepParts {
  runtime::DeviceStep step;
  std::vector<runtime::DeviceOperand> operands;
  /// An owner and an address for each array, and which of those arrays are written.
  ir::Values arrays;
  std::vector<std::size_t> written;
  ir::Values words;
  std::vector<ir::Type> results;
  ir::DetailPtr noMemory;
};

/// Returns the step's results.
ir::Values emitStep(ir::Builder& b, const StepParts& parts);
bool isDeviceStep(const ir::Instr& instr);

/// Whether a kernel's parameters have room for the sweep.
bool fitsKernel(const ir::Sweep& sweep);

/// Outputs that stay along different axes need different kernels. The plain ones come last.
std::vector<OutputGroup> groupOutputs(const ir::Sweep& sweep);

/// Makes the sweep's kernels, launches them, and returns the values of its totals. `mayOverlap` has
/// an entry for each operand, or none.
ir::Values emitOnDevice(ir::Builder& b, ir::Sweep sweep, const std::vector<bool>& mayOverlap,
                        Offload& offload);

/// Calls `replace(builder, id)` for each instruction. Unless that returns true, the instruction
/// stays, after any that it has emitted. It must not add blocks.
void rewriteInstrs(ir::Function& fn, const std::function<bool(ir::Builder&, ir::ValueId)>& replace);

} // namespace mulga::passes
