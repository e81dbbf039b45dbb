// What the `imm` of each operation of a CUDA kernel means.
#pragma once

#include <cstdint>

namespace mulga::ir {

/// `Count`, `And` and `Or` give an i32 from the predicates of the block's threads. The others give
/// 0.
enum class BarrierKind : std::uint8_t { Block, Count, And, Or, Grid };

/// The first operand is the i32 mask of the lanes that take part.
enum class WarpKind : std::uint8_t {
  /// (mask): gives nothing.
  Sync,
  /// (mask, value, i32 lane or distance): the value is an i32, as is the result.
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  /// (mask, i1): gives an i1, or for `Ballot` an i32.
  All,
  Any,
  Equal,
  Ballot,
  /// (mask, i32 or i64): the i32 mask of the lanes with this value. `MatchAll` gives 0 unless all
  /// have it.
  MatchAny,
  MatchAll,
  /// (): gives an i32.
  ActiveMask,
};

/// `Add` takes integers and floats. A float minimum or maximum changes nothing if either side is
/// NaN, but the `Nan` forms replace a stored NaN. `CompareAndSwap` takes the expected value first.
enum class AtomicKind : std::uint8_t {
  Add,
  And,
  Or,
  Xor,
  SMin,
  SMax,
  UMin,
  UMax,
  FMin,
  FMax,
  NanMin,
  NanMax,
  Increment,
  Decrement,
  Exchange,
  CompareAndSwap,
};

/// `Sleep` has an i32 operand, in nanoseconds.
enum class FenceKind : std::uint8_t { Block, Device, System, Sleep };

} // namespace mulga::ir
