// The results of barriers and warp operations, from the operands that threads left in their frame.
#pragma once

#include "runtime/block_frame.h"

namespace mulga::runtime {

/// The lanes that exist and have not returned, of the warp that starts at thread `first`.
std::uint32_t liveLanes(const BlockFrame& frame, int first, int threads);

/// Gives results to `lanes`, which are all at one kind of operation.
void exchangeInWarp(BlockFrame& frame, int first, std::uint32_t lanes, Wait wait);

/// Gives results to all threads.
void reduceInBlock(BlockFrame& frame, int threads, Wait wait);

} // namespace mulga::runtime
