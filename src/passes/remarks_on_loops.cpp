#include "ir/loops.h"
#include "passes/profit.h"
#include "passes/remarks.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

using Place = std::pair<const Detail*, int>;

Place placeOf(const Location& location) {
  return {location.code.get(), location.offset};
}

bool isCheck(const Instr& instr) {
  return (instr.op == Op::Check || instr.op == Op::Index) && instr.location && instr.detail;
}

class FunctionRemarks {
public:
  /// `launch` is where the function is launched, if it is a sweep's tile function.
  FunctionRemarks(const Module& module, int index, const VectorReport& report, LocationPtr launch,
                  Remarks& remarks)
      : fn_(module.functions[index]), graph_(fn_), index_(index), report_(report),
        launch_(std::move(launch)), remarks_(remarks) {}

  void run() {
    for (int loop = 0; loop < std::ssize(graph_.loops()); ++loop) {
      remarkOnLoop(loop);
    }
    forEachInstr(fn_, [&](ValueId id) {
      if (isCheck(fn_[id]) && !isCold(graph_.loopOf(fn_[id].block))) {
        hotChecks_.insert(placeOf(*fn_[id].location));
      }
    });
    forEachInstr(fn_, [&](ValueId id) { remarkOnInstr(id); });
  }

private:
  void add(const char* topic, std::string text, const LocationPtr& location) {
    if (location) {
      remarks_.push_back({topic, std::move(text), location});
    }
  }

  [[nodiscard]] std::uint8_t hintsOf(int loop) const {
    return loop < 0 ? 0 : fn_.blocks[graph_.loops()[loop].header].hints;
  }
  [[nodiscard]] bool isCold(int loop) const { return (hintsOf(loop) & Cold) != 0; }

  [[nodiscard]] bool holds(int loop, Op op) const {
    bool isFound = false;
    forEachInstr(fn_, graph_.loops()[loop], [&](ValueId id) { isFound |= fn_[id].op == op; });
    return isFound;
  }

  /// Whether it lies in a loop that runs in lanes, or in the plain copy of one.
  [[nodiscard]] bool isCoveredByLanes(int loop) const {
    for (; loop >= 0; loop = graph_.loops()[loop].parent) {
      if (laneLoops_.contains(locationOf(loop).get())) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] LocationPtr locationOf(int loop) const {
    return fn_.terminator(graph_.loops()[loop].header).location;
  }

  [[nodiscard]] std::string verdictOn(int loop) const {
    const Loop& blocks = graph_.loops()[loop];
    if ((hintsOf(loop) & ScalarLoop) == 0) {
      const auto verdict = report_.find({index_, blocks.header});
      return verdict != report_.end() ? verdict->second
                                      : "unrolled, or replaced by a formula or a bulk copy";
    }
    const auto counted = matchCountedLoop(fn_, graph_, loop);
    const char* reason = counted ? whyStayScalar(fn_, graph_, *counted)
                                 : "the number of iterations is not known when it starts";
    return std::string("not vectorised: ") + (reason != nullptr ? reason : "it would gain nothing");
  }

  void remarkOnLoop(int loop) {
    if ((hintsOf(loop) & LaneLoop) != 0) {
      laneLoops_.insert(locationOf(loop).get());
      add("loop", "vectorised: its iterations run side by side, with their inner loops",
          locationOf(loop));
    }
    const bool combinesChunks = holds(loop, Op::Partial);
    if (graph_.loops()[loop].isInnermost && !isCold(loop) && !combinesChunks &&
        !isCoveredByLanes(loop)) {
      add("loop", verdictOn(loop), launch_ ? launch_ : locationOf(loop));
    }
  }

  /// Whether the value comes from memory that is read in the loop.
  [[nodiscard]] bool dependsOnData(ValueId value, int loop, std::set<ValueId>& seen) const {
    const Instr& instr = fn_[value];
    if (!graph_.isInLoop(instr.block, loop) || !seen.insert(value).second) {
      return false;
    }
    return instr.op == Op::Load || std::ranges::any_of(instr.args, [&](ValueId arg) {
             return dependsOnData(arg, loop, seen);
           });
  }

  void remarkOnCheck(const Instr& check, int loop) {
    const std::string name = check.detail->name.empty() ? "an error" : check.detail->name;
    if (isCold(loop)) {
      if (!hotChecks_.contains(placeOf(*check.location))) {
        add("check", "the check for " + name + " is out of the fast loop", check.location);
      }
      return;
    }
    std::set<ValueId> seen;
    const char* reason = dependsOnData(check.args[0], loop, seen)
                             ? "it depends on the data"
                             : "it could not be settled ahead of the loop";
    add("check", "each iteration checks for " + name + ", because " + reason, check.location);
  }

  void remarkOnInstr(ValueId id) {
    const Instr& instr = fn_[id];
    const int loop = graph_.loopOf(instr.block);
    if (isCheck(instr) && loop >= 0) {
      remarkOnCheck(instr, loop);
    } else if (instr.op == Op::Parallel) {
      add("parallel", "runs on threads", instr.location);
    } else if (instr.op == Op::Allocate && !isCold(loop)) {
      add("allocation", loop >= 0 ? "allocates in each iteration" : "allocates", instr.location);
    } else if (instr.op == Op::Reuse && !isCold(loop)) {
      add("allocation", "takes the memory of an input if that is free", instr.location);
    }
  }

  const Function& fn_;
  const Graph graph_;
  int index_;
  const VectorReport& report_;
  LocationPtr launch_;
  Remarks& remarks_;
  std::set<const Location*> laneLoops_;
  std::set<Place> hotChecks_;
};

} // namespace

Remarks remarkOnLoops(const Module& optimized, const VectorReport& report) {
  std::vector<LocationPtr> launches(optimized.functions.size());
  for (const Function& fn : optimized.functions) {
    forEachInstr(fn, [&](ValueId id) {
      if (fn[id].op == Op::Launch && fn[id].imm != 0) {
        launches[fn[id].imm] = fn[id].location;
      }
    });
  }
  Remarks remarks;
  for (int index = 0; index < std::ssize(launches); ++index) {
    FunctionRemarks(optimized, index, report, launches[index], remarks).run();
  }
  for (const Warning& warning : optimized.warnings) {
    remarks.push_back({"parallel", warning.text, warning.location});
  }
  return remarks;
}

} // namespace mulga::passes
