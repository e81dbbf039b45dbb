// The part of a thread's context that compiled code never reads.
#pragma once

#include "runtime/context.h"
#include "runtime/random.h"

namespace mulga::runtime {

class ChunkGenerators;

struct ThreadState {
  /// The number of live `InterruptScope`s. Only the thread itself writes it.
  std::atomic<std::int32_t> interruptScopes{0};
  /// Set on the main thread while the watcher is asleep or not running.
  std::atomic<bool> needsWatcher{false};

  /// 0 stands for `threadLimit()`.
  std::int64_t numThreads = 0;
  /// The iterations in each chunk of a `prange` loop, or 0 to go by their cost.
  std::int64_t chunkSize = 0;
  bool inParallelLoop = false;
  /// The failure flag of the loop that this thread shares with others. Nested loops run inline,
  /// so there is at most one.
  const std::atomic<bool>* loopFailed = nullptr;

  /// Not null in a parallel loop, where it stands in for every shared `np.random.Generator`.
  ChunkGenerators* chunkGenerators = nullptr;
  /// Where not null, these stand in for `streams`.
  std::array<ChunkStream*, kStreamCount> chunkStreams{};
  std::array<ThreadStream, kStreamCount> streams;
};

/// The calling thread's context, or null if it has never needed one.
Context* existingContext();

} // namespace mulga::runtime
