// Cuts a sweep where its rolled operands wrap around, so that in each piece they are plain views.
#include "runtime/sweep_space.h"

#include <algorithm>

namespace mulga::runtime {
namespace {

class Rolls {
public:
  Rolls(Context& context, const SweepJob& job, Space& space)
      : context_(context), job_(job), space_(space),
        shifts_(job.words + job.plan.captureCount + (std::ptrdiff_t{space.rank + 1} * space.count) +
                space.rank) {}

  /// Copies the inputs, from `first` on, that one piece could overwrite before another reads them.
  Status detachFrom(int first) {
    int input = first;
    while (input < space_.count && !isOverwritten(input)) {
      ++input;
    }
    if (input == space_.count) {
      return cut(space_, 0);
    }
    const Temporary copy(space_.elementsOf(input) * bytesOf(input));
    if (copy.data() == nullptr) {
      return copy.failure(context_, job_);
    }
    const Status status = moveAllViews(copy, input);
    return status != kOk ? status : detachFrom(input + 1);
  }

private:
  [[nodiscard]] std::int64_t bytesOf(int operand) const {
    return job_.operands[operand].element.bytes();
  }
  [[nodiscard]] std::int64_t shiftOf(int operand, int axis) const {
    return static_cast<std::int64_t>(shifts_[(axis * space_.count) + operand]);
  }
  [[nodiscard]] bool isInput(int operand) const {
    return job_.operands[operand].role == Role::Read;
  }

  [[nodiscard]] bool haveSameView(const Space& space, int first, int second) const {
    for (int axis = 0; axis < space.rank; ++axis) {
      if (space.strides(axis)[first] != space.strides(axis)[second]) {
        return false;
      }
    }
    return space.addresses[first] == space.addresses[second] && bytesOf(first) == bytesOf(second);
  }

  [[nodiscard]] bool isRolled(int operand) const {
    for (int axis = 0; axis < space_.rank; ++axis) {
      if (shiftOf(operand, axis) != 0) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool isOverwritten(int input) const {
    for (int output = 0; output < space_.count && isInput(input); ++output) {
      if (isWritten(job_.operands[output].role) && job_.operands[output].mayOverlap &&
          job_.operands[input].mayOverlap &&
          space_.rangeOf(output, bytesOf(output)).meets(space_.rangeOf(input, bytesOf(input))) &&
          (isRolled(input) || !haveSameView(space_, input, output))) {
        return true;
      }
    }
    return false;
  }

  /// One copy serves all the rolls of an array.
  [[gnu::noinline]] Status moveAllViews(const Temporary& copy, int input) {
    const Space original(space_);
    for (int other = input; other < space_.count; ++other) {
      if (isInput(other) && job_.operands[other].step == 0 &&
          haveSameView(original, other, input)) {
        space_.relocate(other, copy.data(), bytesOf(other));
      }
    }
    return copyOperand(context_, job_, input, space_, original);
  }

  Status cut(Space& space, int axis) {
    if (axis == space.rank) {
      Space piece(space);
      arrangeAxes(job_, piece);
      return sweepOnThreads(context_, job_, piece);
    }
    const std::int64_t extent = space.extents[axis];
    Status status = kOk;
    for (std::int64_t start = 0; start < extent && status == kOk;) {
      std::int64_t end = extent;
      for (int i = 0; i < space.count; ++i) {
        const std::int64_t wrap = extent - shiftOf(i, axis);
        end = wrap > start ? std::min(end, wrap) : end;
      }
      space.extents[axis] = end - start;
      move(space, axis, start, extent, 1);
      status = cut(space, axis + 1);
      move(space, axis, start, extent, -1);
      start = end;
    }
    space.extents[axis] = extent;
    return status;
  }

  /// Moves each operand to, or back from, its element for a position along the axis.
  void move(Space& space, int axis, std::int64_t position, std::int64_t extent, int sign) const {
    for (int i = 0; i < space.count; ++i) {
      const std::int64_t own = position + shiftOf(i, axis);
      space.addresses[i] += sign * (own < extent ? own : own - extent) * space.strides(axis)[i];
    }
  }

  Context& context_;
  const SweepJob& job_;
  Space& space_;
  const Word* shifts_;
};

} // namespace

Status sweepAroundRolls(Context& context, const SweepJob& job, Space& space) {
  return Rolls(context, job, space).detachFrom(0);
}

} // namespace mulga::runtime
