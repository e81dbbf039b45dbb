// Walks a sweep's axes on one thread, and calls the tile function on pieces of the last two.
//
// An operand that is not contiguous along the rows passes through a buffer on the stack. So one
// vectorised loop serves every layout, and an element's result cannot depend on the layout.
#include "runtime/interrupt.h"
#include "runtime/sparse_masks.h"
#include "runtime/strided_copy.h"
#include "runtime/sweep_numbers.h"
#include "runtime/sweep_space.h"

#include <algorithm>
#include <alloca.h>
#include <cmath>
#include <cstring>

namespace mulga::runtime {
namespace {

/// Half of a first-level cache.
constexpr std::int64_t kBufferBytes = 16 << 10;
constexpr std::int64_t kBufferAlignment = 64;
/// A tile of a transposed operand has this many rows, so that it uses the cache lines it loads.
constexpr std::int64_t kTransposedRows = 16;
/// As many additions in a row as NumPy's pairwise sum makes.
constexpr std::int64_t kRowsOfSum = 16;
constexpr std::int64_t kElementsBetweenStops = 4096;
/// In a row this long, the gaps in a mask are skipped. Short ones only pay for a costly kernel.
constexpr std::int64_t kLeastSparseRow = 256;
constexpr int kCostOfShortGaps = 40;

/// Adds the sums of tiles to one element, and keeps what each addition rounds away.
class CarefulSum {
public:
  void start(int operand, Storage element) {
    *this = {};
    operand_ = operand;
    element_ = element;
  }

  [[nodiscard]] int operand() const { return operand_; }

  /// Returns what the tile function is to add to, in place of `target`.
  char* open(char* target) {
    if (target != target_) {
      flush();
      target_ = target;
      for (int part = 0; part < element_.parts; ++part) {
        sums_[part] = read(target, part);
        errors_[part] = 0;
      }
    }
    for (int part = 0; part < element_.parts; ++part) {
      write(cell_.data(), part, -0.0);
    }
    return cell_.data();
  }

  void close() {
    for (int part = 0; part < element_.parts; ++part) {
      const double term = read(cell_.data(), part);
      const double sum = sums_[part] + term;
      const double taken = sum - sums_[part];
      errors_[part] += (sums_[part] - (sum - taken)) + (term - taken);
      sums_[part] = sum;
    }
  }

  void flush() {
    for (int part = 0; part < element_.parts && target_ != nullptr; ++part) {
      const bool corrects = errors_[part] != 0 && std::isfinite(errors_[part]);
      write(target_, part, corrects ? sums_[part] + errors_[part] : sums_[part]);
    }
  }

private:
  double read(const char* element, int part) const {
    return element_.partBytes == 4 ? reinterpret_cast<const float*>(element)[part]
                                   : reinterpret_cast<const double*>(element)[part];
  }

  void write(char* element, int part, double value) const {
    if (element_.partBytes == 4) {
      reinterpret_cast<float*>(element)[part] = static_cast<float>(value);
    } else {
      reinterpret_cast<double*>(element)[part] = value;
    }
  }

  int operand_ = 0;
  Storage element_;
  char* target_ = nullptr;
  std::array<double, 2> sums_{};
  std::array<double, 2> errors_{};
  alignas(8) std::array<char, 16> cell_{};
};

class Tiler {
public:
  Tiler(Context& context, const SweepJob& job, const Space& space) // NOLINT(*-member-init)
      : context_(context), job_(job), space_(space), count_(space.count),
        rows_(space.rank > 1 ? space.extents[space.rank - 2] : 1),
        columns_(space.extents[space.rank - 1]), columnStrides_(space.strides(space.rank - 1)),
        rowStrides_(space.rank > 1 ? space.strides(space.rank - 2) : kNoStrides.data()) {}

  Status run() {
    classify();
    sums_ = static_cast<CarefulSum*>(alloca(sumCount_ * sizeof(CarefulSum)));
    chooseTile();
    // Only a sweep that needs them takes the buffers' room on the stack.
    prepareWords(bufferedCount_ > 0
                     ? static_cast<char*>(alloca(kBufferBytes + ((count_ + 1) * kBufferAlignment)))
                     : nullptr);
    const Status status = walk(0, space_.addresses.data());
    for (int i = 0; i < sumCount_; ++i) {
      sums_[i].flush();
    }
    return status == kStopped ? kOk : status;
  }

private:
  /// Not an error: the result is known.
  static constexpr Status kStopped = kCancelled - 1;
  static constexpr std::array<std::int64_t, kMostSweepOperands> kNoStrides{};

  [[nodiscard]] Role roleOf(int operand) const { return job_.operands[operand].role; }
  [[nodiscard]] std::int64_t bytesOf(int operand) const {
    return job_.operands[operand].element.bytes();
  }
  [[nodiscard]] bool isSearch() const { return roleOf(0) == Role::Search; }
  [[nodiscard]] bool isCopy() const { return job_.tile == nullptr && !isSearch(); }

