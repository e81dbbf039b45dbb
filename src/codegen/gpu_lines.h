// The `.file` and `.loc` directives that let profilers show a kernel's source.
#pragma once

#include "ir/kernel_options.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Module.h>

namespace mulga::codegen {

class GpuLines {
public:
  GpuLines(llvm::Module& module, ir::SourceLines lines);

  llvm::DILocation* locationOf(llvm::Function& function, const ir::Instr& instr);
  void finish() { builder_.finalize(); }

private:
  llvm::DIFile* fileNamed(std::string path);

  llvm::DIBuilder builder_;
  ir::SourceLines lines_;
  llvm::DICompileUnit* unit_ = nullptr;
};

} // namespace mulga::codegen
