#include "runtime/kernel_blocks.h"

#include "runtime/kernel_races.h"
#include "runtime/kernel_warps.h"
#include "runtime/memory.h"
#include "runtime/parallel.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace mulga::runtime {
namespace {

/// A block in which the same number of threads have spun so often probably waits for another.
constexpr int kTurnsBeforeParking = 128;
/// It may just have a long loop, so such blocks may not hold more memory than this.
constexpr std::int64_t kMostParkedBytes = std::int64_t{1} << 28;
constexpr std::int32_t kNoRegion = std::numeric_limits<std::int32_t>::max();

} // namespace

/// Schedules the threads of one block. Those with the earliest region run first, which brings
/// threads that have parted together again.
struct Scheduler {
  Scheduler(Grid& grid, BlockFrame& frame);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() { mulga_release(&frame); }

  void start(std::int64_t number);
  std::int64_t next(Context& context);
  void passBarrier(Wait wait);

  Grid& grid;
  BlockFrame& frame;
  const int threads;
  std::optional<RaceDetector> races;
  bool isAtGridBarrier = false;

private:
  [[nodiscard]] bool waits(int thread) const {
    return frame.place[thread] >= 0 && !isReleased_[thread];
  }
  [[nodiscard]] Wait waitOf(int thread) const;
  std::int32_t runEarliest();
  bool meetInWarps();
  bool meetInWarp(int first);
  bool answerActiveMask(int first, std::uint32_t live);
  void release(int first, std::uint32_t lanes, Wait wait);
  int releaseSpinners();
  [[nodiscard]] int findApartFrom(int thread) const;

  /// Whether what the thread waited for has happened.
  BlockFrame::PerThread<bool> isReleased_{};
  int spinners_ = 0;
  int turns_ = 0;
};

class Grid {
public:
  Grid(const Wait* waits, std::int64_t threads, std::int64_t frameBytes, std::int64_t watchedBytes)
      : waits(waits), threads(static_cast<int>(threads)), frameBytes(frameBytes),
        watchedBytes(watchedBytes), spare_(threadLimit()) {}

  Scheduler* open(const Context& context, std::int64_t item) {
    if (!round_.empty()) {
      return round_[item];
    }
    Scheduler*& block = spare_[context.threadId];
    block = block != nullptr ? block : make();
    if (block != nullptr) {
      block->start(item);
    }
    return block;
  }

  /// Returns whether it did.
  bool park(const Context& context, Scheduler& block) {
    const std::scoped_lock lock(mutex_);
    if (!block.isAtGridBarrier && round_.empty() &&
        std::ssize(parked_) * frameBytes > kMostParkedBytes) {
      return false;
    }
    parked_.push_back(&block);
    spare_[context.threadId] = nullptr;
    return true;
  }

  std::int64_t startRound() {
    round_ = std::exchange(parked_, {});
    std::ranges::sort(round_, {}, [](const Scheduler* block) { return block->frame.number; });
    if (std::ranges::all_of(round_, &Scheduler::isAtGridBarrier)) {
      for (Scheduler* block : round_) {
        block->passBarrier(Wait::GridBarrier);
      }
    }
    return std::ssize(round_);
  }