  [[nodiscard]] bool isBuffered(int operand) const {
    const Role role = roleOf(operand);
    if (role == Role::Search) {
      return job_.tile != nullptr;
    }
    return columnStrides_[operand] != bytesOf(operand) && job_.operands[operand].mustBeDense() &&
           columns_ > 1 && !isCopy();
  }

  /// Whether too many floats go into one element to add them all in a row.
  [[nodiscard]] bool needsCare(int operand) const {
    const OperandPlan& plan = job_.operands[operand];
    const bool sumsRows = plan.role == Role::Fold && plan.combine == Combine::Add &&
                          plan.element.number == Number::Float && columnStrides_[operand] == 0;
    return sumsRows &&
           (columns_ > job_.plan.longestSum || (space_.rank > 1 && rowStrides_[operand] == 0));
  }

  void classify() {
    for (int i = 0; i < count_; ++i) {
      if (isBuffered(i)) {
        buffered_[bufferedCount_++] = static_cast<std::uint8_t>(i);
      }
      sumCount_ += needsCare(i) ? 1 : 0;
    }
  }

  [[nodiscard]] bool isTransposed(int operand) const {
    return rowStrides_[operand] != 0 &&
           std::abs(rowStrides_[operand]) < std::abs(columnStrides_[operand]);
  }

  [[nodiscard]] bool skipsGaps() const {
    return job_.plan.mask != 0 && columnStrides_[job_.plan.mask - 1] == 1 &&
           columns_ >= kLeastSparseRow;
  }

  void chooseTile() {
    std::int64_t elements = job_.plan.stopsEarly ? kElementsBetweenStops : kMostTileElements;
    bool transposes = isCopy() && (isTransposed(0) || isTransposed(1));
    std::int64_t bytes = transposes ? bytesOf(0) : 0;
    for (int k = 0; k < bufferedCount_; ++k) {
      bytes += bytesOf(buffered_[k]);
      transposes = transposes || isTransposed(buffered_[k]);
    }
    if (bytes > 0 && rows_ * columns_ * bytes > kBufferBytes) {
      elements = std::min(elements, kBufferBytes / bytes);
    }
    const std::int64_t leastRows =
        transposes && !job_.plan.isOrdered ? std::min(rows_, kTransposedRows) : 1;
    tileColumns_ = std::min(columns_, leastRows > 1 ? elements / leastRows : elements);
    // A tile function that was compiled for one axis has no loop over rows.
    const bool takesRows =
        rows_ > 1 && !skipsGaps() && (job_.plan.rank > 1 || job_.tile == nullptr);
    tileRows_ = takesRows ? elements / tileColumns_ : 1;

    for (int i = 0, next = 0; next < sumCount_; ++i) {
      if (needsCare(i)) {
        sums_[next++].start(i, job_.operands[i].element);
        tileRows_ = std::min(tileRows_, rowStrides_[i] == 0 ? kRowsOfSum : 1);
        tileColumns_ = std::min<std::int64_t>(tileColumns_, job_.plan.longestSum);
      }
    }
    tileRows_ = std::min(tileRows_, job_.plan.isOrdered && tileColumns_ < columns_ ? 1 : rows_);
  }

  Word& rowStrideWord(int operand) {
    return words_[(2 * count_) + job_.plan.captureCount + operand];
  }

  void prepareWords(char* buffers) {
    const int captureCount = job_.plan.captureCount;
    for (int i = 0; i < captureCount; ++i) {
      words_[count_ + i] = job_.words[count_ + i];
    }
    for (int i = 0; i < count_; ++i) {
      words_[count_ + captureCount + i] = columnStrides_[i];
      rowStrideWord(i) = rowStrides_[i];
    }
    for (int k = 0; k < bufferedCount_; ++k) {
      const int i = buffered_[k];
      buffers += -asAddress(buffers) & (kBufferAlignment - 1);
      const bool isOneRow = rowStrides_[i] == 0 && roleOf(i) != Role::Search;
      buffers_[k] = {buffers, isOneRow ? 0 : tileColumns_ * bytesOf(i), bytesOf(i)};
      rowStrideWord(i) = buffers_[k].rowStride;
      buffers += tileRows_ * tileColumns_ * bytesOf(i);
    }
  }

  Status walk(int axis, const std::int64_t* origin) {
    if (axis + 2 >= space_.rank) {
      return walkPlane(origin);
    }
    auto* here = static_cast<std::int64_t*>(alloca(count_ * sizeof(std::int64_t)));
    for (std::int64_t position = 0; position < space_.extents[axis]; ++position) {
      for (int i = 0; i < count_; ++i) {
        here[i] = origin[i] + (position * space_.strides(axis)[i]);
      }
      if (const Status status = walk(axis + 1, here); status != kOk) {
        return status;
      }
    }
    return kOk;
  }

  Status walkPlane(const std::int64_t* origin) {
    for (std::int64_t row = 0; row < rows_; row += tileRows_) {
      for (std::int64_t column = 0; column < columns_;) {
        const std::int64_t end = findColumns(origin, row, column);
        for (int i = 0; i < count_; ++i) {
          words_[i] = origin[i] + (row * rowStrides_[i]) + (column * columnStrides_[i]);
        }
        Status status =
            end > column ? runTile(std::min(tileRows_, rows_ - row), end - column) : kOk;
        if (status == kOk && context_.attention.load(std::memory_order_relaxed) != 0) {
          status = mulga_poll(&context_);
        }
        if (status != kOk) {
          return status;
        }
        column = end;
      }
    }
    return kOk;
  }

