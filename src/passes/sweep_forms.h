// Rewrites that bring a sweep into the form that loops are made from.
#pragma once

#include "passes/kernels.h"

namespace mulga::passes {

/// Drops the axes of length 1, merges those that all operands run through in step, and puts last
/// the one along which most are contiguous. At least one axis is left.
void simplifyAxes(ir::Builder& b, ir::Sweep& sweep);

/// Has the kernel itself read and write the packed operands, at a position that it counts in a new
/// last total.
void spellOutPacking(ir::Builder& b, ir::Sweep& sweep);

/// Has the kernel compute at every position and keep the old values where the mask is false, if
/// that does no harm. `mayRewrite` says that no other thread can be writing the outputs.
void replaceMaskBySelection(const ir::Function& fn, ir::Sweep& sweep, bool mayRewrite);

/// Gives each total an element in the frame, and returns those operands in order.
std::vector<ir::SweepOperand> storeTotals(ir::Builder& b, ir::Sweep& sweep);

/// Whether it is known to stay at one element along the axis.
bool isUniform(const ir::Function& fn, const ir::SweepOperand& operand, int axis);

} // namespace mulga::passes
