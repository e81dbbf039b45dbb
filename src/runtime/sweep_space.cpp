#include "runtime/sweep_space.h"

#include "runtime/memory.h"

#include <algorithm>

namespace mulga::runtime {
namespace {

// In cycles.
constexpr double kRowOverhead = 8;
constexpr double kBufferedElement = 1.5;

void swapAxes(Space& space, int first, int second) {
  std::swap(space.extents[first], space.extents[second]);
  std::swap_ranges(space.strides(first), space.strides(first) + space.count, space.strides(second));
}

/// How far a step along the axis moves through memory, all operands together.
std::int64_t reachOf(const SweepJob& job, const Space& space, int axis) {
  std::int64_t reach = 0;
  for (int i = 0; i < space.count; ++i) {
    reach += job.operands[i].role != Role::Position ? std::abs(space.strides(axis)[i]) : 0;
  }
  return reach;
}

/// A broadcast operand makes an axis seem nearer than it is, so only those that move along both
/// have a say, if there are any.
bool belongsOutside(const SweepJob& job, const Space& space, int axis, int other) {
  std::int64_t difference = 0;
  for (int i = 0; i < space.count; ++i) {
    const std::int64_t own = std::abs(space.strides(axis)[i]);
    const std::int64_t theirs = std::abs(space.strides(other)[i]);
    if (job.operands[i].role != Role::Position && own != 0 && theirs != 0) {
      difference += own - theirs;
    }
  }
  return difference != 0 ? difference > 0
                         : reachOf(job, space, axis) > 2 * reachOf(job, space, other);
}

void sortAxes(const SweepJob& job, Space& space) {
  for (int next = 1; next < space.rank; ++next) {
    for (int axis = next; axis > 0 && belongsOutside(job, space, axis, axis - 1); --axis) {
      swapAxes(space, axis, axis - 1);
    }
  }
}

void dropUnitAxes(Space& space) {
  int kept = 0;
  for (int axis = 0; axis < space.rank; ++axis) {
    if (space.extents[axis] > 1 && kept++ != axis) {
      swapAxes(space, kept - 1, axis);
    }
  }
  space.rank = kept;
}

bool continuesInto(const Space& space, int outer, int inner) {
  for (int i = 0; i < space.count; ++i) {
    if (space.strides(outer)[i] != space.strides(inner)[i] * space.extents[inner]) {
      return false;
    }
  }
  return true;
}

void mergeAxes(Space& space) {
  int last = 0;
  for (int axis = 1; axis < space.rank; ++axis) {
    const bool merges = continuesInto(space, last, axis);
    const std::int64_t extent = space.extents[axis] * (merges ? space.extents[last] : 1);
    last += merges ? 0 : 1;
    space.extents[last] = extent;
    if (last != axis) {
      std::copy_n(space.strides(axis), space.count, space.strides(last));
    }
  }
  space.rank = std::min(space.rank, last + 1);
}

/// The overhead for each element if rows run along the axis, or a negative number if they can't.
double costOfRows(const SweepJob& job, const Space& space, int axis) {
  // The elements that vectors leave over in each row take their full number of instructions.
  double cost = (kRowOverhead + job.plan.cost) / static_cast<double>(space.extents[axis]);
  for (int i = 0; i < space.count; ++i) {
    const OperandPlan& operand = job.operands[i];
    const std::int64_t stride = space.strides(axis)[i];
    const bool mustStay = operand.isUniform || operand.role == Role::Search;
    const bool mustMove = operand.role == Role::Fold || operand.role == Role::Update;
    if ((mustStay ? stride != 0 : mustMove && stride == 0) ||
        (operand.step != 0 && stride != operand.step)) {
      return -1;
    }
    if (!mustStay && operand.mustBeDense() && stride != operand.element.bytes()) {
      cost += kBufferedElement;
    }
  }
  return cost;
}

void chooseRows(const SweepJob& job, Space& space) {
  int best = -1;
  double least = 0;
  const int first = job.plan.isOrdered ? std::max(space.rank - 1, 0) : 0;
  for (int axis = first; axis < space.rank; ++axis) {
    const double cost = costOfRows(job, space, axis);
    if (cost >= 0 && (best < 0 || cost <= least)) {
      best = axis;
      least = cost;
    }
  }
  if (best < 0) {
    space.extents[space.rank] = 1;
    std::fill_n(space.strides(space.rank), space.count, 0);
    ++space.rank;
    return;
  }
  for (int axis = best; axis + 1 < space.rank; ++axis) {
    swapAxes(space, axis, axis + 1);
  }
}

} // namespace

Space::Space(const Space& other) : count(other.count), rank(other.rank) { // NOLINT(*-member-init)
  std::copy_n(other.extents.begin(), rank, extents.begin());
  std::copy_n(other.addresses.begin(), count, addresses.begin());
  std::copy_n(other.strides_.begin(), rank * count, strides_.begin());
}

std::int64_t Space::size() const {
  std::int64_t size = 1;
  for (int axis = 0; axis < rank; ++axis) {
    size *= extents[axis];
  }
  return size;
}

ByteRange Space::rangeOf(int operand, std::int64_t bytes, int firstAxis) const {
  ByteRange range{addresses[operand], addresses[operand] + bytes};
  for (int axis = firstAxis; axis < rank; ++axis) {
    const std::int64_t reach = (extents[axis] - 1) * strides(axis)[operand];
    (reach < 0 ? range.low : range.high) += reach;
  }
  return range;
}

std::int64_t Space::elementsOf(int operand) const {
  std::int64_t elements = 1;
  for (int axis = 0; axis < rank; ++axis) {
    elements *= strides(axis)[operand] != 0 ? extents[axis] : 1;
  }
  return elements;
}

void Space::narrow(int axis, std::int64_t start, std::int64_t extent) {
  for (int i = 0; i < count; ++i) {
    addresses[i] += start * strides(axis)[i];
  }
  extents[axis] = extent;
}

void Space::relocate(int operand, void* memory, std::int64_t bytes) {
  addresses[operand] = asAddress(memory);
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (std::int64_t& stride = strides(axis)[operand]; stride != 0) {
      stride = bytes;
      bytes *= extents[axis];
    }
  }
}

void arrangeAxes(const SweepJob& job, Space& space) {
  dropUnitAxes(space);
  if (space.rank > 1) {
    if (!job.plan.isOrdered) {
      sortAxes(job, space);
    }
    mergeAxes(space);
  }
  chooseRows(job, space);
}

Temporary::Temporary(std::int64_t bytes)
    : data_(static_cast<char*>(mulga_allocate(bytes, 0))), bytes_(bytes) {}

Temporary::~Temporary() {
  mulga_release(data_);
}

Status Temporary::failure(Context& context, const SweepJob& job) const {
  context.payload[0] = bytes_;
  return job.noMemory;
}

} // namespace mulga::runtime
