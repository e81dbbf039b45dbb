// Keeps a sweep's stores from changing what it has still to read.
//
// A small input that overlaps an output is copied first. Otherwise the output goes to a temporary,
// and is copied to its place afterwards: for a stencil band by band, a little behind the reads.
#include "runtime/strided_copy.h"
#include "runtime/sweep_space.h"

#include <algorithm>
#include <cstring>
#include <optional>

namespace mulga::runtime {
namespace {

/// Two bands and the rows that they read fit in the first-level cache.
constexpr std::int64_t kBandBytes = 8 << 10;
/// An input is copied if it has at most this share of the output's elements.
constexpr std::int64_t kSmallShare = 4;

class Overlaps {
public:
  Overlaps(Context& context, const SweepJob& job, Space& space)
      : context_(context), job_(job), space_(space) {}

  Status run() {
    for (int output = 0; output < space_.count; ++output) {
      if (!isWritten(roleOf(output)) || !job_.operands[output].mayOverlap) {
        continue;
      }
      bool isRedirected = false;
      for (int input = 0; input < space_.count; ++input) {
        if (!conflicts(output, input)) {
          continue;
        }
        if (isPlainMove()) {
          std::memmove(asPointer(space_.addresses[0]), asPointer(space_.addresses[1]),
                       space_.extents[0] * bytesOf(0));
          return kOk;
        }
        if (isBetterCopied(input, output)) {
          return copyInput(input);
        }
        isRedirected = true;
      }
      if (isRedirected) {
        const auto band = bandFor(output);
        return band ? writeInBands(output, *band) : redirect(output);
      }
    }
    return sweepOnThreads(context_, job_, space_);
  }

private:
  [[nodiscard]] Role roleOf(int operand) const { return job_.operands[operand].role; }
  [[nodiscard]] std::int64_t bytesOf(int operand) const {
    return job_.operands[operand].element.bytes();
  }

  [[nodiscard]] ByteRange rangeOf(int operand) const {
    if (!isTable(roleOf(operand))) {
      return space_.rangeOf(operand, bytesOf(operand));
    }
    const Word size = job_.words[space_.count + job_.plan.captureCount + operand];
    return space_.rangeOf(operand, static_cast<std::int64_t>(size));
  }

  [[nodiscard]] bool conflicts(int output, int input) const {
    if (isWritten(roleOf(input)) || !job_.operands[input].mayOverlap ||
        !rangeOf(output).meets(rangeOf(input))) {
      return false;
    }
    if (isTable(roleOf(output)) || isTable(roleOf(input))) {
      return !isTable(roleOf(output)) || !isTable(roleOf(input));
    }
    return !coincide(output, input) && !interleave(output, input);
  }

  /// Whether each element is only read to compute itself.
  [[nodiscard]] bool coincide(int output, int input) const {
    for (int axis = 0; axis < space_.rank; ++axis) {
      const std::int64_t stride = space_.strides(axis)[output];
      if (stride != space_.strides(axis)[input] || (stride == 0 && space_.extents[axis] > 1)) {
        return false;
      }
    }
    return space_.addresses[output] == space_.addresses[input] && bytesOf(output) == bytesOf(input);
  }

  /// What the operand spans, without the axes whose steps are whole periods.
  [[nodiscard]] ByteRange rangeInPeriod(int operand, std::int64_t period) const {
    ByteRange range{space_.addresses[operand], space_.addresses[operand] + bytesOf(operand)};
    for (int axis = 0; axis < space_.rank; ++axis) {
      if (const std::int64_t stride = space_.strides(axis)[operand]; stride % period != 0) {
        (stride < 0 ? range.low : range.high) += (space_.extents[axis] - 1) * stride;
      }
    }
    return range;
  }

