// What a kernel's compiled code and the runtime agree on, for a CUDA block that runs on the CPU.
#pragma once

#include <array>
#include <cstdint>

namespace mulga::runtime {

constexpr int kMostBlockThreads = 1024;
constexpr int kWarpSize = 32;
/// The size of the buffer that `mulga_grid_start` takes.
constexpr std::int64_t kGridBytes = 256;

/// What a thread has to wait for ahead of a region of the kernel's code. The barriers and the warp
/// operations are in the order of ir/gpu_ops.h.
enum class Wait : std::uint8_t {
  Nothing,
  /// The thread may be spinning, so all others get a turn first.
  Turn,
  Barrier,
  BarrierCount,
  BarrierAnd,
  BarrierOr,
  GridBarrier,
  WarpSync,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  VoteAll,
  VoteAny,
  VoteEqual,
  Ballot,
  MatchAny,
  MatchAll,
  ActiveMask,
};

/// A thread's place is one of these, or the number of the region that it waits to run.
constexpr std::int32_t kThreadRuns = -1;
constexpr std::int32_t kThreadReturned = -2;

/// `mulga_block_next` gives one of these, or the number of a region.
constexpr std::int64_t kLeaveBlock = -1;
constexpr std::int64_t kBlockIsStuck = -2;

struct Scheduler;

/// The start of a block's memory. Shared arrays, and what each thread keeps, come after it.
struct alignas(64) BlockFrame {
  template <typename Item>
  using PerThread = std::array<Item, kMostBlockThreads>;

  PerThread<std::int32_t> place;
  // The operands and the result of the barrier or warp operation that each thread waits at.
  PerThread<std::uint32_t> mask;
  PerThread<std::uint32_t> lane;
  PerThread<std::int64_t> value;
  PerThread<std::uint32_t> result;

  std::int64_t number;
  /// If the block is stuck, the `conflict` of two threads and their regions.
  std::int64_t fault;
  Scheduler* scheduler;
};

/// Two threads, and for each a region or an access, as one positive word.
constexpr std::int64_t conflict(std::int64_t thread, std::int64_t where, std::int64_t otherThread,
                                std::int64_t otherWhere) {
  return (std::int64_t{1} << 60) | (otherWhere << 40) | (where << 20) | (otherThread << 10) |
         thread;
}

} // namespace mulga::runtime