  const Wait* const waits;
  const int threads;
  const std::int64_t frameBytes;
  const std::int64_t watchedBytes;

private:
  Scheduler* make() {
    auto* frame = static_cast<BlockFrame*>(mulga_allocate(frameBytes, 0));
    if (frame == nullptr) {
      return nullptr;
    }
    auto block = std::make_unique<Scheduler>(*this, *frame);
    const std::scoped_lock lock(mutex_);
    return blocks_.emplace_back(std::move(block)).get();
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Scheduler>> blocks_;
  /// By worker, what it uses for one block after another.
  std::vector<Scheduler*> spare_;
  std::vector<Scheduler*> parked_;
  /// Empty in the first round.
  std::vector<Scheduler*> round_;
};

static_assert(sizeof(Grid) <= kGridBytes);

Scheduler::Scheduler(Grid& grid, BlockFrame& frame)
    : grid(grid), frame(frame), threads(grid.threads) {
  frame.scheduler = this;
  if (grid.watchedBytes > 0) {
    races.emplace(grid.watchedBytes, threads);
  }
}

void Scheduler::start(std::int64_t number) {
  frame.number = number;
  std::fill_n(frame.place.begin(), threads, 0);
  turns_ = 0;
  if (races) {
    races->noteBarrier();
  }
}

Wait Scheduler::waitOf(int thread) const {
  return grid.waits[frame.place[thread]];
}

std::int32_t Scheduler::runEarliest() {
  const auto isReady = [&](int thread) {
    return frame.place[thread] >= 0 && (isReleased_[thread] || waitOf(thread) == Wait::Nothing);
  };
  std::int32_t earliest = kNoRegion;
  for (int thread = 0; thread < threads; ++thread) {
    earliest = isReady(thread) ? std::min(earliest, frame.place[thread]) : earliest;
  }
  for (int thread = 0; thread < threads && earliest != kNoRegion; ++thread) {
    if (frame.place[thread] == earliest && isReady(thread)) {
      frame.place[thread] = kThreadRuns;
      isReleased_[thread] = false;
    }
  }
  return earliest;
}

void Scheduler::release(int first, std::uint32_t lanes, Wait wait) {
  exchangeInWarp(frame, first, lanes, wait);
  if (races && wait == Wait::WarpSync) {
    races->noteWarpSync(first, lanes);
  }
  for (; lanes != 0; lanes &= lanes - 1) {
    isReleased_[first + std::countr_zero(lanes)] = true;
  }
}

/// Lanes meet if they have one mask and one kind of operation, even at different places.
bool Scheduler::meetInWarp(int first) {
  const std::uint32_t live = liveLanes(frame, first, threads);
  bool hasMet = false;
  for (std::uint32_t rest = live; rest != 0;) {
    const int thread = first + std::countr_zero(rest);
    const Wait wait = waitOf(thread);
    std::uint32_t group = rest & -rest;
    if (wait >= Wait::WarpSync && wait != Wait::ActiveMask) {
      for (std::uint32_t others = rest; others != 0; others &= others - 1) {
        const int other = first + std::countr_zero(others);
        const bool agrees = waitOf(other) == wait && frame.mask[other] == frame.mask[thread];
        group |= agrees ? others & -others : 0;
      }
      if ((frame.mask[thread] & live & ~group) == 0) {
        release(first, group, wait);
        hasMet = true;
      }
    }
    rest &= ~group;
  }
  return hasMet || answerActiveMask(first, live);
}

/// Only the lanes that are furthest behind get their answer, so that they may catch up.
bool Scheduler::answerActiveMask(int first, std::uint32_t live) {
  std::int32_t earliest = kNoRegion;
  std::uint32_t group = 0;
  for (; live != 0; live &= live - 1) {
    const int thread = first + std::countr_zero(live);
    if (waitOf(thread) == Wait::ActiveMask && frame.place[thread] <= earliest) {
      group = (frame.place[thread] == earliest ? group : 0) | (live & -live);
      earliest = frame.place[thread];
    }
  }
  release(first, group, Wait::ActiveMask);
  return group != 0;
}

bool Scheduler::meetInWarps() {
  bool hasMet = false;
  for (int first = 0; first < threads; first += kWarpSize) {
    hasMet = meetInWarp(first) || hasMet;
  }
  return hasMet;
}

int Scheduler::releaseSpinners() {
  int count = 0;
  for (int thread = 0; thread < threads; ++thread) {
    if (waits(thread) && waitOf(thread) == Wait::Turn) {
      isReleased_[thread] = true;
      ++count;
    }
  }
  return count;
}

/// A live thread that keeps this one waiting, or -1.
int Scheduler::findApartFrom(int thread) const {
  const bool isInWarp = waitOf(thread) >= Wait::WarpSync;
  for (int other = 0; other < threads; ++other) {
    const bool isAwaited = !isInWarp || (other / kWarpSize == thread / kWarpSize &&
                                         ((frame.mask[thread] >> (other % kWarpSize)) & 1) != 0);
    if (waits(other) && isAwaited &&
        (isInWarp ? waitOf(other) != waitOf(thread) || frame.mask[other] != frame.mask[thread]
                  : frame.place[other] != frame.place[thread])) {
      return other;
    }
  }
  return -1;
}

void Scheduler::passBarrier(Wait wait) {
  if (wait != Wait::Barrier && wait != Wait::GridBarrier) {
    reduceInBlock(frame, threads, wait);
  }
  if (races) {
    races->noteBarrier();
  }
  for (int thread = 0; thread < threads; ++thread) {
    isReleased_[thread] = frame.place[thread] >= 0;
  }
  isAtGridBarrier = false;
  turns_ = 0;
}

std::int64_t Scheduler::next(Context& context) {
  for (;;) {
    if (const std::int32_t region = runEarliest(); region != kNoRegion) {
      return region;
    }
    if (meetInWarps()) {
      continue;
    }
    if (const int spinners = releaseSpinners(); spinners > 0) {
      turns_ = std::exchange(spinners_, spinners) == spinners ? turns_ + 1 : 1;
      if (turns_ % kTurnsBeforeParking == 0 && grid.park(context, *this)) {
        return kLeaveBlock;
      }
      continue;
    }
    int thread = 0;
    while (thread < threads && !waits(thread)) {
      ++thread;
    }
    if (thread == threads) {
      return kLeaveBlock;
    }
    if (const int other = findApartFrom(thread); other >= 0) {
      frame.fault = conflict(thread, frame.place[thread], other, frame.place[other]);
      return kBlockIsStuck;
    }
    if (waitOf(thread) == Wait::GridBarrier) {
      isAtGridBarrier = true;
      grid.park(context, *this);
      return kLeaveBlock;
    }
    passBarrier(waitOf(thread));
  }
}

} // namespace mulga::runtime

