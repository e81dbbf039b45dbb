// The whole-array operation, of which maps, reductions, gathers, scatters and masks are made.
//
// A sweep visits each position of its axes, gives a kernel the elements of its inputs there, and
// puts what that returns in its outputs. It acts as if all inputs were read before any output is
// written, so arrays may overlap.
#pragma once

#include "ir/builder.h"
#include "runtime/sweep_plan.h"

namespace mulga::ir {

using runtime::Combine;
using runtime::Role;
using runtime::Storage;
using FunctionPtr = std::shared_ptr<const Function>;

struct SweepOperand {
  Role role = Role::Read;
  Storage element;
  Combine combine = Combine::Add;
  /// Its elements lie side by side, so no two share memory.
  bool isDense = false;
  /// It has one axis of its own, with an element for each position that the mask selects.
  bool isPacked = false;
  /// The mask is just this operand.
  bool isMask = false;
  /// Its elements are bools.
  bool isFlag = false;
  /// A float sum that need only be as accurate as BLAS makes it.
  bool isLoose = false;

  ValueId owner = kNone;
  /// For a position, the first integer.
  ValueId data = kNone;
  /// For each of the sweep's axes, its extent or 1. A table has only its size in bytes.
  Values shape;
  Values strides;
  /// If an input is *rolled*, it has for each axis a number below its extent. That is added to the
  /// position, which then wraps around.
  Values shifts;
  /// A *total* is a fold or an update that has no memory. Its parts start as these values, and end
  /// as results of the instruction.
  Values start;

  [[nodiscard]] bool isTotal() const { return !start.empty(); }
  [[nodiscard]] bool hasMemory() const { return !isTotal() && role != Role::Position; }
  /// How many values the kernel gets for it, and returns for it.
  [[nodiscard]] int inputCount() const;
  [[nodiscard]] int outputCount() const;
  [[nodiscard]] Type partType() const;
  /// Whether the two name the same elements in the same way, whatever they do with them.
  [[nodiscard]] bool isSameView(const SweepOperand& other) const;
};

struct Sweep {
  Values extents;
  /// Outputs come first.
  std::vector<SweepOperand> operands;
  Values captures;
  /// Takes the inputs' parts and then the captures, and returns the outputs' parts.
  FunctionPtr kernel;
  /// If set, takes the same, and says whether the position counts. It may not use packed operands.
  FunctionPtr mask;
  /// The positions must be visited in C order.
  bool isOrdered = false;
  bool isParallel = false;
  /// It counts the true elements of its one input.
  bool isCount = false;
  /// The errors for an overlap that needs a copy, if that fails or cannot be made at all.
  DetailPtr noMemory;
  DetailPtr noCopy;

  [[nodiscard]] int rank() const { return static_cast<int>(extents.size()); }
  [[nodiscard]] bool has(Role role) const;
  [[nodiscard]] bool hasRolls() const;
  /// Whether the runtime can run it, also once its packed operands are spelled out.
  [[nodiscard]] bool fitsRuntime() const;
};

/// The detail of an instruction that names the arrays it touches, as pairs of owner and address.
struct AccessDetail : Detail {
  /// The positions among the operands of the owners whose memory is written.
  std::vector<std::size_t> writtenOwners;
};

/// The detail of a `launch`.
struct LaunchDetail : AccessDetail {
  std::size_t operandCount = 0;
  DetailPtr noMemory;
};

/// A `sweep` instruction that is yet to be placed, and the way back.
Instr encode(const Sweep& sweep);
Sweep decode(const Instr& instr);

/// The table that spans the operand's elements.
SweepOperand tableOf(Builder& b, const SweepOperand& array, Role role);

/// Whether the values are equal because they broadcast the same extents together.
bool isSameExtent(const Function& fn, ValueId first, ValueId second);
/// Whether `part` is among the extents that were broadcast together to make `whole`.
bool isPartOfExtent(const Function& fn, ValueId part, ValueId whole);

} // namespace mulga::ir
