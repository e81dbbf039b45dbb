#include "runtime/sweep.h"

#include "runtime/sweep_space.h"

namespace mulga::runtime {

Status copyOperand(Context& context, const SweepJob& job, int operand, const Space& to,
                   const Space& from) {
  const Storage element = job.operands[operand].element;
  const std::array<OperandPlan, 2> operands = {
      {{.role = Role::Write, .element = element}, {.role = Role::Read, .element = element}}};
  const SweepPlan plan{.cost = 2, .operandCount = 2, .isParallel = job.plan.isParallel};
  const SweepJob copy{plan, operands.data(), nullptr, nullptr, job.noMemory};

  Space space(2);
  space.addresses[0] = to.addresses[operand];
  space.addresses[1] = from.addresses[operand];
  for (int axis = 0; axis < to.rank; ++axis) {
    if (to.strides(axis)[operand] != 0) {
      space.extents[space.rank] = to.extents[axis];
      space.strides(space.rank)[0] = to.strides(axis)[operand];
      space.strides(space.rank)[1] = from.strides(axis)[operand];
      ++space.rank;
    }
  }
  arrangeAxes(copy, space);
  return sweepOnThreads(context, copy, space);
}

} // namespace mulga::runtime

using namespace mulga::runtime;

Status mulga_sweep(Context* context, const SweepPlan* plan, Entry tile, const Word* words,
                   Status noMemory) {
  const SweepJob job{*plan, plan->operands(), tile, words, noMemory};
  const int count = plan->operandCount;
  const Word* strides = words + count + plan->captureCount;
  const Word* extents = strides + (std::ptrdiff_t{plan->rank} * count);

  Space space(count);
  bool mayOverlap = false;
  for (int i = 0; i < count; ++i) {
    space.addresses[i] = static_cast<std::int64_t>(words[i]);
    mayOverlap = mayOverlap || job.operands[i].mayOverlap;
  }
  for (int axis = 0; axis < plan->rank; ++axis, strides += count) {
    if (extents[axis] == 0) {
      return kOk;
    }
    space.extents[axis] = static_cast<std::int64_t>(extents[axis]);
    for (int i = 0; i < count; ++i) {
      space.strides(axis)[i] =
          isTable(job.operands[i].role) ? 0 : static_cast<std::int64_t>(strides[i]);
    }
  }
  space.rank = plan->rank;
  if (plan->hasRolls) {
    return sweepAroundRolls(*context, job, space);
  }
  arrangeAxes(job, space);
  return mayOverlap ? sweepAroundOverlaps(*context, job, space)
                    : sweepOnThreads(*context, job, space);
}
