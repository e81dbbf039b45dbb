#include "runtime/foreign_loops.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>

namespace mulga::runtime {
namespace {

constexpr std::size_t kSlots = 4096;
constexpr int kMaxOperands = 7;
constexpr int kMaxAxes = 64;
constexpr int kMaxCoreWords = 16;

struct Slot {
  /// 0 while the slot is free. Written after `loop`.
  std::atomic<std::int64_t> key{0};
  ForeignLoop loop;
};

constinit std::array<Slot, kSlots> slots;
constinit std::size_t usedSlots = 0;

/// The key's slot, or the free one where it belongs.
Slot& slotOf(std::int64_t key) {
  for (auto position = static_cast<std::size_t>(key);; ++position) {
    Slot& slot = slots[position % kSlots];
    const std::int64_t held = slot.key.load(std::memory_order_acquire);
    if (held == key || held == 0) {
      return slot;
    }
  }
}

/// Testing is much cheaper than clearing.
bool takeInvalidFlag() {
  if (std::fetestexcept(FE_INVALID) == 0) {
    return false;
  }
  std::feclearexcept(FE_INVALID);
  return true;
}

using Pointers = std::array<char*, kMaxOperands>;

std::int64_t callLoop(const ForeignLoop& loop, Pointers operands, const std::int64_t* sizes,
                      const std::int64_t* steps) {
  takeInvalidFlag();
  loop.prepare();
  loop.function(operands.data(), sizes, steps, loop.data);
  const bool raised = loop.takeError();
  return (takeInvalidFlag() ? kLoopInvalid : kLoopOk) | (raised ? kLoopRaised : kLoopOk);
}

/// One run of a loop over a batch.
class Batch {
public:
  Batch(const ForeignLoop& loop, const std::int64_t* plan)
      : loop_(loop), operandCount_(static_cast<int>(plan[0])) {
    const std::int64_t rank = plan[1];
    const std::int64_t* shape = plan + 4;
    const std::int64_t* strides = shape + rank;
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      addAxis(shape[axis], strides + axis, rank);
    }
    if (rank_ == 0) {
      axes_[rank_++] = {.length = 1, .strides = {}};
    }
    const std::int64_t* core = strides + (operandCount_ * rank);
    std::copy_n(core, plan[2], sizes_.begin() + 1);
    std::copy_n(axes_[rank_ - 1].strides.begin(), operandCount_, steps_.begin());
    std::copy_n(core + plan[2], plan[3], steps_.begin() + operandCount_);
  }

  std::int64_t run(const Pointers& operands) {
    return isEmpty_ ? std::int64_t{kLoopOk} : runFrom(0, operands);
  }

private:
  struct Axis {
    std::int64_t length;
    std::array<std::int64_t, kMaxOperands> strides;
  };

  /// Merges axes where it can, as a loop may prepare a workspace or a table at every call.
  void addAxis(std::int64_t length, const std::int64_t* strides, std::int64_t gap) {
    isEmpty_ |= length == 0;
    if (length <= 1) {
      return;
    }
    Axis axis{.length = length, .strides = {}};
    bool merges = rank_ > 0;
    for (int i = 0; i < operandCount_; ++i) {
      axis.strides[i] = strides[i * gap];
      merges = merges && axes_[rank_ - 1].strides[i] == length * axis.strides[i];
    }
    if (merges) {
      axis.length *= axes_[--rank_].length;
    }
    axes_[rank_++] = axis;
  }

  std::int64_t runFrom(int depth, Pointers operands) {
    const Axis& axis = axes_[depth];
    const bool isInnermost = depth == rank_ - 1;
    if (isInnermost && loop_.shortcut == nullptr) {
      return runItems(operands, axis.length);
    }
    std::int64_t outcome = kLoopOk;
    for (std::int64_t i = 0; i < axis.length; ++i) {
      if (!isInnermost) {
        outcome |= runFrom(depth + 1, operands);
      } else if (!loop_.shortcut(operands.data(), &sizes_[1], &steps_[operandCount_])) {
        outcome |= runItems(operands, 1);
      }
      for (int operand = 0; operand < operandCount_; ++operand) {
        operands[operand] += axis.strides[operand];
      }
    }
    return outcome;
  }

  std::int64_t runItems(const Pointers& operands, std::int64_t count) {
    sizes_[0] = count;
    return callLoop(loop_, operands, sizes_.data(), steps_.data());
  }

  const ForeignLoop& loop_;
  int operandCount_;
  int rank_ = 0;
  bool isEmpty_ = false;
  std::array<Axis, kMaxAxes> axes_;
  std::array<std::int64_t, 1 + kMaxCoreWords> sizes_;
  std::array<std::int64_t, kMaxOperands + kMaxCoreWords> steps_;
};

} // namespace

bool registerLoop(std::int64_t key, const ForeignLoop& loop) {
  Slot& slot = slotOf(key);
  if (slot.key.load(std::memory_order_relaxed) != 0) {
    return slot.loop.function == loop.function && slot.loop.data == loop.data;
  }
  // A free slot must remain, to end every search.
  if (key == 0 || usedSlots + 1 == kSlots) {
    return false;
  }
  ++usedSlots;
  slot.loop = loop;
  slot.key.store(key, std::memory_order_release);
  return true;
}

const ForeignLoop& findLoop(std::int64_t key) {
  return slotOf(key).loop;
}

} // namespace mulga::runtime

using namespace mulga::runtime;

std::int64_t mulga_run_loop(Context* /*context*/, std::int64_t key, const std::int64_t* plan,
                            char* first, char* second, char* third, char* fourth, char* fifth,
                            char* sixth, char* seventh) {
  return Batch(findLoop(key), plan).run({first, second, third, fourth, fifth, sixth, seventh});
}

std::int64_t mulga_run_loop_once(Context* /*context*/, std::int64_t key, Word* cells,
                                 std::int64_t count) {
  static constexpr std::int64_t kOne = 1;
  static constexpr std::array<std::int64_t, kMaxOperands> kSteps{};
  Pointers operands{};
  for (std::int64_t i = 0; i < count; ++i) {
    operands[i] = reinterpret_cast<char*>(cells + (2 * i));
  }
  const ForeignLoop& loop = findLoop(key);
  loop.prepare();
  loop.function(operands.data(), &kOne, kSteps.data(), loop.data);
  return loop.takeError() ? kLoopRaised : kLoopOk;
}

std::int64_t mulga_matmul(Context* /*context*/, std::int64_t key, char* a, char* b, char* product,
                          std::int64_t rows, std::int64_t depth, std::int64_t columns,
                          std::int64_t aRowStep, std::int64_t aColumnStep, std::int64_t bRowStep,
                          std::int64_t bColumnStep, std::int64_t productRowStep,
                          std::int64_t productColumnStep) {
  const ForeignLoop& loop = findLoop(key);
  char* const operands[] = {a, b, product};
  const std::int64_t sizes[] = {1, rows, depth, columns};
  const std::int64_t steps[] = {
      0, 0, 0, aRowStep, aColumnStep, bRowStep, bColumnStep, productRowStep, productColumnStep};
  if (loop.shortcut != nullptr && loop.shortcut(operands, &sizes[1], &steps[3])) {
    return kLoopOk;
  }
  return callLoop(loop, {a, b, product}, sizes, steps);
}