using namespace mulga::runtime;

void mulga_grid_start(Context* /*context*/, void* buffer, const Wait* waits, std::int64_t threads,
                      std::int64_t frameBytes, std::int64_t watchedBytes) {
  new (buffer) Grid(waits, threads, frameBytes, watchedBytes);
  setDestructor(buffer, [](void* grid) { static_cast<Grid*>(grid)->~Grid(); });
}

std::int64_t mulga_grid_next_round(Context* /*context*/, Grid* grid) {
  return grid->startRound();
}

BlockFrame* mulga_block_open(Context* context, Grid* grid, std::int64_t item) {
  try {
    const Scheduler* block = grid->open(*context, item);
    return block != nullptr ? &block->frame : nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

std::int64_t mulga_block_next(Context* context, BlockFrame* frame) {
  return frame->scheduler->next(*context);
}

void mulga_block_meet(Context* /*context*/, BlockFrame* frame, std::int64_t wait) {
  const int threads = frame->scheduler->threads;
  const auto kind = static_cast<Wait>(wait);
  if (kind < Wait::WarpSync) {
    reduceInBlock(*frame, threads, kind);
    return;
  }
  for (int first = 0; first < threads; first += kWarpSize) {
    exchangeInWarp(*frame, first, liveLanes(*frame, first, threads), kind);
  }
}

std::int64_t mulga_block_lives(Context* /*context*/, BlockFrame* frame) {
  const auto isLive = [](std::int32_t place) { return place != kThreadReturned; };
  const auto* places = frame->place.data();
  return std::any_of(places, places + frame->scheduler->threads, isLive) ? 1 : 0;
}

std::int64_t mulga_block_access(Context* /*context*/, BlockFrame* frame, std::int64_t thread,
                                const char* address, std::int64_t bytes, std::int64_t isWrite,
                                std::int64_t access) {
  std::optional<RaceDetector>& races = frame->scheduler->races;
  const auto offset = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) -
                                                reinterpret_cast<std::uintptr_t>(frame + 1));
  return races ? races->noteAccess(static_cast<int>(thread), offset, bytes, isWrite != 0,
                                   static_cast<std::int32_t>(access))
               : 0;
}

void mulga_block_order(Context* /*context*/, BlockFrame* frame, std::int64_t thread,
                       std::int64_t isFence) {
  if (std::optional<RaceDetector>& races = frame->scheduler->races; races && isFence != 0) {
    races->noteFence(static_cast<int>(thread));
  } else if (races) {
    races->noteAtomic(static_cast<int>(thread));
  }
}
