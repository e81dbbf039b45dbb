#include "passes/facts.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

/// Keeps each query's cost independent of the function's size.
constexpr std::size_t kMostFacts = 32;
/// At this rate, a counter takes years to move `kCounterReach`.
constexpr std::int64_t kLargestStep = 8;

/// Follows a counter's next value back to the counter, and notes the signs of what was added.
class StepFinder {
public:
  StepFinder(const FunctionFacts& facts, ValueId counter)
      : facts_(facts), fn_(facts.fn), seen_{counter} {}

  Direction run(ValueId next) {
    if (!follow(next) || rises_ == falls_) {
      return Direction::Unknown;
    }
    return rises_ ? Direction::Rises : Direction::Falls;
  }

private:
  bool follow(ValueId value) {
    const Instr& instr = fn_[value];
    if (!seen_.insert(value).second) {
      return true;
    }
    if (instr.op == Op::Select) {
      return follow(instr.args[1]) && follow(instr.args[2]);
    }
    if (instr.op == Op::Param) {
      const std::vector<int>& predecessors = facts_.graph.predecessors(instr.block);
      return !predecessors.empty() && std::ranges::all_of(predecessors, [&](BlockId from) {
        return follow(facts_.incoming(value, from));
      });
    }
    const auto step =
        instr.op == Op::Add || instr.op == Op::Sub ? fn_.intValue(instr.args[1]) : std::nullopt;
    if (!step || *step > kLargestStep || *step < -kLargestStep) {
      return false;
    }
    ((*step > 0) == (instr.op == Op::Add) ? rises_ : falls_) = true;
    return follow(instr.args[0]);
  }

  const FunctionFacts& facts_;
  const Function& fn_;
  std::set<ValueId> seen_;
  bool rises_ = false;
  bool falls_ = false;
};

} // namespace

FunctionFacts::FunctionFacts(const Function& fn)
    : fn(fn), graph(fn), nearest_(fn.values.size(), -1) {
  for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
    if (const auto counted = matchCountedLoop(fn, graph, loop)) {
      countedLoops_.emplace(counted->index, *counted);
    }
  }
  for (const BlockId block : graph.order()) {
    int link = block == 0 ? -1 : nearest_[fn.blocks[graph.dominator(block)].instrs.back()];
    link = pushEdge(link, block);
    for (const ValueId id : fn.blocks[block].instrs) {
      const Instr& instr = fn[id];
      nearest_[id] = link;
      if (instr.op == Op::Index) {
        link = push(link, {Op::SLt, instr.args[0], instr.args[1], true, block});
      } else if (instr.op == Op::Check) {
        const Instr& test = fn[instr.args[0]];
        if (test.op == Op::ULe && fn.intValue(test.args[1]) == kMaxExtent) {
          extentChecks_.emplace(test.args[0], id);
        } else {
          link = pushCondition(link, instr.args[0], true, block, false);
        }
      }
    }
  }
}

int FunctionFacts::push(int previous, const Fact& fact) {
  links_.push_back({fact, previous});
  return static_cast<int>(links_.size()) - 1;
}

int FunctionFacts::pushCondition(int previous, ValueId condition, bool holds, BlockId block,
                                 bool isBranch) {
  const Instr& test = fn[condition];
  if (test.op == (holds ? Op::And : Op::Or)) {
    for (const ValueId part : test.args) {
      previous = pushCondition(previous, part, holds, block, isBranch);
    }
    return previous;
  }
  const bool comparesIntegers = test.args.size() == 2 && fn[test.args[0]].type == Type::I64;
  if (!comparesIntegers) {
    return isBranch ? push(previous, {Op::Param, kNone, kNone, holds, block, condition}) : previous;
  }
  return push(previous,
              {test.op, test.args[0], test.args[1], holds, block, isBranch ? condition : kNone});
}

int FunctionFacts::pushEdge(int previous, BlockId block) {
  const BlockId above = graph.dominator(block);
  const Instr& edge = fn.terminator(above);
  if (edge.op != Op::Branch || graph.predecessors(block).size() != 1) {
    return previous;
  }
  return pushCondition(previous, edge.args[0], fn.blocks[above].successors[0] == block, above,
                       true);
}

const CountedLoop* FunctionFacts::loopIndexedBy(ValueId value) const {
  const auto found = countedLoops_.find(value);
  return found != countedLoops_.end() ? &found->second : nullptr;
}

std::vector<Fact> FunctionFacts::before(ValueId instr) const {
  std::vector<Fact> facts;
  for (int link = nearest_[instr]; link >= 0 && facts.size() < kMostFacts;
       link = links_[link].previous) {
    facts.push_back(links_[link].fact);
  }
  return facts;
}

bool FunctionFacts::isExtentBefore(ValueId value, ValueId instr) const {
  const auto [first, last] = extentChecks_.equal_range(value);
  return std::any_of(first, last, [&](const auto& entry) {
    // Values are numbered in order, since the function is compact.
    return entry.second < instr && graph.dominates(fn[entry.second].block, fn[instr].block);
  });
}

Direction FunctionFacts::directionOf(ValueId param) const {
  const Instr& instr = fn[param];
  if (instr.op != Op::Param || instr.type != Type::I64 || !graph.isHeader(instr.block)) {
    return Direction::Unknown;
  }
  return StepFinder(*this, param).run(incoming(param, graph.predecessors(instr.block).back()));
}

ValueId FunctionFacts::incoming(ValueId param, BlockId predecessor) const {
  const Values& params = fn.blocks[fn[param].block].params;
  return fn.terminator(predecessor).args[std::ranges::find(params, param) - params.begin()];
}

} // namespace mulga::passes
