// Stopping compiled code early: for Ctrl-C, and when another thread's chunk has failed.
//
// We install no signal handler, since hosts such as IPython replace them. Instead a watcher thread
// sets the main thread's `attention` at intervals, and the host then looks for pending signals.
#pragma once

#include "runtime/context.h"
#include "runtime/thread_state.h"

namespace mulga::runtime {

/// Names the calling thread, whose context this is, as the one that handles signals. By default it
/// is the process's first thread; in a forked child, the thread that forked.
void markMainThread(Context& context);

/// Keeps the watcher going while the main thread runs compiled code. May nest, and has no effect
/// on other threads.
class InterruptScope {
public:
  explicit InterruptScope(Context& context) : state_(*context.state) {
    add(1);
    if (state_.needsWatcher.load(std::memory_order_relaxed)) [[unlikely]] {
      wakeWatcher(state_);
    }
  }
  ~InterruptScope() { add(-1); }
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

  /// The slow path, which `mulga_poll` shares.
  static void wakeWatcher(ThreadState& state);

private:
  void add(std::int32_t step) {
    auto& scopes = state_.interruptScopes;
    scopes.store(scopes.load(std::memory_order_relaxed) + step, std::memory_order_relaxed);
  }

  ThreadState& state_;
};

/// For the code that makes and frees contexts.
void noteThreadStart(Context& context);
void noteThreadEnd(Context& context);

} // namespace mulga::runtime

extern "C" {
/// Clears `attention`. Returns `kCancelled` if a parallel loop that this thread works for has
/// failed; otherwise, on the main thread, what the host's signal handlers give.
mulga::runtime::Status mulga_poll(mulga::runtime::Context* context);
}
