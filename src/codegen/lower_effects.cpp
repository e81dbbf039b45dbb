#include "codegen/function_lowering.h"
#include "codegen/gpu_lowering.h"
#include "codegen/host_atomics.h"
#include "ir/lane_shapes.h"
#include "ir/sweep.h"
#include "runtime/parallel.h"

#include <cstddef>

namespace mulga::codegen {
namespace {

using ir::Op;
using runtime::Context;

constexpr std::size_t kWordBytes = sizeof(runtime::Word);

llvm::Align alignmentOf(const ir::Instr& access, const llvm::Type* type) {
  const std::size_t size = type->isPointerTy() ? kWordBytes : type->getPrimitiveSizeInBits() / 8;
  return llvm::Align((access.flags & ir::Unaligned) != 0 ? 1 : size);
}

/// Tells LLVM that a runtime call leaves the user's arrays alone, so that loads may move past it.
llvm::CallInst* sparesArrays(llvm::CallInst* call) {
  call->setOnlyAccessesInaccessibleMemOrArgMem();
  return call;
}

/// For the functions of runtime/cold_calls.h.
llvm::CallInst* keepsRegisters(llvm::CallInst* call) {
  call->setCallingConv(llvm::CallingConv::PreserveMost);
  call->getCalledFunction()->setCallingConv(llvm::CallingConv::PreserveMost);
  return call;
}

/// How many iterations of a parallel loop its body runs side by side.
std::int64_t lanesOf(const ir::Function& body) {
  const ir::Graph graph(body);
  const auto isOuterLaneLoop = [&](const ir::Loop& loop) {
    return loop.parent < 0 && (body.blocks[loop.header].hints & ir::LaneLoop) != 0;
  };
  return std::ranges::any_of(graph.loops(), isOuterLaneLoop) ? ir::kLanes : 1;
}

} // namespace

llvm::Value* FunctionLowering::lowerInstr(const ir::Instr& instr) {
  llvm::Type* type = module_.typeOf(instr.type);
  switch (instr.op) {
  case Op::Load:
    return annotateAccess(b_.CreateAlignedLoad(type, operand(instr, 1), alignmentOf(instr, type)),
                          instr);
  case Op::Store:
    return annotateAccess(b_.CreateAlignedStore(operand(instr, 2), operand(instr, 1),
                                                alignmentOf(instr, operand(instr, 2)->getType())),
                          instr);
  case Op::Allocate: return lowerAllocate(instr);
  case Op::Reuse: {
    Value* buffer = callRuntime("mulga_reuse", type, operandsOf(instr));
    raiseUnless(b_.CreateIsNotNull(buffer), instr, {operand(instr, 0)});
    return buffer;
  }
  case Op::Launch: lowerLaunch(instr); return nullptr;
  case Op::Overlaps: {
    llvm::CallInst* answer = callRuntime("mulga_may_overlap", b_.getInt64Ty(), operandsOf(instr));
    answer->setOnlyReadsMemory();
    return b_.CreateIsNotNull(answer);
  }
  case Op::Blob: return module_.blobs[instr.imm];
  case Op::Scratch: return frameBytes(instr.imm);
  case Op::Retain:
  case Op::Release:
    return isGpu_
               ? nullptr
               : sparesArrays(callRuntime(instr.op == Op::Retain ? "mulga_retain" : "mulga_release",
                                          type, operandsOf(instr)));
  case Op::Index: return lowerIndex(instr);
  case Op::Check: raiseUnless(operand(instr, 0), instr, operandsOf(instr, 1)); return nullptr;
  case Op::Try:
  case Op::EndTry: return nullptr;
  case Op::Catch:
  case Op::ErrorTask: return lowerErrorTask(instr);
  case Op::StackRoom: return lowerStackRoom();
  case Op::Poll: lowerPoll(instr); return nullptr;
  case Op::Call: return lowerCall(instr);
  case Op::Foreign: return lowerForeign(instr);
  case Op::Interpret: return lowerInterpret(instr);
  case Op::Result: return lowerResult(instr);
  case Op::Runtime: {
    std::vector<Value*> arguments = {context_};
    for (const ir::ValueId arg : instr.args) {
      if (fn_[arg].type != ir::Type::Ref) {
        arguments.push_back(valueOf(arg));
      }
    }
    return callRuntime(instr.detail->name, type, arguments);
  }
  case Op::Print: {
    Value* words = frameBytes(kWordBytes * instr.args.size());
    storeWords(words, operandsOf(instr));
    failUnlessOk(instr, callRuntime("mulga_print", b_.getInt32Ty(),
                                    {context_, b_.getInt32(instr.site), words}));
    return nullptr;
  }
  case Op::Random: return lowerRandom(instr);
  case Op::ThreadId: return b_.CreateLoad(type, contextField(offsetof(Context, threadId)));
  case Op::Parallel: return lowerParallel(instr);
  case Op::Partial: return lowerPartial(instr);
  case Op::Atomic: return emitHostAtomic(b_, instr, operand(instr, 1), operandsOf(instr, 2));
  case Op::Fence: emitHostFence(b_, instr); return nullptr;
  default: return lowerArithmetic(instr);
  }
}

llvm::Value* FunctionLowering::annotateAccess(llvm::Instruction* access, const ir::Instr& instr) {
  access->setMetadata(llvm::LLVMContext::MD_access_group,
                      accessGroupOf(graph_.loopOf(instr.block)));
  if (instr.op == Op::Load || instr.op == Op::Store) {
    scopes_.annotateKind(access, instr);
  }
  return scopes_.annotate(access, instr.args[0]);
}

llvm::Value* FunctionLowering::lowerIndex(const ir::Instr& instr) {
  Value* index = operand(instr, 0);
  Value* extent = operand(instr, 1);
  const int loop = graph_.loopOf(instr.block);
  if (loop < 0 || (fn_.blocks[graph_.loops()[loop].header].hints & ir::Cold) != 0) {
    Value* wrapped = wrapIndex(index, extent);
    raiseUnless(b_.CreateICmpULT(wrapped, extent), instr, operandsOf(instr));
    return wrapped;
  }
  // In a hot loop, one unsigned comparison lets the usual index through untouched.
  Block* before = b_.GetInsertBlock();
  Block* unusual = addBlock();
  Block* after = addBlock();
  branchLikely(b_.CreateICmpULT(index, extent), after, unusual);
  b_.SetInsertPoint(unusual);
  Value* wrapped = b_.CreateAdd(index, extent);
  raiseUnless(b_.CreateICmpULT(wrapped, extent), instr, operandsOf(instr));
  Block* negative = b_.GetInsertBlock();
  b_.CreateBr(after);
  b_.SetInsertPoint(after);
  llvm::PHINode* position = b_.CreatePHI(index->getType(), 2);
  position->addIncoming(index, before);
  position->addIncoming(wrapped, negative);
  return position;
}

llvm::Value* FunctionLowering::lowerAllocate(const ir::Instr& instr) {
  constexpr unsigned kBufferAlignment = 64;
  llvm::CallInst* buffer =
      callRuntime("mulga_allocate", b_.getPtrTy(), {operand(instr, 0), b_.getInt64(instr.imm)});
  buffer->setOnlyAccessesInaccessibleMemory();
  buffer->addRetAttr(llvm::Attribute::NoAlias);
  buffer->addRetAttr(
      llvm::Attribute::getWithAlignment(b_.getContext(), llvm::Align(kBufferAlignment)));
  raiseUnless(b_.CreateIsNotNull(buffer), instr, operandsOf(instr));
  return buffer;
}

llvm::Value* FunctionLowering::lowerCall(const ir::Instr& instr) {
  llvm::Function* callee = module_.functions[instr.imm];
  std::vector<Value*> arguments = operandsOf(instr);
  arguments.insert(arguments.begin(), context_);
  llvm::CallInst* call = b_.CreateCall(callee, arguments);
  call->setCallingConv(callee->getCallingConv());
  failUnlessOk(instr, b_.CreateExtractValue(call, 0));
  return call;
}

llvm::Value* FunctionLowering::lowerForeign(const ir::Instr& instr) {
  const std::vector<Value*> operands = addressesAndNumbers(instr);
  const auto arguments = llvm::ArrayRef(operands).drop_front();
  llvm::SmallVector<llvm::Type*> types;
  for (const Value* argument : arguments) {
    types.push_back(argument->getType());
  }
  // ctypes cannot say whether a function is variadic. Calling as if it were is right for both.
  auto* signature = llvm::FunctionType::get(module_.typeOf(instr.type), types, true);
  llvm::CallInst* call =
      b_.CreateCall(signature, b_.CreateIntToPtr(operands[0], b_.getPtrTy()), arguments);
  call->setDoesNotThrow();
  return call;
}

llvm::Value* FunctionLowering::lowerInterpret(const ir::Instr& instr) {
  Value* words = frameBytes(kWordBytes * std::max<std::size_t>(instr.args.size(), instr.imm));
  storeWords(words, operandsOf(instr));
  failUnlessOk(instr, callRuntime("mulga_interpret", b_.getInt32Ty(),
                                  {context_, b_.getInt32(instr.site), words}));
  return words;
}

llvm::Value* FunctionLowering::lowerResult(const ir::Instr& instr) {
  if (fn_[instr.args[0]].op == Op::Interpret) {
    return loadWord(wordAt(operand(instr, 0), instr.imm), instr.type);
  }
  return b_.CreateExtractValue(operand(instr, 0), instr.imm + 1);
}

llvm::Value* FunctionLowering::storeLaunchWords(const ir::Instr& instr) {
  constexpr std::size_t kFirstOwner = 2;
  const std::size_t count = static_cast<const ir::LaunchDetail&>(*instr.detail).operandCount;
  std::vector<Value*> words;
  for (std::size_t i = kFirstOwner; i < instr.args.size(); ++i) {
    if (i >= kFirstOwner + (2 * count) || i % 2 == 1) {
      words.push_back(valueOf(instr.args[i]));
    }
  }
  // Nothing reads the words once the call has returned, so launches share them.
  if (launchWords_ == nullptr ||
      launchWords_->getAllocatedType()->getArrayNumElements() < words.size()) {
    launchWords_ = llvm::cast<llvm::AllocaInst>(frameBytes(kWordBytes * words.size()));
  }
  storeWords(launchWords_, words);
  return launchWords_;
}

void FunctionLowering::lowerLaunch(const ir::Instr& instr) {
  Value* words = storeLaunchWords(instr);
  Value* null = llvm::ConstantPointerNull::get(b_.getPtrTy());
  Value* tile = instr.imm != 0 ? module_.functions[instr.imm] : null;
  const auto callDriver = [&] {
    const std::string& other = instr.detail->name;
    return callRuntime(other.empty() ? "mulga_sweep" : other, b_.getInt32Ty(),
                       {context_, operand(instr, 1), tile, words, b_.getInt32(instr.site + 1)});
  };
  if (fn_.intValue(instr.args[0]) == 0) {
    failUnlessOk(instr, callDriver());
    return;
  }
  Block* direct = addBlock();
  Block* driven = addBlock();
  Block* after = addBlock();
  branchLikely(operand(instr, 0), direct, driven);
  llvm::PHINode* status = llvm::PHINode::Create(b_.getInt32Ty(), 2, "", after);
  b_.SetInsertPoint(direct);
  status->addIncoming(
      b_.CreateCall(module_.functions[instr.imm],
                    {context_, words, null, b_.getInt64(1), valueOf(instr.args.back())}),
      direct);
  b_.CreateBr(after);
  b_.SetInsertPoint(driven);
  status->addIncoming(callDriver(), driven);
  b_.CreateBr(after);
  b_.SetInsertPoint(after);
  failUnlessOk(instr, status);
}

llvm::Value* FunctionLowering::lowerRandom(const ir::Instr& instr) {
  const std::size_t cursor =
      offsetof(Context, random) + (instr.imm * sizeof(runtime::RandomCursor));
  Value* nextField = contextField(cursor + offsetof(runtime::RandomCursor, next));
  Value* end =
      b_.CreateLoad(b_.getPtrTy(), contextField(cursor + offsetof(runtime::RandomCursor, end)));
  Block* refill = addBlock();
  Block* take = addBlock();
  branchLikely(b_.CreateICmpNE(b_.CreateLoad(b_.getPtrTy(), nextField), end), take, refill);
  b_.SetInsertPoint(refill);
  keepsRegisters(
      callRuntime("mulga_cold_random_refill", b_.getInt32Ty(), {context_, b_.getInt64(instr.imm)}));
  b_.CreateBr(take);
  b_.SetInsertPoint(take);
  Value* next = b_.CreateLoad(b_.getPtrTy(), nextField);
  b_.CreateStore(wordAt(next, 1), nextField);
  return b_.CreateLoad(b_.getDoubleTy(), next);
}

llvm::Value* FunctionLowering::lowerParallel(const ir::Instr& instr) {
  constexpr std::size_t kFirstCapture = 4;
  const std::size_t resultWords = module_.source.functions[instr.imm].results.size();
  Value* captures = frameBytes(kWordBytes * (instr.args.size() - kFirstCapture));
  storeWords(captures, operandsOf(instr, kFirstCapture));
  Value* results = partials_[instr.imm] =
      frameBytes(kWordBytes * resultWords * runtime::kMaxChunks);
  Value* loop = frameBytes(sizeof(runtime::ParallelLoop));
  storeWords(loop, {module_.functions[instr.imm], captures, operand(instr, 0), operand(instr, 1),
                    operand(instr, 2), operand(instr, 3), results, b_.getInt64(resultWords),
                    b_.getInt64(lanesOf(module_.source.functions[instr.imm]))});
  failUnlessOk(instr, callRuntime("mulga_parallel", b_.getInt32Ty(), {context_, loop}));
  return loadWord(wordAt(loop, offsetof(runtime::ParallelLoop, chunks) / kWordBytes),
                  ir::Type::I64);
}

llvm::Value* FunctionLowering::lowerPartial(const ir::Instr& instr) {
  const std::int64_t body = fn_[instr.args[0]].imm;
  Value* first =
      b_.CreateMul(operand(instr, 1), b_.getInt64(module_.source.functions[body].results.size()));
  return loadWord(
      wordAt(b_.CreateInBoundsGEP(b_.getInt64Ty(), partials_.at(body), first), instr.imm),
      instr.type);
}

llvm::Value* FunctionLowering::lowerErrorTask(const ir::Instr& instr) {
  Value* words = frameBytes(kWordBytes * instr.args.size());
  storeWords(words, operandsOf(instr));
  const auto task =
      instr.op == Op::Catch ? runtime::ErrorTask::Catch : runtime::ErrorTask(instr.imm);
  llvm::CallInst* answer = callRuntime(
      "mulga_error_task", b_.getInt64Ty(),
      {context_, b_.getInt32(static_cast<std::uint32_t>(task)), b_.getInt32(instr.site), words});
  if (task < runtime::ErrorTask::Str) {
    sparesArrays(answer);
  }
  if (instr.op == Op::Catch) {
    Block* failed = addBlock();
    Block* passed = addBlock();
    branchLikely(b_.CreateIsNotNull(answer), passed, failed);
    b_.SetInsertPoint(failed);
    fail(instr, b_.CreateLoad(b_.getInt32Ty(), contextField(offsetof(Context, status))));
    b_.SetInsertPoint(passed);
  }
  return instr.type == ir::Type::I1 ? b_.CreateIsNotNull(answer)
                                    : b_.CreateIntToPtr(answer, b_.getPtrTy());
}

llvm::Value* FunctionLowering::lowerStackRoom() {
  if (isGpu_) {
    return b_.getTrue();
  }
  Value* frame = b_.CreateIntrinsic(llvm::Intrinsic::addressofreturnaddress, {b_.getPtrTy()}, {});
  return b_.CreateICmpUGT(
      frame, b_.CreateLoad(b_.getPtrTy(), contextField(offsetof(Context, stackLimit))));
}

void FunctionLowering::lowerPoll(const ir::Instr& instr) {
  Value* attention =
      b_.CreateLoad(b_.getInt32Ty(), contextField(offsetof(Context, attention)), true);
  Block* attend = addBlock();
  Block* after = addBlock();
  branchLikely(b_.CreateIsNull(attention), after, attend);
  b_.SetInsertPoint(attend);
  failUnlessOk(instr, sparesArrays(keepsRegisters(
                          callRuntime("mulga_cold_poll", b_.getInt32Ty(), {context_}))));
  b_.CreateBr(after);
  b_.SetInsertPoint(after);
}

void FunctionLowering::raise(const ir::Instr& instr, const std::vector<Value*>& payload) {
  if (isGpu_) {
    module_.rules.gpu->reportError(b_, instr, payload);
  } else {
    storeWords(contextField(offsetof(Context, payload)), payload);
  }
  fail(instr, b_.getInt32(instr.site + 1));
}

void FunctionLowering::raiseUnless(Value* condition, const ir::Instr& instr,
                                   const std::vector<Value*>& payload) {
  Block* failed = addBlock();
  Block* passed = addBlock();
  branchLikely(condition, passed, failed);
  b_.SetInsertPoint(failed);
  raise(instr, payload);
  b_.SetInsertPoint(passed);
}

void FunctionLowering::fail(const ir::Instr& instr, Value* status) {
  const ir::BlockId landing =
      regions_.landingOf(static_cast<ir::ValueId>(&instr - fn_.values.data()));
  llvm::PHINode*& exit = errorExits_[{landing, isGpu_ ? ir::Values() : instr.cleanup}];
  if (exit == nullptr) {
    const llvm::IRBuilderBase::InsertPointGuard guard(b_);
    b_.SetInsertPoint(addBlock());
    exit = b_.CreatePHI(b_.getInt32Ty(), 2);
    for (const ir::ValueId reference : isGpu_ ? ir::Values() : instr.cleanup) {
      callRuntime("mulga_release", b_.getVoidTy(), {valueOf(reference)});
    }
    llvm::Type* result = function_->getReturnType();
    if (landing != ir::kNone) {
      b_.CreateStore(exit, contextField(offsetof(Context, status)));
      b_.CreateBr(blocks_[landing]);
    } else if (result->isStructTy()) {
      b_.CreateRet(b_.CreateInsertValue(llvm::PoisonValue::get(result), exit, 0));
    } else {
      b_.CreateRet(result->isVoidTy() ? nullptr : exit);
    }
  }
  exit->addIncoming(status, b_.GetInsertBlock());
  b_.CreateBr(exit->getParent());
}

void FunctionLowering::failUnlessOk(const ir::Instr& instr, Value* status) {
  Block* failed = addBlock();
  Block* passed = addBlock();
  branchLikely(b_.CreateIsNull(status), passed, failed);
  b_.SetInsertPoint(failed);
  if (instr.op == Op::Call && !isGpu_) {
    callRuntime("mulga_trace", b_.getVoidTy(), {context_, b_.getInt32(instr.site)});
  }
  fail(instr, status);
  b_.SetInsertPoint(passed);
}

llvm::CallInst* FunctionLowering::callRuntime(llvm::StringRef name, llvm::Type* result,
                                              const std::vector<Value*>& arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const Value* argument : arguments) {
    types.push_back(argument->getType());
  }
  llvm::FunctionCallee callee =
      module_.target.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false));
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotThrow();
  function->setWillReturn();
  // Called through the table of addresses, which saves the jump through a stub.
  function->addFnAttr(llvm::Attribute::NonLazyBind);
  return b_.CreateCall(callee, arguments);
}

