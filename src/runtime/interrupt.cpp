// `InterruptScope` has no fence, so the watcher can go to sleep just as the main thread enters
// compiled code, with neither seeing the other's store. No wake-up is lost, because the watcher
// always sets `attention` as it leaves: the first poll after that brings it back.
#include "runtime/interrupt.h"

#include "runtime/os.h"

#include <mutex>
#include <utility>

namespace mulga::runtime {
namespace {

/// Well inside the 0.2 s in which Ctrl-C must act.
constexpr std::chrono::milliseconds kTick{40};
/// The watcher sleeps after finding the main thread outside compiled code this often in a row.
constexpr int kIdleTicks = 12;
/// Mostly for the thread-local storage of the process's libraries, which comes out of the stack.
constexpr std::size_t kWatcherStackBytes = 1 << 20;

enum Mode : std::uint32_t { kTicking, kAsleep, kStopping };

/// Guards `watcher` and changes of `mainContext`. The watcher's own thread never takes it.
constinit std::mutex control;
constinit BackgroundThread watcher;
constinit Futex mode{kTicking};
constinit std::atomic<Context*> mainContext{nullptr};

void leaveUnwatched(Context& main) {
  main.state->needsWatcher.store(true);
  main.attention.store(1);
}

void sleepUntilNeeded(Context& main) {
  if (std::uint32_t ticking = kTicking; mode.compare_exchange_strong(ticking, kAsleep)) {
    leaveUnwatched(main);
    while (mode.load() == kAsleep) {
      futexWait(mode, kAsleep);
    }
  }
}

void watch(void* context) {
  Context& main = *static_cast<Context*>(context);
  for (int idleTicks = 0; mode.load() != kStopping;) {
    futexWait(mode, kTicking, kTick);
    if (main.state->interruptScopes.load(std::memory_order_relaxed) > 0) {
      main.attention.store(1);
      idleTicks = 0;
    } else if (++idleTicks == kIdleTicks) {
      sleepUntilNeeded(main);
      idleTicks = 0;
    }
  }
}

/// Needs `control`.
void stopWatcher() {
  if (watcher.started()) {
    mode.store(kStopping);
    futexWakeOne(mode);
    watcher.join();
    leaveUnwatched(*mainContext.load());
  }
}

/// Needs `control`.
void setMainContext(Context* context) {
  stopWatcher();
  if (Context* previous = mainContext.exchange(context)) {
    previous->state->needsWatcher.store(false);
  }
  if (context) {
    context->state->needsWatcher.store(true);
  }
}

/// CPython warns when a process with several threads forks, and counts them just afterwards. So
/// the watcher stays away until the main thread next asks for it.
void beforeFork() {
  control.lock();
  stopWatcher();
}

void afterForkInParent() {
  control.unlock();
}

void afterForkInChild() {
  Context* context = existingContext();
  setMainContext(context);
  if (context) {
    leaveUnwatched(*context);
  }
  control.unlock();
}

[[maybe_unused]] const int forkHandlers =
    pthread_atfork(beforeFork, afterForkInParent, afterForkInChild);

bool isCancelled(const ThreadState& state) {
  return state.loopFailed && state.loopFailed->load();
}

Status checkSignals(Context& main) {
  ThreadState& state = *main.state;
  if (state.needsWatcher.load() && state.interruptScopes.load(std::memory_order_relaxed) > 0) {
    InterruptScope::wakeWatcher(state);
  }
  if (!hostHooks().checkSignals) {
    return kOk;
  }
  // A handler may call compiled code, which is no part of the loop and must not be cancelled.
  const std::atomic<bool>* loopFailed = std::exchange(state.loopFailed, nullptr);
  const Status status = hostHooks().checkSignals(&main);
  state.loopFailed = loopFailed;
  return status == kOk && isCancelled(state) ? kCancelled : status;
}

} // namespace

void InterruptScope::wakeWatcher(ThreadState& state) {
  const std::scoped_lock lock(control);
  if (!state.needsWatcher.exchange(false)) {
    return;
  }
  mode.store(kTicking);
  if (watcher.started()) {
    futexWakeOne(mode);
  } else {
    watcher.start("mulga-watcher", kWatcherStackBytes, watch, mainContext.load());
  }
}

void markMainThread(Context& context) {
  const std::scoped_lock lock(control);
  setMainContext(&context);
}

void noteThreadStart(Context& context) {
  if (isFirstThread()) {
    const std::scoped_lock lock(control);
    if (!mainContext.load()) {
      setMainContext(&context);
    }
  }
}

void noteThreadEnd(Context& context) {
  // Workers must not take the lock: they are joined before a fork, when it may be held.
  if (mainContext.load() == &context) {
    const std::scoped_lock lock(control);
    if (mainContext.load() == &context) {
      setMainContext(nullptr);
    }
  }
}

} // namespace mulga::runtime

using namespace mulga::runtime;

Status mulga_poll(Context* context) {
  context->attention.exchange(0);
  if (isCancelled(*context->state)) {
    return kCancelled;
  }
  return context == mainContext.load() ? checkSignals(*context) : kOk;
}
