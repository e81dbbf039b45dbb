// How the passes recognise the runtime's random functions.
#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// Whether the instruction seeds, or draws from, the stream that its first argument names.
inline bool callsRandomRuntime(const ir::Instr& instr) {
  return instr.op == ir::Op::Runtime && instr.detail->name.starts_with("mulga_random_");
}

} // namespace mulga::passes
