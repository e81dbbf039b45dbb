// A kernel's atomic operations and fences, for the CPU.
#pragma once

#include "ir/function.h"

#include <llvm/IR/IRBuilder.h>

namespace mulga::codegen {

/// Gives the old value. `operands` are those after the address. May add blocks, and leaves the
/// builder in the last.
llvm::Value* emitHostAtomic(llvm::IRBuilder<>& b, const ir::Instr& instr, llvm::Value* address,
                            llvm::ArrayRef<llvm::Value*> operands);

void emitHostFence(llvm::IRBuilder<>& b, const ir::Instr& instr);

} // namespace mulga::codegen
