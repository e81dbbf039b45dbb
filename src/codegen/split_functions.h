// Cuts very large functions into pieces. Many of LLVM's passes take time that grows with the square
// of a function's size, so only a bound on that size keeps compile time in step with the source.
#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace mulga::codegen {

bool hasLargeFunctions(const llvm::Module& module);

/// Moves most of each large function into functions that it calls. An innermost loop stays whole,
/// so that it can be vectorised, unless it is huge. Variables should be in SSA form by then.
void splitLargeFunctions(llvm::Module& module);

} // namespace mulga::codegen
