// Tells LLVM that a buffer which a function allocates overlaps neither its arguments nor its other
// buffers. That saves the vectoriser its run-time tests, and lets sums stay in registers.
#pragma once

#include "ir/function.h"

#include <llvm/IR/Instruction.h>

namespace mulga::codegen {

class AliasScopes {
public:
  AliasScopes(const ir::Function& fn, llvm::LLVMContext& context);

  /// Marks a load or a store, if its owner can only be one thing.
  llvm::Instruction* annotate(llvm::Instruction* access, ir::ValueId owner) const;

  /// Tells the fields of compiled classes from each other and from elements: see passes/fields.h.
  void annotateKind(llvm::Instruction* access, const ir::Instr& instr) const;

private:
  const ir::Function& fn_;
  bool hasFields_ = false;
  /// By `allocate` instruction. All memory from outside the function is under `kNone`.
  std::map<ir::ValueId, llvm::Metadata*> scopes_;
};

} // namespace mulga::codegen
