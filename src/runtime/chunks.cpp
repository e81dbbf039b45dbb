#include "runtime/chunks.h"

namespace mulga::runtime {
namespace {

/// A few microseconds of work, against under one to hand it to a spinning thread.
constexpr std::uint64_t kMinChunkInstructions = 32768;
/// Whole vectors and cache lines for any element type.
constexpr std::uint64_t kAlignedGrain = 64;
/// Aligning shorter chunks would make them more than an eighth unequal.
constexpr std::uint64_t kMinAlignedChunk = 8 * kAlignedGrain;

/// A loop with fewer groups of lanes gains more from many threads than from lanes.
constexpr std::uint64_t kLeastGroups = 8;

std::uint64_t countChunks(std::uint64_t trips, std::int64_t cost, std::int64_t chunkSize) {
  const std::uint64_t tripsByCost =
      cost <= kUnknownCost ? 1 : (kMinChunkInstructions - 1) / static_cast<std::uint64_t>(cost) + 1;
  const std::uint64_t minTrips = chunkSize > 0 ? chunkSize : tripsByCost;
  return std::clamp<std::uint64_t>(trips / minTrips, 1, kMaxChunks);
}

} // namespace

Partition::Partition(std::int64_t begin, std::int64_t end, std::int64_t cost,
                     std::int64_t chunkSize, std::int64_t lanes)
    : begin_(static_cast<std::uint64_t>(begin)), end_(end) {
  const std::uint64_t trips = static_cast<std::uint64_t>(end) - begin_;
  const auto group = static_cast<std::uint64_t>(lanes);
  const std::uint64_t leastGrain = chunkSize == 0 && trips >= kLeastGroups * group ? group : 1;
  const std::uint64_t count = std::min(countChunks(trips, cost, chunkSize), trips / leastGrain);
  const bool aligned = trips >= count * kMinAlignedChunk;
  count_ = static_cast<std::int64_t>(count);
  grain_ = aligned ? kAlignedGrain : leastGrain;
  const std::uint64_t grains = trips / grain_;
  grainsEach_ = grains / count;
  longChunks_ = grains % count;
}

} // namespace mulga::runtime
