// `gpucall`. These names stand for instructions, and any other for a function:
//
//   %laneid                the register
//   bit reverse            (integer)
//   multiply add           (three floats of any one type)
//   ld.HINT, st.HINT       (address) and (address, integer), with a hint for the caches
//   print values           (format, items...), each item of 8 bytes
#include "codegen/gpu_lowering.h"

#include "ir/linked_calls.h"

#include <llvm/IR/InlineAsm.h>

namespace mulga::codegen {
namespace {

using Builder = GpuLowering::Builder;
using Operands = GpuLowering::Operands;

llvm::FunctionType* signatureFor(llvm::Type* result, Operands operands) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* operand : operands) {
    types.push_back(operand->getType());
  }
  return llvm::FunctionType::get(result, types, false);
}

/// The address is a generic one, so the array may be in any memory.
llvm::Value* accessWithHint(Builder& b, const std::string& name, llvm::Type* type,
                            Operands operands) {
  const bool isLoad = operands.size() == 1;
  const unsigned bits = (isLoad ? type : operands[1]->getType())->getIntegerBitWidth();
  // No register has fewer than 16 bits.
  llvm::Type* held = b.getIntNTy(std::max(bits, 16U));
  const std::string kind(1, "hrl"[bits / 32]);
  const std::string instruction = name + ".b" + std::to_string(bits);
  const auto run = [&](llvm::Type* result, Operands inputs, const char* text,
                       const std::string& constraints) {
    return b.CreateCall(llvm::InlineAsm::get(signatureFor(result, inputs), instruction + text,
                                             constraints + ",~{memory}", true),
                        inputs);
  };
  if (isLoad) {
    return b.CreateTrunc(run(held, operands, " $0, [$1];", "=" + kind + ",l"), type);
  }
  return run(type, {operands[0], b.CreateZExt(operands[1], held)}, " [$0], $1;", "l," + kind);
}

} // namespace

llvm::Value* GpuLowering::lowerCall(Builder& b, const ir::Instr& instr, llvm::Type* type,
                                    Operands operands) {
  const std::string& name = instr.detail->name;
  if (ir::holdsKernelOptions(instr)) {
    return nullptr;
  }
  if (name == ir::kOnGpu) {
    return b.getTrue();
  }
  if (name == "%laneid") {
    return nvvm(b, "read.ptx.sreg.laneid");
  }
  if (name == "bit reverse") {
    return b.CreateUnaryIntrinsic(llvm::Intrinsic::bitreverse, operands[0]);
  }
  if (name == "multiply add") {
    return b.CreateIntrinsic(llvm::Intrinsic::fma, {type}, operands);
  }
  if (name.starts_with("ld.") || name.starts_with("st.")) {
    return accessWithHint(b, name, type, operands);
  }
  return name == ir::kGpuPrint ? print(b, operands)
                               : callExternal(b, ir::symbolOf(name), type, operands);
}

llvm::Value* GpuLowering::callExternal(Builder& b, const std::string& name, llvm::Type* type,
                                       Operands operands) {
  llvm::FunctionType* signature = signatureFor(type, operands);
  auto* function =
      llvm::dyn_cast<llvm::Function>(module_.getOrInsertFunction(name, signature).getCallee());
  if (function == nullptr || function->getFunctionType() != signature) {
    throw std::runtime_error(name + " is declared with two signatures");
  }
  // Linked code may hold a barrier.
  if (!name.starts_with("__nv_")) {
    function->setConvergent();
  }
  function->setDoesNotThrow();
  return b.CreateCall(function, operands);
}

llvm::Value* GpuLowering::print(Builder& b, Operands operands) {
  llvm::BasicBlock& start = b.GetInsertBlock()->getParent()->getEntryBlock();
  const Operands items = operands.drop_front();
  Value* words = llvm::ConstantPointerNull::get(b.getPtrTy());
  if (!items.empty()) {
    words = Builder(&start, start.begin())
                .CreateAlloca(llvm::ArrayType::get(b.getInt64Ty(), items.size()));
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    b.CreateStore(items[i], b.CreateConstInBoundsGEP1_64(b.getInt64Ty(), words, i));
  }
  return callExternal(b, "vprintf", b.getInt32Ty(), {operands[0], words});
}

} // namespace mulga::codegen
