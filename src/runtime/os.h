// What the runtime needs from the operating system.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <pthread.h>
#include <span>
#include <sys/types.h>

namespace mulga::runtime {

constexpr std::size_t kCacheLineBytes = 64;

using Futex = std::atomic<std::uint32_t>;

/// Sleeps if `futex` holds `expected`. May return early for no reason.
void futexWait(Futex& futex, std::uint32_t expected);
void futexWait(Futex& futex, std::uint32_t expected, std::chrono::nanoseconds timeout);
void futexWakeOne(Futex& futex);

/// One step of a busy wait.
inline void relaxCpu() {
  __builtin_ia32_pause();
}

/// A thread that takes no asynchronous signal. It has no destructor, so the process may exit while
/// it runs.
class BackgroundThread {
public:
  /// Returns false if the system has no thread to give.
  bool start(const char* name, std::size_t stackBytes, void (*run)(void*), void* argument);
  /// Returns once the kernel no longer counts the thread as part of the process.
  void join();
  [[nodiscard]] bool started() const { return run_ != nullptr; }

private:
  static void* enter(void* self);

  pthread_t handle_{};
  pid_t id_ = 0;
  const char* name_ = nullptr;
  void (*run_)(void*) = nullptr;
  void* argument_ = nullptr;
};

/// Calls a function when a thread ends, though not when the process does.
class ThreadExitHook {
public:
  explicit constexpr ThreadExitHook(void (*run)(void*)) : run_(run) {}
  /// Sets the argument for the calling thread.
  void arm(void* argument);

private:
  static constexpr pthread_key_t kNoKey = ~pthread_key_t{0};

  void (*run_)(void*);
  std::atomic<pthread_key_t> key_{kNoKey};
};

struct StackBounds {
  std::uintptr_t lowest;
  std::size_t size;
};

/// The part of the calling thread's stack that is safe to use.
StackBounds currentStack();

/// Whether the calling thread's id is the process's.
bool isFirstThread();

/// The number of CPUs in the affinity mask.
std::int64_t availableCpus();

void fillWithEntropy(std::span<std::uint32_t> words);

/// Asks for huge pages under the whole pages of a range.
void adviseHugePages(void* data, std::size_t bytes);

} // namespace mulga::runtime
