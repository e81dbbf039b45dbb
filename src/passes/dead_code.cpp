#include "ir/edit.h"
#include "passes/simplify.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// The one value, other than itself, that a parameter receives, if there is just one.
ValueId soleIncoming(const Function& fn, const Graph& graph, BlockId block, std::size_t position,
                     const ValueMap& replacements) {
  const ValueId param = fn.blocks[block].params[position];
  ValueId sole = kNone;
  for (const BlockId predecessor : graph.predecessors(block)) {
    const ValueId incoming = replacements.resolve(fn.terminator(predecessor).args[position]);
    if (incoming != param && incoming != sole) {
      if (sole != kNone) {
        return kNone;
      }
      sole = incoming;
    }
  }
  return sole;
}

void replaceTrivialParams(Function& fn, const Graph& graph) {
  ValueMap replacements;
  for (bool changed = true; changed;) {
    changed = false;
    for (const BlockId block : graph.order()) {
      const Values& params = fn.blocks[block].params;
      for (std::size_t i = 0; i < params.size(); ++i) {
        const ValueId sole = replacements.contains(params[i])
                                 ? kNone
                                 : soleIncoming(fn, graph, block, i, replacements);
        if (sole != kNone) {
          replacements.set(params[i], sole);
          changed = true;
        }
      }
    }
  }
  replaceUses(fn, replacements);
}

std::vector<bool> findUsed(const Function& fn, const Graph& graph) {
  std::vector<bool> isUsed(fn.values.size());
  Values pending;
  const auto use = [&](ValueId id) {
    if (!isUsed[id]) {
      isUsed[id] = true;
      pending.push_back(id);
    }
  };
  std::ranges::for_each(fn.params(), use);
  for (const BlockId block : graph.order()) {
    for (const ValueId id : fn.blocks[block].instrs) {
      if (!isRemovable(fn[id].op)) {
        use(id);
      }
    }
  }
  while (!pending.empty()) {
    const ValueId id = pending.back();
    const Instr& instr = fn[id];
    pending.pop_back();
    if (instr.op == Op::Param) {
      const Values& params = fn.blocks[instr.block].params;
      const auto position = std::ranges::find(params, id) - params.begin();
      for (const BlockId predecessor : graph.predecessors(instr.block)) {
        use(fn.terminator(predecessor).args[position]);
      }
    } else if (instr.op != Op::Jump) {
      std::ranges::for_each(instr.args, use);
    }
  }
  return isUsed;
}

} // namespace

bool removeDeadCode(Function& fn) {
  const Graph graph(fn);
  replaceTrivialParams(fn, graph);
  const std::vector<bool> isUsed = findUsed(fn, graph);
  bool lostParams = false;
  for (const BlockId id : graph.order()) {
    Block& block = fn.blocks[id];
    std::erase_if(block.instrs, [&](ValueId instr) { return !isUsed[instr]; });
    for (auto i = std::ssize(block.params) - 1; i >= 0; --i) {
      if (!isUsed[block.params[i]]) {
        block.params.erase(block.params.begin() + i);
        for (const BlockId predecessor : graph.predecessors(id)) {
          Values& args = fn.terminator(predecessor).args;
          args.erase(args.begin() + i);
        }
        lostParams = true;
      }
    }
  }
  // Dropping an instruction uncovers nothing, but a parameter's replacement may fold.
  return lostParams;
}

} // namespace mulga::passes
