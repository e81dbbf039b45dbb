#include "codegen/lanes.h"

#include <algorithm>

namespace mulga::codegen {

using ir::kLanes;
using ir::Op;

// Variables

llvm::AllocaInst* LaneLowering::addVariable(llvm::Type* type) {
  return llvm::IRBuilder<>(scalar_.blocks_[0], scalar_.blocks_[0]->begin()).CreateAlloca(type);
}

llvm::AllocaInst* LaneLowering::variable(ir::ValueId id, Form form) {
  llvm::AllocaInst*& variable = variables_[{id, form}];
  if (variable == nullptr) {
    const ir::Type type = form == Form::Holds ? ir::Type::I1 : fn_[id].type;
    const bool isVector = form == Form::Lanes || form == Form::Left;
    variable = addVariable(isVector ? vectorOf(type) : scalar_.module_.typeOf(type));
  }
  return variable;
}

llvm::Value* LaneLowering::read(ir::ValueId id, Form form) {
  llvm::AllocaInst* source = variable(id, form);
  return b_.CreateLoad(source->getAllocatedType(), source);
}

void LaneLowering::write(ir::ValueId id, Form form, Value* value) {
  b_.CreateStore(value, variable(id, form));
}

llvm::Value* LaneLowering::first(ir::ValueId id) {
  return graph_.isInLoop(fn_[id].block, loop_.loop) ? read(id, Form::First) : scalar_.valueOf(id);
}

llvm::Value* LaneLowering::holds(ir::ValueId id) {
  return shapeOf(id).isGuess ? read(id, Form::Holds) : b_.getTrue();
}

llvm::Value* LaneLowering::lanes(ir::ValueId id) {
  const ir::LaneShape shape = shapeOf(id);
  if (!shape.isLinear()) {
    return read(id, shapes_.isStaggered(id, block_) ? Form::Left : Form::Lanes);
  }
  Value* start = first(id);
  if (shape.isUniform()) {
    return b_.CreateVectorSplat(kLanes, start);
  }
  const bool isAddress = start->getType()->isPointerTy();
  llvm::Type* type = isAddress ? b_.getInt64Ty() : start->getType();
  std::vector<llvm::Constant*> steps;
  steps.reserve(kLanes);
  for (int number = 0; number < kLanes; ++number) {
    steps.push_back(llvm::ConstantInt::getSigned(type, number * *shape.step, true));
  }
  Value* offsets = llvm::ConstantVector::get(steps);
  return isAddress ? b_.CreatePtrAdd(start, offsets)
                   : b_.CreateAdd(b_.CreateVectorSplat(kLanes, start), offsets);
}

llvm::Value* LaneLowering::lane(ir::ValueId id, Value* number) {
  const ir::LaneShape shape = shapeOf(id);
  if (shape.isUniform()) {
    return first(id);
  }
  if (shape.isLinear() && fn_[id].type == ir::Type::Ptr) {
    return b_.CreatePtrAdd(first(id), b_.CreateMul(number, b_.getInt64(*shape.step)));
  }
  return b_.CreateExtractElement(lanes(id), number);
}

// Masks

llvm::Type* LaneLowering::vectorOf(ir::Type type) {
  return llvm::FixedVectorType::get(scalar_.module_.typeOf(type), kLanes);
}

/// Without mask registers, LLVM would keep packing masks into 16-bit lanes and unpacking them. So
/// they are as wide as most of the values that they select.
unsigned LaneLowering::chooseMaskBits() const {
  if (scalar_.module_.rules.hasMaskRegisters) {
    return 1;
  }
  int wideLead = 0;
  ir::forEachInstr(fn_, graph_.loops()[loop_.loop], [&](ir::ValueId id) {
    if (const ir::Type type = fn_[id].type; type > ir::Type::I1 && !shapes_.of(id).step) {
      wideLead += ir::bitWidth(type) == 64 ? 1 : -1;
    }
  });
  return wideLead > 0 ? 64 : 32;
}

llvm::Type* LaneLowering::maskType() {
  return llvm::FixedVectorType::get(b_.getIntNTy(maskBits_), kLanes);
}

llvm::Value* LaneLowering::maskFrom(Value* condition) {
  // What a lane that is off has computed may be poison, which must not reach a mask.
  Value* mask = b_.CreateFreeze(b_.CreateSExt(condition, maskType()));
  if (maskBits_ == 1) {
    return mask;
  }
  // The fence costs nothing, and hides that the mask could be narrower.
  llvm::Type* floats = vectorOf(maskBits_ == 64 ? ir::Type::F64 : ir::Type::F32);
  Value* hidden = b_.CreateArithmeticFence(b_.CreateBitCast(mask, floats), floats);
  llvm::cast<llvm::Instruction>(hidden)->copyFastMathFlags(llvm::FastMathFlags());
  return b_.CreateBitCast(hidden, maskType());
}

llvm::Value* LaneLowering::conditionOf(Value* mask) {
  return b_.CreateIsNeg(mask);
}

llvm::Value* LaneLowering::allLanes() {
  return llvm::Constant::getAllOnesValue(maskType());
}

llvm::Value* LaneLowering::both(Value* mask, Value* other) {
  return mask != nullptr ? b_.CreateAnd(mask, other) : other;
}

llvm::Value* LaneLowering::blend(Value* mask, Value* selected, Value* other) {
  return mask != nullptr ? b_.CreateSelect(conditionOf(mask), selected, other) : selected;
}

llvm::Value* LaneLowering::any(Value* mask) {
  if (maskBits_ == 64) {
    // One vector's worth, whose signs a single instruction collects.
    Value* low = b_.CreateShuffleVector(mask, {0, 1, 2, 3});
    mask = b_.CreateOr(low, b_.CreateShuffleVector(mask, {4, 5, 6, 7}));
  }
  const unsigned count = llvm::cast<llvm::FixedVectorType>(mask->getType())->getNumElements();
  return b_.CreateIsNotNull(b_.CreateBitCast(conditionOf(mask), b_.getIntNTy(count)));
}

// Instructions

void LaneLowering::emitInstr(ir::ValueId id) {
  const ir::Instr& instr = fn_[id];
  const ir::LaneShape shape = shapes_.of(id);
  if (instr.op == Op::Check) {
    const bool isUniform = shapeOf(instr.args[0]).isUniform();
    require(instr, isUniform ? first(instr.args[0]) : lanes(instr.args[0]));
    return;
  }
  if (instr.type == ir::Type::Void) {
    instr.op == Op::Poll ? emitScalar(instr) : emitVector(instr);
    return;
  }
  if (!shape.isLinear()) {
    write(id, Form::Lanes, emitVector(instr));
  }
  const bool wraps = instr.op == Op::Index || instr.op == Op::WrapIndex;
  if (shape.isGuess) {
    Value* valid = wraps ? b_.CreateIsNotNeg(first(instr.args[0])) : b_.getTrue();
    for (const ir::ValueId arg : instr.args) {
      valid = b_.CreateAnd(valid, holds(arg));
    }
    write(id, Form::Holds, valid);
  }
  if (shape.step) {
    write(id, Form::First, wraps && shape.isGuess ? first(instr.args[0]) : emitScalar(instr));
  }
}

llvm::Value* LaneLowering::withOperands(const ir::Instr& instr, const std::vector<Value*>& operands,
                                        const std::function<Value*()>& lower) {
  const auto outer = std::exchange(scalar_.operands_, {&instr, &operands});
  Value* result = lower();
  scalar_.operands_ = outer;
  return result;
}

llvm::Value* LaneLowering::emitScalar(const ir::Instr& instr) {
  std::vector<Value*> operands;
  for (const ir::ValueId arg : instr.args) {
    operands.push_back(first(arg));
  }
  if (instr.op == Op::Index) {
    Value* position = scalar_.wrapIndex(operands[0], operands[1]);
    require(instr, b_.CreateICmpULT(position, operands[1]));
    return position;
  }
  Value* result = withOperands(instr, operands, [&] { return scalar_.lowerInstr(instr); });
  // The first lane may be off, and out of bounds.
  const auto isUniform = [&](ir::ValueId arg) { return shapeOf(arg).isUniform(); };
  if (auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(result);
      made != nullptr && !std::ranges::all_of(instr.args, isUniform)) {
    made->dropPoisonGeneratingFlags();
  }
  return result;
}

llvm::Value* LaneLowering::emitVector(const ir::Instr& instr) {
  switch (instr.op) {
  case Op::Load:
  case Op::Store: return emitAccess(instr);
  case Op::Atomic: return emitEachLane(instr, true);
  case Op::SDiv:
  case Op::SRem:
  case Op::UDiv:
  case Op::URem:
  case Op::FloorDiv:
  case Op::FloorMod: return emitDivision(instr);
  case Op::RangeLength: return emitEachLane(instr, !shapeOf(instr.args[2]).isUniform());
  default: break;
  }
  if (instr.op == Op::Math && ir::mathFunctions()[instr.imm].kind != ir::MathKind::Instruction) {
    return emitMath(instr);
  }
  std::vector<Value*> operands;
  for (const ir::ValueId arg : instr.args) {
    const bool staysScalar = instr.op == Op::Offset && operands.empty() && shapeOf(arg).isUniform();
    operands.push_back(staysScalar ? first(arg) : lanes(arg));
  }
  if (instr.op == Op::Index) {
    Value* position = scalar_.wrapIndex(operands[0], operands[1]);
    require(instr, b_.CreateICmpULT(position, operands[1]));
    return position;
  }
  scalar_.width_ = kLanes;
  Value* result = withOperands(instr, operands, [&] { return scalar_.lowerArithmetic(instr); });
  scalar_.width_ = 1;
  return result;
}

llvm::Value* LaneLowering::emitDivision(const ir::Instr& instr) {
  if (fn_.intValue(instr.args[1]).value_or(0) <= 0) {
    return emitEachLane(instr, true);
  }
  const std::vector<Value*> operands = {b_.CreateFreeze(lanes(instr.args[0])),
                                        lanes(instr.args[1])};
  scalar_.width_ = kLanes;
  Value* result = withOperands(instr, operands, [&] { return scalar_.lowerArithmetic(instr); });
  scalar_.width_ = 1;
  return result;
}

llvm::Value* LaneLowering::emitMath(const ir::Instr& instr) {
  llvm::Function* callee = scalar_.module_.rules.vectorMath(scalar_.describeMath(instr), kLanes);
  if (callee == nullptr) {
    return emitEachLane(instr, true);
  }
  const auto width = llvm::cast<llvm::FixedVectorType>(callee->getReturnType())->getNumElements();
  Value* result = llvm::PoisonValue::get(vectorOf(instr.type));
  for (std::uint64_t start = 0; start < kLanes; start += width) {
    std::vector<Value*> operands;
    for (const ir::ValueId arg : instr.args) {
      // What is left in a lane that is off could send the function down a slow path.
      Value* safe = blend(mask_, lanes(arg), llvm::ConstantFP::get(vectorOf(instr.type), 1.0));
      operands.push_back(b_.CreateExtractVector(callee->getReturnType(), safe, start));
    }
    result =
        b_.CreateInsertVector(result->getType(), result, b_.CreateCall(callee, operands), start);
  }
  return result;
}

llvm::Value* LaneLowering::emitEachLane(const ir::Instr& instr, bool needsMask) {
  Value* result = llvm::PoisonValue::get(vectorOf(instr.type));
  for (std::uint64_t number = 0; number < kLanes; ++number) {
    const auto emit = [&] {
      std::vector<Value*> operands;
      for (const ir::ValueId arg : instr.args) {
        operands.push_back(lane(arg, b_.getInt64(number)));
      }
      Value* own = withOperands(instr, operands, [&] { return scalar_.lowerInstr(instr); });
      return b_.CreateInsertElement(result, own, number);
    };
    Value* isOn = needsMask && mask_ != nullptr
                      ? b_.CreateExtractElement(conditionOf(mask_), number)
                      : b_.getTrue();
    result = merge(isOn, emit, [&] { return result; });
  }
  return result;
}

void LaneLowering::require(const ir::Instr& check, Value* passes) {
  const bool isUniform = !passes->getType()->isVectorTy();
  Value* failing = isUniform ? mask_ : both(mask_, maskFrom(b_.CreateNot(passes)));
  const bool raises = (fn_.blocks[loop_.header].hints & ir::ThreadLoop) != 0;
  Block* passed = scalar_.addBlock();
  Block* failed = raises ? scalar_.addBlock() : done_;
  scalar_.branchLikely(isUniform ? passes : b_.CreateNot(any(failing)), passed, failed);
  if (raises) {
    b_.SetInsertPoint(failed);
    Value* number = b_.getInt64(0);
    if (failing != nullptr) {
      Value* bits = b_.CreateZExt(b_.CreateBitCast(conditionOf(failing), b_.getIntNTy(kLanes)),
                                  b_.getInt64Ty());
      number = b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, b_.getTrue());
    }
    std::vector<Value*> payload;
    for (std::size_t i = check.op == Op::Check ? 1 : 0; i < check.args.size(); ++i) {
      payload.push_back(lane(check.args[i], number));
    }
    scalar_.raise(check, payload);
  }
  b_.SetInsertPoint(passed);
}

