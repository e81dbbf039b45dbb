// A nest is versioned as far out as loses nothing, so that its test runs rarely and its code is
// only doubled once. The checked copy keeps every check, so an exception comes at the same
// iteration, after the same stores, as without this pass.
#include "ir/regions.h"
#include "passes/lane_profit.h"
#include "passes/passes.h"
#include "passes/profit.h"
#include "passes/speculate.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// A loop with so few trips is unrolled, not vectorised, and a test would cost as much as its
/// checks.
constexpr std::int64_t kFewTrips = 8;

/// This many trips of a body this small take some tens of milliseconds at most.
constexpr std::int64_t kMostScalarTrips = 1 << 20;
constexpr std::int64_t kMostStreamingTrips = 1 << 25;
constexpr int kCheapBody = 64;

bool hasFewTrips(const Function& fn, const CountedLoop& loop) {
  return constantTripCount(fn, loop).value_or(kFewTrips + 1) <= kFewTrips;
}

bool isBoundsCheck(const Function& fn, const Instr& instr) {
  return instr.op == Op::Index || (instr.op == Op::Check && fn[instr.args[0]].op == Op::ULt);
}

struct Plan {
  BlockId header = kNone;
  std::vector<Relaxation> relaxations;

  [[nodiscard]] std::set<ValueId> instrs() const {
    std::set<ValueId> ids;
    for (const Relaxation& relaxation : relaxations) {
      if (relaxation.action != Relaxation::Action::BoundLoop) {
        ids.insert(relaxation.instr);
      }
    }
    return ids;
  }

  /// Those that are left as plain arithmetic, or gone.
  [[nodiscard]] std::set<ValueId> straightened() const {
    std::set<ValueId> ids = instrs();
    for (const Relaxation& relaxation : relaxations) {
      if (relaxation.action == Relaxation::Action::Wrap) {
        ids.erase(relaxation.instr);
      }
    }
    return ids;
  }

  ValueId emitTest(Function& fn, BlockId block) const {
    Condition all = Condition::always();
    for (const Relaxation& relaxation : relaxations) {
      all = std::move(all) & relaxation.condition;
    }
    Builder b(fn, block);
    return all.emit(b);
  }
};

class Planner {
public:
  explicit Planner(const Function& fn)
      : fn_(fn), facts_(fn), graph_(facts_.graph), regions_(fn, graph_) {}

  std::vector<Plan> run() {
    const std::vector<Loop>& loops = graph_.loops();
    std::vector<std::vector<Plan>> chosen(loops.size() + 1);
    for (int loop = static_cast<int>(loops.size()) - 1; loop >= 0; --loop) {
      std::vector<Plan>& inner = chosen[loop + 1];
      if (Plan own = planFor(loop); isWorthwhile(own, loop, inner)) {
        boundInnerLoops(own, loop);
        inner = {std::move(own)};
      } else if (inner.empty() && (fn_.blocks[own.header].hints & ThreadLoop) != 0) {
        // A poll in a loop inside lanes halves its speed, so that alone is worth a test.
        boundInnerLoops(own, loop);
        if (!own.relaxations.empty()) {
          inner = {std::move(own)};
        }
      }
      std::ranges::move(inner, std::back_inserter(chosen[loops[loop].parent + 1]));
    }
    return std::move(chosen[0]);
  }

private:
  [[nodiscard]] Plan planFor(int loop) const {
    Plan plan{.header = graph_.loops()[loop].header};
    if (regions_.isLeftOpenBy(loop)) {
      return plan;
    }
    forEachInstr(fn_, graph_.loops()[loop], [&](ValueId id) {
      const BlockId header = graph_.loops()[graph_.loopOf(fn_[id].block)].header;
      if (isRelaxable(fn_, fn_[id]) && (fn_.blocks[header].hints & Cold) == 0) {
        if (auto relaxation = findRelaxation(facts_, id, loop)) {
          plan.relaxations.push_back(std::move(*relaxation));
        }
      }
    });
    return plan;
  }

  /// Cutting a loop into strips slows it if it only has a few trips. One that is scalar anyway, or
  /// that waits for memory when it is very long, loses little in the checked copy, so the test may
  /// as well send the long ones there.
  void boundInnerLoops(Plan& plan, int outer) const {
    for (const BlockId block : graph_.loops()[outer].blocks) {
      const int loop = graph_.loopOf(block);
      const bool isCandidate =
          loop != outer && graph_.isHeader(block) && graph_.loops()[loop].isInnermost;
      const auto counted = isCandidate ? matchCountedLoop(fn_, graph_, loop) : std::nullopt;
      const std::int64_t limit = counted ? mostUnpolledTrips(*counted) : 0;
      if (limit == 0) {
        continue;
      }
      const ValueId test = fn_.blocks[block].instrs[0];
      Condition isShort =
          Prover(facts_, test, outer).isAtMost(counted->end, counted->begin, -limit);
      if (!isShort.isNever()) {
        plan.relaxations.push_back({test, Relaxation::Action::BoundLoop, std::move(isShort)});
      }
    }
  }

