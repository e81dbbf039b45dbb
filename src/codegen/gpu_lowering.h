// The operations that only a GPU has, for one module. The methods are spread over the gpu_*.cpp
// files by subject.
#pragma once

#include "ir/kernel_options.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace mulga::codegen {

class GpuLines;

class GpuLowering {
public:
  using Builder = llvm::IRBuilder<>;
  using Value = llvm::Value;
  using Operands = llvm::ArrayRef<Value*>;

  /// `capability` is 75 for sm_75.
  GpuLowering(const ir::Module& source, llvm::Module& target, int capability);
  GpuLowering(const GpuLowering&) = delete;
  GpuLowering& operator=(const GpuLowering&) = delete;
  ~GpuLowering();

  static bool handles(ir::Op op);
  /// `type` is the result's, and the operands include no owners. May add blocks, and leaves the
  /// builder after the operation.
  Value* lower(Builder& b, const ir::Instr& instr, llvm::Type* type, Operands operands);
  /// Gives what the builder makes next the instruction's line, if lines are wanted.
  void locate(Builder& b, const ir::Instr& instr);
  /// Under `debug`, records the error unless another thread has recorded one.
  void reportError(Builder& b, const ir::Instr& instr, Operands payload);
  void finish();

private:
  // gpu_lowering.cpp
  Value* lowerShared(Builder& b, const ir::Instr& instr);
  Value* lowerBarrier(Builder& b, const ir::Instr& instr, Value* predicate);
  void synchronizeGrid(Builder& b);
  Value* lowerFence(Builder& b, const ir::Instr& instr, Operands operands);
  Value* lowerWarp(Builder& b, const ir::Instr& instr, Operands operands);
  Value* matchByShuffles(Builder& b, Operands operands, bool needsAll);
  /// Calls `llvm.nvvm.` + `name`.
  Value* nvvm(Builder& b, const std::string& name, Operands operands = {});
  Value* position(Builder& b, ir::GpuRegister name, int axis);
  /// The module's variable of this name in global memory, which starts as zeros.
  llvm::GlobalVariable* variable(llvm::StringRef name, std::size_t bytes);

  // gpu_atomics.cpp
  static Value* lowerAtomic(Builder& b, const ir::Instr& instr, Operands operands);
  /// Gives the old value.
  static Value* compareAndSwap(Builder& b, Value* address, Value* expected, Value* value);
  static Value* keepExtreme(Builder& b, const ir::Instr& instr, Value* address, Value* value);

  // gpu_calls.cpp
  Value* lowerCall(Builder& b, const ir::Instr& instr, llvm::Type* type, Operands operands);
  Value* callExternal(Builder& b, const std::string& name, llvm::Type* type, Operands operands);
  Value* print(Builder& b, Operands operands);

  static llvm::BasicBlock* addBlock(Builder& b);

  llvm::Module& module_;
  int capability_;
  ir::KernelOptions options_;
  std::unique_ptr<GpuLines> lines_;
  std::map<const ir::Detail*, llvm::GlobalVariable*> shared_;
};

} // namespace mulga::codegen
