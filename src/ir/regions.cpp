#include "ir/regions.h"

#include "ir/loops.h"

#include <algorithm>

namespace mulga::ir {

bool catchesErrors(const Function& fn) {
  return std::ranges::find(fn.values, Op::Try, &Instr::op) != fn.values.end();
}

bool opensRegion(const Function& fn, BlockId block) {
  const Instr& last = fn.terminator(block);
  return last.op == Op::Branch && fn[last.args[0]].op == Op::Try;
}

Regions::Regions(const Function& fn, const Graph& graph) : fn_(fn), graph_(graph) {
  if (!catchesErrors(fn)) {
    return;
  }
  regionOf_.assign(fn.values.size(), kNone);
  const auto atEnd = [&](BlockId block) { return regionOf_[fn.blocks[block].instrs.back()]; };
  for (const BlockId block : graph.order()) {
    BlockId region = kNone;
    if (block != 0) {
      const BlockId from = graph.predecessors(block).front();
      region = opensRegion(fn, from) && fn.blocks[from].successors[0] == block ? from : atEnd(from);
    }
    for (const ValueId id : fn.blocks[block].instrs) {
      regionOf_[id] = region;
      if (fn[id].op == Op::EndTry) {
        region = atEnd(region);
      }
    }
  }
}

BlockId Regions::landingOf(ValueId id) const {
  const bool isCaught = of(id) != kNone && has(fn_[id].op, MayRaise) && fn_[id].op != Op::Catch;
  return isCaught ? fn_.blocks[of(id)].successors[1] : kNone;
}

bool Regions::isSeenByHandler(ValueId value, ValueId id) const {
  return of(id) != kNone && (fn_[value].block == kNone ||
                             !graph_.dominates(fn_.blocks[of(id)].successors[0], fn_[value].block));
}

bool Regions::isLeftOpenBy(int loop) const {
  return !regionOf_.empty() && std::ranges::any_of(exitsOf(fn_, graph_, loop), [&](BlockId exit) {
    return graph_.isInLoop(of(fn_.blocks[exit].instrs.front()), loop);
  });
}

} // namespace mulga::ir
