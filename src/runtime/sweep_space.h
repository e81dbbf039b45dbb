// The state of a running sweep, and the stages that it passes through.
#pragma once

#include "runtime/context.h"
#include "runtime/sweep_plan.h"

namespace mulga::runtime {

/// What does not change while a sweep runs.
struct SweepJob {
  const SweepPlan& plan;
  const OperandPlan* operands;
  Entry tile;
  /// The words that compiled code gave.
  const Word* words;
  Status noMemory;
};

/// Addresses from `low` up to, but without, `high`.
struct ByteRange {
  std::int64_t low;
  std::int64_t high;

  [[nodiscard]] bool meets(ByteRange other) const { return low < other.high && other.low < high; }
};

inline char* asPointer(std::int64_t address) {
  return reinterpret_cast<char*>(address);
}
inline std::int64_t asAddress(const void* pointer) {
  return reinterpret_cast<std::int64_t>(pointer);
}

/// Axes, none of them empty, and where each operand lies along them. The last axis is the rows'.
/// Only the entries in use are initialised or copied, since a small sweep takes nanoseconds.
class Space {
public:
  explicit Space(int operandCount) : count(operandCount) {} // NOLINT(*-member-init)
  Space(const Space& other);
  Space& operator=(const Space&) = delete;
  ~Space() = default;

  int count;
  int rank = 0;
  std::array<std::int64_t, kMostSweepAxes + 1> extents;
  std::array<std::int64_t, kMostSweepOperands> addresses;

  std::int64_t* strides(int axis) { return &strides_[std::size_t{1} * axis * count]; }
  [[nodiscard]] const std::int64_t* strides(int axis) const {
    return &strides_[std::size_t{1} * axis * count];
  }

  [[nodiscard]] std::int64_t size() const;
  /// What the operand's elements span along the axes from `firstAxis` on.
  [[nodiscard]] ByteRange rangeOf(int operand, std::int64_t bytes, int firstAxis = 0) const;
  /// The number of the operand's own elements, which leaves out the axes that it is broadcast
  /// along.
  [[nodiscard]] std::int64_t elementsOf(int operand) const;

  /// Keeps `extent` positions of the axis, from `start` on.
  void narrow(int axis, std::int64_t start, std::int64_t extent);
  /// Gives the operand other memory, where its own elements lie side by side.
  void relocate(int operand, void* memory, std::int64_t bytes);

private:
  std::array<std::int64_t, kMostSweepStrides + kMostSweepOperands> strides_;
};

/// Drops, orders and merges the axes for speed, and puts one last that the tile function can run
/// along.
void arrangeAxes(const SweepJob& job, Space& space);

/// Copies the elements of one operand from where `from` has them to where `to` has.
Status copyOperand(Context& context, const SweepJob& job, int operand, const Space& to,
                   const Space& from);

// The stages. A sweep passes through at most one of the first two, and then the others in turn.
Status sweepAroundRolls(Context& context, const SweepJob& job, Space& space);
Status sweepAroundOverlaps(Context& context, const SweepJob& job, Space& space);
Status sweepOnThreads(Context& context, const SweepJob& job, const Space& space);
Status sweepInTiles(Context& context, const SweepJob& job, const Space& space);

/// A buffer that is released with this object.
class Temporary {
public:
  explicit Temporary(std::int64_t bytes);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  /// Null if there was no memory.
  [[nodiscard]] char* data() const { return data_; }
  /// The status that reports that.
  Status failure(Context& context, const SweepJob& job) const;

private:
  char* data_;
  std::int64_t bytes_;
};

} // namespace mulga::runtime
