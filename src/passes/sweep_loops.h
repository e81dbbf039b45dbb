// The loops and straight-line code of a sweep that has no totals and no packed operands.
#pragma once

#include "passes/kernels.h"

namespace mulga::passes {

/// One run of positions along the last axis, and where each operand is at the first.
struct Row {
  ir::ValueId length = ir::kNone;
  ir::Values owners;
  ir::Values addresses;
  /// In bytes. `kNone` for an operand that stays at one element, and for a table.
  ir::Values steps;
  ir::Values captures;
  /// It has at most `runtime::kMostTileElements` positions.
  bool isShort = false;
  /// For the loop's header.
  std::uint8_t hints = 0;
};

/// Emits the loop over a row that is not empty, and continues after it.
void emitRow(ir::Builder& b, const ir::Sweep& sweep, const Row& row);

/// Emits the work of each position in turn, and the stores of outputs last. The extents must be
/// constants, and there must be no mask.
void emitUnrolled(ir::Builder& b, const ir::Sweep& sweep);

/// The operand's stride along the axis, which is 0 where it is broadcast.
ir::ValueId stepAlong(ir::Builder& b, const ir::Sweep& sweep, const ir::SweepOperand& operand,
                      int axis);
/// Moves an address, or a position's integer.
ir::ValueId advance(ir::Builder& b, ir::ValueId address, ir::ValueId count, ir::ValueId step);

/// One part of a fold's total, once a value has gone into it. Floats cannot be multiplied.
ir::ValueId combineFolded(ir::Builder& b, const ir::SweepOperand& fold, ir::ValueId total,
                          ir::ValueId value);

ir::Values loadParts(ir::Builder& b, const ir::SweepOperand& operand, ir::ValueId owner,
                     ir::ValueId address);
void storeParts(ir::Builder& b, const ir::SweepOperand& operand, ir::ValueId owner,
                ir::ValueId address, const ir::Values& parts);

} // namespace mulga::passes
