#include "codegen/alias_scopes.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Metadata.h>

namespace mulga::codegen {
namespace {

/// Each access lists all the other scopes, so their number must stay small.
constexpr std::size_t kMostScopes = 32;

} // namespace

AliasScopes::AliasScopes(const ir::Function& fn, llvm::LLVMContext& context) : fn_(fn) {
  llvm::MDBuilder builder(context);
  llvm::MDNode* domain = builder.createAnonymousAliasScopeDomain();
  scopes_[ir::kNone] = builder.createAnonymousAliasScope(domain);
  ir::forEachInstr(fn, [&](ir::ValueId id) {
    hasFields_ |= (fn[id].op == ir::Op::Load || fn[id].op == ir::Op::Store) && fn[id].imm != 0;
    if (fn[id].op == ir::Op::Allocate && scopes_.size() < kMostScopes) {
      scopes_[id] = builder.createAnonymousAliasScope(domain);
    }
  });
}

llvm::Instruction* AliasScopes::annotate(llvm::Instruction* access, ir::ValueId owner) const {
  const bool isArgument = fn_[owner].op == ir::Op::Param && fn_[owner].block == 0;
  const auto own = scopes_.find(isArgument ? ir::kNone : owner);
  if (own == scopes_.end() || scopes_.size() == 1) {
    return access;
  }
  llvm::SmallVector<llvm::Metadata*> others;
  for (const auto& [id, scope] : scopes_) {
    if (scope != own->second) {
      others.push_back(scope);
    }
  }
  llvm::LLVMContext& context = access->getContext();
  access->setMetadata(llvm::LLVMContext::MD_alias_scope, llvm::MDNode::get(context, own->second));
  access->setMetadata(llvm::LLVMContext::MD_noalias, llvm::MDNode::get(context, others));
  return access;
}

void AliasScopes::annotateKind(llvm::Instruction* access, const ir::Instr& instr) const {
  // What has no owner may be the zeroing of an instance in the frame.
  if (!hasFields_ || (instr.imm == 0 && fn_[instr.args[0]].op == ir::Op::Const)) {
    return;
  }
  llvm::MDBuilder builder(access->getContext());
  llvm::MDNode* kind =
      builder.createTBAAScalarTypeNode(std::to_string(instr.imm), builder.createTBAARoot("memory"));
  access->setMetadata(llvm::LLVMContext::MD_tbaa, builder.createTBAAStructTagNode(kind, kind, 0));
}

} // namespace mulga::codegen
