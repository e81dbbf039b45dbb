#include "runtime/parallel.h"

#include "runtime/chunks.h"
#include "runtime/interrupt.h"
#include "runtime/memory.h"
#include "runtime/pool.h"
#include "runtime/random.h"
#include "runtime/random_bit_generators.h"
#include "runtime/thread_state.h"

#include <mutex>
#include <utility>
#include <vector>

namespace mulga::runtime {
namespace {

/// 0 until it is first needed.
constinit std::atomic<std::int64_t> configuredLimit{0};

Status pollIfAsked(Context& context) {
  return context.attention.load(std::memory_order_relaxed) != 0 ? mulga_poll(&context) : kOk;
}

/// Everything that decides what a chunk computes, whichever thread runs it.
struct Plan {
  ParallelLoop loop;
  Partition partition;
  StreamKeys keys;
  GeneratorKeys* generatorKeys;
  std::int64_t numThreads;
};

/// One thread's part in a loop. Leaves the thread's own settings and streams as it found them.
class ChunkRunner {
public:
  ChunkRunner(Context& context, const Plan& plan)
      : context_(context), plan_(plan), random_(context, plan.loop.streams, plan.keys),
        generators_(context, *plan.generatorKeys), outerNumThreads_(context.state->numThreads),
        outerChunkSize_(context.state->chunkSize),
        wasInLoop_(std::exchange(context.state->inParallelLoop, true)) {}

  ~ChunkRunner() {
    context_.state->numThreads = outerNumThreads_;
    context_.state->chunkSize = outerChunkSize_;
    context_.state->inParallelLoop = wasInLoop_;
  }

  Status run(std::int64_t chunk) {
    if (const Status status = pollIfAsked(context_); status != kOk) {
      return status;
    }
    context_.state->numThreads = plan_.numThreads;
    context_.state->chunkSize = 0;
    random_.startChunk(chunk);
    generators_.startChunk(chunk);
    const ParallelLoop& loop = plan_.loop;
    return loop.body(&context_, loop.arguments, loop.results + chunk * loop.resultWords,
                     plan_.partition.start(chunk), plan_.partition.start(chunk + 1));
  }

private:
  Context& context_;
  const Plan& plan_;
  ChunkRandomScope random_;
  RecyclingScope recycling_;
  ChunkGenerators generators_;
  std::int64_t outerNumThreads_;
  std::int64_t outerChunkSize_;
  bool wasInLoop_;
};

Status runInline(Context& context, const Plan& plan) {
  ChunkRunner runner(context, plan);
  Status status = kOk;
  for (std::int64_t chunk = 0; chunk < plan.partition.count() && status == kOk; ++chunk) {
    status = runner.run(chunk);
  }
  return status;
}

/// A loop that the caller shares with the pool's workers.
class SharedLoop {
public:
  SharedLoop(Context& caller, const Plan& plan, Pool& pool, std::int64_t teamSize)
      : caller_(caller), plan_(plan), pool_(pool), teamSize_(teamSize), program_(caller.program) {}

  void run() {
    const std::int64_t chunks = plan_.partition.count();
    for (std::int64_t member = 0; member < teamSize_; ++member) {
      pool_.share(member).reset(chunks * member / teamSize_, chunks * (member + 1) / teamSize_);
    }
    pool_.open(teamSize_, runWorker, this);
    caller_.state->loopFailed = &failed_;
    record(caller_, runChunks(caller_, 0));
    while (!pool_.close()) {
      record(caller_, pollIfAsked(caller_));
    }
    caller_.state->loopFailed = nullptr;
  }

  /// Gives the caller the first error, and discards the others.
  Status takeError() {
    if (errors_.empty()) {
      return kOk;
    }
    // Discarding comes first, because it may run host code that uses the caller's context.
    for (std::size_t i = 1; i < errors_.size() && hostHooks().discardError; ++i) {
      hostHooks().discardError(program_, errors_[i].status, errors_[i].payload.data());
    }
    const Error& first = errors_.front();
    caller_.payload = first.payload;
    caller_.trace = first.trace;
    caller_.traceLength = first.traceLength;
    return first.status;
  }

private:
  struct Error {
    Status status;
    std::int32_t traceLength;
    std::array<Word, kPayloadWords> payload;
    std::array<std::int32_t, kTraceDepth> trace;
  };

