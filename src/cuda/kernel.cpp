#include "cuda/kernel.h"

#include "ir/gpu_ops.h"

#include <set>

namespace mulga::cuda {
namespace {

constexpr Sizes kLargestGrid = {(std::int64_t{1} << 31) - 1, 65535, 65535};
constexpr Sizes kLargestBlock = {1024, 1024, 64};
constexpr std::int64_t kMostThreads = 1024;

void checkSizes(const Sizes& sizes, const Sizes& limits, const std::string& what) {
  for (int axis = 0; axis < 3; ++axis) {
    if (sizes[axis] < 1 || sizes[axis] > limits[axis]) {
      throw std::invalid_argument("the " + what + "'s " + "xyz"[axis] + " size is " +
                                  std::to_string(sizes[axis]) + ", but must be from 1 to " +
                                  std::to_string(limits[axis]));
    }
  }
}

} // namespace

KernelNeeds findNeeds(const ir::Module& linked) {
  KernelNeeds needs;
  std::set<const ir::Detail*> sharedArrays;
  for (const ir::Function& fn : linked.functions) {
    ir::forEachInstr(fn, [&](ir::ValueId id) {
      const ir::Instr& instr = fn[id];
      if (instr.op == ir::Op::Shared && sharedArrays.insert(instr.detail.get()).second) {
        needs.staticSharedBytes += instr.imm;
      }
      needs.isCooperative |= instr.op == ir::Op::Barrier &&
                             static_cast<ir::BarrierKind>(instr.imm) == ir::BarrierKind::Grid;
    });
  }
  return needs;
}

void checkResident(const LaunchShape& shape, std::int64_t mostBlocks) {
  if (shape.blocks() > mostBlocks) {
    throw std::invalid_argument("a kernel that synchronises its grid can have at most " +
                                std::to_string(mostBlocks) + " blocks of this size, not " +
                                std::to_string(shape.blocks()));
  }
}

void checkShape(const LaunchShape& shape) {
  checkSizes(shape.grid, kLargestGrid, "grid");
  checkSizes(shape.block, kLargestBlock, "block");
  if (shape.threads() > kMostThreads) {
    throw std::invalid_argument("a block has " + std::to_string(shape.threads()) +
                                " threads, but at most " + std::to_string(kMostThreads) +
                                " are allowed");
  }
  if (shape.sharedBytes < 0) {
    throw std::invalid_argument("the size of dynamic shared memory is negative");
  }
}

void checkFits(const LaunchShape& shape, const KernelLimits& limits) {
  if (shape.threads() > limits.mostThreads) {
    throw std::invalid_argument(
        "a block has " + std::to_string(shape.threads()) + " threads, but this kernel allows " +
        std::to_string(limits.mostThreads) +
        ", because of its launch_bounds or its registers: use smaller blocks, or max_registers");
  }
  if (shape.sharedBytes > limits.mostSharedBytes - limits.staticSharedBytes) {
    throw std::invalid_argument("too much shared memory: a block needs " +
                                std::to_string(limits.staticSharedBytes) + " static and " +
                                std::to_string(shape.sharedBytes) +
                                " dynamic bytes, but the device allows " +
                                std::to_string(limits.mostSharedBytes) + " in all");
  }
}

} // namespace mulga::cuda