// Memory

llvm::Value* LaneLowering::emitAccess(const ir::Instr& instr) {
  const bool isStore = instr.op == Op::Store;
  const ir::LaneShape address = shapeOf(instr.args[1]);
  if (isStore && address.isUniform() && shapeOf(instr.args[2]).isUniform()) {
    return emitScalar(instr);
  }
  Value* stored = isStore ? lanes(instr.args[2]) : nullptr;
  const ir::Type type = isStore ? fn_[instr.args[2]].type : instr.type;
  if (address.step != ir::bitWidth(type) / 8) {
    return emitScattered(instr, stored);
  }
  return merge(
      holds(instr.args[1]), [&] { return emitContiguous(instr, stored); },
      [&] { return emitScattered(instr, stored); });
}

llvm::Value* LaneLowering::emitContiguous(const ir::Instr& instr, Value* stored) {
  Value* address = first(instr.args[1]);
  llvm::Type* type = stored != nullptr ? stored->getType() : vectorOf(instr.type);
  const llvm::Align alignment(1);
  const auto whole = [&] {
    llvm::Instruction* access = nullptr;
    if (stored != nullptr) {
      access = b_.CreateAlignedStore(stored, address, alignment);
    } else {
      access = b_.CreateAlignedLoad(type, address, alignment);
    }
    return scalar_.scopes_.annotate(access, instr.args[0]);
  };
  const auto masked = [&] {
    return stored != nullptr ? b_.CreateMaskedStore(stored, address, alignment, conditionOf(mask_))
                             : b_.CreateMaskedLoad(type, address, alignment, conditionOf(mask_));
  };
  // A masked store is slow on AMD, and before AVX-512 there is neither kind for small elements.
  constexpr unsigned kLeastMaskedBits = 32;
  if (mask_ != nullptr && stored == nullptr && type->getScalarSizeInBits() >= kLeastMaskedBits) {
    return masked();
  }
  return mask_ == nullptr ? whole() : merge(any(b_.CreateNot(mask_)), masked, whole);
}