  /// Whether they take different parts of each period of memory, as two columns of a matrix do.
  [[nodiscard]] bool interleave(int output, int input) const {
    for (int axis = 0; axis < space_.rank; ++axis) {
      const std::int64_t period = std::abs(space_.strides(axis)[output]);
      if (period <= bytesOf(output)) {
        continue;
      }
      const ByteRange written = rangeInPeriod(output, period);
      const ByteRange read = rangeInPeriod(input, period);
      const std::int64_t start = (((read.low - written.low) % period) + period) % period;
      if (start >= written.high - written.low && start + (read.high - read.low) <= period) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool isPlainMove() const {
    return job_.tile == nullptr && roleOf(0) == Role::Write && space_.rank == 1 &&
           space_.strides(0)[0] == bytesOf(0) && space_.strides(0)[1] == bytesOf(0);
  }

  [[nodiscard]] bool isBetterCopied(int input, int output) const {
    if (isTable(roleOf(output)) || isTable(roleOf(input))) {
      return isTable(roleOf(output));
    }
    return job_.tile == nullptr ||
           space_.elementsOf(input) * kSmallShare <= space_.elementsOf(output);
  }

  Status copyInput(int input) {
    const Temporary copy(space_.elementsOf(input) * bytesOf(input));
    if (copy.data() == nullptr) {
      return copy.failure(context_, job_);
    }
    if (const Status status = moveTo(copy, input); status != kOk) {
      return status;
    }
    return run();
  }

  /// Not inlined, so that its copy of the space is off the stack before `run` recurses.
  [[gnu::noinline]] Status moveTo(const Temporary& memory, int operand) {
    const Space original(space_);
    space_.relocate(operand, memory.data(), bytesOf(operand));
    return copyOperand(context_, job_, operand, space_, original);
  }

  Status redirect(int output) {
    const Temporary results(space_.elementsOf(output) * bytesOf(output));
    if (results.data() == nullptr) {
      return results.failure(context_, job_);
    }
    const Space original(space_);
    space_.relocate(output, results.data(), bytesOf(output));
    Status status =
        roleOf(output) == Role::Write ? kOk : copyOperand(context_, job_, output, space_, original);
    status = status != kOk ? status : run();
    return status != kOk ? status : copyOperand(context_, job_, output, original, space_);
  }

  /// A number of positions along the first axis such that, once a band of them has been computed,
  /// nothing reads the output's band before it any more.
  [[nodiscard]] std::optional<std::int64_t> bandFor(int output) const {
    const std::int64_t stride = space_.strides(0)[output];
    if (stride <= 0 || job_.plan.isParallel) {
      return std::nullopt;
    }
    const std::int64_t slabBytes = space_.elementsOf(output) / space_.extents[0] * bytesOf(output);
    const ByteRange written = space_.rangeOf(output, bytesOf(output), 1);
    std::int64_t band = std::max<std::int64_t>(kBandBytes / slabBytes, 1);
    for (int other = 0; other < space_.count; ++other) {
      if (isWritten(roleOf(other)) && (other != output || roleOf(other) != Role::Write)) {
        return std::nullopt;
      }
      if (conflicts(output, other)) {
        if (space_.strides(0)[other] != stride) {
          return std::nullopt;
        }
        band = std::max(band, (written.high - space_.rangeOf(other, 0, 1).low - 1) / stride);
      }
    }
    return 2 * band < space_.extents[0] ? std::optional(band) : std::nullopt;
  }

  Status writeInBands(int output, std::int64_t band) {
    const std::int64_t extent = space_.extents[0];
    const std::int64_t bandBytes = space_.elementsOf(output) / extent * band * bytesOf(output);
    const Temporary bands(2 * bandBytes);
    if (bands.data() == nullptr) {
      return bands.failure(context_, job_);
    }
    // A band lies in the same way in both of its places, whatever its length.
    Space computed(space_);
    computed.narrow(0, 0, band);
    computed.relocate(output, bands.data(), bytesOf(output));
    const auto placeOf = [&](std::int64_t start) {
      return bands.data() + (start / band % 2 * bandBytes);
    };
    for (std::int64_t start = 0; start < extent + band; start += band) {
      if (start < extent) {
        computed.narrow(0, start > 0 ? band : 0, std::min(band, extent - start));
        computed.addresses[output] = asAddress(placeOf(start));
        if (const Status status = sweepInTiles(context_, job_, computed); status != kOk) {
          return status;
        }
      }
      if (const std::int64_t done = start - band; done >= 0) {
        char* home = asPointer(space_.addresses[output] + (done * space_.strides(0)[output]));
        copyBack(output, computed, 0, std::min(band, extent - done), home, placeOf(done));
      }
    }
    return kOk;
  }

  /// Copies `count` positions of the axis, and all that is inside them.
  void copyBack(int output, const Space& band, int axis, std::int64_t count, char* to,
                char* from) const {
    const int last = space_.rank - 1;
    const Grid home{to, space_.strides(axis)[output], space_.strides(last)[output]};
    const Grid held{from, band.strides(axis)[output], band.strides(last)[output]};
    if (axis + 1 >= last) {
      copyGrid(home, held, axis == last ? 1 : count, axis == last ? count : space_.extents[last],
               bytesOf(output));
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      copyBack(output, band, axis + 1, space_.extents[axis + 1], to + (i * home.rowStride),
               from + (i * held.rowStride));
    }
  }

  Context& context_;
  const SweepJob& job_;
  Space& space_;
};

} // namespace

Status sweepAroundOverlaps(Context& context, const SweepJob& job, Space& space) {
  return Overlaps(context, job, space).run();
}

} // namespace mulga::runtime
