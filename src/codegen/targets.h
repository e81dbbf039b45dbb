// The two targets, and what they share.
#pragma once

#include "codegen/backend.h"

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace mulga::codegen {

Response compileForHost(llvm::LLVMContext& context, const Request& request);
Response compileForGpu(llvm::LLVMContext& context, const Request& request);

/// Runs passes given in the syntax of `opt -passes`. Throws if the module is not valid to begin
/// with.
void runPasses(llvm::Module& module, llvm::TargetMachine& machine, const std::string& pipeline);

/// Returns an object file, or assembly.
std::string emitCode(llvm::Module& module, llvm::TargetMachine& machine, bool asText);

} // namespace mulga::codegen
