#include "codegen/gpu_lowering.h"

#include "codegen/gpu_lines.h"
#include "ir/gpu_ops.h"

#include <cstddef>

namespace mulga::codegen {
namespace {

using ir::GpuRegister;
using ir::Op;

constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kSharedSpace = 3;
constexpr unsigned kAlignment = 16;
constexpr int kWarpSize = 32;
/// The first architecture with `match` and `nanosleep`.
constexpr int kVolta = 70;

} // namespace

GpuLowering::GpuLowering(const ir::Module& source, llvm::Module& target, int capability)
    : module_(target), capability_(capability), options_(ir::kernelOptionsOf(source)) {
  if (options_.hasLineInfo) {
    lines_ = std::make_unique<GpuLines>(target, ir::sourceLinesOf(source));
  }
  if (options_.debug) {
    // The host reads it even if nothing can raise.
    variable(ir::kKernelErrorSymbol, sizeof(ir::KernelError));
  }
}

GpuLowering::~GpuLowering() = default;

bool GpuLowering::handles(Op op) {
  return op == Op::GpuIndex || op == Op::Shared || op == Op::SharedBytes || op == Op::Barrier ||
         op == Op::Warp || op == Op::Atomic || op == Op::Fence || op == Op::GpuCall;
}

llvm::Value* GpuLowering::lower(Builder& b, const ir::Instr& instr, llvm::Type* type,
                                Operands operands) {
  switch (instr.op) {
  case Op::GpuIndex:
    return position(b, static_cast<GpuRegister>(instr.imm / 3), static_cast<int>(instr.imm % 3));
  case Op::Shared: return lowerShared(b, instr);
  case Op::SharedBytes: return b.CreateZExt(nvvm(b, "read.ptx.sreg.dynamic_smem_size"), type);
  case Op::Barrier: return b.CreateZExt(lowerBarrier(b, instr, operands[0]), type);
  case Op::Warp: return lowerWarp(b, instr, operands);
  case Op::Atomic: return lowerAtomic(b, instr, operands);
  case Op::Fence: return lowerFence(b, instr, operands);
  default: return lowerCall(b, instr, type, operands);
  }
}

void GpuLowering::locate(Builder& b, const ir::Instr& instr) {
  if (lines_) {
    b.SetCurrentDebugLocation(lines_->locationOf(*b.GetInsertBlock()->getParent(), instr));
  }
}

void GpuLowering::finish() {
  if (lines_) {
    lines_->finish();
  }
}

void GpuLowering::reportError(Builder& b, const ir::Instr& instr, Operands payload) {
  using ir::KernelError;
  if (!options_.debug) {
    if (instr.op == Op::Check && instr.imm == ir::kTrapsOnGpu) {
      b.CreateIntrinsic(llvm::Intrinsic::trap, {});
    }
    return;
  }
  Value* error = variable(ir::kKernelErrorSymbol, sizeof(KernelError));
  llvm::BasicBlock* first = addBlock(b);
  llvm::BasicBlock* after = addBlock(b);
  b.CreateCondBr(
      b.CreateIsNull(compareAndSwap(b, error, b.getInt64(0), b.getInt64(instr.site + 1))), first,
      after);
  b.SetInsertPoint(first);
  const auto store = [&](std::size_t field, std::size_t index, Value* value) {
    const llvm::Type* type = value->getType();
    const unsigned bits = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
    Value* word = b.CreateZExt(b.CreateBitOrPointerCast(value, b.getIntNTy(bits)), b.getInt64Ty());
    b.CreateStore(word, b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), error,
                                                     field + (index * sizeof(std::int64_t))));
  };
  for (int axis = 0; axis < 3; ++axis) {
    store(offsetof(KernelError, block), axis, position(b, GpuRegister::BlockIdx, axis));
    store(offsetof(KernelError, thread), axis, position(b, GpuRegister::ThreadIdx, axis));
  }
  for (std::size_t i = 0; i < std::min(payload.size(), KernelError().payload.size()); ++i) {
    store(offsetof(KernelError, payload), i, payload[i]);
  }
  b.CreateBr(after);
  b.SetInsertPoint(after);
}

