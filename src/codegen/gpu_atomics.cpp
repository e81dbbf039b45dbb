// As in CUDA C++, an atomic is relaxed, and atomic for the whole device.
#include "codegen/gpu_lowering.h"
#include "ir/gpu_ops.h"

namespace mulga::codegen {
namespace {

using Kind = ir::AtomicKind;
using Change = llvm::AtomicRMWInst;

constexpr llvm::AtomicOrdering kRelaxed = llvm::AtomicOrdering::Monotonic;

llvm::SyncScope::ID deviceScope(const llvm::IRBuilder<>& b) {
  return b.getContext().getOrInsertSyncScopeID("device");
}

Change::BinOp changeFor(Kind kind, bool isFloat) {
  switch (kind) {
  case Kind::Add: return isFloat ? Change::FAdd : Change::Add;
  case Kind::And: return Change::And;
  case Kind::Or: return Change::Or;
  case Kind::Xor: return Change::Xor;
  case Kind::SMin: return Change::Min;
  case Kind::SMax: return Change::Max;
  case Kind::UMin: return Change::UMin;
  case Kind::UMax: return Change::UMax;
  case Kind::Increment: return Change::UIncWrap;
  case Kind::Decrement: return Change::UDecWrap;
  default: return Change::Xchg;
  }
}

} // namespace

llvm::Value* GpuLowering::lowerAtomic(Builder& b, const ir::Instr& instr, Operands operands) {
  const auto kind = static_cast<Kind>(instr.imm);
  Value* address = operands[0];
  Value* value = operands[1];
  if (kind == Kind::CompareAndSwap) {
    return compareAndSwap(b, address, value, operands[2]);
  }
  if (kind == Kind::FMin || kind == Kind::FMax || kind == Kind::NanMin || kind == Kind::NanMax) {
    return keepExtreme(b, instr, address, value);
  }
  llvm::Type* type = value->getType();
  if (kind == Kind::Exchange) {
    value = b.CreateBitCast(value, b.getIntNTy(type->getScalarSizeInBits()));
  }
  Value* old = b.CreateAtomicRMW(changeFor(kind, type->isFloatingPointTy()), address, value, {},
                                 kRelaxed, deviceScope(b));
  return b.CreateBitCast(old, type);
}

llvm::Value* GpuLowering::compareAndSwap(Builder& b, Value* address, Value* expected,
                                         Value* value) {
  return b.CreateExtractValue(
      b.CreateAtomicCmpXchg(address, expected, value, {}, kRelaxed, kRelaxed, deviceScope(b)), 0);
}

/// Tries to store the value for as long as it is better than the stored one.
llvm::Value* GpuLowering::keepExtreme(Builder& b, const ir::Instr& instr, Value* address,
                                      Value* value) {
  const auto kind = static_cast<Kind>(instr.imm);
  llvm::Type* bits = b.getIntNTy(value->getType()->getScalarSizeInBits());
  Value* first = b.CreateLoad(bits, address, true);
  llvm::BasicBlock* before = b.GetInsertBlock();
  llvm::BasicBlock* compare = addBlock(b);
  llvm::BasicBlock* swap = addBlock(b);
  llvm::BasicBlock* after = addBlock(b);
  b.CreateBr(compare);

  b.SetInsertPoint(compare);
  llvm::PHINode* stored = b.CreatePHI(bits, 2);
  Value* old = b.CreateBitCast(stored, value->getType());
  Value* isBetter = kind == Kind::FMin || kind == Kind::NanMin ? b.CreateFCmpOLT(value, old)
                                                               : b.CreateFCmpOGT(value, old);
  if (kind == Kind::NanMin || kind == Kind::NanMax) {
    isBetter = b.CreateOr(isBetter, b.CreateFCmpUNO(old, old));
  }
  b.CreateCondBr(isBetter, swap, after);

  b.SetInsertPoint(swap);
  Value* seen = compareAndSwap(b, address, stored, b.CreateBitCast(value, bits));
  stored->addIncoming(first, before);
  stored->addIncoming(seen, swap);
  b.CreateCondBr(b.CreateICmpEQ(seen, stored), after, compare);

  b.SetInsertPoint(after);
  return old;
}

} // namespace mulga::codegen
