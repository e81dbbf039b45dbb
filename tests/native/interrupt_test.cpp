#include "runtime/interrupt.h"

#include "loop_support.h"
#include "process_support.h"

namespace mulga::runtime {
namespace {

/// Behaves as an endless compiled loop does.
Status loopUntilStopped(Context& context) {
  Status status = kOk;
  eventually([&] { return context.attention != 0 && (status = mulga_poll(&context)) != kOk; });
  return status;
}

/// One poll could come from a flag left over from before, so the signal only shows at the third.
void signalAtThirdPoll() {
  static int polls;
  polls = 0;
  setHostHooks({.checkSignals = [](Context*) { return ++polls >= 3 ? kHostError : kOk; }});
}

bool isInterrupted() {
  signalAtThirdPoll();
  const InterruptScope scope(currentContext());
  return loopUntilStopped(currentContext()) == kHostError;
}

using Interrupt = LoopTest;

TEST_F(Interrupt, ReachesTheMainThreadAfterANestedScopeEnds) {
  signalAtThirdPoll();
  const InterruptScope outer(currentContext());
  {
    const InterruptScope inner(currentContext());
  }
  EXPECT_EQ(loopUntilStopped(currentContext()), kHostError);
}

TEST_F(Interrupt, OtherThreadsRunNoHandlers) {
  setHostHooks({.checkSignals = [](Context*) { return kHostError; }});
  std::thread([] {
    Context& context = currentContext();
    const InterruptScope scope(context);
    context.attention = 1;
    EXPECT_EQ(mulga_poll(&context), kOk);
    EXPECT_EQ(context.attention, 0);
  }).join();
}

TEST_F(Interrupt, TheMainThreadCanBeNamedAndCanEnd) {
  std::thread([] {
    markMainThread(currentContext());
    EXPECT_TRUE(isInterrupted());
  }).join();
  markMainThread(currentContext());
  EXPECT_TRUE(isInterrupted());
}

TEST_F(Interrupt, TheWatcherSleepsAndComesBack) {
  EXPECT_TRUE(isInterrupted());
  EXPECT_TRUE(eventually([] { return currentContext().state->needsWatcher.load(); }));
  EXPECT_TRUE(isInterrupted());
}

TEST_F(Interrupt, ReachesACallerThatIsWaitingForWorkers) {
  signalAtThirdPoll();
  useThreads(2);
  const InterruptScope scope(currentContext());
  std::atomic<bool> workerJoined = false;
  const auto outcome = runLoop({0, 2}, [&](Context& context, Word&, auto, auto) {
    if (context.threadId == 0) {
      EXPECT_TRUE(eventually([&] { return workerJoined.load(); }));
      return kOk;
    }
    workerJoined = true;
    return loopUntilStopped(context);
  });
  EXPECT_EQ(outcome.status, kHostError);
}

TEST_F(Interrupt, ForkLeavesNoWatcherOnEitherSide) {
  EXPECT_TRUE(isInterrupted());
  EXPECT_TRUE(holdsInChild(isInterrupted));
  EXPECT_EQ(processThreads(), 1);
  EXPECT_TRUE(isInterrupted());
}

TEST_F(Interrupt, ForkByAnotherThreadDuringCompiledCode) {
  const InterruptScope scope(currentContext());
  std::thread([] { EXPECT_TRUE(holdsInChild(isInterrupted)); }).join();
  signalAtThirdPoll();
  EXPECT_EQ(loopUntilStopped(currentContext()), kHostError);
}

} // namespace
} // namespace mulga::runtime
