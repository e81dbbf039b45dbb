// Says what became of a program's loops, checks and arrays, and why, for `explain()`.
//
// The passes record nothing: the remarks are read off the IR afterwards, with the analyses that the
// passes used. So an ordinary compile pays nothing for them.
#pragma once

#include "ir/function.h"

namespace mulga::passes {

struct Remark {
  /// One of "loop", "parallel", "fusion", "check" and "allocation".
  const char* topic;
  std::string text;
  ir::LocationPtr location;
  /// For a fused sweep: the operations that it does.
  std::vector<ir::LocationPtr> parts;
};
using Remarks = std::vector<Remark>;

/// What LLVM did with each loop that it looked at, by the function's index and the loop's header.
using VectorReport = std::map<std::pair<int, ir::BlockId>, std::string>;

/// Takes the module as it was linked, before any pass.
Remarks remarkOnFusion(ir::Module linked);
/// Takes the module after all passes.
Remarks remarkOnLoops(const ir::Module& optimized, const VectorReport& report);

} // namespace mulga::passes
