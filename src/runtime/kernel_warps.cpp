#include "runtime/kernel_warps.h"

#include <algorithm>
#include <bit>

namespace mulga::runtime {
namespace {

template <typename Predicate>
std::uint32_t lanesWhere(std::uint32_t lanes, Predicate holds) {
  std::uint32_t found = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    found |= (holds(lane) ? 1U : 0U) << lane;
  }
  return found;
}

/// As on a GPU, only five bits of the operand count, and a lane off either end keeps its own value.
int sourceLane(Wait wait, int lane, std::uint32_t operand) {
  const auto step = static_cast<int>(operand % kWarpSize);
  switch (wait) {
  case Wait::ShuffleIndex: return step;
  case Wait::ShuffleUp: return lane >= step ? lane - step : lane;
  case Wait::ShuffleDown: return lane + step < kWarpSize ? lane + step : lane;
  default: return lane ^ step;
  }
}

std::uint32_t vote(Wait wait, std::uint32_t voters, std::uint32_t ayes) {
  switch (wait) {
  case Wait::VoteAll: return ayes == voters ? 1 : 0;
  case Wait::VoteAny: return ayes != 0 ? 1 : 0;
  case Wait::VoteEqual: return ayes == voters || ayes == 0 ? 1 : 0;
  default: return ayes;
  }
}

} // namespace

std::uint32_t liveLanes(const BlockFrame& frame, int first, int threads) {
  std::uint32_t lanes = 0;
  for (int lane = 0; lane < std::min(kWarpSize, threads - first); ++lane) {
    lanes |= (frame.place[first + lane] != kThreadReturned ? 1U : 0U) << lane;
  }
  return lanes;
}

void exchangeInWarp(BlockFrame& frame, int first, std::uint32_t lanes, Wait wait) {
  const std::int64_t* values = &frame.value[first];
  const bool isVote = wait >= Wait::VoteAll && wait <= Wait::Ballot;
  const std::uint32_t ayes =
      isVote ? lanesWhere(lanes, [&](int lane) { return values[lane] != 0; }) : 0;
  for (std::uint32_t rest = wait == Wait::WarpSync ? 0 : lanes; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    std::uint32_t& result = frame.result[first + lane];
    if (wait == Wait::ActiveMask) {
      result = lanes;
      continue;
    }
    const std::uint32_t mask = frame.mask[first + lane];
    if (isVote) {
      result = vote(wait, lanes & mask, ayes & mask);
    } else if (wait == Wait::MatchAny || wait == Wait::MatchAll) {
      const std::uint32_t equal =
          lanesWhere(lanes & mask, [&](int other) { return values[other] == values[lane]; });
      result = wait == Wait::MatchAny || equal == (lanes & mask) ? equal : 0;
    } else {
      const int source = sourceLane(wait, lane, frame.lane[first + lane]);
      result = ((lanes >> source) & 1) != 0 ? static_cast<std::uint32_t>(values[source]) : 0;
    }
  }
}

void reduceInBlock(BlockFrame& frame, int threads, Wait wait) {
  std::uint32_t live = 0;
  std::uint32_t count = 0;
  for (int thread = 0; thread < threads; ++thread) {
    if (frame.place[thread] != kThreadReturned) {
      ++live;
      count += frame.value[thread] != 0 ? 1 : 0;
    }
  }
  if (wait != Wait::BarrierCount) {
    count = (wait == Wait::BarrierAnd ? count == live : count != 0) ? 1 : 0;
  }
  std::fill_n(frame.result.begin(), threads, count);
}

} // namespace mulga::runtime
