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

  /// Such a group could not be run again by the plain loop.
  [[nodiscard]] bool checksAfterStoring(const CountedLoop& loop) const {
    std::set<BlockId> afterStore;
    for (std::size_t count = -1; count != afterStore.size();) {
      count = afterStore.size();
      for (const BlockId block : graph_.loops()[loop.loop].blocks) {
        bool hasStored = block != loop.header && afterStore.contains(block);
        for (const ValueId id : fn_.blocks[block].instrs) {
          if (hasStored && has(fn_[id].op, MayRaise)) {
            return true;
          }
          hasStored = hasStored || fn_[id].op == Op::Store;
        }
        if (hasStored) {
          afterStore.insert(fn_.blocks[block].successors.begin(),
                            fn_.blocks[block].successors.end());
        }
      }
    }
    return false;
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
