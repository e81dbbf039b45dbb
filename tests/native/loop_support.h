// Runs a lambda as the body of a parallel loop.
#pragma once

#include "runtime/parallel.h"

#include <gtest/gtest.h>
#include <vector>

namespace mulga::runtime {

struct LoopShape {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t cost = kUnknownCost;
  std::int64_t streams = 0;
};

struct LoopOutcome {
  Status status;
  /// One for each chunk.
  std::vector<Word> results;
};

/// `body` takes the context, the chunk's result, and its begin and end.
template <typename Body>
LoopOutcome runLoop(LoopShape shape, Body body) {
  const Entry entry = [](Context* context, const Word* arguments, Word* result, std::int64_t begin,
                         std::int64_t end) -> Status {
    return (*reinterpret_cast<Body*>(*arguments))(*context, *result, begin, end);
  };
  const auto argument = reinterpret_cast<Word>(&body);
  std::vector<Word> results(kMaxChunks);
  ParallelLoop loop{entry,         &argument,      shape.begin, shape.end, shape.cost,
                    shape.streams, results.data(), 1,           -1};
  const Status status = mulga_parallel(&currentContext(), &loop);
  results.resize(loop.chunks);
  return {status, results};
}

/// Gives a test the same number of threads on any machine.
class LoopTest : public testing::Test {
protected:
  static constexpr std::int64_t kThreads = 7;

  void SetUp() override {
    setThreadLimit(kThreads);
    useThreads(kThreads);
  }
  void TearDown() override { setHostHooks({}); }
  static void useThreads(std::int64_t count) {
    ASSERT_EQ(mulga_set_num_threads(&currentContext(), count), 1);
  }
};

} // namespace mulga::runtime
