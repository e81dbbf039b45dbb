// Shares a sweep among the pool's threads. The chunks depend on the shape alone.
#include "runtime/parallel.h"
#include "runtime/sweep_numbers.h"
#include "runtime/sweep_space.h"

#include <algorithm>

namespace mulga::runtime {
namespace {

/// The pool counts scalar instructions, and a tile function runs vectors.
constexpr std::int64_t kLanes = 4;
/// In the pool's instructions. Less takes a few microseconds, as long as waking the workers does.
constexpr std::int64_t kLeastWork = 1 << 16;
constexpr std::int64_t kMostCost = 1 << 30;
/// An axis is split if it is this long, or for the rows' axis, if the pieces are still long rows.
constexpr std::int64_t kLeastExtent = 8;
constexpr std::int64_t kLeastRow = 4096;
/// Each group folds into a copy of the totals.
constexpr std::int64_t kMostGroups = 32;
constexpr std::int64_t kLineBytes = 64;

bool isFold(const SweepJob& job, int operand) {
  return job.operands[operand].role == Role::Fold;
}

/// Whether different positions along the axis write different elements, folds aside if so asked.
bool separates(const SweepJob& job, const Space& space, int axis, bool exceptsFolds) {
  for (int i = 0; i < space.count; ++i) {
    if (isWritten(job.operands[i].role) && space.strides(axis)[i] == 0 &&
        !(exceptsFolds && isFold(job, i))) {
      return false;
    }
  }
  return true;
}

/// The first axis that can be split and is long enough, or else the longest, or else -1.
int chooseAxis(const SweepJob& job, const Space& space, bool exceptsFolds) {
  int longest = -1;
  for (int axis = 0; axis < space.rank; ++axis) {
    const std::int64_t extent = space.extents[axis];
    const bool isRows = axis == space.rank - 1;
    if (!separates(job, space, axis, exceptsFolds) || extent < (isRows ? kLeastRow : 2)) {
      continue;
    }
    if (extent >= kLeastExtent) {
      return axis;
    }
    longest = longest < 0 || extent > space.extents[longest] ? axis : longest;
  }
  return longest;
}

/// Cuts an axis into pieces, which the pool hands out.
struct Split {
  const SweepJob& job;
  const Space& space;
  int axis;
  std::int64_t pieces;
  /// If not null, each piece has `groupBytes` here, with its copy of the totals of each fold.
  char* totals = nullptr;
  std::int64_t groupBytes = 0;

  /// Calls `visit(operand, range, copy)` for each fold.
  void forEachFold(std::int64_t piece, const auto& visit) const {
    char* copy = totals + (piece * groupBytes);
    for (int i = 0; i < space.count; ++i) {
      if (isFold(job, i)) {
        const ByteRange range = space.rangeOf(i, job.operands[i].element.bytes());
        visit(i, range, copy);
        copy += roundedUp(range);
      }
    }
  }

  static std::int64_t roundedUp(ByteRange range) {
    return (range.high - range.low + kLineBytes - 1) / kLineBytes * kLineBytes;
  }

  [[nodiscard]] std::int64_t startOf(std::int64_t piece) const {
    const std::int64_t extent = space.extents[axis];
    return (extent / pieces * piece) + std::min(piece, extent % pieces);
  }

  Status runPieces(Context& context, std::int64_t begin, std::int64_t end) const {
    Space part(space);
    if (totals != nullptr) {
      forEachFold(begin, [&](int operand, ByteRange range, char* copy) {
        fillWithIdentity(job.operands[operand], copy, range.high - range.low);
        part.addresses[operand] += asAddress(copy) - range.low;
      });
    }
    part.narrow(axis, startOf(begin), startOf(end) - startOf(begin));
    return sweepInTiles(context, job, part);
  }

  static Status runChunk(Context* context, const Word* arguments, Word* /*results*/,
                         std::int64_t begin, std::int64_t end) {
    return reinterpret_cast<const Split*>(arguments)->runPieces(*context, begin, end);
  }

  Status run(Context& context, std::int64_t cost) const {
    ParallelLoop loop{.body = runChunk,
                      .arguments = reinterpret_cast<const Word*>(this),
                      .end = pieces,
                      .cost = cost};
    return runParallel(context, loop, 0);
  }
};

Status foldInGroups(Context& context, Split split) {
  std::int64_t totalBytes = 0;
  for (int i = 0; i < split.space.count; ++i) {
    const std::int64_t bytes = split.job.operands[i].element.bytes();
    totalBytes += isFold(split.job, i) ? Split::roundedUp(split.space.rangeOf(i, bytes)) : 0;
  }
  const Temporary totals(split.pieces * totalBytes);
  if (totals.data() == nullptr) {
    return totals.failure(context, split.job);
  }
  split.totals = totals.data();
  split.groupBytes = totalBytes;
  // At an unknown cost, each piece is a chunk of its own.
  const Status status = split.run(context, kUnknownCost);
  for (std::int64_t piece = 0; piece < split.pieces && status == kOk; ++piece) {
    split.forEachFold(piece, [&](int operand, ByteRange range, const char* copy) {
      combineInto(split.job.operands[operand], asPointer(range.low), copy, range.high - range.low);
    });
  }
  return status;
}

} // namespace

Status sweepOnThreads(Context& context, const SweepJob& job, const Space& space) {
  const std::int64_t work =
      job.plan.isParallel ? std::min(space.size(), std::int64_t{1} << 46) * job.plan.cost / kLanes
                          : 0;
  if (work < kLeastWork) {
    return sweepInTiles(context, job, space);
  }
  if (const int axis = chooseAxis(job, space, false); axis >= 0) {
    // Pieces of rows stay long, or each would touch little of many cache lines and pages.
    const std::int64_t pieces = space.extents[axis] / (axis == space.rank - 1 ? kLeastRow / 4 : 1);
    return Split{job, space, axis, pieces}.run(
        context, std::clamp<std::int64_t>(work / pieces, 1, kMostCost));
  }
  if (const int axis = chooseAxis(job, space, true); axis >= 0) {
    const std::int64_t groups = std::min({space.extents[axis], kMostGroups, 2 * work / kLeastWork});
    return foldInGroups(context, {job, space, axis, groups});
  }
  return sweepInTiles(context, job, space);
}

} // namespace mulga::runtime