  static void runWorker(void* data, Context& context, std::int64_t member) {
    auto& loop = *static_cast<SharedLoop*>(data);
    context.program = loop.program_;
    context.threadId = member;
    context.state->loopFailed = &loop.failed_;
    loop.record(context, loop.runChunks(context, member));
    context.state->loopFailed = nullptr;
  }

  Status runChunks(Context& context, std::int64_t member) {
    ChunkRunner runner(context, plan_);
    for (std::int64_t step = 0; step < teamSize_; ++step) {
      const std::int64_t owner = member + step;
      Share& share = pool_.share(owner < teamSize_ ? owner : owner - teamSize_);
      const auto take = [&] { return step == 0 ? share.takeFront() : share.takeBack(); };
      for (std::int64_t chunk = take(); chunk != Share::kEmpty; chunk = take()) {
        if (const Status status = failed_.load() ? kCancelled : runner.run(chunk); status != kOk) {
          return status;
        }
      }
    }
    return kOk;
  }

  /// Moves a member's error, if it has one, out of its context, and stops the other members.
  void record(Context& context, Status status) {
    if (status == kOk) {
      return;
    }
    const std::int32_t traceLength = std::exchange(context.traceLength, 0);
    if (status == kCancelled) {
      return;
    }
    const std::scoped_lock lock(errorsMutex_);
    errors_.push_back({status, traceLength, context.payload, context.trace});
    if (!failed_.exchange(true)) {
      caller_.attention.store(1);
      pool_.alertWorkers();
    }
  }

  Context& caller_;
  /// A copy, so that workers fetch adjacent lines instead of following a pointer.
  const Plan plan_;
  Pool& pool_;
  const std::int64_t teamSize_;
  const void* const program_;
  std::atomic<bool> failed_{false};
  std::mutex errorsMutex_;
  std::vector<Error> errors_;
};

Status runPlan(Context& context, const Plan& plan) {
  const std::int64_t wanted = std::min(plan.numThreads, plan.partition.count());
  Pool* pool = wanted > 1 && !context.state->inParallelLoop ? Pool::tryAcquire() : nullptr;
  if (!pool) {
    return runInline(context, plan);
  }
  SharedLoop loop(context, plan, *pool, pool->reserve(wanted));
  loop.run();
  pool->release();
  return loop.takeError();
}

} // namespace

std::int64_t threadLimit() {
  if (std::int64_t unset = 0; configuredLimit.load() == unset) {
    configuredLimit.compare_exchange_strong(unset, availableCpus());
  }
  return configuredLimit.load();
}

void setThreadLimit(std::int64_t count) {
  configuredLimit.store(std::max<std::int64_t>(count, 1));
}

Status runParallel(Context& context, ParallelLoop& loop, std::int64_t chunkSize) {
  if (loop.end <= loop.begin) {
    loop.chunks = 0;
    return kOk;
  }
  const Partition partition(loop.begin, loop.end, loop.cost, chunkSize, loop.lanes);
  loop.chunks = partition.count();
  GeneratorKeys generatorKeys(context);
  return runPlan(context, {loop, partition, drawStreamKeys(context, loop.streams), &generatorKeys,
                           mulga_get_num_threads(&context)});
}

} // namespace mulga::runtime

using namespace mulga::runtime;

Status mulga_parallel(Context* context, ParallelLoop* loop) {
  return runParallel(*context, *loop, context->state->chunkSize);
}

std::int64_t mulga_get_chunk_size(Context* context) {
  return context->state->chunkSize;
}

std::int64_t mulga_set_chunk_size(Context* context, std::int64_t size) {
  return std::exchange(context->state->chunkSize, size);
}

std::int64_t mulga_get_num_threads(Context* context) {
  const std::int64_t count = context->state->numThreads;
  return count != 0 ? std::min(count, threadLimit()) : threadLimit();
}

std::int64_t mulga_set_num_threads(Context* context, std::int64_t count) {
  if (count < 1 || count > threadLimit()) {
    return 0;
  }
  context->state->numThreads = count;
  return 1;
}
