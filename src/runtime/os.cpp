#include "runtime/os.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <linux/futex.h>
#include <optional>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace mulga::runtime {
namespace {

constexpr std::uintptr_t kPageBytes = 4096;
/// What an unlimited stack may grow to: runaway recursion must raise before memory runs out.
constexpr std::size_t kMaxFirstStackBytes = std::size_t{1} << 30;
/// Assumed to be left when the system won't say.
constexpr std::size_t kGuessedStackBytes = 256 << 10;
/// The most CPUs that Linux can be configured for.
constexpr int kMaxCpus = 8192;
/// A debugger can keep an ended thread around for any length of time.
constexpr std::chrono::milliseconds kMaxReapWait{20};

pid_t currentThreadId() {
  return static_cast<pid_t>(syscall(SYS_gettid));
}

/// Avoids glibc's way, which parses /proc/self/maps. The kernel puts the program's name at the very
/// top of the first stack, and counts the limit from there.
std::optional<StackBounds> firstStack(std::uintptr_t here) {
  const std::uintptr_t name = getauxval(AT_EXECFN);
  rlimit limit{};
  if (name < here || getrlimit(RLIMIT_STACK, &limit) != 0) {
    return std::nullopt;
  }
  const std::uintptr_t nameEnd = name + std::strlen(reinterpret_cast<const char*>(name));
  const std::uintptr_t top = (nameEnd + sizeof(void*)) / kPageBytes * kPageBytes + kPageBytes;
  const std::size_t size = std::min<rlim_t>(limit.rlim_cur, kMaxFirstStackBytes);
  // A child that was forked by another thread is still on that thread's stack.
  if (top - here >= size) {
    return std::nullopt;
  }
  return StackBounds{top - size, size};
}

std::optional<StackBounds> threadStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
    return std::nullopt;
  }
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return StackBounds{reinterpret_cast<std::uintptr_t>(lowest), size};
}

/// Faults stay unblocked: a blocked one kills the process without running the crash reporter.
sigset_t asynchronousSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigdelset(&signals, fault);
  }
  return signals;
}

} // namespace

void futexWait(Futex& futex, std::uint32_t expected) {
  syscall(SYS_futex, &futex, FUTEX_WAIT_PRIVATE, expected, nullptr);
}

void futexWait(Futex& futex, std::uint32_t expected, std::chrono::nanoseconds timeout) {
  const timespec time{timeout.count() / std::nano::den, timeout.count() % std::nano::den};
  syscall(SYS_futex, &futex, FUTEX_WAIT_PRIVATE, expected, &time);
}

void futexWakeOne(Futex& futex) {
  syscall(SYS_futex, &futex, FUTEX_WAKE_PRIVATE, 1);
}

bool BackgroundThread::start(const char* name, std::size_t stackBytes, void (*run)(void*),
                             void* argument) {
  name_ = name;
  run_ = run;
  argument_ = argument;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  // The thread inherits the mask, so there is no moment at which it could take a signal.
  const sigset_t blocked = asynchronousSignals();
  sigset_t previous;
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  if (pthread_create(&handle_, &attributes, enter, this) != 0) {
    run_ = nullptr;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  return started();
}

void* BackgroundThread::enter(void* self) {
  auto& thread = *static_cast<BackgroundThread*>(self);
  thread.id_ = currentThreadId();
  pthread_setname_np(pthread_self(), thread.name_);
  thread.run_(thread.argument_);
  return nullptr;
}

void BackgroundThread::join() {
  pthread_join(handle_, nullptr);
  run_ = nullptr;
  // The join returns a little before the thread leaves the count that CPython reads after a fork.
  const auto deadline = std::chrono::steady_clock::now() + kMaxReapWait;
  while (syscall(SYS_tgkill, getpid(), id_, 0) == 0 &&
         std::chrono::steady_clock::now() < deadline) {
    sched_yield();
  }
}

void ThreadExitHook::arm(void* argument) {
  // No lock or static guard here: a fork could leave it held.
  if (pthread_key_t key; key_.load() == kNoKey && pthread_key_create(&key, run_) == 0) {
    if (pthread_key_t none = kNoKey; !key_.compare_exchange_strong(none, key)) {
      pthread_key_delete(key);
    }
  }
  if (const pthread_key_t key = key_.load(); key != kNoKey) {
    pthread_setspecific(key, argument);
  }
}

StackBounds currentStack() {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::optional<StackBounds> stack = isFirstThread() ? firstStack(here) : std::nullopt;
  if (!stack) {
    stack = threadStack();
  }
  return stack.value_or(StackBounds{here - kGuessedStackBytes, kGuessedStackBytes});
}

bool isFirstThread() {
  return currentThreadId() == getpid();
}

std::int64_t availableCpus() {
  cpu_set_t mask[kMaxCpus / CPU_SETSIZE];
  if (sched_getaffinity(0, sizeof mask, mask) != 0) {
    return std::max(1L, sysconf(_SC_NPROCESSORS_ONLN));
  }
  return CPU_COUNT_S(sizeof mask, mask);
}

void fillWithEntropy(std::span<std::uint32_t> words) {
  if (getrandom(words.data(), words.size_bytes(), GRND_NONBLOCK) ==
      static_cast<ssize_t>(words.size_bytes())) {
    return;
  }
  // Some sandboxes refuse the call. Threads and processes must still differ.
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    words[i] = static_cast<std::uint32_t>(i % 2 == 0 ? now : currentThreadId());
  }
}

void adviseHugePages(void* data, std::size_t bytes) {
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data) % kPageBytes;
  madvise(static_cast<char*>(data) + skipped, bytes - skipped, MADV_HUGEPAGE);
}

} // namespace mulga::runtime
