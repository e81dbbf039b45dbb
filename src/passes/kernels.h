// Building the kernel of a sweep from others.
#pragma once

#include "ir/sweep.h"

namespace mulga::passes {

/// Appends a copy of the function's body, with all that it calls but recursive functions, and
/// returns its results. The builder's block must have no terminator.
ir::Values splice(ir::Builder& b, const ir::Function& callee, const ir::Values& args);

/// The parameters of a kernel that is being built.
struct KernelInputs {
  /// For each operand, its parts, if it is an input.
  std::vector<ir::Values> operands;
  ir::Values captures;

  /// As a kernel of the same sweep takes them.
  [[nodiscard]] ir::Values all() const;
};

/// Makes a function with the parameters that the sweep's kernels have. `host` holds the sweep.
ir::FunctionPtr
buildKernel(const ir::Function& host, const ir::Sweep& sweep,
            const std::function<ir::Values(ir::Builder&, const KernelInputs&)>& emitBody);

/// Replaces the kernel's calls by their callees, and frees it of the order that only they needed.
void flattenKernel(const ir::Function& host, ir::Sweep& sweep);

/// Splits what the sweep's kernel returns by operand.
std::vector<ir::Values> splitResults(const ir::Sweep& sweep, const ir::Values& results);

/// What one element costs.
struct KernelCost {
  /// In simple instructions.
  int instructions = 0;
  /// It divides, takes a root, calls the maths library or loops.
  bool isCostly = false;
  bool callsLibrary = false;
  bool mayRaise = false;
  /// It stores, draws random numbers or the like.
  bool hasEffects = false;
};
KernelCost costOf(const ir::Sweep& sweep);

/// Whether the kernel only passes its one input, or else captures and constants, to its one output.
bool isPlainCopy(const ir::Sweep& sweep);

} // namespace mulga::passes
