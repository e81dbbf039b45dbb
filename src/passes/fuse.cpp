#include "ir/edit.h"
#include "passes/inline.h"
#include "passes/kernels.h"
#include "passes/passes.h"
#include "passes/sweep_flow.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// Tidies the kernels, so that their costs are true, and tells their errors how they were reached.
void prepareKernels(SweepFlow& flow) {
  for (const ValueId id : flow.sweeps()) {
    Sweep sweep = decode(flow.fn[id]);
    const LocationPtr caller = flow.fn[id].location ? flow.fn[id].location->caller : nullptr;
    for (FunctionPtr* kernel : {&sweep.kernel, &sweep.mask}) {
      if (*kernel == nullptr) {
        continue;
      }
      *kernel = buildKernel(flow.fn, sweep, [&](Builder& b, const KernelInputs& inputs) {
        Values results = splice(b, **kernel, inputs.all());
        for (Instr& instr : b.fn.values) {
          if (has(instr.op, MayRaise)) {
            instr.location = calledFrom(instr.location, caller);
          }
        }
        return results;
      });
    }
    flow.replace(id, sweep);
  }
}

/// Counts a mask once for all that it selects, which shows that those have one length.
bool shareCounts(SweepFlow& flow) {
  Function& fn = flow.fn;
  std::unordered_map<ValueId, ValueId> resultOf;
  forEachInstr(fn, [&](ValueId id) {
    if (fn[id].op == Op::Result) {
      resultOf[fn[id].args[0]] = id;
    }
  });
  ValueMap replacements;
  Values counts;
  for (const ValueId id : flow.sweeps()) {
    const Sweep sweep = decode(fn[id]);
    if (!sweep.isCount) {
      continue;
    }
    const auto earlier = std::ranges::find_if(counts, [&](ValueId other) {
      return fn[other].args == fn[id].args && flow.canPostpone(other, sweep, id);
    });
    if (earlier == counts.end()) {
      counts.push_back(id);
    } else {
      replacements.set(resultOf.at(id), resultOf.at(*earlier));
    }
  }
  replaceUses(fn, replacements);
  return !replacements.empty();
}

bool hasSweeps(const Function& fn) {
  return std::ranges::count(fn.values, Op::Sweep, &Instr::op) > 0;
}

} // namespace

void fuseSweeps(Function& fn) {
  if (!hasSweeps(fn)) {
    return;
  }
  {
    SweepFlow flow(fn);
    prepareKernels(flow);
    const bool sharesCounts = shareCounts(flow);
    flow.dropUnused();
    if (sharesCounts) {
      simplify(fn);
    }
  }
  SweepFlow flow(fn);
  inlineProducers(flow);
  if (mergeSiblings(flow)) {
    flow.dropUnused();
    inlineProducers(flow);
  }
  reuseBuffers(flow);
  compact(fn);
}

} // namespace mulga::passes
