// Parallel loops: how a range is cut into chunks, and who runs them.
#pragma once

#include "runtime/context.h"

namespace mulga::runtime {

constexpr std::int64_t kMaxChunks = 256;
/// The cost of an iteration that holds a loop or a call, and so may take any time.
constexpr std::int64_t kUnknownCost = 0;

/// Compiled code fills this in as consecutive words.
struct ParallelLoop {
  Entry body;
  const Word* arguments;
  std::int64_t begin;
  std::int64_t end;
  /// Instructions per iteration, or `kUnknownCost`.
  std::int64_t cost;
  /// Bit `s` is set if the body may draw from `Stream(s)`. Each chunk then has its own stream,
  /// derived from the caller's and the chunk's number.
  std::int64_t streams;
  /// Room for `kMaxChunks * resultWords` words. Chunk `k` writes at `k * resultWords`.
  Word* results;
  std::int64_t resultWords;
  /// How many iterations the body runs side by side. It is slow on fewer.
  std::int64_t lanes = 1;
  /// Set by the runtime: the number of chunks, 0 for an empty range. It depends on the trip count
  /// and the code or the chunk size alone, so a reduction is the same for every thread count.
  std::int64_t chunks;
};

/// The most threads that a loop can use. By default, the CPUs in the affinity mask.
std::int64_t threadLimit();
/// Must not be called while a parallel loop runs.
void setThreadLimit(std::int64_t count);

/// As `mulga_parallel`, but with the given chunk size in place of the thread's.
Status runParallel(Context& context, ParallelLoop& loop, std::int64_t chunkSize);

} // namespace mulga::runtime

extern "C" {
/// Runs every chunk and returns when all have ended. The first failure stops the others, and its
/// payload and trace are moved to `context`.
mulga::runtime::Status mulga_parallel(mulga::runtime::Context* context,
                                      mulga::runtime::ParallelLoop* loop);
/// The number of threads that this thread's parallel loops use. Workers inherit it.
std::int64_t mulga_get_num_threads(mulga::runtime::Context* context);
/// Returns 0, and changes nothing, unless `count` is in `[1, threadLimit()]`.
std::int64_t mulga_set_num_threads(mulga::runtime::Context* context, std::int64_t count);
/// The iterations in each chunk of this thread's loops, or 0 to go by their cost. It is 0 in a
/// loop.
std::int64_t mulga_get_chunk_size(mulga::runtime::Context* context);
/// Returns the size that it replaces.
std::int64_t mulga_set_chunk_size(mulga::runtime::Context* context, std::int64_t size);
}
