// The process's worker threads, which one caller at a time can borrow.
#pragma once

#include "runtime/chunks.h"
#include "runtime/context.h"
#include "runtime/os.h"

namespace mulga::runtime {

/// A *team* is the caller, as member 0, and workers 1 and up. Joining is optional: a worker that
/// comes late finds the task closed, so the caller never waits for a thread to wake.
///
/// A pool is never destroyed, so the process may exit with work in flight.
class Pool {
public:
  using Task = void (*)(void* data, Context& context, std::int64_t member);

  /// Returns null if the pool is in use.
  static Pool* tryAcquire();
  void release() { busy_.store(false, std::memory_order_release); }

  /// Starts workers as needed. Returns the size of team that is possible, at most `wanted`.
  std::int64_t reserve(std::int64_t wanted);
  /// Lets each worker of the team run `task` once.
  void open(std::int64_t teamSize, Task task, void* data);
  /// Admits no more workers. Returns true once all that joined have left, or false after a few
  /// milliseconds, so that the caller can poll and try again.
  bool close();

  /// Sets the `attention` of the team's workers. Any member may call it.
  void alertWorkers();
  Share& share(std::int64_t member) { return shares_[member]; }

private:
  struct alignas(kCacheLineBytes) Worker {
    Futex parked{0};
    std::atomic<Context*> context{nullptr};
    Pool* pool = nullptr;
    std::int64_t member = 0;
    BackgroundThread thread;
  };

  struct Invitation {
    std::uint64_t serial : 48;
    std::uint64_t teamSize : 16;
  };

  static void beforeFork();
  static void afterForkInParent();
  static void afterForkInChild();
  static const int forkHandlers;

  void work(Worker& worker);
  void awaitInvitation(Worker& worker, std::uint64_t lastSerial);
  std::uint64_t join(Worker& worker, Context& context);
  void leave();
  void wake(Worker& worker);
  void wakeChildren(std::int64_t member, std::int64_t teamSize);
  void stopWorkers();

  // Each group has its own cache line: the caller's, the one that idle workers spin on, and the
  // one that they write as they come and go.
  alignas(kCacheLineBytes) std::atomic<bool> busy_{false};
  std::int64_t maxTeamSize_ = 1;

  alignas(kCacheLineBytes) std::atomic<Invitation> invitation_{};
  std::atomic<bool> stopping_{false};

  /// The number of workers in the task, and two flags.
  alignas(kCacheLineBytes) Futex door_{0};
  /// Workers read these only while they are inside.
  std::uint64_t serial_ = 0;
  Task task_ = nullptr;
  void* data_ = nullptr;

  std::array<Share, kMaxChunks> shares_;
  /// Indexed by member, so the first is unused.
  std::array<Worker, kMaxChunks> workers_;
};

} // namespace mulga::runtime
