#include "ir/edit.h"

#include "ir/builder.h"
#include "ir/loops.h"

#include <algorithm>
#include <map>

namespace mulga::ir {
namespace {

/// Finds, for code after a duplicated loop, the value that stands for one defined inside it. Block
/// parameters are added on the way back from the use, wherever paths meet.
class LoopResults {
public:
  LoopResults(Function& fn, const Graph& graph, int loop, const Copy& copy)
      : fn_(fn), graph_(graph), loop_(loop), copy_(copy) {}

  /// Makes the exit a meeting point of one edge from each copy.
  void shareExit(BlockId exit) {
    const BlockId inside = graph_.predecessors(exit).front();
    for (const BlockId from : {inside, copy_.blocks.at(inside)}) {
      const BlockId edge = fn_.addBlock();
      Builder(fn_, edge).jump(exit);
      std::ranges::replace(fn_.blocks[from].successors, exit, edge);
      exitEdges_[exit].push_back(edge);
    }
  }

  ValueId at(BlockId block, ValueId value) {
    // Between a block and a dominator outside the loop, no path passes through the loop unless an
    // outer loop brings it back, and then it would pass through that dominator again.
    while (!graph_.isInLoop(graph_.dominator(block), loop_)) {
      block = graph_.dominator(block);
    }
    if (const auto found = params_.find({block, value}); found != params_.end()) {
      return found->second;
    }
    const ValueId param = fn_.addParam(block, fn_[value].type);
    params_[{block, value}] = param;
    if (const auto edges = exitEdges_.find(block); edges != exitEdges_.end()) {
      fn_.terminator(edges->second[0]).args.push_back(value);
      fn_.terminator(edges->second[1]).args.push_back(copy_.values(value));
      return param;
    }
    for (const BlockId predecessor : graph_.predecessors(block)) {
      const ValueId incoming = at(predecessor, value);
      fn_.terminator(predecessor).args.push_back(incoming);
    }
    return param;
  }

private:
  Function& fn_;
  const Graph& graph_;
  int loop_;
  const Copy& copy_;
  std::map<BlockId, std::vector<BlockId>> exitEdges_;
  std::map<std::pair<BlockId, ValueId>, ValueId> params_;
};

} // namespace

void ValueMap::set(ValueId from, ValueId to) {
  if (from >= static_cast<ValueId>(to_.size())) {
    to_.resize(from + 1, kNone);
  }
  to_[from] = to;
}

bool ValueMap::contains(ValueId from) const {
  return from < static_cast<ValueId>(to_.size()) && to_[from] != kNone;
}

Values ValueMap::operator()(Values values) const {
  for (ValueId& value : values) {
    value = (*this)(value);
  }
  return values;
}

ValueId ValueMap::resolve(ValueId from) const {
  while (contains(from)) {
    from = to_[from];
  }
  return from;
}

void replaceUses(Function& fn, const ValueMap& replacements) {
  if (replacements.empty()) {
    return;
  }
  forEachInstr(fn, [&](ValueId id) {
    for (ValueId& arg : fn[id].args) {
      arg = replacements.resolve(arg);
    }
  });
}

void compact(Function& fn) {
  const Graph graph(fn);
  Function old;
  old.values = std::move(fn.values);
  old.blocks = std::move(fn.blocks);
  fn.clear();
  Copy copy;
  copyBlocks(old, graph.order(), fn, copy);
}

BlockId splitBlock(Function& fn, BlockId block, std::size_t position) {
  const BlockId tail = fn.addBlock();
  Values& instrs = fn.blocks[block].instrs;
  fn.blocks[tail].instrs.assign(instrs.begin() + static_cast<std::ptrdiff_t>(position),
                                instrs.end());
  instrs.resize(position);
  std::swap(fn.blocks[tail].successors, fn.blocks[block].successors);
  for (const ValueId id : fn.blocks[tail].instrs) {
    fn[id].block = tail;
  }
  return tail;
}

void copyBlocks(const Function& source, std::span<const BlockId> blocks, Function& target,
                Copy& copy) {
  const auto firstValue = static_cast<ValueId>(target.values.size());
  const auto copyValues = [&](Values ids, BlockId block) {
    for (ValueId& id : ids) {
      const ValueId twin = target.addValue(source[id]);
      target[twin].block = block;
      copy.values.set(id, twin);
      id = twin;
    }
    return ids;
  };
  for (const BlockId block : blocks) {
    const BlockId twin = target.addBlock();
    copy.blocks[block] = twin;
    target.blocks[twin] = {.params = copyValues(source.blocks[block].params, twin),
                           .instrs = copyValues(source.blocks[block].instrs, twin),
                           .successors = source.blocks[block].successors,
                           .hints = source.blocks[block].hints};
  }

  const auto translate = [&](Values ids) {
    for (ValueId& id : ids) {
      const bool isConstant = source[id].op == Op::Const;
      id = isConstant ? target.constant(source[id].type, source[id].imm) : copy.values(id);
    }
    return ids;
  };
  const auto endValue = static_cast<ValueId>(target.values.size());
  for (ValueId id = firstValue; id < endValue; ++id) {
    Values args = translate(std::move(target[id].args));
    Values cleanup = translate(std::move(target[id].cleanup));
    target[id].args = std::move(args);
    target[id].cleanup = std::move(cleanup);
  }
  for (const BlockId block : blocks) {
    for (BlockId& successor : target.blocks[copy.blocks[block]].successors) {
      if (const auto twin = copy.blocks.find(successor); twin != copy.blocks.end()) {
        successor = twin->second;
      }
    }
  }
}

Copy duplicateLoop(Function& fn, const Graph& graph, int loop) {
  const std::vector<BlockId> exits = exitsOf(fn, graph, loop);
  Copy copy;
  copyBlocks(fn, graph.loops()[loop].blocks, fn, copy);

  LoopResults results(fn, graph, loop, copy);
  for (const BlockId exit : exits) {
    results.shareExit(exit);
  }
  const BlockId header = graph.loops()[loop].header;
  for (const BlockId block : graph.order()) {
    if (!graph.dominates(header, block) || graph.isInLoop(block, loop)) {
      continue;
    }
    for (const ValueId id : fn.blocks[block].instrs) {
      for (std::size_t i = 0; i < fn[id].args.size(); ++i) {
        if (const ValueId arg = fn[id].args[i];
            copy.values.contains(arg) && graph.isInLoop(fn[arg].block, loop)) {
          const ValueId merged = results.at(block, arg);
          fn[id].args[i] = merged;
        }
      }
    }
  }
  return copy;
}

} // namespace mulga::ir
