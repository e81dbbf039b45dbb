#include "cuda/device.h"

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

void checkShape(const LaunchShape& shape) {
  checkSizes(shape.grid, kLargestGrid, "grid");
  checkSizes(shape.block, kLargestBlock, "block");
  if (const std::int64_t threads = shape.block[0] * shape.block[1] * shape.block[2];
      threads > kMostThreads) {
    throw std::invalid_argument("a block has " + std::to_string(threads) +
                                " threads, but at most " + std::to_string(kMostThreads) +
                                " are allowed");
  }
}

} // namespace mulga::cuda
