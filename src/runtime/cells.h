// Cells: counted buffers of words that change. The first word is the number of counted references,
// which come next, ahead of all other words.
#pragma once

#include "runtime/context.h"

namespace mulga::runtime {

/// The `imm` of a cell's `allocate`. It means what 1 does, and lets the passes tell it from an
/// array.
constexpr std::int64_t kZeroedCell = 2;

} // namespace mulga::runtime

extern "C" {
/// Makes a cell of a new, zeroed buffer.
void mulga_cell_start(mulga::runtime::Context* context, mulga::runtime::Word* cell,
                      std::int64_t references);
}