llvm::Value* GpuLowering::lowerShared(Builder& b, const ir::Instr& instr) {
  // LLVM takes two symbols for two places, so all the dynamic arrays must have one.
  const bool isDynamic = instr.imm == 0;
  llvm::GlobalVariable*& memory = shared_[isDynamic ? nullptr : instr.detail.get()];
  if (memory == nullptr) {
    llvm::Type* type = llvm::ArrayType::get(b.getInt8Ty(), instr.imm);
    memory = new llvm::GlobalVariable(
        module_, type, false,
        isDynamic ? llvm::GlobalValue::ExternalLinkage : llvm::GlobalValue::InternalLinkage,
        isDynamic ? nullptr : llvm::UndefValue::get(type),
        isDynamic ? "dynamic_shared" : "shared_" + std::to_string(shared_.size()), nullptr,
        llvm::GlobalValue::NotThreadLocal, kSharedSpace);
    memory->setAlignment(llvm::Align(kAlignment));
  }
  return b.CreateAddrSpaceCast(memory, b.getPtrTy());
}

llvm::Value* GpuLowering::lowerBarrier(Builder& b, const ir::Instr& instr, Value* predicate) {
  const auto reduce = [&](const std::string& how) {
    return nvvm(b, "barrier.cta.red." + how + ".aligned.all", {b.getInt32(0), predicate});
  };
  const auto kind = static_cast<ir::BarrierKind>(instr.imm);
  switch (kind) {
  case ir::BarrierKind::Count: return reduce("popc");
  case ir::BarrierKind::And: return reduce("and");
  case ir::BarrierKind::Or: return reduce("or");
  default: break;
  }
  nvvm(b, "barrier.cta.sync.aligned.all", {b.getInt32(0)});
  if (kind == ir::BarrierKind::Grid) {
    synchronizeGrid(b);
    nvvm(b, "barrier.cta.sync.aligned.all", {b.getInt32(0)});
  }
  return b.getInt32(0);
}

/// The first thread of each block adds to a counter, and waits for its top bit to change. The
/// additions sum to that bit, so the counter is ready for the next barrier and the next launch.
void GpuLowering::synchronizeGrid(Builder& b) {
  constexpr std::uint32_t kTopBit = 1U << 31;
  Value* thread = b.getInt32(0);
  Value* block = b.getInt32(0);
  Value* blocks = b.getInt32(1);
  for (int axis = 0; axis < 3; ++axis) {
    thread = b.CreateOr(thread, position(b, GpuRegister::ThreadIdx, axis));
    block = b.CreateOr(block, position(b, GpuRegister::BlockIdx, axis));
    blocks = b.CreateMul(blocks, position(b, GpuRegister::GridDim, axis));
  }
  llvm::BasicBlock* arrive = addBlock(b);
  llvm::BasicBlock* wait = addBlock(b);
  llvm::BasicBlock* leave = addBlock(b);
  llvm::BasicBlock* after = addBlock(b);
  b.CreateCondBr(b.CreateIsNull(thread), arrive, after);

  b.SetInsertPoint(arrive);
  nvvm(b, "membar.gl");
  Value* counter = variable("grid_arrivals", sizeof kTopBit);
  Value* share = b.CreateSelect(b.CreateIsNull(block), b.CreateSub(b.getInt32(kTopBit + 1), blocks),
                                b.getInt32(1));
  Value* before = lowerAtomic(b, {.imm = static_cast<int>(ir::AtomicKind::Add)}, {counter, share});
  b.CreateBr(wait);

  b.SetInsertPoint(wait);
  Value* now = b.CreateLoad(b.getInt32Ty(), counter, true);
  b.CreateCondBr(b.CreateIsNeg(b.CreateXor(before, now)), leave, wait);

  b.SetInsertPoint(leave);
  nvvm(b, "membar.gl");
  b.CreateBr(after);
  b.SetInsertPoint(after);
}

llvm::Value* GpuLowering::lowerFence(Builder& b, const ir::Instr& instr, Operands operands) {
  switch (static_cast<ir::FenceKind>(instr.imm)) {
  case ir::FenceKind::Block: return nvvm(b, "membar.cta");
  case ir::FenceKind::Device: return nvvm(b, "membar.gl");
  case ir::FenceKind::System: return nvvm(b, "membar.sys");
  default:
    // A sleep may be as short as it likes.
    return capability_ >= kVolta ? nvvm(b, "nanosleep", operands) : nullptr;
  }
}

