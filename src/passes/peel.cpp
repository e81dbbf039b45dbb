// `a[i - 1]`, `a[(i + 1) % n]`, `max(i - 1, 0)` and `if i > 0` are only special at the ends of a
// loop. Those iterations are split off into plain copies, and the prover then finds the middle free
// of them.
#include "ir/edit.h"
#include "passes/passes.h"
#include "passes/prover.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// The radius of the widest stencil that is worth it.
constexpr Wide kWidestEdge = 4;
constexpr std::int64_t kFewTrips = 16;

/// How many iterations at each end of a loop are special.
struct Edges {
  BlockId header = kNone;
  std::int64_t front = 0;
  std::int64_t back = 0;
};

class EdgeFinder {
public:
  EdgeFinder(const FunctionFacts& facts, const CountedLoop& loop)
      : fn_(facts.fn), loop_(loop), prover_(facts, fn_.blocks[loop.body].instrs[0]),
        edges_{loop.header} {}

  [[nodiscard]] bool hasModestStart() {
    return prover_.ranges().of(loop_.begin).isWithin({-kMaxExtent, kMaxExtent});
  }

  void visit(const Instr& instr) {
    if (instr.block == loop_.header || instr.args.size() != 2 ||
        fn_[instr.args[0]].type != Type::I64) {
      return;
    }
    const auto operand = [&](int i) { return prover_.polynomialOf(instr.args[i]); };
    switch (instr.op) {
    case Op::FloorMod:
    case Op::URem: noteZeroOf(operand(0) - operand(1)); [[fallthrough]];
    // What matters here is the change from -1 to 0.
    case Op::Index:
    case Op::WrapIndex: noteZeroOf(operand(0) + 1); break;
    case Op::Eq:
    case Op::Ne:
    case Op::SLt:
    case Op::SLe:
    case Op::SMin:
    case Op::SMax: noteZeroOf(operand(0) - operand(1)); break;
    default: break;
    }
  }

  [[nodiscard]] const Edges& edges() const { return edges_; }

private:
  /// Widens an edge to take in the iteration at which the polynomial is 0, if that is near one.
  void noteZeroOf(const Polynomial& polynomial) {
    const auto slope = polynomial.coefficientOf(loop_.index).value_or(0).asConstant();
    if (slope != 1 && slope != -1) {
      return;
    }
    const Polynomial zero = Polynomial::of(loop_.index) - (polynomial * *slope);
    const auto widen = [](std::int64_t& edge, const Polynomial& distance) {
      if (const Wide known = distance.asConstant().value_or(0);
          known > 0 && known <= kWidestEdge + 1) {
        edge = std::max(edge, static_cast<std::int64_t>(known));
      }
    };
    widen(edges_.front, zero + 1 - prover_.polynomialOf(loop_.begin));
    widen(edges_.back, prover_.polynomialOf(loop_.end) - zero);
  }

  const Function& fn_;
  const CountedLoop& loop_;
  Prover prover_;
  Edges edges_;
};

std::vector<Edges> findEdges(const Function& fn) {
  const FunctionFacts facts(fn);
  const Graph& graph = facts.graph;
  std::vector<Edges> found;
  for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
    const auto counted =
        graph.loops()[loop].isInnermost ? matchCountedLoop(fn, graph, loop) : std::nullopt;
    if (!counted || (fn.blocks[counted->header].hints & (ParallelLoop | Cold)) != 0 ||
        exitsOf(fn, graph, loop).size() != 1 ||
        constantTripCount(fn, *counted).value_or(kFewTrips) < kFewTrips) {
      continue;
    }
    EdgeFinder finder(facts, *counted);
    bool isSlow = false;
    forEachInstr(fn, graph.loops()[loop], [&](ValueId id) {
      finder.visit(fn[id]);
      isSlow = isSlow || has(fn[id].op, Effect);
    });
    if (!isSlow && finder.hasModestStart() && finder.edges().front + finder.edges().back > 0) {
      found.push_back(finder.edges());
    }
  }
  return found;
}

/// A loop, and a copy of it that nothing leads to yet.
struct Twins {
  Twins(Function& fn, BlockId header) : fn(fn) {
    const Graph graph(fn);
    loop = matchCountedLoop(fn, graph, graph.loopOf(header)).value();
    copy = duplicateLoop(fn, graph, loop.loop).blocks.at(header);
    fn.blocks[copy].hints |= Cold | ShortLoop;
  }

  void setEnd(BlockId header, ValueId end) const { fn[fn.blocks[header].instrs[0]].args[1] = end; }
  [[nodiscard]] Builder after(BlockId header) const {
    return {fn, fn.blocks[header].successors[1]};
  }

  Function& fn;
  CountedLoop loop;
  BlockId copy = kNone;
};

void peelFront(Function& fn, BlockId header, std::int64_t count) {
  const Twins twins(fn, header);
  Builder b(fn, twins.loop.preheader);
  const ValueId middle = b.add(twins.loop.begin, b.i64(count));
  twins.setEnd(twins.copy, b.binary(Op::SMin, twins.loop.end, middle));
  fn.blocks[twins.loop.preheader].successors = {twins.copy};
  Values carried = fn.blocks[twins.copy].params;
  carried[twins.loop.position] = middle;
  // A loop that is shorter than its front is over, with the index where the copy left it.
  Builder after = twins.after(twins.copy);
  const Values results = fn.terminator(after.block).args;
  const BlockId exit = fn.blocks[after.block].successors[0];
  const ValueId reached = fn.blocks[twins.copy].params[twins.loop.position];
  const auto [isOver, goesOn] = after.branch(after.binary(Op::SLt, reached, middle));
  Builder(fn, isOver).jump(exit, results);
  Builder(fn, goesOn).jump(header, std::move(carried));
}

void peelBack(Function& fn, BlockId header, std::int64_t count) {
  const Twins twins(fn, header);
  Builder b(fn, twins.loop.preheader);
  // The subtraction must not wrap. An end this low is far below the start either way.
  twins.setEnd(header,
               b.sub(b.binary(Op::SMax, twins.loop.end, b.i64(-2 * kMaxExtent)), b.i64(count)));
  twins.after(header).jump(twins.copy, fn.blocks[header].params);
}

} // namespace

void peelEdges(Function& fn) {
  const std::vector<Edges> all = findEdges(fn);
  for (const Edges& edges : all) {
    if (edges.back > 0) {
      peelBack(fn, edges.header, edges.back);
    }
    if (edges.front > 0) {
      peelFront(fn, edges.header, edges.front);
    }
  }
  if (!all.empty()) {
    simplify(fn);
    dropProvenChecks(fn);
  }
}

} // namespace mulga::passes
