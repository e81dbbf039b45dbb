// Finds races in a block's shared memory: two threads touch one byte, at least one writes it, and
// nothing orders them. A barrier does, as do `syncwarp` for the lanes that take part, and a fence
// of the first thread that an atomic operation of the second follows.
#pragma once

#include "runtime/block_frame.h"

#include <vector>

namespace mulga::runtime {

class RaceDetector {
public:
  RaceDetector(std::int64_t bytes, int threads) : bytes_(bytes), threads_(threads) {}

  void noteBarrier() { lastBarrier_ = ++clock_; }
  void noteWarpSync(int first, std::uint32_t lanes);
  void noteFence(int thread);
  void noteAtomic(int thread) { threads_[thread].lastAtomic = ++clock_; }
  /// Gives 0, or the `conflict` with an earlier access. Bytes outside shared memory are ignored.
  std::int64_t noteAccess(int thread, std::int64_t offset, std::int64_t count, bool isWrite,
                          std::int32_t instruction);

private:
  struct Access {
    std::int64_t time = 0;
    std::int32_t thread = 0;
    std::int32_t instruction = 0;
  };
  /// Two readers are enough to have one that isn't the thread which writes next.
  struct Byte {
    Access write;
    Access lastRead;
    Access otherRead;
  };
  struct Thread {
    std::int64_t lastFence = 0;
    std::int64_t lastAtomic = 0;
    /// When it last met each lane of its warp.
    std::array<std::int64_t, kWarpSize> met{};
  };

  [[nodiscard]] bool isOrdered(const Access& earlier, int thread) const;
  void noteRead(Byte& byte, const Access& read) const;

  std::vector<Byte> bytes_;
  std::vector<Thread> threads_;
  std::int64_t clock_ = 0;
  std::int64_t lastBarrier_ = 0;
};

} // namespace mulga::runtime
