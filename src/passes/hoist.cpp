#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/loops.h"
#include "passes/passes.h"
#include "passes/simplify.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// The outermost loop around the instruction that changes none of its operands, or -1.
int outermostInvariantLoop(const Function& fn, const Graph& graph, const Instr& instr) {
  int outermost = -1;
  for (int loop = graph.loopOf(instr.block); loop >= 0; loop = graph.loops()[loop].parent) {
    const auto varies = [&](ValueId arg) { return graph.isInLoop(fn[arg].block, loop); };
    if (std::ranges::any_of(instr.args, varies)) {
      break;
    }
    outermost = loop;
  }
  return outermost;
}

bool isDivision(Op op) {
  return op == Op::FloorDiv || op == Op::FloorMod || op == Op::UDiv || op == Op::URem;
}

/// Ahead of the loop, the check of the divisor has not been made yet.
void avoidZeroDivisor(Function& fn, ValueId division, BlockId preheader) {
  Builder b(fn, preheader);
  const ValueId divisor = fn[division].args[1];
  const ValueId nonZero = b.binary(Op::UMax, divisor, fn.constant(fn[divisor].type, 1));
  fn[division].args[1] = nonZero;
  // Cut to fewer bits, a divisor that the loop would not have used could be 0 again.
  fn[division].imm = 0;
}

} // namespace

void hoistInvariants(Function& fn) {
  const Graph graph(fn);
  bool changed = false;
  for (const BlockId block : graph.order()) {
    std::erase_if(fn.blocks[block].instrs, [&](ValueId id) {
      const bool isSafe = isSpeculatable(fn, fn[id]);
      const int loop =
          isSafe || isDivision(fn[id].op) ? outermostInvariantLoop(fn, graph, fn[id]) : -1;
      if (loop >= 0) {
        fn[id].block = edgesOf(graph, loop).preheader;
        if (!isSafe) {
          avoidZeroDivisor(fn, id, fn[id].block);
        }
        Values& instrs = fn.blocks[fn[id].block].instrs;
        instrs.insert(instrs.end() - 1, id);
        changed = true;
      }
      return loop >= 0;
    });
  }
  if (changed) {
    // Copies from sibling branches now lie side by side.
    numberValues(fn);
    compact(fn);
  }
}

} // namespace mulga::passes
