#include "passes/kernels.h"
#include "passes/pipeline.h"
#include "passes/remarks.h"
#include "passes/sweep_flow.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// The places in the user's program that the sweep computes for.
std::vector<LocationPtr> operationsOf(const Instr& instr, const Sweep& sweep) {
  std::vector<LocationPtr> places = {instr.location};
  const auto isListed = [&](const Location& location) {
    return std::ranges::any_of(places, [&](const LocationPtr& place) {
      return place->code == location.code && place->offset == location.offset;
    });
  };
  if (sweep.kernel) {
    forEachInstr(*sweep.kernel, [&](ValueId id) {
      const Instr& step = (*sweep.kernel)[id];
      if (step.location && !has(step.op, Terminates) && !isListed(*step.location)) {
        places.push_back(step.location);
      }
    });
  }
  return places;
}

/// Why the array that the sweep fills must exist. The tests are those of fuse_producers.cpp.
const char* whyStored(const SweepFlow& flow, ValueId id, const Sweep& sweep,
                      const SweepOperand& output) {
  const Function& fn = flow.fn;
  const auto observers = flow.observersOf(id, output);
  if (!observers || !flow.buffers.escapesOf(output.owner).empty()) {
    return "it is returned, passed on or kept for another iteration";
  }
  if (output.role != Role::Write) {
    return "it collects the results of a reduction";
  }
  if (std::ranges::any_of(*observers, [&](ValueId use) { return fn[use].op != Op::Sweep; })) {
    return "its elements are used one by one, or by a routine that needs them in memory";
  }
  if (!std::ranges::all_of(*observers,
                           [&](ValueId use) { return flow.canPostpone(id, sweep, use); })) {
    return "it is used inside another loop, or after an input may have changed";
  }
  return observers->size() > 1 ? "it is used more than once, and costs too much to compute again"
                               : "it is read in another shape or order than it is made in";
}

void remarkOnSweep(const SweepFlow& flow, ValueId id, Remarks& remarks) {
  const Instr& instr = flow.fn[id];
  const Sweep sweep = decode(instr);
  if (std::vector<LocationPtr> parts = operationsOf(instr, sweep); parts.size() > 1) {
    const std::string text = std::to_string(parts.size()) + " operations are fused into one pass";
    remarks.push_back({"fusion", text, instr.location, std::move(parts)});
  }
  for (const SweepOperand& output : sweep.operands) {
    const bool isNew = isWritten(output.role) && output.hasMemory() && !output.isTotal() &&
                       flow.buffers.isNew(output.owner);
    const LocationPtr made = isNew ? flow.fn[output.owner].location : nullptr;
    if (made && made->code == instr.location->code && made->offset == instr.location->offset) {
      const std::string reason = whyStored(flow, id, sweep, output);
      remarks.push_back({"fusion", "the result is stored, because " + reason, made});
    }
  }
}

} // namespace

Remarks remarkOnFusion(Module linked) {
  for (const char* pass : {"simplify", "inline", "simplify", "fuse"}) {
    runPass(linked, pass);
  }
  Remarks remarks;
  for (Function& fn : linked.functions) {
    const SweepFlow flow(fn);
    for (const ValueId id : flow.sweeps()) {
      if (fn[id].location) {
        remarkOnSweep(flow, id, remarks);
      }
    }
  }
  return remarks;
}

} // namespace mulga::passes
