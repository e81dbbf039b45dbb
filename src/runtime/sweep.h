// Runs a sweep over arrays of any shape and strides. See sweep_plan.h.
#pragma once

#include "runtime/context.h"
#include "runtime/sweep_plan.h"

extern "C" {
/// Does what would be done if every input were read before any output is written.
///
/// Without a tile function there are two operands, an output and an input, and the values are
/// copied. Returns `noMemory`, with the size in the payload, if an overlap needs memory in vain.
mulga::runtime::Status mulga_sweep(mulga::runtime::Context* context,
                                   const mulga::runtime::SweepPlan* plan,
                                   mulga::runtime::Entry tile, const mulga::runtime::Word* words,
                                   mulga::runtime::Status noMemory);
}