llvm::Value* FunctionLowering::contextField(std::size_t offset) {
  return b_.CreateConstInBoundsGEP1_64(b_.getInt8Ty(), context_, offset);
}

llvm::Value* FunctionLowering::frameBytes(std::size_t size) {
  llvm::IRBuilder<> entry(blocks_[0], blocks_[0]->begin());
  return entry.CreateAlloca(
      llvm::ArrayType::get(b_.getInt64Ty(), (size + kWordBytes - 1) / kWordBytes));
}

llvm::Value* FunctionLowering::wordAt(Value* words, std::size_t position) {
  return position == 0
             ? words
             : b_.CreateConstInBoundsGEP1_64(b_.getInt8Ty(), words, position * kWordBytes);
}

llvm::Value* FunctionLowering::loadWord(Value* address, ir::Type type) {
  if (type == ir::Type::I1) {
    return b_.CreateIsNotNull(b_.CreateLoad(b_.getInt8Ty(), address));
  }
  return b_.CreateLoad(module_.typeOf(type), address);
}

void FunctionLowering::storeWords(Value* words, const std::vector<Value*>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    // Whole words, since a load that is wider than the last store to its address stalls.
    Value* value = values[i];
    if (!value->getType()->isPointerTy() && !value->getType()->isDoubleTy()) {
      llvm::Type* bits = b_.getIntNTy(value->getType()->getPrimitiveSizeInBits());
      value = b_.CreateZExt(b_.CreateBitCast(value, bits), b_.getInt64Ty());
    }
    b_.CreateStore(value, wordAt(words, i));
  }
}

} // namespace mulga::codegen
