#include "passes/profit.h"

#include "ir/math_functions.h"
#include "passes/reductions.h"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

namespace mulga::passes {
namespace {

using namespace ir;

bool isLibraryCall(const Instr& instr) {
  return instr.op == Op::Math && mathFunctions()[instr.imm].kind != MathKind::Instruction;
}

/// Vectors make every call for every element, so a call that is rarely reached would dominate. They
/// only pay if each path through the body makes at least half of the calls.
bool mostlySkipsCalls(const Function& fn, const Graph& graph, const CountedLoop& loop) {
  std::unordered_map<BlockId, int> fewest;
  int total = 0;
  for (const BlockId block : graph.loops()[loop.loop].blocks) {
    const auto calls = static_cast<int>(std::ranges::count_if(
        fn.blocks[block].instrs, [&](ValueId id) { return isLibraryCall(fn[id]); }));
    int before = block == loop.header ? 0 : std::numeric_limits<int>::max();
    for (const BlockId predecessor : graph.predecessors(block)) {
      before = block == loop.header ? 0 : std::min(before, fewest[predecessor]);
    }
    fewest[block] = before + calls;
    total += calls;
  }
  return 2 * fewest[loop.latch] < total;
}

/// Whether the value is an exact float sum of one that the loop loads from that address.
bool addsToItself(const Function& fn, ValueId value, ValueId address) {
  const Instr& sum = fn[value];
  return (sum.op == Op::FAdd || sum.op == Op::FSub) && (sum.flags & AllowReassociate) == 0 &&
         std::ranges::any_of(sum.args, [&](ValueId arg) {
           return fn[arg].op == Op::Load && fn[arg].args[1] == address;
         });
}

/// Whether the address is the same in every iteration, once its checks are hoisted.
bool isFixed(const Function& fn, const Graph& graph, const CountedLoop& loop, ValueId value) {
  const Instr& instr = fn[value];
  if (!graph.isInLoop(instr.block, loop.loop)) {
    return true;
  }
  return (instr.op == Op::Offset || instr.op == Op::Index) &&
         std::ranges::all_of(instr.args,
                             [&](ValueId arg) { return isFixed(fn, graph, loop, arg); });
}

/// Whether the value only takes steps of a size that is known when compiling.
bool hasFixedStep(const Function& fn, const Graph& graph, const CountedLoop& loop, ValueId value) {
  const Instr& instr = fn[value];
  const auto varies = [&](ValueId arg) { return graph.isInLoop(fn[arg].block, loop.loop); };
  const auto steps = [&](int i) { return hasFixedStep(fn, graph, loop, instr.args[i]); };
  if (!varies(value) || instr.op == Op::Param) {
    return true;
  }
  switch (instr.op) {
  case Op::Add:
  case Op::Sub: return steps(0) && steps(1);
  case Op::Mul: return steps(0) && fn.intValue(instr.args[1]);
  case Op::Offset:
    return steps(0) && (!varies(instr.args[1]) || (steps(1) && fn.intValue(instr.args[2])));
  case Op::RangeItem: return steps(0) && fn.intValue(instr.args[3]);
  case Op::Index:
  case Op::WrapIndex: return steps(0);
  default: return false;
  }
}

/// Vectors move scattered elements one at a time. Only slow arithmetic makes up for such loads, and
/// only calls for such stores.
bool isMostlyMoving(const Function& fn, const Graph& graph, const CountedLoop& loop,
                    bool isCostly) {
  bool gathers = false;
  bool scatters = false;
  bool calls = false;
  forEachInstr(fn, graph.loops()[loop.loop], [&](ValueId id) {
    const Instr& instr = fn[id];
    if (instr.op == Op::Load || instr.op == Op::Store) {
      bool& found = instr.op == Op::Load ? gathers : scatters;
      found = found || !hasFixedStep(fn, graph, loop, instr.args[1]);
    }
    calls = calls || isLibraryCall(instr);
  });
  return (gathers && !isCostly) || (scatters && !calls);
}

/// As in `f[i] += x; f[j] -= x` for a loop over `j`, where the two stores may meet.
bool updatesFixedAndMovingElements(const Function& fn, const Graph& graph,
                                   const CountedLoop& loop) {
  std::set<ValueId> fixed;
  std::set<ValueId> moving;
  forEachInstr(fn, graph.loops()[loop.loop], [&](ValueId id) {
    if (const Instr& store = fn[id]; store.op == Op::Store) {
      (isFixed(fn, graph, loop, store.args[1]) ? fixed : moving).insert(store.args[0]);
    }
  });
  return std::ranges::any_of(fixed, [&](ValueId owner) { return moving.contains(owner); });
}

} // namespace

const char* whyStayScalar(const Function& fn, const Graph& graph, const CountedLoop& loop) {
  const Loop& blocks = graph.loops()[loop.loop];
  // An exact float sum is added one lane at a time, so vectors only help what feeds it.
  bool isCostly = false;
  bool sumsInOrder = false;
  forEachInstr(fn, blocks, [&](ValueId id) {
    const Instr& instr = fn[id];
    isCostly = isCostly || has(instr.op, Costly);
    sumsInOrder =
        sumsInOrder || (instr.op == Op::Store && isFixed(fn, graph, loop, instr.args[1]) &&
                        addsToItself(fn, instr.args[2], instr.args[1]));
  });
  const Values& params = fn.blocks[loop.header].params;
  for (std::size_t i = 0; i < params.size(); ++i) {
    // The last iteration's element can be passed along in vectors.
    if (!isFloat(fn[params[i]].type) || fn[fn.terminator(loop.latch).args[i]].op == Op::Load) {
      continue;
    }
    const auto reduction = matchReduction(fn, loop, blocks.blocks, params[i]);
    if (!reduction) {
      return "each iteration needs a float from the one before";
    }
    sumsInOrder = sumsInOrder || (reduction->combine != Op::FLt &&
                                  (fn[reduction->steps[0]].flags & AllowReassociate) == 0);
  }
  if (sumsInOrder && !isCostly) {
    return "its floats are added in order, which fastmath or prange would relax";
  }
  if (mostlySkipsCalls(fn, graph, loop)) {
    return "most of its maths calls are under conditions";
  }
  if (isMostlyMoving(fn, graph, loop, isCostly)) {
    return "it mostly moves elements that may not be next to each other";
  }
  return updatesFixedAndMovingElements(fn, graph, loop) ? "two of its stores may meet" : nullptr;
}

} // namespace mulga::passes
