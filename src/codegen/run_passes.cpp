// The only file that includes PassBuilder.h, which is slow to compile.
#include "codegen/targets.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include <stdexcept>

namespace mulga::codegen {

void runPasses(llvm::Module& module, llvm::TargetMachine& machine, const std::string& pipeline) {
  std::string faults;
  if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(module, &stream)) {
    throw std::logic_error("invalid LLVM IR: " + faults);
  }
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) {
    throw std::logic_error(llvm::toString(std::move(error)));
  }
  passes.run(module, modules);
}

std::string emitCode(llvm::Module& module, llvm::TargetMachine& machine, bool asText) {
  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  llvm::legacy::PassManager passes;
  const auto type =
      asText ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    throw std::logic_error("the target cannot emit this kind of file");
  }
  passes.run(module);
  return std::string(output.str());
}

} // namespace mulga::codegen
