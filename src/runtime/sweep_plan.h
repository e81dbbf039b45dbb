// What the compiler tells the runtime about a sweep: one pass over the elements of some arrays.
//
// Compiled code holds only the *tile function*, a `runtime::Entry` whose `begin` and `end` are a
// number of rows and of columns. Along a row, it takes most operands to be either contiguous
// or *uniform*, that is, one element. The runtime deals with all other axes, strides and overlaps.
//
// The words that `mulga_sweep` gets:   pointers, captures, the strides of each axis, the extents,
//                                      and if any operand is rolled, the shifts of each axis
// The words that a tile function gets: pointers, captures, column strides, row strides
//
// Each list of pointers or strides has one entry for each operand. The two layouts agree for one
// axis, so compiled code may call the tile function itself.
#pragma once

#include <cstdint>

namespace mulga::runtime {

/// Bounds the runtime's tables, which are on the stack.
constexpr int kMostSweepOperands = 64;
constexpr int kMostSweepCaptures = 128;
constexpr int kMostSweepStrides = 1024;
constexpr int kMostSweepAxes = 64;
/// One call of a tile function gets no more elements, so that Ctrl-C is noticed in time, and so
/// that it can count them in 16 bits.
constexpr std::int64_t kMostTileElements = 1 << 15;

enum class Role : std::uint8_t {
  Read,
  Write,
  /// Read and then written. It may be broadcast if the sweep is ordered.
  Update,
  /// A broadcast output, into which values are combined in any order. It is a whole dense array.
  Fold,
  /// An int64 output that is broadcast along the last axes, and gets the position along them of the
  /// first best value. The tile function writes those values as it would any others.
  Search,
  /// No memory: the kernel gets the integer that would be the element's address.
  Position,
  /// Memory that the kernel reads, or writes, at places of its own choice. The pointer is its
  /// lowest address, and the first stride its size.
  ReadTable,
  WriteTable,
};

constexpr bool isTable(Role role) {
  return role == Role::ReadTable || role == Role::WriteTable;
}
constexpr bool isWritten(Role role) {
  return role != Role::Read && role != Role::Position && role != Role::ReadTable;
}

/// NaN wins in `Min` and `Max`, and loses in the two after them.
enum class Combine : std::uint8_t { Add, Multiply, Min, Max, MinNumber, MaxNumber, And, Or, Xor };
enum class Number : std::uint8_t { Signed, Unsigned, Float };

/// How an element lies in memory: as one number, or as the two parts of a complex one.
struct Storage {
  Number number = Number::Signed;
  std::uint8_t partBytes = 8;
  std::uint8_t parts = 1;
  bool isAligned = true;

  [[nodiscard]] constexpr std::int64_t bytes() const { return std::int64_t{partBytes} * parts; }
  bool operator==(const Storage&) const = default;
};

struct OperandPlan {
  Role role = Role::Read;
  /// For a search, that of the values.
  Storage element;
  /// For a fold or a search.
  Combine combine = Combine::Add;
  bool isUniform = false;
  /// Whether it has to be tested against the other operands that have this mark.
  bool mayOverlap = false;
  /// The tile function takes its step along a row from its words.
  bool isStrided = false;
  /// If not 0, the step that it takes where that is not the size of an element.
  std::uint8_t step = 0;

  /// Whether the tile function can only take it with its elements side by side.
  [[nodiscard]] constexpr bool mustBeDense() const {
    return !isUniform && !isStrided && step == 0 && !isTable(role);
  }
};

/// Constant data in the compiled code, which an `OperandPlan` for each operand follows.
struct SweepPlan {
  /// Instructions for each element.
  std::uint16_t cost = 0;
  /// A float sum is only accurate if the tile function adds no more elements at a time.
  std::uint16_t longestSum = 0;
  std::uint8_t rank = 0;
  std::uint8_t operandCount = 0;
  std::uint8_t captureCount = 0;
  /// The elements must be visited in C order.
  bool isOrdered = false;
  bool isParallel = false;
  /// Its one output is a flag that, once it has changed, never changes back.
  bool stopsEarly = false;
  bool hasRolls = false;
  /// If not 0, one more than the number of a bool operand. Nothing happens where that is false.
  std::uint8_t mask = 0;

  [[nodiscard]] const OperandPlan* operands() const {
    return reinterpret_cast<const OperandPlan*>(this + 1);
  }
};

} // namespace mulga::runtime
