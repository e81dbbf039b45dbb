#include "runtime/parallel.h"

#include "loop_support.h"
#include "process_support.h"
#include "runtime/interrupt.h"

#include <numeric>
#include <utility>

namespace mulga::runtime {
namespace {

Status countTrips(Context&, Word& result, std::int64_t begin, std::int64_t end) {
  result += static_cast<Word>(end) - static_cast<Word>(begin);
  return kOk;
}

Word total(const LoopOutcome& outcome) {
  return std::accumulate(outcome.results.begin(), outcome.results.end(), Word{0});
}

/// Holds each chunk until `count` of them are running.
bool meet(std::atomic<std::int64_t>& arrived, std::int64_t count) {
  ++arrived;
  return eventually([&] { return arrived >= count; });
}

bool runsOnThreads(std::int64_t count) {
  std::atomic<std::int64_t> arrived = 0;
  const auto outcome = runLoop({0, count}, [&](Context& context, Word& result, auto, auto) {
    result = Word{1} << context.threadId;
    return meet(arrived, count) ? kOk : 1;
  });
  return outcome.status == kOk && total(outcome) == (Word{1} << count) - 1;
}

using Parallel = LoopTest;

TEST_F(Parallel, ChunksFollowFromTripCountAndCost) {
  EXPECT_EQ(runLoop({5, 5}, countTrips).results.size(), 0U);
  EXPECT_EQ(runLoop({INT64_MAX, INT64_MIN}, countTrips).results.size(), 0U);
  EXPECT_EQ(runLoop({0, 3}, countTrips).results.size(), 3U);
  EXPECT_EQ(runLoop({0, 1000}, countTrips).results.size(), 256U);
  EXPECT_EQ(runLoop({0, 1000, 10}, countTrips).results.size(), 1U);
  EXPECT_EQ(runLoop({0, 3, INT64_MAX}, countTrips).results.size(), 3U);
  const auto sizes = runLoop({7, 1000003, 5}, countTrips).results;
  for (std::size_t chunk = 0; chunk + 1 < sizes.size(); ++chunk) {
    EXPECT_EQ(sizes[chunk] % 64, 0U);
  }
  useThreads(1);
  EXPECT_EQ(runLoop({7, 1000003, 5}, countTrips).results, sizes);
}

TEST_F(Parallel, EveryIterationRunsOnce) {
  for (std::int64_t trips = 1; trips < 3000; ++trips) {
    const std::int64_t threads = 1 + trips % kThreads;
    useThreads(threads);
    std::vector<char> visits(trips);
    runLoop({-9, trips - 9}, [&](Context& context, Word&, std::int64_t begin, std::int64_t end) {
      EXPECT_LT(context.threadId, threads);
      for (std::int64_t i = begin; i < end; ++i) {
        ++visits[i + 9];
      }
      return kOk;
    });
    ASSERT_EQ(visits, std::vector<char>(trips, 1));
  }
}

TEST_F(Parallel, ARangeMaySpanAllOfInt64) {
  EXPECT_EQ(total(runLoop({INT64_MIN, INT64_MAX, 1}, countTrips)), UINT64_MAX);
}

TEST_F(Parallel, ParkedWorkersAllWake) {
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(runsOnThreads(kThreads));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST_F(Parallel, ThreadCountsAreChecked) {
  EXPECT_EQ(mulga_set_num_threads(&currentContext(), 0), 0);
  EXPECT_EQ(mulga_set_num_threads(&currentContext(), kThreads + 1), 0);
  EXPECT_EQ(mulga_get_num_threads(&currentContext()), kThreads);
}

TEST_F(Parallel, NestedLoopsKeepTheirThreadAndSettings) {
  useThreads(3);
  static const int program = 0;
  currentContext().program = &program;
  std::atomic<std::int64_t> arrived = 0;
  const auto outcome = runLoop({0, 3}, [&](Context& outer, Word& result, auto, auto) {
    EXPECT_TRUE(meet(arrived, 3));
    const std::int64_t id = outer.threadId;
    result = total(runLoop({0, 10}, [&](Context& inner, Word& same, auto, auto) {
      same =
          inner.threadId == id && inner.program == &program && mulga_get_num_threads(&inner) == 3;
      return kOk;
    }));
    return kOk;
  });
  EXPECT_EQ(total(outcome), 30U);
}

TEST_F(Parallel, AFailureCancelsTheOthersAndReachesTheCaller) {
  for (const std::int64_t failing : {0, 2}) {
    std::atomic<std::int64_t> arrived = 0;
    const auto outcome = runLoop({0, 100}, [&](Context& context, Word&, auto, auto) {
      EXPECT_TRUE(meet(arrived, kThreads));
      Status status = 5;
      if (context.threadId != failing) {
        status = runLoop({0, 2}, [](Context& inner, Word&, auto, auto) {
                   eventually([&] { return inner.attention != 0; });
                   return mulga_poll(&inner);
                 }).status;
        EXPECT_EQ(status, kCancelled);
      }
      context.payload[0] = 100 + context.threadId;
      mulga_trace(&context, static_cast<std::int32_t>(context.threadId));
      return status;
    });
    EXPECT_EQ(outcome.status, 5);
    EXPECT_EQ(arrived, kThreads);
    EXPECT_EQ(currentContext().payload[0], Word(100 + failing));
    EXPECT_EQ(std::exchange(currentContext().traceLength, 0), 1);
    EXPECT_EQ(currentContext().trace[0], failing);
  }
  EXPECT_TRUE(runsOnThreads(kThreads));
}

TEST_F(Parallel, ErrorsThatLoseAreDiscardedByTheCaller) {
  static thread_local Word discarded;
  discarded = 0;
  setHostHooks(
      {.discardError = [](const void*, Status, const Word* payload) { discarded += *payload; }});
  std::atomic<std::int64_t> arrived = 0;
  const auto outcome = runLoop({0, 4}, [&](Context& context, Word&, auto begin, auto) {
    EXPECT_TRUE(meet(arrived, 4));
    context.payload[0] = Word{1} << begin;
    return kHostError;
  });
  EXPECT_EQ(outcome.status, kHostError);
  EXPECT_EQ(discarded + currentContext().payload[0], 15U);
}

TEST_F(Parallel, ManyThreadsMayCallAtOnce) {
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([] {
      for (int round = 0; round < 500; ++round) {
        ASSERT_EQ(total(runLoop({0, 300}, countTrips)), 300U);
      }
    });
  }
}

TEST_F(Parallel, ForkLeavesNoIdleWorkersOnEitherSide) {
  EXPECT_TRUE(runsOnThreads(kThreads));
  EXPECT_TRUE(holdsInChild([] { return runsOnThreads(kThreads); }));
  EXPECT_EQ(processThreads(), 1);
  EXPECT_TRUE(runsOnThreads(kThreads));
}

TEST_F(Parallel, ForkDuringAnotherThreadsLoop) {
  std::atomic<std::int64_t> arrived = 0;
  const std::jthread caller([&] {
    runLoop({0, 2}, [&](Context&, Word&, auto, auto) { return meet(arrived, 3) ? kOk : 1; });
  });
  EXPECT_TRUE(eventually([&] { return arrived == 2; }));
  EXPECT_TRUE(holdsInChild([] { return runsOnThreads(kThreads); }));
  ++arrived;
}

TEST_F(Parallel, ExitWithWorkInFlight) {
  EXPECT_TRUE(holdsInChild([]() -> bool {
    static std::atomic<std::int64_t> rounds = 0;
    const InterruptScope scope(currentContext());
    std::thread([] {
      while (runLoop({0, 300}, countTrips).status == kOk) {
        ++rounds;
      }
    }).detach();
    std::exit(eventually([] { return rounds > 10; }) ? 0 : 1);
  }));
}

} // namespace
} // namespace mulga::runtime
