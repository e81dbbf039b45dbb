#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/passes.h"
#include "passes/ranges.h"

#include <algorithm>
#include <limits>
#include <ranges>

namespace mulga::passes {
namespace {

using namespace ir;

constexpr std::int64_t kLargestStep = 1 << 20;

/// `while counter < limit: ...; counter += step`, or the same downward.
struct WhileLoop : LoopEdges {
  int loop;
  ValueId counter;
  ValueId first;
  ValueId limit;
  std::int64_t step;
  bool includesLimit;
};

/// A header runs at least once, so what it computes from outside values can as well go before it.
void emptyHeader(Function& fn, const Graph& graph, int loop) {
  const BlockId preheader = edgesOf(graph, loop).preheader;
  std::erase_if(fn.blocks[graph.loops()[loop].header].instrs, [&](ValueId id) {
    const auto varies = [&](ValueId arg) { return graph.isInLoop(fn[arg].block, loop); };
    if (!isPure(fn[id].op) || std::ranges::any_of(fn[id].args, varies)) {
      return false;
    }
    fn[id].block = preheader;
    fn.blocks[preheader].instrs.insert(fn.blocks[preheader].instrs.end() - 1, id);
    return true;
  });
}

std::optional<WhileLoop> matchWhileLoop(const FunctionFacts& facts, int loop) {
  const Function& fn = facts.fn;
  const BlockId header = facts.graph.loops()[loop].header;
  const Values& instrs = fn.blocks[header].instrs;
  const Instr& test = fn[instrs[0]];
  if (instrs.size() != 2 || fn[instrs[1]].op != Op::Branch || fn[instrs[1]].args[0] != instrs[0] ||
      (test.op != Op::SLt && test.op != Op::SLe) ||
      facts.graph.isInLoop(fn.blocks[header].successors[1], loop)) {
    return std::nullopt;
  }
  const bool rises = fn[test.args[0]].block == header;
  const ValueId counter = test.args[rises ? 0 : 1];
  const ValueId limit = test.args[rises ? 1 : 0];
  if (fn[counter].block != header || fn[counter].type != Type::I64 ||
      facts.loopIndexedBy(counter) != nullptr || facts.graph.isInLoop(fn[limit].block, loop)) {
    return std::nullopt;
  }
  const LoopEdges edges = edgesOf(facts.graph, loop);
  const Instr& next = fn[facts.incoming(counter, edges.latch)];
  const bool isStep = (next.op == Op::Add || next.op == Op::Sub) && next.args[0] == counter;
  const std::int64_t size = isStep ? fn.intValue(next.args[1]).value_or(0) : 0;
  if (size <= 0 || size > kLargestStep || rises != (next.op == Op::Add)) {
    return std::nullopt;
  }
  const WhileLoop found{edges,
                        loop,
                        counter,
                        facts.incoming(counter, edges.preheader),
                        limit,
                        rises ? size : -size,
                        test.op == Op::SLe};
  // One past the limit must exist, unless the counter starts too far from it to ever get there.
  Ranges ranges(facts, instrs[0]);
  const Interval modest{-FunctionFacts::kCounterReach, FunctionFacts::kCounterReach};
  const bool isSafe = !found.includesLimit || ranges.of(limit).isWithin(modest) ||
                      ranges.of(found.first).isWithin(modest);
  return isSafe ? std::optional(found) : std::nullopt;
}

ValueId emitStop(Builder& b, const WhileLoop& loop) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (!loop.includesLimit) {
    return loop.limit;
  }
  return loop.step > 0 ? b.add(b.binary(Op::SMin, loop.limit, b.i64(Limits::max() - 1)), b.i64(1))
                       : b.sub(b.binary(Op::SMax, loop.limit, b.i64(Limits::min() + 1)), b.i64(1));
}

void makeCounted(Function& fn, const Graph& graph, const WhileLoop& loop) {
  const BlockId header = graph.loops()[loop.loop].header;
  Builder b(fn, loop.preheader);
  ValueId end = emitStop(b, loop);
  ValueId index = loop.counter;
  if (loop.step != 1) {
    const Values range = {loop.first, end, b.i64(loop.step)};
    end = b.emit(Op::RangeLength, Type::I64, range);
    index = fn.addParam(header, Type::I64);
    const ValueId zero = b.i64(0);
    fn.terminator(loop.preheader).args.push_back(zero);
    const ValueId next = Builder(fn, loop.latch).increment(index);
    fn.terminator(loop.latch).args.push_back(next);

    const BlockId body = fn.blocks[header].successors[0];
    const ValueId item = fn.addValue({.op = Op::RangeItem,
                                      .type = Type::I64,
                                      .block = body,
                                      .args = {index, range[0], range[1], range[2]}});
    forEachInstr(fn, graph.loops()[loop.loop],
                 [&](ValueId id) { std::ranges::replace(fn[id].args, loop.counter, item); });
    fn.blocks[body].instrs.insert(fn.blocks[body].instrs.begin(), item);
  }
  // The new test always has the old one's value, so any other use of it stays right.
  Instr& test = fn[fn.blocks[header].instrs[0]];
  test.op = Op::SLt;
  test.args = {index, end};
}

} // namespace

void countWhileLoops(Function& fn) {
  const Graph graph(fn);
  for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
    emptyHeader(fn, graph, loop);
  }
  const FunctionFacts facts(fn);
  std::vector<WhileLoop> found;
  for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
    if (const auto match = matchWhileLoop(facts, loop)) {
      found.push_back(*match);
    }
  }
  // Inner loops first: an outer one then renames its counter in their bounds too.
  for (const WhileLoop& loop : std::views::reverse(found)) {
    makeCounted(fn, graph, loop);
  }
  if (!found.empty()) {
    simplify(fn);
  } else {
    compact(fn);
  }
}

} // namespace mulga::passes