llvm::Value* GpuLowering::lowerWarp(Builder& b, const ir::Instr& instr, Operands operands) {
  using enum ir::WarpKind;
  const auto shuffle = [&](const std::string& mode, int lastLane) {
    return nvvm(b, "shfl.sync." + mode + ".i32",
                {operands[0], operands[1], operands[2], b.getInt32(lastLane)});
  };
  const auto kind = static_cast<ir::WarpKind>(instr.imm);
  switch (kind) {
  case Sync: return nvvm(b, "bar.warp.sync", operands);
  case ShuffleIndex: return shuffle("idx", kWarpSize - 1);
  case ShuffleUp: return shuffle("up", 0);
  case ShuffleDown: return shuffle("down", kWarpSize - 1);
  case ShuffleXor: return shuffle("bfly", kWarpSize - 1);
  case All: return nvvm(b, "vote.all.sync", operands);
  case Any: return nvvm(b, "vote.any.sync", operands);
  case Equal: return nvvm(b, "vote.uni.sync", operands);
  case Ballot: return nvvm(b, "vote.ballot.sync", operands);
  case ActiveMask: return nvvm(b, "activemask");
  default: break;
  }
  if (capability_ < kVolta) {
    return matchByShuffles(b, operands, kind == MatchAll);
  }
  const std::string type = operands[1]->getType()->isIntegerTy(64) ? "i64" : "i32";
  return kind == MatchAny
             ? nvvm(b, "match.any.sync." + type, operands)
             : b.CreateExtractValue(nvvm(b, "match.all.sync." + type + "p", operands), 0);
}

/// Reads the value of each lane that takes part, in turn.
llvm::Value* GpuLowering::matchByShuffles(Builder& b, Operands operands, bool needsAll) {
  Value* mask = operands[0];
  Value* members = nvvm(b, "vote.ballot.sync", {mask, b.getTrue()});
  llvm::BasicBlock* before = b.GetInsertBlock();
  llvm::BasicBlock* loop = addBlock(b);
  llvm::BasicBlock* after = addBlock(b);
  b.CreateBr(loop);

  b.SetInsertPoint(loop);
  llvm::PHINode* unread = b.CreatePHI(b.getInt32Ty(), 2);
  llvm::PHINode* found = b.CreatePHI(b.getInt32Ty(), 2);
  Value* rest = b.CreateAnd(unread, b.CreateSub(unread, b.getInt32(1)));
  Value* bit = b.CreateXor(unread, rest);
  Value* lane = b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, b.CreateSub(bit, b.getInt32(1)));
  Value* isSame = b.getTrue();
  for (unsigned shift = 0; shift < operands[1]->getType()->getIntegerBitWidth(); shift += 32) {
    Value* own = b.CreateTrunc(b.CreateLShr(operands[1], shift), b.getInt32Ty());
    Value* theirs = nvvm(b, "shfl.sync.idx.i32", {mask, own, lane, b.getInt32(kWarpSize - 1)});
    isSame = b.CreateAnd(isSame, b.CreateICmpEQ(own, theirs));
  }
  Value* matches = b.CreateSelect(isSame, b.CreateOr(found, bit), found);
  unread->addIncoming(members, before);
  unread->addIncoming(rest, loop);
  found->addIncoming(b.getInt32(0), before);
  found->addIncoming(matches, loop);
  b.CreateCondBr(b.CreateIsNull(rest), after, loop);

  b.SetInsertPoint(after);
  return needsAll ? b.CreateSelect(b.CreateICmpEQ(matches, members), members, b.getInt32(0))
                  : matches;
}

llvm::Value* GpuLowering::nvvm(Builder& b, const std::string& name, Operands operands) {
  const llvm::Intrinsic::ID id = llvm::Intrinsic::lookupIntrinsicID("llvm.nvvm." + name);
  if (id == llvm::Intrinsic::not_intrinsic) {
    throw std::logic_error("LLVM has no intrinsic llvm.nvvm." + name);
  }
  return b.CreateCall(llvm::Intrinsic::getOrInsertDeclaration(&module_, id), operands);
}

llvm::Value* GpuLowering::position(Builder& b, GpuRegister name, int axis) {
  static constexpr std::array kRegisters = {"tid", "ctaid", "ntid", "nctaid"};
  return nvvm(b, std::string("read.ptx.sreg.") + kRegisters[static_cast<int>(name)] + "." +
                     "xyz"[axis]);
}

llvm::GlobalVariable* GpuLowering::variable(llvm::StringRef name, std::size_t bytes) {
  if (llvm::GlobalVariable* known = module_.getNamedGlobal(name)) {
    return known;
  }
  llvm::Type* type = llvm::ArrayType::get(llvm::Type::getInt8Ty(module_.getContext()), bytes);
  auto* global = new llvm::GlobalVariable(module_, type, false, llvm::GlobalValue::ExternalLinkage,
                                          llvm::Constant::getNullValue(type), name, nullptr,
                                          llvm::GlobalValue::NotThreadLocal, kGlobalSpace);
  global->setAlignment(llvm::Align(kAlignment));
  return global;
}

llvm::BasicBlock* GpuLowering::addBlock(Builder& b) {
  return llvm::BasicBlock::Create(b.getContext(), "", b.GetInsertBlock()->getParent());
}

} // namespace mulga::codegen
