// Guesses about loops that LLVM's cost model cannot make.
#pragma once

#include "ir/loops.h"

namespace mulga::passes {

/// Why vectorising the innermost loop would be no faster than leaving it scalar, or null.
const char* whyStayScalar(const ir::Function& fn, const ir::Graph& graph,
                          const ir::CountedLoop& loop);

inline bool mayGainFromVectors(const ir::Function& fn, const ir::Graph& graph,
                               const ir::CountedLoop& loop) {
  return whyStayScalar(fn, graph, loop) == nullptr;
}

} // namespace mulga::passes
