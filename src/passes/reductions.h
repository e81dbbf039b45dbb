// Values that a loop carries from one iteration to the next, and whether their order matters.
#pragma once

#include "ir/loops.h"

#include <span>

namespace mulga::passes {

struct Reduction {
  /// The header's parameter.
  ir::ValueId param = ir::kNone;
  /// Combines two partial results. `FLt` stands for a float minimum or maximum.
  ir::Op combine = ir::Op::Const;
  bool isMaximum = false;
  /// The instructions that fold a new operand in.
  ir::Values steps;
};

/// Matches a parameter that the blocks only update, perhaps under conditions and in inner loops,
/// with one of `+ - * / & | ^ min max`, and never read otherwise. The blocks include the loop's.
std::optional<Reduction> matchReduction(const ir::Function& fn, const ir::CountedLoop& loop,
                                        std::span<const ir::BlockId> blocks, ir::ValueId param);

/// Whether `identityOf` takes the operation.
bool hasIdentity(ir::Op combine);
/// The constant that leaves the other operand as it is.
ir::ValueId identityOf(ir::Function& fn, ir::Op combine, ir::Type type);

} // namespace mulga::passes
