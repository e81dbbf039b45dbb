// Gives memory to the blocks of a CUDA kernel on the CPU, and decides which of their threads run.
//
// A launch goes in rounds. The first opens every block. One that has to wait for other blocks is
// parked with its memory, and each later round opens those that the last one parked.
#pragma once

#include "runtime/block_frame.h"
#include "runtime/context.h"

namespace mulga::runtime {

class Grid;

} // namespace mulga::runtime

extern "C" {
/// Makes a grid in a counted buffer. `waits` has an item for each region. Races are looked for in
/// the first `watchedBytes` after each `BlockFrame`.
void mulga_grid_start(mulga::runtime::Context* context, void* buffer,
                      const mulga::runtime::Wait* waits, std::int64_t threads,
                      std::int64_t frameBytes, std::int64_t watchedBytes);
/// The number of blocks in the next round.
std::int64_t mulga_grid_next_round(mulga::runtime::Context* context, mulga::runtime::Grid* grid);

/// The memory of one of the round's blocks, or null if there is none to be had.
mulga::runtime::BlockFrame* mulga_block_open(mulga::runtime::Context* context,
                                             mulga::runtime::Grid* grid, std::int64_t item);
/// Chooses a region, and sets the place of the threads that are to run it to `kThreadRuns`.
std::int64_t mulga_block_next(mulga::runtime::Context* context, mulga::runtime::BlockFrame* frame);

// These two are for a block whose threads all take one way, and so need no `mulga_block_next`.
/// Gives the results of a barrier or warp operation that all live threads have reached.
void mulga_block_meet(mulga::runtime::Context* context, mulga::runtime::BlockFrame* frame,
                      std::int64_t wait);
std::int64_t mulga_block_lives(mulga::runtime::Context* context, mulga::runtime::BlockFrame* frame);

/// Gives 0, or the `conflict` with an earlier access. `access` numbers the instruction.
std::int64_t mulga_block_access(mulga::runtime::Context* context, mulga::runtime::BlockFrame* frame,
                                std::int64_t thread, const char* address, std::int64_t bytes,
                                std::int64_t isWrite, std::int64_t access);
/// Notes a fence, or else an atomic operation, by which threads may order their accesses.
void mulga_block_order(mulga::runtime::Context* context, mulga::runtime::BlockFrame* frame,
                       std::int64_t thread, std::int64_t isFence);
}
