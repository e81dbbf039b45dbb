// For tests that fork or wait.
#pragma once

#include <chrono>
#include <filesystem>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

/// Only reached when a test is failing.
constexpr std::chrono::seconds kPatience{20};

template <typename Predicate>
bool eventually(Predicate holds) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

template <typename Predicate>
bool holdsInChild(Predicate holds) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kPatience.count());
    _exit(holds() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

#ifdef __SANITIZE_THREAD__
constexpr std::ptrdiff_t kSanitizerThreads = 1;
#else
constexpr std::ptrdiff_t kSanitizerThreads = 0;
#endif

inline std::ptrdiff_t processThreads() {
  const std::filesystem::directory_iterator threads("/proc/self/task");
  return std::distance(threads, {}) - kSanitizerThreads;
}
