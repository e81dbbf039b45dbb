#include "codegen/function_lowering.h"

#include <limits>

namespace mulga::codegen {

using ir::Op;
namespace Intrinsic = llvm::Intrinsic;

llvm::Type* FunctionLowering::widened(llvm::Type* type) const {
  return width_ > 1 ? llvm::FixedVectorType::get(type, width_) : type;
}

llvm::Value* FunctionLowering::lowerArithmetic(const ir::Instr& instr) {
  constexpr std::int64_t kWidestItem = 1024;
  if (instr.args.size() == 1 && instr.op != Op::Math) {
    return lowerConversion(instr);
  }
  const std::vector<Value*> v = operandsOf(instr);
  const bool noWrap = (instr.flags & ir::NoSignedWrap) != 0;
  switch (instr.op) {
  case Op::Add: return b_.CreateAdd(v[0], v[1], "", false, noWrap);
  case Op::Sub: return b_.CreateSub(v[0], v[1], "", false, noWrap);
  case Op::Mul: return b_.CreateMul(v[0], v[1], "", false, noWrap);
  case Op::SDiv: return b_.CreateSDiv(v[0], v[1]);
  case Op::SRem: return b_.CreateSRem(v[0], v[1]);
  case Op::UDiv:
  case Op::URem:
  case Op::FloorDiv:
  case Op::FloorMod: return lowerDivision(instr);
  case Op::And: return b_.CreateAnd(v[0], v[1]);
  case Op::Or: return b_.CreateOr(v[0], v[1]);
  case Op::Xor: return b_.CreateXor(v[0], v[1]);
  case Op::Shl: return b_.CreateShl(v[0], v[1]);
  case Op::LShr: return b_.CreateLShr(v[0], v[1]);
  case Op::AShr: return b_.CreateAShr(v[0], v[1]);
  case Op::SMin: return b_.CreateBinaryIntrinsic(Intrinsic::smin, v[0], v[1]);
  case Op::SMax: return b_.CreateBinaryIntrinsic(Intrinsic::smax, v[0], v[1]);
  case Op::UMin: return b_.CreateBinaryIntrinsic(Intrinsic::umin, v[0], v[1]);
  case Op::UMax: return b_.CreateBinaryIntrinsic(Intrinsic::umax, v[0], v[1]);
  case Op::FAdd: return b_.CreateFAdd(v[0], v[1]);
  case Op::FSub: return b_.CreateFSub(v[0], v[1]);
  case Op::FMul: return b_.CreateFMul(v[0], v[1]);
  case Op::FDiv: return b_.CreateFDiv(v[0], v[1]);
  case Op::Math: return lowerMath(instr);
  case Op::Eq: return b_.CreateICmpEQ(v[0], v[1]);
  case Op::Ne: return b_.CreateICmpNE(v[0], v[1]);
  case Op::SLt: return b_.CreateICmpSLT(v[0], v[1]);
  case Op::SLe: return b_.CreateICmpSLE(v[0], v[1]);
  case Op::ULt: return b_.CreateICmpULT(v[0], v[1]);
  case Op::ULe: return b_.CreateICmpULE(v[0], v[1]);
  case Op::FEq: return b_.CreateFCmpOEQ(v[0], v[1]);
  case Op::FNe: return b_.CreateFCmpUNE(v[0], v[1]);
  case Op::FLt: return b_.CreateFCmpOLT(v[0], v[1]);
  case Op::FLe: return b_.CreateFCmpOLE(v[0], v[1]);
  case Op::Select:
    // A select on a fast-math comparison takes its flags, which is how LLVM knows a minimum.
    if (const auto* test = llvm::dyn_cast<llvm::FCmpInst>(v[0])) {
      b_.setFastMathFlags(test->getFastMathFlags());
    }
    return b_.CreateSelect(v[0], v[1], v[2]);
  case Op::RangeLength: return lowerRangeLength(instr);
  case Op::RangeItem: return b_.CreateAdd(v[1], b_.CreateMul(v[0], v[3]));
  case Op::WrapIndex: return wrapIndex(v[0], v[1]);
  case Op::Offset:
    // With the stride in the type, LLVM can tell that `a[i - 1]` is the last iteration's `a[i]`.
    if (const std::int64_t stride = fn_.intValue(instr.args[2]).value_or(0);
        stride > 0 && stride <= kWidestItem) {
      return b_.CreateInBoundsGEP(llvm::ArrayType::get(b_.getInt8Ty(), stride), v[0], v[1]);
    }
    return b_.CreateInBoundsPtrAdd(v[0], b_.CreateNSWMul(v[1], v[2]));
  default: throw std::logic_error("cannot lower " + std::string(ir::infoOf(instr.op).name));
  }
}

llvm::Value* FunctionLowering::lowerConversion(const ir::Instr& instr) {
  constexpr std::int64_t kExactInDouble = std::int64_t{1} << 53;
  Value* value = operand(instr, 0);
  llvm::Type* type = widened(module_.typeOf(instr.type));
  switch (instr.op) {
  case Op::SExt: return b_.CreateSExt(value, type);
  case Op::ZExt: return b_.CreateZExt(value, type);
  case Op::Trunc: return b_.CreateTrunc(value, type);
  case Op::SIToF: return b_.CreateSIToFP(value, type);
  case Op::UIToF: return b_.CreateUIToFP(value, type);
  // Out of range LLVM gives poison, which could make a later bounds check vanish.
  case Op::FToSI: return b_.CreateFreeze(b_.CreateFPToSI(value, type));
  case Op::FToUI: return b_.CreateFreeze(b_.CreateFPToUI(value, type));
  case Op::FCast: return b_.CreateFPCast(value, type);
  case Op::Bitcast: return b_.CreateBitOrPointerCast(value, type);
  case Op::FNeg: return b_.CreateFNeg(value);
  case Op::LeadingZeros: return b_.CreateBinaryIntrinsic(Intrinsic::ctlz, value, b_.getFalse());
  case Op::CountOnes: return b_.CreateUnaryIntrinsic(Intrinsic::ctpop, value);
  case Op::ByteSwap: return b_.CreateUnaryIntrinsic(Intrinsic::bswap, value);
  case Op::FitsDouble:
    return b_.CreateICmpULE(
        b_.CreateAdd(value, llvm::ConstantInt::get(value->getType(), kExactInDouble)),
        llvm::ConstantInt::get(value->getType(), 2 * kExactInDouble));
  case Op::Extent:
  case Op::Data: return value;
  default: throw std::logic_error("cannot lower " + std::string(ir::infoOf(instr.op).name));
  }
}

llvm::Value* FunctionLowering::lowerDivision(const ir::Instr& instr) {
  const bool isQuotient = instr.op == Op::FloorDiv || instr.op == Op::UDiv;
  llvm::Type* type = widened(module_.typeOf(instr.type));
  llvm::Type* narrow = instr.imm != 0 ? widened(b_.getIntNTy(instr.imm)) : type;
  Value* dividend = b_.CreateTrunc(operand(instr, 0), narrow);
  Value* divisor = b_.CreateTrunc(operand(instr, 1), narrow);
  if (instr.op == Op::UDiv || instr.op == Op::URem) {
    return b_.CreateZExt(
        isQuotient ? b_.CreateUDiv(dividend, divisor) : b_.CreateURem(dividend, divisor), type);
  }
  const bool isByConstant = fn_.intValue(instr.args[1]).value_or(0) > 0;
  return b_.CreateSExt(isByConstant ? floorDivideByConstant(isQuotient, dividend, divisor)
                                    : floorDivide(isQuotient, dividend, divisor),
                       type);
}

llvm::Value* FunctionLowering::floorDivideByConstant(bool isQuotient, Value* dividend,
                                                     Value* divisor) {
  const llvm::APInt& known = llvm::cast<llvm::Constant>(divisor)->getUniqueInteger();
  if (known.isPowerOf2()) {
    return isQuotient ? b_.CreateAShr(dividend, known.logBase2())
                      : b_.CreateAnd(dividend, known - 1);
  }
  // For a negative `a`, `a // b` is `~(~a // b)`, and `~a` is not negative.
  Value* sign = b_.CreateAShr(dividend, known.getBitWidth() - 1);
  Value* quotient = b_.CreateXor(b_.CreateUDiv(b_.CreateXor(dividend, sign), divisor), sign);
  return isQuotient ? quotient : b_.CreateSub(dividend, b_.CreateMul(quotient, divisor));
}

/// Operands are rarely negative, and a branch keeps the corrections off the usual path.
llvm::Value* FunctionLowering::floorDivide(bool isQuotient, Value* dividend, Value* divisor) {
  llvm::Type* type = dividend->getType();
  Block* usual = addBlock();
  Block* negative = addBlock();
  Block* after = addBlock();
  branchLikely(b_.CreateIsNotNeg(b_.CreateOr(dividend, divisor)), usual, negative);
  b_.SetInsertPoint(usual);
  Value* plain = isQuotient ? b_.CreateUDiv(dividend, divisor) : b_.CreateURem(dividend, divisor);
  b_.CreateBr(after);

  b_.SetInsertPoint(negative);
  // The processor traps on the most negative number over -1.
  Value* isMinusOne = b_.CreateICmpEQ(divisor, llvm::ConstantInt::getSigned(type, -1));
  Value* safeDivisor = b_.CreateSelect(isMinusOne, llvm::ConstantInt::get(type, 1), divisor);
  Value* remainder = b_.CreateSRem(dividend, safeDivisor);
  Value* roundsDown =
      b_.CreateAnd(b_.CreateIsNotNull(remainder), b_.CreateIsNeg(b_.CreateXor(remainder, divisor)));
  Value* corrected = b_.CreateSelect(roundsDown, b_.CreateAdd(remainder, divisor), remainder);
  if (isQuotient) {
    Value* quotient =
        b_.CreateSub(b_.CreateSDiv(dividend, safeDivisor), b_.CreateZExt(roundsDown, type));
    corrected = b_.CreateSelect(isMinusOne, b_.CreateNeg(dividend), quotient);
  }
  b_.CreateBr(after);

  b_.SetInsertPoint(after);
  llvm::PHINode* result = b_.CreatePHI(type, 2);
  result->addIncoming(plain, usual);
  result->addIncoming(corrected, negative);
  return result;
}

llvm::Value* FunctionLowering::lowerRangeLength(const ir::Instr& instr) {
  Value* step = operand(instr, 2);
  Value* one = b_.getInt64(1);
  Value* ascends = b_.CreateICmpSGT(step, b_.getInt64(0));
  const auto pick = [&](Value* ifAscending, Value* ifDescending) -> Value* {
    if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(ascends)) {
      return known->isOne() ? ifAscending : ifDescending;
    }
    return b_.CreateSelect(ascends, ifAscending, ifDescending);
  };
  Value* low = pick(operand(instr, 0), operand(instr, 1));
  Value* high = pick(operand(instr, 1), operand(instr, 0));
  Value* steps =
      b_.CreateUDiv(b_.CreateSub(b_.CreateSub(high, low), one), pick(step, b_.CreateNeg(step)));
  Value* most = b_.getInt64(std::numeric_limits<std::int64_t>::max() - 1);
  Value* length = b_.CreateAdd(b_.CreateBinaryIntrinsic(Intrinsic::umin, steps, most), one);
  return b_.CreateSelect(b_.CreateICmpSLT(low, high), length, b_.getInt64(0));
}