  /// 0 if the loop should have its strips however short it is.
  [[nodiscard]] std::int64_t mostUnpolledTrips(const CountedLoop& loop) const {
    int cost = 0;
    bool streams = false;
    bool computes = false;
    forEachInstr(fn_, graph_.loops()[loop.loop], [&](ValueId id) {
      cost += has(fn_[id].op, Effect) ? kCheapBody : 1;
      streams = streams || has(fn_[id].op, Reads | Writes);
      computes = computes || has(fn_[id].op, Costly);
    });
    if (cost >= kCheapBody) {
      return 0;
    }
    if (!mayGainFromVectors(fn_, graph_, loop)) {
      return kMostScalarTrips;
    }
    return streams && !computes ? kMostStreamingTrips : 0;
  }

  [[nodiscard]] bool isTiny(int loop) const {
    const auto counted = matchCountedLoop(fn_, graph_, loop);
    return counted && hasFewTrips(fn_, *counted);
  }

  /// Whether no loop in this one takes more than a few trips of a known number.
  [[nodiscard]] bool isLeaf(int loop) const {
    return std::ranges::all_of(graph_.loops()[loop].blocks, [&](BlockId block) {
      const int inner = graph_.loopOf(block);
      return inner == loop || !graph_.isHeader(block) || isTiny(inner) ||
             (fn_.blocks[block].hints & ShortLoop) != 0;
    });
  }

  [[nodiscard]] bool isWorthwhile(const Plan& plan, int loop,
                                  const std::vector<Plan>& inner) const {
    const std::set<ValueId> covered = plan.instrs();
    if (!inner.empty()) {
      return std::ranges::all_of(
          inner, [&](const Plan& other) { return std::ranges::includes(covered, other.instrs()); });
    }
    // The checks of a loop that holds a long one are rarely run, but may keep it out of lanes.
    if (covered.empty() || isTiny(loop)) {
      return false;
    }
    if (!isLeaf(loop)) {
      return mayGainFromLanes(fn_, graph_, loop);
    }
    // A loop that keeps a check or an early exit won't be vectorised, so only gains the checks'
    // cost.
    std::size_t checks = 0;
    forEachInstr(fn_, graph_.loops()[loop],
                 [&](ValueId id) { checks += isBoundsCheck(fn_, fn_[id]) ? 1 : 0; });
    const bool isCounted = matchCountedLoop(fn_, graph_, loop).has_value();
    return covered.size() >= 2 || (isCounted && covered.size() >= checks);
  }

  const Function& fn_;
  FunctionFacts facts_;
  const Graph& graph_;
  Regions regions_;
};

void version(Function& fn, const Graph& graph, const Plan& plan) {
  const int loop = graph.loopOf(plan.header);
  const BlockId preheader = edgesOf(graph, loop).preheader;
  const BlockId checked = addCheckedCopy(fn, graph, loop);
  const Values first = fn.terminator(preheader).args;
  const ValueId canRunFast = plan.emitTest(fn, preheader);
  const auto [fast, slow] = Builder(fn, preheader).branch(canRunFast, true);
  Builder(fn, fast).jump(plan.header, first);
  Builder(fn, slow).jump(checked);
  for (const Relaxation& relaxation : plan.relaxations) {
    apply(fn, relaxation);
  }
}

bool isInThreadLoop(const Function& fn, const Graph& graph, int loop) {
  while (loop >= 0 && (fn.blocks[graph.loops()[loop].header].hints & ThreadLoop) == 0) {
    loop = graph.loops()[loop].parent;
  }
  return loop >= 0;
}

/// Returns whether it did. A kernel's threads may not be replayed, since other blocks can see their
/// stores. The plan may be empty.
bool trySpeculating(Function& fn, const Graph& graph, const Plan& plan) {
  const int loop = graph.loopOf(plan.header);
  const auto counted = matchCountedLoop(fn, graph, loop);
  if (!counted || !graph.loops()[loop].isInnermost || isInThreadLoop(fn, graph, loop) ||
      (fn.blocks[plan.header].hints & (Cold | ShortLoop)) != 0 || hasFewTrips(fn, *counted) ||
      !canSpeculate(fn, graph, *counted, plan.straightened())) {
    return false;
  }
  speculate(fn, *counted, plan.relaxations, plan.emitTest(fn, counted->preheader));
  return true;
}

} // namespace

void versionLoops(Function& fn) {
  // Last to first: duplicating a loop renames its results in the code after it, and a plan that had
  // not been carried out yet would still hold the old names.
  std::vector<Plan> plans = Planner(fn).run();
  std::ranges::sort(plans, std::greater(), &Plan::header);
  for (const Plan& plan : plans) {
    if (const Graph graph(fn); !trySpeculating(fn, graph, plan)) {
      version(fn, graph, plan);
    }
  }
  if (!plans.empty()) {
    simplify(fn);
    hoistInvariants(fn);
  }
}

void speculateOnChecks(Function& fn) {
  bool changed = false;
  Graph graph(fn);
  for (const Loop& loop : std::vector(graph.loops())) {
    if (!isInLanes(fn, graph, graph.loopOf(loop.header)) &&
        trySpeculating(fn, graph, {.header = loop.header})) {
      graph = Graph(fn);
      changed = true;
    }
  }
  if (changed) {
    simplify(fn);
  }
}

} // namespace mulga::passes
