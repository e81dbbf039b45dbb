#include "runtime/random.h"

#include "loop_support.h"
#include "process_support.h"

#include <algorithm>
#include <bit>
#include <random>
#include <set>
#include <sys/mman.h>

namespace mulga::runtime {
namespace {

constexpr int kPython = 0;
constexpr int kNumPy = 1;

double draw(int stream) {
  RandomCursor& cursor = currentContext().random[stream];
  if (cursor.next == cursor.end) {
    mulga_random_refill(&currentContext(), stream);
  }
  return *cursor.next++;
}

void seed(int stream, std::int64_t value) {
  mulga_random_seed(&currentContext(), stream, value);
}

void expectDraws(int stream, std::int64_t value, double first, double thousandth) {
  seed(stream, value);
  EXPECT_EQ(draw(stream), first);
  for (int i = 0; i < 998; ++i) {
    draw(stream);
  }
  EXPECT_EQ(draw(stream), thousandth);
}

using Random = LoopTest;

TEST_F(Random, MatchesCPython) {
  expectDraws(kPython, 0, 0.8444218515250481, 0.4804125346981437);
  expectDraws(kPython, 42, 0.6394267984578837, 0.8554501933059546);
  expectDraws(kPython, 1099511627781, 0.5043802970418443, 0.8339863868477599);
  expectDraws(kPython, UINT64_MAX, 0.021825695401270107, 0.9009945166016444);
}

TEST_F(Random, MatchesNumPy) {
  expectDraws(kNumPy, 0, 0.5488135039273248, 0.6771411441114241);
  expectDraws(kNumPy, UINT32_MAX, 0.0976320289940138, 0.556626859384112);
}

TEST_F(Random, EveryVectorWidthGivesTheSameNumbers) {
  for (const VectorWidth width : {VectorWidth::Sse2, VectorWidth::Avx2, VectorWidth::Avx512}) {
    std::mt19937 reference(7); // NOLINT(bugprone-random-generator-seed): the seed under test
    Twister twister;
    twister.seed(7);
    ChunkGenerator chunks[2];
    chunks[0].seed(1, 2);
    chunks[1].seed(1, 2);
    for (int batch = 0; batch < 4 && width <= widestVectors(); ++batch) {
      for (const double value : twister.nextBatch(width)) {
        const double high = reference() >> 5;
        ASSERT_EQ(value, (high * 0x1p26 + (reference() >> 6)) * 0x1p-53);
      }
      EXPECT_TRUE(std::ranges::equal(chunks[0].nextBatch(width), chunks[1].nextBatch()));
    }
  }
}

TEST_F(Random, WordsAndDoublesShareOneSequence) {
  for (const VectorWidth width : {VectorWidth::Sse2, VectorWidth::Avx2, VectorWidth::Avx512}) {
    std::mt19937 reference(7); // NOLINT(bugprone-random-generator-seed): the seed under test
    Twister twister;
    twister.seed(7);
    for (std::size_t round = 0; round < 2000 && width <= widestVectors(); ++round) {
      ASSERT_EQ(twister.nextWord(), reference());
      const auto batch = twister.nextBatch(width);
      const std::size_t used = std::min(batch.size(), 1 + round % 40);
      for (const double value : batch.first(used)) {
        const double high = reference() >> 5;
        ASSERT_EQ(value, (high * 0x1p26 + (reference() >> 6)) * 0x1p-53);
      }
      twister.giveBack(batch.size() - used);
    }
  }
}

TEST_F(Random, LoopsGiveTheSameNumbersForEveryThreadCount) {
  const auto leaf = [](Context&, Word& result, auto, auto) {
    result = std::bit_cast<Word>(draw(kNumPy));
    return kOk;
  };
  const auto simulate = [&](std::int64_t threads) {
    useThreads(threads);
    seed(kNumPy, 3);
    return runLoop({0, 500, kUnknownCost, 2},
                   [&](Context&, Word& result, auto, auto) {
                     for (const Word inner : runLoop({0, 5, kUnknownCost, 2}, leaf).results) {
                       result += inner + std::bit_cast<Word>(draw(kNumPy));
                     }
                     return kOk;
                   })
        .results;
  };
  const auto serial = simulate(1);
  EXPECT_EQ(simulate(2), serial);
  EXPECT_EQ(simulate(kThreads), serial);
}

TEST_F(Random, ChunksAndLoopsDrawDistinctUniformNumbers) {
  constexpr int kChunks = 50;
  constexpr int kDraws = 300;
  seed(kPython, 1);
  std::set<double> seen;
  for (int round = 0; round < 2; ++round) {
    std::vector<double> values(kChunks * kDraws);
    runLoop({0, kChunks, kUnknownCost, 1}, [&](Context&, Word&, auto chunk, auto) {
      std::generate_n(&values[chunk * kDraws], kDraws, [] { return draw(kPython); });
      return kOk;
    });
    seen.insert(values.begin(), values.end());
  }
  EXPECT_EQ(std::ssize(seen), 2 * kChunks * kDraws);
  EXPECT_GE(*seen.begin(), 0.0);
  EXPECT_LT(*seen.rbegin(), 1.0);
  EXPECT_NEAR(*std::next(seen.begin(), kChunks * kDraws), 0.5, 0.01);
}

TEST_F(Random, SeedingInAChunkIsSerialAndLocal) {
  seed(kNumPy, 9);
  draw(kNumPy);
  const double second = draw(kNumPy);
  seed(kNumPy, 9);
  runLoop({0, 20, kUnknownCost, 2}, [](Context&, Word&, auto, auto) {
    expectDraws(kNumPy, 0, 0.5488135039273248, 0.6771411441114241);
    return kOk;
  });
  EXPECT_EQ(draw(kNumPy), second);
}

TEST_F(Random, ForkRenewsOnlyUnseededStreams) {
  constexpr std::size_t kBytes = 2 * sizeof(double);
  auto* child = static_cast<double*>(
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::thread([&] {
    draw(kPython);
    seed(kNumPy, 1);
    EXPECT_TRUE(holdsInChild([&] {
      child[kPython] = draw(kPython);
      child[kNumPy] = draw(kNumPy);
      return true;
    }));
    EXPECT_NE(child[kPython], draw(kPython));
    EXPECT_EQ(child[kNumPy], draw(kNumPy));
  }).join();
  munmap(child, kBytes);
}

} // namespace
} // namespace mulga::runtime