llvm::Value* LaneLowering::emitScattered(const ir::Instr& instr, Value* stored) {
  // A lane that is off goes to a spare element, which takes no branch.
  Value* spare = mask_ != nullptr ? scalar_.frameBytes(sizeof(std::int64_t)) : nullptr;
  const bool isLinear = shapeOf(instr.args[1]).isLinear();
  const auto emit = [&](Value* mask) -> Value* {
    Value* addresses = nullptr;
    if (mask != nullptr) {
      addresses = blend(mask, lanes(instr.args[1]), b_.CreateVectorSplat(kLanes, spare));
    }
    Value* result = stored != nullptr ? nullptr : llvm::PoisonValue::get(vectorOf(instr.type));
    for (std::uint64_t number = 0; number < kLanes; ++number) {
      Value* address = mask != nullptr ? b_.CreateExtractElement(addresses, number)
                                       : lane(instr.args[1], b_.getInt64(number));
      if (stored != nullptr) {
        b_.CreateAlignedStore(b_.CreateExtractElement(stored, number), address, llvm::Align(1));
      } else {
        Value* element =
            b_.CreateAlignedLoad(scalar_.module_.typeOf(instr.type), address, llvm::Align(1));
        result = b_.CreateInsertElement(result, element, number);
      }
    }
    return result;
  };
  if (mask_ == nullptr || !isLinear) {
    return emit(mask_);
  }
  return merge(
      any(b_.CreateNot(mask_)), [&] { return emit(mask_); }, [&] { return emit(nullptr); });
}

} // namespace mulga::codegen
