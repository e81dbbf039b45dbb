// What the passes that put a CUDA kernel on the CPU leave for code generation and for the host.
#pragma once

#include "ir/function.h"

namespace mulga::ir {

/// Added to the `imm` of an atomic operation on memory that only one worker sees.
constexpr std::int64_t kPlainAtomic = 1 << 8;

/// The detail of an instruction that says which thread raised, in three more operands:
///
///     threadIdx.x, which may count on into later blocks of the row
///     threadIdx.z * blockDim.y + threadIdx.y | blockDim.x << 20 | blockDim.y << 32
///     blockIdx.x | blockIdx.y << 31 | blockIdx.z << 47
struct ThreadSite : Detail {
  static constexpr std::size_t kOperands = 3;

  DetailPtr raised;
  /// The position of the first of the three among the operands that the host gets.
  std::size_t position = 0;
};

/// An error that only the CPU device finds. Its name is "memory", "stuck" or "race". The last two
/// have a `runtime::conflict` for an operand, which picks two of the places.
struct KernelFault : Detail {
  struct Place {
    /// What a thread does there.
    std::string action;
    LocationPtr location;
  };

  using Detail::Detail;

  std::vector<Place> places;
};

} // namespace mulga::ir
