#include "ir/loops.h"

#include <algorithm>
#include <limits>

namespace mulga::ir {

LoopEdges edgesOf(const Graph& graph, int loop) {
  // Predecessors are listed in reverse post-order, so the back edge is the later one.
  const std::vector<int>& predecessors = graph.predecessors(graph.loops()[loop].header);
  return {.preheader = predecessors.front(), .latch = predecessors.back()};
}

std::optional<CountedLoop> matchCountedLoop(const Function& fn, const Graph& graph, int loop) {
  CountedLoop result{edgesOf(graph, loop)};
  result.loop = loop;
  result.header = graph.loops()[loop].header;
  const Block& header = fn.blocks[result.header];
  const Instr& branch = fn.terminator(result.header);
  if (header.instrs.size() != 2 || branch.op != Op::Branch || branch.args[0] != header.instrs[0]) {
    return std::nullopt;
  }
  const Instr& test = fn[branch.args[0]];
  result.body = header.successors[0];
  result.exit = header.successors[1];
  if (test.op != Op::SLt || graph.isInLoop(result.exit, loop)) {
    return std::nullopt;
  }
  result.index = test.args[0];
  result.end = test.args[1];
  const auto param = std::ranges::find(header.params, result.index);
  if (param == header.params.end() || fn[result.index].type != Type::I64 ||
      graph.isInLoop(fn[result.end].block, loop)) {
    return std::nullopt;
  }
  result.position = static_cast<int>(param - header.params.begin());
  result.begin = fn.terminator(result.preheader).args[result.position];
  const Instr& next = fn[fn.terminator(result.latch).args[result.position]];
  if (next.op != Op::Add || next.args[0] != result.index || fn.intValue(next.args[1]) != 1) {
    return std::nullopt;
  }
  return result;
}

std::optional<std::int64_t> constantTripCount(const Function& fn, const CountedLoop& loop) {
  const auto begin = fn.intValue(loop.begin);
  const auto end = fn.intValue(loop.end);
  if (!begin || !end) {
    return std::nullopt;
  }
  const __int128 most = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::clamp<__int128>(__int128{*end} - *begin, 0, most));
}

std::vector<BlockId> exitsOf(const Function& fn, const Graph& graph, int loop) {
  std::vector<BlockId> exits;
  for (const BlockId block : graph.loops()[loop].blocks) {
    for (const BlockId successor : fn.blocks[block].successors) {
      if (!graph.isInLoop(successor, loop)) {
        exits.push_back(successor);
      }
    }
  }
  return exits;
}

} // namespace mulga::ir
