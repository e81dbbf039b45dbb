#include "ir/ssa.h"

#include "ir/graph.h"

namespace mulga::ir {
namespace {

using Frontiers = std::vector<std::vector<BlockId>>;

/// For each block, those where its dominance ends.
Frontiers findFrontiers(const Function& fn, const Graph& graph) {
  Frontiers frontiers(fn.blocks.size());
  for (const BlockId block : graph.order()) {
    for (BlockId above : graph.predecessors(block)) {
      for (; above != graph.dominator(block); above = graph.dominator(above)) {
        frontiers[above].push_back(block);
      }
    }
  }
  return frontiers;
}

class Variable {
public:
  Variable(Function& fn, const Graph& graph, const Frontiers& frontiers, ValueId original,
           const Definitions& definitions)
      : fn_(fn), graph_(graph), original_(original), definitions_(definitions) {
    std::vector<BlockId> pending;
    for (const auto& [block, value] : definitions) {
      pending.push_back(block);
    }
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      for (const BlockId meeting : frontiers[block]) {
        if (meetings_.emplace(meeting, kNone).second) {
          pending.push_back(meeting);
        }
      }
    }
  }

  ValueId usedIn(BlockId block) {
    const auto own = definitions_.find(block);
    return own != definitions_.end() && own->second == original_ ? original_ : atStart(block);
  }

private:
  ValueId atStart(BlockId block) {
    while (!meetings_.contains(block)) {
      if (block == 0) {
        return fn_.constant(fn_[original_].type, 0);
      }
      block = graph_.dominator(block);
      if (const auto own = definitions_.find(block); own != definitions_.end()) {
        return own->second;
      }
    }
    return parameterOf(block);
  }

  ValueId parameterOf(BlockId meeting) {
    ValueId& param = meetings_[meeting];
    if (param == kNone) {
      param = fn_.addParam(meeting, fn_[original_].type);
      if (fn_[original_].op == Op::Param) {
        fn_[param].detail = fn_[original_].detail;
      }
      for (const BlockId predecessor : graph_.predecessors(meeting)) {
        const auto own = definitions_.find(predecessor);
        const ValueId incoming = own != definitions_.end() ? own->second : atStart(predecessor);
        fn_.terminator(predecessor).args.push_back(incoming);
      }
    }
    return param;
  }

  Function& fn_;
  const Graph& graph_;
  ValueId original_;
  const Definitions& definitions_;
  /// The blocks where definitions meet, each with its parameter once a use needs one.
  std::map<BlockId, ValueId> meetings_;
};

struct Use {
  ValueId user;
  std::size_t position;
};

} // namespace

void redefine(Function& fn, const std::map<ValueId, Definitions>& values) {
  const Graph graph(fn);
  const Frontiers frontiers = findFrontiers(fn, graph);
  std::map<ValueId, std::vector<Use>> uses;
  for (const BlockId block : graph.order()) {
    for (const ValueId id : fn.blocks[block].instrs) {
      for (std::size_t i = 0; i < fn[id].args.size(); ++i) {
        if (values.contains(fn[id].args[i])) {
          uses[fn[id].args[i]].push_back({id, i});
        }
      }
    }
  }
  for (const auto& [original, places] : uses) {
    Variable variable(fn, graph, frontiers, original, values.at(original));
    for (const auto& [user, position] : places) {
      const ValueId reaching = variable.usedIn(fn[user].block);
      fn[user].args[position] = reaching;
    }
  }
}

} // namespace mulga::ir
