// The GPU kernel of a sweep. runtime/device_steps.h has its parameters.
#pragma once

#include "ir/sweep.h"
#include "runtime/device_steps.h"

namespace mulga::passes {

/// The outputs of a sweep that one kernel deals with.
struct OutputGroup {
  runtime::DeviceStep::Form form = runtime::DeviceStep::Form::Map;
  /// Positions among the operands. All have the same inner axes.
  std::vector<std::size_t> accumulators;
  /// Whether the plain outputs are in it too.
  bool writes = false;
};

/// A fold or a search is under way in a *state*, which takes a word of memory for each value.
std::vector<ir::Type> stateTypes(const ir::SweepOperand& accumulator);
/// The state before any element.
ir::Values emptyState(ir::Builder& b, const ir::SweepOperand& accumulator);
/// The accumulator's parts once the state has gone into those that it had.
ir::Values finishState(ir::Builder& b, const ir::SweepOperand& accumulator,
                       const ir::Values& before, const ir::Values& state);

/// Whether the kernel gets the capture as a parameter.
bool isPassedToKernel(const ir::Instr& capture);

/// `host` holds the sweep's values. Its totals must have an address and axes, as others do.
ir::Function makeDeviceKernel(const ir::Function& host, const ir::Sweep& sweep,
                              const OutputGroup& group);

} // namespace mulga::passes
