#include "runtime/chunks.h"

#include <gtest/gtest.h>

namespace mulga::runtime {
namespace {

TEST(Partition, ChunksStartAtWholeGroupsOfLanes) {
  constexpr std::int64_t kLanes = 8;
  for (const std::int64_t trips : {64, 71, 1500, 2055}) {
    const Partition partition(0, trips, kUnknownCost, 0, kLanes);
    EXPECT_EQ(partition.count(), std::min(trips / kLanes, kMaxChunks));
    for (std::int64_t chunk = 0; chunk < partition.count(); ++chunk) {
      EXPECT_EQ(partition.start(chunk) % kLanes, 0);
    }
    EXPECT_EQ(partition.start(partition.count()), trips);
  }
}

} // namespace
} // namespace mulga::runtime
