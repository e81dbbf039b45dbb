#include "runtime/memory.h"

#include <algorithm>
#include <cstring>
#include <gtest/gtest.h>
#include <thread>

namespace mulga::runtime {
namespace {

bool isZero(const void* data, std::size_t bytes) {
  const auto* first = static_cast<const char*>(data);
  return std::all_of(first, first + bytes, [](char byte) { return byte == 0; });
}

TEST(Memory, BuffersAreAlignedAndCleanEvenWhenRecycled) {
  for (const std::int64_t bytes : {0, 0, 1, 1, 64, 65, 65, 1024, 1024, 1025, 1025, 4 << 20}) {
    void* data = mulga_allocate(bytes, 1);
    ASSERT_NE(data, nullptr);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data) % 64, 0U);
    EXPECT_TRUE(isZero(data, bytes));
    EXPECT_TRUE(isZero(hostSpace(data), kHostSpaceBytes));
    EXPECT_EQ(ownerOfHostSpace(hostSpace(data)), data);
    std::memset(data, 0xff, bytes);
    std::memset(hostSpace(data), 0xff, kHostSpaceBytes);
    mulga_release(data);
  }
}

TEST(Memory, ImpossibleSizesGiveNull) {
  const std::int64_t total = totalBuffers();
  for (const std::int64_t bytes : {std::int64_t{-1}, INT64_MIN, INT64_MAX, INT64_MAX / 2}) {
    EXPECT_EQ(mulga_allocate(bytes, 0), nullptr);
    EXPECT_EQ(mulga_allocate(bytes, 1), nullptr);
  }
  EXPECT_EQ(totalBuffers(), total);
}

TEST(Memory, UncountedOwnersAreLeftAlone) {
  const std::int64_t live = liveBuffers();
  for (void* owner : {static_cast<void*>(nullptr), reinterpret_cast<void*>(kBorrowedOwnerBit)}) {
    mulga_retain(owner);
    mulga_release(owner);
  }
  EXPECT_EQ(liveBuffers(), live);
}

TEST(Memory, ABufferOutlivesItsThreadUntilTheLastRelease) {
  const std::int64_t live = liveBuffers();
  void* data = nullptr;
  std::thread([&] { data = mulga_allocate(8, 0); }).join();
  const auto churn = [&] {
    for (int i = 0; i < 10000; ++i) {
      mulga_retain(data);
      mulga_release(mulga_allocate(8, 0));
      mulga_release(data);
    }
  };
  std::thread other(churn);
  churn();
  other.join();
  EXPECT_EQ(liveBuffers(), live + 1);
  mulga_release(data);
  EXPECT_EQ(liveBuffers(), live);
}

TEST(Memory, CopiesMayOverlap) {
  char text[] = "abcdef";
  mulga_copy_bytes(nullptr, text + 1, text, 4);
  mulga_copy_bytes(nullptr, nullptr, nullptr, 0);
  EXPECT_STREQ(text, "aabcdf");
}

} // namespace
} // namespace mulga::runtime