MathCall FunctionLowering::describeMath(const ir::Instr& instr) const {
  const int loop = graph_.loopOf(instr.block);
  const bool mayBeVectorized =
      loop >= 0 && graph_.loops()[loop].isInnermost &&
      (fn_.blocks[graph_.loops()[loop].header].hints & (ir::Cold | ir::ScalarLoop)) == 0;
  return {.function = ir::mathFunctions()[instr.imm],
          .type = module_.typeOf(instr.type),
          .allowsApproximation = (instr.flags & ir::ApproxFunctions) != 0,
          .isInLoop = loop >= 0,
          .isInVectorLoop = mayBeVectorized,
          .place = instr.location.get()};
}

llvm::Value* FunctionLowering::lowerMath(const ir::Instr& instr) {
  const ir::MathFunction& function = ir::mathFunctions()[instr.imm];
  llvm::Type* type = widened(module_.typeOf(instr.type));
  if (function.kind == ir::MathKind::Instruction) {
    const Intrinsic::ID id = Intrinsic::lookupIntrinsicID("llvm." + std::string(function.name));
    return b_.CreateCall(Intrinsic::getOrInsertDeclaration(&module_.target, id, {type}),
                         operandsOf(instr));
  }
  llvm::Function* callee = module_.rules.math(describeMath(instr));
  llvm::CallInst* call = b_.CreateCall(callee, operandsOf(instr));
  if (const llvm::Attribute variants = callee->getFnAttribute("vector-function-abi-variant");
      variants.isValid()) {
    call->addFnAttr(variants);
  }
  return call;
}

llvm::Value* FunctionLowering::wrapIndex(Value* index, Value* extent) {
  Value* zero = llvm::Constant::getNullValue(index->getType());
  return b_.CreateAdd(index, b_.CreateSelect(b_.CreateICmpSLT(index, zero), extent, zero));
}

} // namespace mulga::codegen
