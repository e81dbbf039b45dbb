#include "codegen/host_atomics.h"

#include "ir/cpu_kernels.h"
#include "ir/gpu_ops.h"

namespace mulga::codegen {
namespace {

using ir::AtomicKind;
using llvm::Value;

constexpr auto kOrdering = llvm::AtomicOrdering::SequentiallyConsistent;

Value* floatExtreme(llvm::IRBuilder<>& b, AtomicKind kind, Value* old, Value* value) {
  const bool isMinimum = kind == AtomicKind::FMin || kind == AtomicKind::NanMin;
  Value* isBetter = isMinimum ? b.CreateFCmpOLT(value, old) : b.CreateFCmpOGT(value, old);
  if (kind == AtomicKind::NanMin || kind == AtomicKind::NanMax) {
    isBetter = b.CreateOr(isBetter, b.CreateFCmpUNO(old, old));
  }
  return b.CreateSelect(isBetter, value, old);
}

Value* asBits(llvm::IRBuilder<>& b, Value* value) {
  return b.CreateBitCast(value, b.getIntNTy(value->getType()->getPrimitiveSizeInBits()));
}

/// What the operation stores, if it finds `old`.
Value* update(llvm::IRBuilder<>& b, AtomicKind kind, Value* old, llvm::ArrayRef<Value*> operands) {
  Value* value = operands.back();
  const auto number = [&](int n) { return llvm::ConstantInt::get(old->getType(), n); };
  switch (kind) {
  case AtomicKind::Add:
    return old->getType()->isIntegerTy() ? b.CreateAdd(old, value) : b.CreateFAdd(old, value);
  case AtomicKind::And: return b.CreateAnd(old, value);
  case AtomicKind::Or: return b.CreateOr(old, value);
  case AtomicKind::Xor: return b.CreateXor(old, value);
  case AtomicKind::SMin: return b.CreateBinaryIntrinsic(llvm::Intrinsic::smin, old, value);
  case AtomicKind::SMax: return b.CreateBinaryIntrinsic(llvm::Intrinsic::smax, old, value);
  case AtomicKind::UMin: return b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, old, value);
  case AtomicKind::UMax: return b.CreateBinaryIntrinsic(llvm::Intrinsic::umax, old, value);
  case AtomicKind::Increment: {
    Value* wraps = b.CreateICmpUGE(old, value);
    return b.CreateSelect(wraps, number(0), b.CreateAdd(old, number(1)));
  }
  case AtomicKind::Decrement: {
    Value* lower = b.CreateSub(old, number(1));
    return b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, lower, value);
  }
  case AtomicKind::Exchange: return value;
  case AtomicKind::CompareAndSwap: {
    Value* found = asBits(b, old);
    return b.CreateSelect(b.CreateICmpEQ(found, asBits(b, operands[0])), value, old);
  }
  default: return floatExtreme(b, kind, old, value);
  }
}

/// An update that changes nothing is not stored, which spares a maximum or a spinning thread from
/// taking the cache line away from other workers.
Value* emitRetryLoop(llvm::IRBuilder<>& b, AtomicKind kind, Value* address,
                     llvm::ArrayRef<Value*> operands) {
  llvm::Type* type = operands[0]->getType();
  const unsigned width = type->getPrimitiveSizeInBits();
  const llvm::Align alignment(width / 8);
  llvm::LoadInst* first = b.CreateAlignedLoad(b.getIntNTy(width), address, alignment);
  first->setAtomic(kOrdering);
  llvm::BasicBlock* before = b.GetInsertBlock();
  auto* compute = llvm::BasicBlock::Create(b.getContext(), "", before->getParent());
  auto* swap = llvm::BasicBlock::Create(b.getContext(), "", before->getParent());
  auto* after = llvm::BasicBlock::Create(b.getContext(), "", before->getParent());
  b.CreateBr(compute);

  b.SetInsertPoint(compute);
  llvm::PHINode* seen = b.CreatePHI(first->getType(), 2);
  Value* old = b.CreateBitCast(seen, type);
  Value* wanted = asBits(b, update(b, kind, old, operands));
  b.CreateCondBr(b.CreateICmpEQ(wanted, seen), after, swap);

  b.SetInsertPoint(swap);
  Value* outcome = b.CreateAtomicCmpXchg(address, seen, wanted, alignment, kOrdering, kOrdering);
  seen->addIncoming(first, before);
  seen->addIncoming(b.CreateExtractValue(outcome, 0), swap);
  b.CreateCondBr(b.CreateExtractValue(outcome, 1), after, compute);
  b.SetInsertPoint(after);
  return old;
}

} // namespace

Value* emitHostAtomic(llvm::IRBuilder<>& b, const ir::Instr& instr, Value* address,
                      llvm::ArrayRef<Value*> operands) {
  const auto kind = static_cast<AtomicKind>(instr.imm & ~ir::kPlainAtomic);
  llvm::Type* type = operands[0]->getType();
  if ((instr.imm & ir::kPlainAtomic) != 0) {
    Value* old = b.CreateLoad(type, address);
    b.CreateStore(update(b, kind, old, operands), address);
    return old;
  }
  if (kind == AtomicKind::Exchange || (kind == AtomicKind::Add && type->isIntegerTy())) {
    return b.CreateAtomicRMW(kind == AtomicKind::Add ? llvm::AtomicRMWInst::Add
                                                     : llvm::AtomicRMWInst::Xchg,
                             address, operands[0], llvm::MaybeAlign(), kOrdering);
  }
  return emitRetryLoop(b, kind, address, operands);
}

void emitHostFence(llvm::IRBuilder<>& b, const ir::Instr& instr) {
  // One worker runs all of a block, so the narrower ones only have to make it read memory again.
  const auto kind = static_cast<ir::FenceKind>(instr.imm);
  const bool reachesOthers = kind == ir::FenceKind::Device || kind == ir::FenceKind::System;
  b.CreateFence(kOrdering, reachesOthers ? llvm::SyncScope::System : llvm::SyncScope::SingleThread);
}

} // namespace mulga::codegen
