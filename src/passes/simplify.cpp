#include "passes/simplify.h"

#include "ir/edit.h"
#include "passes/passes.h"

namespace mulga::passes {

using namespace ir;

bool isSpeculatable(const Function& fn, const Instr& instr) {
  switch (instr.op) {
  case Op::SDiv:
  case Op::SRem:
  case Op::UDiv:
  case Op::URem:
  case Op::FloorDiv:
  case Op::FloorMod: return fn.intValue(instr.args[1]).value_or(0) > 0;
  case Op::RangeLength: return fn.intValue(instr.args[2]).value_or(0) != 0;
  default: return isPure(instr.op);
  }
}

void simplify(Function& fn) {
  // Each round uncovers less, and LLVM finds whatever is left.
  constexpr int kMostRounds = 6;
  simplifyBranches(fn);
  for (int round = 0; round < kMostRounds; ++round) {
    bool changed = numberValues(fn);
    changed = removeDeadCode(fn) || changed;
    changed = simplifyBranches(fn) || changed;
    if (!changed) {
      break;
    }
  }
  compact(fn);
}

} // namespace mulga::passes
