#include "runtime/pool.h"

#include <new>
#include <thread>

namespace mulga::runtime {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kWorkerStackBytes = 8 << 20;
/// Long enough to bridge the Python code between two parallel loops.
constexpr auto kSpinTime = 200us;
/// From here on a spinning thread offers its CPU, in case there are more threads than CPUs.
constexpr auto kYieldTime = 10us;
constexpr int kSpinsPerClockRead = 32;
/// How long a sleeping caller goes without polling.
constexpr auto kPollInterval = 10ms;
/// Parked workers are woken along a tree, since each wake-up is a system call.
constexpr std::int64_t kWakeFanOut = 4;

constexpr std::uint32_t kDoorOpen = 1U << 31;
constexpr std::uint32_t kCallerAsleep = 1U << 30;

constinit std::atomic<Pool*> processPool{nullptr};
constinit thread_local Pool* heldForFork = nullptr;

/// Returns false if `ready` stayed false for `kSpinTime`.
template <typename Predicate>
bool spinUntil(Predicate ready) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point start{};;) {
    for (int spin = 0; spin < kSpinsPerClockRead; ++spin) {
      if (ready()) {
        return true;
      }
      relaxCpu();
    }
    const Clock::time_point now = Clock::now();
    if (start == Clock::time_point{}) {
      start = now;
    } else if (now - start > kSpinTime) {
      return false;
    } else if (now - start > kYieldTime) {
      std::this_thread::yield();
    }
  }
}

Pool* findOrMakePool() {
  Pool* pool = processPool.load(std::memory_order_acquire);
  if (pool) {
    return pool;
  }
  Pool* fresh = new (std::nothrow) Pool;
  if (processPool.compare_exchange_strong(pool, fresh)) {
    return fresh;
  }
  delete fresh;
  return pool;
}

} // namespace

Pool* Pool::tryAcquire() {
  Pool* pool = findOrMakePool();
  return pool && !pool->busy_.exchange(true, std::memory_order_acquire) ? pool : nullptr;
}

std::int64_t Pool::reserve(std::int64_t wanted) {
  const auto run = [](void* pointer) {
    auto* worker = static_cast<Worker*>(pointer);
    worker->pool->work(*worker);
  };
  for (; maxTeamSize_ < wanted; ++maxTeamSize_) {
    Worker& worker = workers_[maxTeamSize_];
    worker.pool = this;
    worker.member = maxTeamSize_;
    if (!worker.thread.start("mulga-worker", kWorkerStackBytes, run, &worker)) {
      return maxTeamSize_;
    }
  }
  return wanted;
}

void Pool::open(std::int64_t teamSize, Task task, void* data) {
  task_ = task;
  data_ = data;
  ++serial_;
  door_.fetch_or(kDoorOpen);
  invitation_.store({serial_, static_cast<std::uint16_t>(teamSize)});
  wakeChildren(0, teamSize);
}

bool Pool::close() {
  if (door_.fetch_and(~kDoorOpen) == kDoorOpen || spinUntil([&] { return door_.load() == 0; })) {
    return true;
  }
  if (const std::uint32_t inside = door_.fetch_or(kCallerAsleep); inside != 0) {
    futexWait(door_, inside | kCallerAsleep, kPollInterval);
  }
  return door_.fetch_and(~kCallerAsleep) == kCallerAsleep;
}

void Pool::alertWorkers() {
  const std::int64_t teamSize = invitation_.load().teamSize;
  for (std::int64_t member = 1; member < teamSize; ++member) {
    if (Context* context = workers_[member].context.load()) {
      context->attention.store(1);
    }
  }
}

void Pool::work(Worker& worker) {
  Context& context = currentContext();
  worker.context.store(&context);
  for (std::uint64_t lastSerial = 0;;) {
    awaitInvitation(worker, lastSerial);
    if (stopping_.load()) {
      break;
    }
    lastSerial = join(worker, context);
  }
  worker.context.store(nullptr);
}

void Pool::awaitInvitation(Worker& worker, std::uint64_t lastSerial) {
  const auto ready = [&] {
    const Invitation invitation = invitation_.load();
    return (invitation.serial != lastSerial && worker.member < invitation.teamSize) ||
           stopping_.load();
  };
  while (!spinUntil(ready)) {
    worker.parked.store(1);
    if (!ready()) {
      futexWait(worker.parked, 1);
    }
    worker.parked.store(0);
  }
}

/// Runs the task if it is still open. Returns the serial of the invitation that this answers.
std::uint64_t Pool::join(Worker& worker, Context& context) {
  const Invitation invitation = invitation_.load();
  if (worker.member < invitation.teamSize) {
    wakeChildren(worker.member, invitation.teamSize);
    // By now the door may be open for a later task, with another team.
    const bool entered = (door_.fetch_add(1) & kDoorOpen) != 0;
    if (entered && serial_ == invitation.serial) {
      task_(data_, context, worker.member);
    }
    leave();
  }
  return invitation.serial;
}

void Pool::leave() {
  if (door_.fetch_sub(1) == (kCallerAsleep | 1)) {
    futexWakeOne(door_);
  }
}

void Pool::wake(Worker& worker) {
  if (worker.parked.load() != 0 && worker.parked.exchange(0) != 0) {
    futexWakeOne(worker.parked);
  }
}

void Pool::wakeChildren(std::int64_t member, std::int64_t teamSize) {
  const std::int64_t first = member * kWakeFanOut + 1;
  for (std::int64_t child = first; child < std::min(first + kWakeFanOut, teamSize); ++child) {
    wake(workers_[child]);
  }
}

void Pool::stopWorkers() {
  stopping_.store(true);
  for (std::int64_t member = 1; member < maxTeamSize_; ++member) {
    wake(workers_[member]);
  }
  for (; maxTeamSize_ > 1; --maxTeamSize_) {
    workers_[maxTeamSize_ - 1].thread.join();
  }
  stopping_.store(false);
}

/// Idle workers would make CPython warn that a process with several threads has forked. Busy ones
/// are left alone: their loop may take any time, or be waiting for the thread that forks.
void Pool::beforeFork() {
  heldForFork = processPool.load() ? tryAcquire() : nullptr;
  if (heldForFork) {
    heldForFork->stopWorkers();
  }
}

void Pool::afterForkInParent() {
  if (heldForFork) {
    heldForFork->release();
  }
}

void Pool::afterForkInChild() {
  if (heldForFork) {
    heldForFork->release();
  } else if (Pool* abandoned = processPool.exchange(nullptr)) {
    // Its workers do not exist here. If this thread is their caller, it must not wait for them.
    abandoned->door_.store(0);
  }
}

const int Pool::forkHandlers = pthread_atfork(beforeFork, afterForkInParent, afterForkInChild);

} // namespace mulga::runtime
