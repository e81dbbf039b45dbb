// Translates our IR to LLVM's.
#pragma once

#include "ir/function.h"
#include "ir/graph.h"
#include "ir/math_functions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <functional>

namespace mulga::codegen {

/// A call of a maths function that is no single instruction.
struct MathCall {
  ir::MathFunction function;
  llvm::Type* type;
  bool allowsApproximation;
  bool isInLoop;
  /// The loop may be vectorised.
  bool isInVectorLoop;
  /// The same for all the copies of one call in the source.
  const void* place;

  [[nodiscard]] std::string libmName() const {
    return std::string(function.name) + (type->isFloatTy() ? "f" : "");
  }
};

class GpuLowering;

struct TargetRules {
  /// On a GPU there is no context, no reference is counted, and a thread that raises just ends.
  bool isGpu = false;
  bool hasMaskRegisters = false;
  /// Of 16 bytes.
  bool hasNarrowVectors = false;
  /// For vector_report.h.
  bool namesLoops = false;
  GpuLowering* gpu = nullptr;
  std::function<llvm::Function*(const MathCall&)> math;
  /// The widest form for at most that many lanes, or null if there is none.
  std::function<llvm::Function*(const MathCall&, int)> vectorMath;
};

void lowerModule(const ir::Module& source, llvm::Module& target, const TargetRules& rules);

/// Declares a function without side effects whose parameters and result are all of one type.
llvm::Function* declareMathFunction(llvm::Module& module, const std::string& name, llvm::Type* type,
                                    int arity);

} // namespace mulga::codegen
