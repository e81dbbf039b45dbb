// Guesses about loops that LLVM's cost model cannot make.
#pragma once

#include "ir/loops.h"

namespace mulga::passes {

/// False if vectorising the innermost loop would be slower, or no faster, than leaving it scalar.
bool mayGainFromVectors(const ir::Function& fn, const ir::Graph& graph,
                        const ir::CountedLoop& loop);

} // namespace mulga::passes
