#include "runtime/context.h"

#include <gtest/gtest.h>
#include <pthread.h>
#include <thread>

namespace mulga::runtime {
namespace {

void* checkStackLimit(void* = nullptr) {
  pthread_attr_t attributes;
  pthread_getattr_np(pthread_self(), &attributes);
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  const std::uintptr_t limit = currentContext().stackLimit;
  EXPECT_GT(limit, reinterpret_cast<std::uintptr_t>(lowest) + 4096);
  EXPECT_LT(limit, reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - 8192);
  return nullptr;
}

TEST(Context, EachThreadHasItsOwn) {
  Context* mine = &currentContext();
  EXPECT_EQ(mine, &currentContext());
  std::thread([&] { EXPECT_NE(mine, &currentContext()); }).join();
}

TEST(Context, StackLimitLiesInsideTheMainStack) {
  checkStackLimit();
}

TEST(Context, StackLimitLeavesRoomInATinyStack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, checkStackLimit, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(Context, TraceKeepsTheInnermostCalls) {
  Context context;
  for (int site = 0; site < 2 * kTraceDepth; ++site) {
    mulga_trace(&context, site);
  }
  EXPECT_EQ(context.traceLength, kTraceDepth);
  EXPECT_EQ(context.trace.back(), kTraceDepth - 1);
}

TEST(Context, PrintCallsTheHost) {
  const Word operand = 4;
  setHostHooks({.print = [](Context*, std::int32_t site, const Word* operands) {
    return static_cast<Status>(site + *operands);
  }});
  EXPECT_EQ(mulga_print(&currentContext(), 3, &operand), 7);
  setHostHooks({});
  EXPECT_EQ(mulga_print(&currentContext(), 3, &operand), kOk);
}

} // namespace
} // namespace mulga::runtime