  /// Returns where the next tile ends, and may move its start past a gap in the mask.
  std::int64_t findColumns(const std::int64_t* origin, std::int64_t row,
                           std::int64_t& start) const {
    const std::int64_t limit = std::min(start + tileColumns_, columns_);
    if (!skipsGaps()) {
      return limit;
    }
    const int operand = job_.plan.mask - 1;
    const char* mask = asPointer(origin[operand] + (row * rowStrides_[operand]));
    start = nextSet(mask, start, limit);
    if (start == limit) {
      return limit;
    }
    return job_.plan.cost >= kCostOfShortGaps ? nextGap<8>(mask, start, limit)
                                              : nextGap<32>(mask, start, limit);
  }

  [[nodiscard]] char* pointerOf(int operand) const {
    return asPointer(static_cast<std::int64_t>(words_[operand]));
  }
  [[nodiscard]] Grid gridOf(int operand) const {
    return {pointerOf(operand), rowStrides_[operand], columnStrides_[operand]};
  }

  Status runTile(std::int64_t rows, std::int64_t columns) {
    if (isCopy()) {
      copyGrid(gridOf(0), gridOf(1), rows, columns, bytesOf(0));
      return kOk;
    }
    char* output = pointerOf(0);
    fillBuffers(rows, columns);
    for (int i = 0; i < sumCount_; ++i) {
      words_[sums_[i].operand()] = asAddress(sums_[i].open(pointerOf(sums_[i].operand())));
    }
    if (job_.tile != nullptr) {
      const Status status = job_.tile(&context_, words_.data(), nullptr, rows, columns);
      if (status != kOk) {
        return status;
      }
    }
    for (int i = 0; i < sumCount_; ++i) {
      sums_[i].close();
    }
    drainBuffers(rows, columns);
    if (isSearch()) {
      search(output, rows, columns);
    }
    return job_.plan.stopsEarly && isSettled(*output) ? kStopped : kOk;
  }

  [[nodiscard]] bool isSettled(char flag) const {
    return (flag == 0) == (job_.operands[0].combine == Combine::And);
  }

  void fillBuffers(std::int64_t rows, std::int64_t columns) {
    for (int k = 0; k < bufferedCount_; ++k) {
      const int i = buffered_[k];
      homes_[k] = pointerOf(i);
      if (roleOf(i) != Role::Write && roleOf(i) != Role::Search) {
        copyGrid(buffers_[k], gridOf(i), buffers_[k].rowStride != 0 ? rows : 1, columns,
                 bytesOf(i));
      }
      words_[i] = asAddress(buffers_[k].data);
    }
  }

  void drainBuffers(std::int64_t rows, std::int64_t columns) {
    for (int k = 0; k < bufferedCount_; ++k) {
      const int i = buffered_[k];
      if (isWritten(roleOf(i)) && roleOf(i) != Role::Search) {
        copyGrid({homes_[k], rowStrides_[i], columnStrides_[i]}, buffers_[k],
                 buffers_[k].rowStride != 0 ? rows : 1, columns, bytesOf(i));
      }
    }
  }

  void search(char* positions, std::int64_t rows, std::int64_t columns) {
    const int source = job_.tile != nullptr ? 0 : 1;
    const auto rowStride = static_cast<std::int64_t>(rowStrideWord(source));
    if (columns == columns_ && rowStrides_[0] != 0) {
      searchRows(job_.operands[0], pointerOf(source), rowStride, rows, columns, positions,
                 rowStrides_[0]);
      return;
    }
    if (positions != searched_) {
      searched_ = positions;
      search_.count = 0;
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      continueSearch(job_.operands[0], search_, pointerOf(source) + (row * rowStride), columns);
    }
    std::memcpy(positions, &search_.position, sizeof search_.position);
  }

  Context& context_;
  const SweepJob& job_;
  const Space& space_;
  const int count_;
  const std::int64_t rows_;
  const std::int64_t columns_;
  const std::int64_t* columnStrides_;
  const std::int64_t* rowStrides_;
  std::int64_t tileRows_ = 1;
  std::int64_t tileColumns_ = 1;
  std::array<Word, (3 * kMostSweepOperands) + kMostSweepCaptures> words_;

  int bufferedCount_ = 0;
  /// For each buffer: its operand, its memory, and where the current tile's elements belong.
  std::array<std::uint8_t, kMostSweepOperands> buffered_;
  std::array<Grid, kMostSweepOperands> buffers_;
  std::array<char*, kMostSweepOperands> homes_;

  int sumCount_ = 0;
  CarefulSum* sums_ = nullptr;
  /// Where the result of `search_` goes.
  char* searched_ = nullptr;
  Search search_;
};

} // namespace

Status sweepInTiles(Context& context, const SweepJob& job, const Space& space) {
  return Tiler(context, job, space).run();
}

} // namespace mulga::runtime
