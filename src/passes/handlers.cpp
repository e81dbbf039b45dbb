#include "passes/handlers.h"

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/regions.h"
#include "passes/passes.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

bool isAnchor(const Function& fn, BlockId block) {
  return opensRegion(fn, block) && fn[fn.terminator(block).args[0]].imm == 1;
}

/// Leaves the block going straight on to the body. Its `endtry`s are the caller's to remove.
void bypass(Function& fn, BlockId block) {
  std::erase(fn.blocks[block].instrs, fn.terminator(block).args[0]);
  Builder(fn, block).jump(fn.blocks[block].successors[0]);
}

/// Returns whether it dropped any.
bool dropUnless(Function& fn, bool keepsAnchors) {
  const Graph graph(fn);
  const Regions regions(fn, graph);
  std::set<BlockId> idle;
  for (const BlockId block : graph.order()) {
    if (opensRegion(fn, block) && !(keepsAnchors && isAnchor(fn, block))) {
      idle.insert(block);
    }
  }
  for (const BlockId block : graph.order()) {
    for (const ValueId id : fn.blocks[block].instrs) {
      // A loop or a recursion may yet get a poll.
      if (regions.landingOf(id) != kNone || graph.isHeader(block) || fn[id].op == Op::StackRoom) {
        idle.erase(regions.of(id));
      }
    }
  }
  for (const BlockId block : graph.order()) {
    std::erase_if(fn.blocks[block].instrs, [&](ValueId id) {
      return fn[id].op == Op::EndTry && idle.contains(regions.of(id));
    });
  }
  for (const BlockId block : idle) {
    bypass(fn, block);
  }
  return !idle.empty();
}

/// Calls `visit` for each operand in the code that only the anchor's landing leads to.
void forEachUseInLanding(auto& fn, const Graph& graph, BlockId anchor, const auto& visit) {
  for (const BlockId block : graph.order()) {
    if (graph.dominates(fn.blocks[anchor].successors[1], block)) {
      for (const ValueId id : fn.blocks[block].instrs) {
        std::ranges::for_each(fn[id].args, visit);
      }
    }
  }
}

} // namespace

void dropIdleRegions(Function& fn) {
  // A handler that goes may have been all that could raise in the region around it.
  while (catchesErrors(fn) && dropUnless(fn, true)) {
    simplify(fn);
  }
}

BlockId anchorOf(const Function& fn, const Graph& graph, int loop) {
  for (BlockId block = edgesOf(graph, loop).latch; graph.isInLoop(block, loop);
       block = graph.dominator(block)) {
    if (isAnchor(fn, block) && graph.loopOf(block) == loop) {
      return block;
    }
  }
  return kNone;
}

bool canMoveAnchor(const Function& fn, const Graph& graph, int loop, BlockId anchor) {
  const BlockId latch = edgesOf(graph, loop).latch;
  const Values& next = fn.terminator(latch).args;
  bool canMove = fn.blocks[anchor].successors[0] == latch &&
                 !graph.isInLoop(fn.blocks[anchor].successors[1], loop);
  forEachUseInLanding(fn, graph, anchor, [&](ValueId arg) {
    canMove =
        canMove && (!graph.isInLoop(fn[arg].block, loop) || std::ranges::count(next, arg) > 0);
  });
  return canMove;
}

void moveAnchor(Function& fn, const CountedLoop& loop, BlockId anchor, BlockId to) {
  const Graph graph(fn);
  const Values next = fn.terminator(loop.latch).args;
  forEachUseInLanding(fn, graph, anchor, [&](ValueId& arg) {
    if (graph.isInLoop(fn[arg].block, graph.loopOf(loop.header))) {
      arg = fn.blocks[loop.header].params[std::ranges::find(next, arg) - next.begin()];
    }
  });
  const BlockId landing = fn.blocks[anchor].successors[1];
  bypass(fn, anchor);
  std::erase_if(fn.blocks[loop.latch].instrs, [&](ValueId id) { return fn[id].op == Op::EndTry; });

  const BlockId body = splitBlock(fn, to, 0);
  Builder(fn, body).emit(Op::EndTry, Type::Void, {});
  Builder b(fn, to);
  b.terminate(Op::Branch, {b.emit(Op::Try, Type::I1, {})});
  fn.blocks[to].successors = {body, landing};
}

void pollAtAnchor(Function& fn, BlockId anchor) {
  const BlockId body = fn.blocks[anchor].successors[0];
  const ValueId poll = fn.addValue({.op = Op::Poll, .block = body});
  fn.blocks[body].instrs.insert(fn.blocks[body].instrs.begin(), poll);
}

void dropAnchors(Function& fn) {
  if (catchesErrors(fn)) {
    dropUnless(fn, false);
  }
}

} // namespace mulga::passes
