// Chooses the loops whose iterations run side by side; codegen/lanes.h says how.
//
// LLVM only vectorises innermost loops, and not those with an exact sum or an exit that depends on
// the data. The loop around such a one often can be, with each lane doing just what its iteration
// would have done. The chosen loop is doubled:
//
//     lanes(i):  from `begin`, for as many whole groups as it likes, if no arrays overlap
//     plain(i):  from wherever that stopped
//
// A check that fails in any lane stops the first loop ahead of that group, and the second raises.
#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/independence.h"
#include "passes/lane_profit.h"
#include "passes/passes.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

constexpr std::size_t kMostOverlapTests = 12;

struct Choice {
  BlockId header = kNone;
  OwnerPairs apart;
};

class Chooser {
public:
  explicit Chooser(const Function& fn) : fn_(fn), buffers_(fn), graph_(buffers_.graph) {}

  /// From the inside out, and never a loop around one that is chosen.
  std::vector<Choice> run() {
    std::vector<Choice> chosen;
    std::vector<bool> holdsChoice(graph_.loops().size() + 1);
    for (int loop = static_cast<int>(graph_.loops().size()) - 1; loop >= 0; --loop) {
      if (auto choice = holdsChoice[loop + 1] ? std::nullopt : consider(loop)) {
        chosen.push_back(std::move(*choice));
        holdsChoice[loop + 1] = true;
      }
      if (holdsChoice[loop + 1]) {
        holdsChoice[graph_.loops()[loop].parent + 1] = true;
      }
    }
    return chosen;
  }

private:
  [[nodiscard]] std::optional<Choice> consider(int index) const {
    const auto loop = matchCountedLoop(fn_, graph_, index);
    if (!loop || !mayGainFromLanes(fn_, graph_, index)) {
      return std::nullopt;
    }
    const std::uint8_t hints = fn_.blocks[loop->header].hints;
    if ((hints & ThreadLoop) == 0 && checksAfterStoring(*loop)) {
      return std::nullopt;
    }
    auto apart = (hints & (ThreadLoop | Independent)) != 0 ? OwnerPairs()
                                                           : proveIndependent(fn_, buffers_, *loop);
    if (!apart || apart->size() > kMostOverlapTests) {
      return std::nullopt;
    }
    return Choice{loop->header, std::move(*apart)};
  }

  /// What the same iteration may go on to from the block, which is among them if it is in a loop.
  [[nodiscard]] std::set<BlockId> blocksAfter(BlockId block, const CountedLoop& loop) const {
    std::set<BlockId> found;
    for (std::vector<BlockId> pending = {block}; !pending.empty();) {
      const BlockId current = pending.back();
      pending.pop_back();
      for (const BlockId next : fn_.blocks[current].successors) {
        if (next != loop.header && graph_.isInLoop(next, loop.loop) && found.insert(next).second) {
          pending.push_back(next);
        }
      }
    }
    return found;
  }

  /// Such a group could not be run again by the plain loop. Lanes take both sides of a branch, in
  /// any order, so a check on one side may also come after a store on the other.
  [[nodiscard]] bool checksAfterStoring(const CountedLoop& loop) const {
    std::set<BlockId> checking;
    std::set<BlockId> storing;
    bool isLate = false;
    forEachInstr(fn_, graph_.loops()[loop.loop], [&](ValueId id) {
      if (has(fn_[id].op, MayRaise)) {
        checking.insert(fn_[id].block);
        isLate = isLate || storing.contains(fn_[id].block);
      } else if (fn_[id].op == Op::Store) {
        storing.insert(fn_[id].block);
      }
    });
    return isLate || std::ranges::any_of(storing, [&](BlockId store) {
             const std::set<BlockId> afterStore = blocksAfter(store, loop);
             return std::ranges::any_of(checking, [&](BlockId check) {
               return afterStore.contains(check) ||
                      (check != store && !blocksAfter(check, loop).contains(store));
             });
           });
  }

  const Function& fn_;
  Buffers buffers_;
  const Graph& graph_;
};

void addLaneLoop(Function& fn, const Choice& choice) {
  const Graph graph(fn);
  const CountedLoop loop = *matchCountedLoop(fn, graph, graph.loopOf(choice.header));
  Copy copy;
  copy.blocks[loop.exit] = fn.addBlock();
  copyBlocks(fn, graph.loops()[loop.loop].blocks, fn, copy);
  const BlockId header = copy.blocks[loop.header];
  fn.blocks[header].hints |= LaneLoop;
  fn.blocks[loop.preheader].successors = {header};
  Builder(fn, copy.blocks[loop.exit]).jump(loop.header, fn.blocks[header].params);

  Builder b(fn, loop.preheader);
  ValueId end = loop.end;
  for (const auto& [first, second] : choice.apart) {
    end = b.select(b.emit(Op::Overlaps, Type::I1, {first, second}), loop.begin, end);
  }
  fn[fn.blocks[header].instrs[0]].args[1] = end;
  if ((fn.blocks[loop.header].hints & ThreadLoop) != 0) {
    // Nearly every block has a multiple of the lanes.
    for (const BlockId block : graph.loops()[loop.loop].blocks) {
      fn.blocks[block].hints |= graph.isHeader(block) ? Cold : 0;
    }
  }
}

} // namespace

void chooseLaneLoops(Function& fn) {
  const Graph graph(fn);
  const auto isCandidate = [&](const Loop& loop) {
    return !loop.isInnermost || (fn.blocks[loop.header].hints & ThreadLoop) != 0;
  };
  if (std::ranges::none_of(graph.loops(), isCandidate)) {
    return;
  }
  const std::vector<Choice> choices = Chooser(fn).run();
  for (const Choice& choice : choices) {
    addLaneLoop(fn, choice);
  }
  if (!choices.empty()) {
    hoistInvariants(fn);
    compact(fn);
  }
}

} // namespace mulga::passes
