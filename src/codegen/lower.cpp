#include "codegen/backend.h"
#include "codegen/function_lowering.h"
#include "codegen/gpu_lowering.h"
#include "codegen/lanes.h"
#include "codegen/vector_report.h"
#include "ir/loops.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/MDBuilder.h>

namespace mulga::codegen {
namespace {

using ir::Op;

/// Function names come from users, and PTX takes only these characters.
std::string symbolFor(const ir::Function& fn, std::size_t index, bool isGpu) {
  if (index == 0 && !isGpu) {
    return std::string(kEntrySymbol);
  }
  std::string symbol = "mulga_";
  for (const char c : fn.name) {
    symbol += llvm::isAlnum(c) ? c : '_';
  }
  return index == 0 ? symbol : symbol + "_" + std::to_string(index);
}

llvm::FunctionType* signatureOf(const ModuleLowering& module, const ir::Function& fn) {
  llvm::Type* pointer = module.typeOf(ir::Type::Ptr);
  llvm::Type* status = module.typeOf(ir::Type::I32);
  const bool isInternal = fn.linkage == ir::Linkage::Internal;
  if (!isInternal && !module.rules.isGpu) {
    llvm::Type* bound = module.typeOf(ir::Type::I64);
    return llvm::FunctionType::get(status, {pointer, pointer, pointer, bound, bound}, false);
  }
  std::vector<llvm::Type*> parameters(isInternal ? 1 : 0, pointer);
  for (const ir::ValueId param : fn.params()) {
    if (isInternal || fn[param].type != ir::Type::Ref) {
      parameters.push_back(module.typeOf(fn[param].type));
    }
  }
  std::vector<llvm::Type*> results = {status};
  for (const ir::Type type : fn.results) {
    results.push_back(module.typeOf(type));
  }
  llvm::Type* result = isInternal ? llvm::StructType::get(module.target.getContext(), results)
                                  : module.typeOf(ir::Type::Void);
  return llvm::FunctionType::get(result, parameters, false);
}

/// Two results are the parts of a complex number, which C returns in two registers as well.
llvm::Function* declareNative(const ModuleLowering& module, const ir::Function& fn) {
  std::vector<llvm::Type*> parameters;
  for (const ir::ValueId param : fn.params()) {
    parameters.push_back(module.typeOf(fn[param].type));
  }
  llvm::Type* result = module.typeOf(fn.results.empty() ? ir::Type::Void : fn.results[0]);
  if (fn.results.size() == 2) {
    result = llvm::StructType::get(result, result);
  }
  return llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                llvm::GlobalValue::ExternalLinkage, fn.name, module.target);
}

llvm::Function* declareFunction(const ModuleLowering& module, std::size_t index) {
  const ir::Function& fn = module.source.functions[index];
  if (fn.linkage == ir::Linkage::Native) {
    return declareNative(module, fn);
  }
  const bool isGpu = module.rules.isGpu;
  auto* function = llvm::Function::Create(signatureOf(module, fn),
                                          index == 0 ? llvm::GlobalValue::ExternalLinkage
                                                     : llvm::GlobalValue::InternalLinkage,
                                          symbolFor(fn, index, isGpu), module.target);
  function->setDoesNotThrow();
  if (isGpu) {
    // Otherwise LLVM may duplicate a barrier into the two sides of a branch.
    function->setConvergent();
    function->setCallingConv(index == 0 ? llvm::CallingConv::PTX_Kernel : llvm::CallingConv::C);
    return function;
  }
  function->addParamAttr(0, llvm::Attribute::NoAlias);
  if (fn.linkage == ir::Linkage::Internal) {
    function->setCallingConv(llvm::CallingConv::Fast);
  } else {
    function->addParamAttr(1, llvm::Attribute::NoAlias);
    function->addParamAttr(2, llvm::Attribute::NoAlias);
  }
  return function;
}

llvm::Constant* declareBlob(const ModuleLowering& module, std::size_t index) {
  constexpr unsigned kAlignment = 16;
  const ir::BlobDetail& blob = *module.source.blobs[index];
  if (!blob.isEmbedded() && !module.rules.isGpu) {
    return new llvm::GlobalVariable(module.target,
                                    llvm::ArrayType::get(module.typeOf(ir::Type::I8), 0), true,
                                    llvm::GlobalValue::ExternalLinkage, nullptr,
                                    std::string(kBlobPrefix) + std::to_string(index));
  }
  llvm::Constant* bytes =
      llvm::ConstantDataArray::getString(module.target.getContext(), blob.bytes, false);
  auto* global = new llvm::GlobalVariable(module.target, bytes->getType(), true,
                                          llvm::GlobalValue::PrivateLinkage, bytes,
                                          "constant_" + std::to_string(index));
  global->setAlignment(llvm::Align(kAlignment));
  return global;
}

/// A sum is only as accurate as NumPy's if it is spread over 128 bytes of accumulators.
constexpr int kNarrowVectorsOfSum = 8;

/// Whether the loop adds floats in an order of LLVM's choosing, as a library reduction does.
bool hasFreeSum(const ir::Function& fn, const ir::Graph& graph, ir::BlockId header) {
  bool isFound = false;
  ir::forEachInstr(fn, graph.loops()[graph.loopOf(header)], [&](ir::ValueId id) {
    isFound |= fn[id].op == Op::FAdd && (fn[id].flags & ir::kFastMath) == ir::AllowReassociate;
  });
  return isFound;
}

} // namespace

llvm::FastMathFlags fastMathOf(std::uint16_t flags) {
  llvm::FastMathFlags result;
  result.setNoNaNs((flags & ir::NoNaNs) != 0);
  result.setNoInfs((flags & ir::NoInfs) != 0);
  result.setNoSignedZeros((flags & ir::NoSignedZeros) != 0);
  result.setAllowReciprocal((flags & ir::AllowReciprocal) != 0);
  result.setAllowContract((flags & ir::AllowContract) != 0);
  result.setApproxFunc((flags & ir::ApproxFunctions) != 0);
  result.setAllowReassoc((flags & ir::AllowReassociate) != 0);
  return result;
}

llvm::Type* ModuleLowering::typeOf(ir::Type type) const {
  llvm::LLVMContext& context = target.getContext();
  switch (type) {
  case ir::Type::Void: return llvm::Type::getVoidTy(context);
  case ir::Type::F16: return llvm::Type::getHalfTy(context);
  case ir::Type::F32: return llvm::Type::getFloatTy(context);
  case ir::Type::F64: return llvm::Type::getDoubleTy(context);
  case ir::Type::Ptr:
  case ir::Type::Ref: return llvm::PointerType::getUnqual(context);
  default: return llvm::Type::getIntNTy(context, ir::bitWidth(type));
  }
}

FunctionLowering::FunctionLowering(ModuleLowering& module, std::size_t index)
    : module_(module), fn_(module.source.functions[index]), graph_(fn_), regions_(fn_, graph_),
      function_(module.functions[index]), isGpu_(module.rules.isGpu),
      b_(module.target.getContext()), scopes_(fn_, b_.getContext()), values_(fn_.values.size()),
      blocks_(fn_.blocks.size()) {}

void FunctionLowering::run() {
  std::map<ir::BlockId, ir::CountedLoop> laneLoops;
  std::vector<bool> isInLanes(fn_.blocks.size());
  std::vector<ir::BlockId> plainBlocks;
  for (const ir::BlockId block : graph_.order()) {
    if (isInLanes[block]) {
      continue;
    }
    plainBlocks.push_back(block);
    const bool wantsLanes = (fn_.blocks[block].hints & ir::LaneLoop) != 0 && graph_.isHeader(block);
    if (const auto loop =
            wantsLanes ? matchCountedLoop(fn_, graph_, graph_.loopOf(block)) : std::nullopt) {
      laneLoops[block] = *loop;
      for (const ir::BlockId inner : graph_.loops()[loop->loop].blocks) {
        isInLanes[inner] = true;
      }
    }
  }
  for (const ir::BlockId block : plainBlocks) {
    blocks_[block] = addBlock();
    b_.SetInsertPoint(blocks_[block]);
    if (block == 0) {
      lowerParameters();
      continue;
    }
    for (const ir::ValueId param : fn_.blocks[block].params) {
      values_[param] = b_.CreatePHI(module_.typeOf(fn_[param].type), 2);
    }
  }
  for (const ir::BlockId block : plainBlocks) {
    b_.SetInsertPoint(blocks_[block]);
    laneLoops.contains(block) ? LaneLowering(*this, laneLoops[block]).run() : lowerBlock(block);
  }
}

void FunctionLowering::lowerParameters() {
  if (fn_.linkage == ir::Linkage::Native) {
    for (llvm::Argument& argument : function_->args()) {
      values_[fn_.params()[argument.getArgNo()]] = &argument;
    }
    return;
  }
  const bool isKernel = isGpu_ && fn_.linkage == ir::Linkage::Entry;
  const bool takesWords = !isGpu_ && fn_.linkage != ir::Linkage::Internal;
  Value* null = llvm::ConstantPointerNull::get(b_.getPtrTy());
  context_ = isKernel ? null : function_->getArg(0);
  unsigned next = isKernel || takesWords ? 0 : 1;
  for (std::size_t i = 0; i < fn_.params().size(); ++i) {
    const ir::ValueId param = fn_.params()[i];
    if (fn_.linkage == ir::Linkage::ParallelBody && i < 2) {
      values_[param] = function_->getArg(3 + i);
    } else if (takesWords) {
      values_[param] = loadWord(wordAt(function_->getArg(1), next++), fn_[param].type);
    } else {
      values_[param] =
          isKernel && fn_[param].type == ir::Type::Ref ? null : function_->getArg(next++);
    }
  }
}

void FunctionLowering::lowerBlock(ir::BlockId block) {
  for (const ir::ValueId id : fn_.blocks[block].instrs) {
    const ir::Instr& instr = fn_[id];
    b_.setFastMathFlags(fastMathOf(instr.flags | (isGpu_ ? ir::AllowContract : 0)));
    if (isGpu_) {
      module_.rules.gpu->locate(b_, instr);
    }
    if (ir::has(instr.op, ir::Terminates)) {
      lowerTerminator(instr);
    } else if (isGpu_ && GpuLowering::handles(instr.op)) {
      values_[id] = module_.rules.gpu->lower(b_, instr, module_.typeOf(instr.type),
                                             addressesAndNumbers(instr));
    } else {
      values_[id] = lowerInstr(instr);
    }
  }
}

void FunctionLowering::lowerTerminator(const ir::Instr& instr) {
  const std::vector<ir::BlockId>& successors = fn_.blocks[instr.block].successors;
  if (instr.op == Op::Jump) {
    const ir::Values& params = fn_.blocks[successors[0]].params;
    for (int i = 0; i < std::ssize(params); ++i) {
      llvm::cast<llvm::PHINode>(values_[params[i]])
          ->addIncoming(operand(instr, i), b_.GetInsertBlock());
    }
    llvm::Instruction* jump = b_.CreateBr(blocks_[successors[0]]);
    if (graph_.dominates(successors[0], instr.block) && !isGpu_) {
      annotateLoop(jump, fn_.blocks[successors[0]].hints,
                   accessGroupOf(graph_.loopOf(successors[0])), successors[0]);
    }
  } else if (instr.op == Op::Branch) {
    if (fn_[instr.args[0]].op == Op::Try) {
      b_.CreateBr(blocks_[successors[0]]);
    } else if (instr.imm > 0 || fn_[instr.args[0]].op == Op::FitsDouble) {
      branchLikely(operand(instr, 0), blocks_[successors[0]], blocks_[successors[1]]);
    } else if (instr.imm < 0) {
      branchLikely(b_.CreateNot(operand(instr, 0)), blocks_[successors[1]], blocks_[successors[0]]);
    } else {
      b_.CreateCondBr(operand(instr, 0), blocks_[successors[0]], blocks_[successors[1]]);
    }
  } else if (instr.op == Op::Return) {
    lowerReturn(instr);
  } else if (instr.op == Op::Raise) {
    raise(instr, operandsOf(instr));
  } else {
    b_.CreateUnreachable();
  }
}

void FunctionLowering::lowerReturn(const ir::Instr& instr) {
  if (fn_.linkage == ir::Linkage::Internal) {
    std::vector<Value*> results = operandsOf(instr);
    results.insert(results.begin(), b_.getInt32(0));
    b_.CreateAggregateRet(results.data(), results.size());
  } else if (isGpu_ || (fn_.linkage == ir::Linkage::Native && instr.args.empty())) {
    b_.CreateRetVoid();
  } else if (fn_.linkage == ir::Linkage::Native) {
    const std::vector<Value*> results = operandsOf(instr);
    results.size() == 1 ? b_.CreateRet(results[0]) : b_.CreateAggregateRet(results.data(), 2);
  } else {
    storeWords(function_->getArg(2), operandsOf(instr));
    b_.CreateRet(b_.getInt32(0));
  }
}

void FunctionLowering::annotateLoop(llvm::Instruction* backEdge, std::uint8_t hints,
                                    llvm::MDNode* accesses, ir::BlockId header) {
  llvm::LLVMContext& context = b_.getContext();
  llvm::SmallVector<llvm::Metadata*> properties = {nullptr};
  const auto property = [&](llvm::StringRef name, llvm::ArrayRef<llvm::Metadata*> values = {}) {
    llvm::SmallVector<llvm::Metadata*> operands = {llvm::MDString::get(context, name)};
    operands.append(values.begin(), values.end());
    return llvm::MDNode::get(context, operands);
  };
  llvm::Metadata* staysScalar =
      property("llvm.loop.isvectorized", llvm::ConstantAsMetadata::get(b_.getInt32(1)));
  llvm::Metadata* staysRolled = property("llvm.loop.unroll.disable");
  if ((hints & ir::Cold) != 0) {
    properties.append(
        {staysScalar, staysRolled, property("llvm.loop.unswitch.nontrivial.disable")});
  } else if ((hints & ir::ScalarLoop) != 0) {
    properties.push_back(staysScalar);
  } else {
    // The few iterations that vectors leave over only lose by unrolling.
    properties.push_back(
        property("llvm.loop.vectorize.followup_epilogue", {staysScalar, staysRolled}));
    if (module_.rules.hasNarrowVectors && header != ir::kNone && hasFreeSum(fn_, graph_, header)) {
      properties.push_back(
          property("llvm.loop.interleave.count",
                   llvm::ConstantAsMetadata::get(b_.getInt32(kNarrowVectorsOfSum))));
    }
  }
  if (accesses != nullptr) {
    properties.push_back(property("llvm.loop.parallel_accesses", {accesses}));
  }
  if (module_.rules.namesLoops && header != ir::kNone) {
    const auto index = std::ranges::find(module_.functions, function_) - module_.functions.begin();
    const std::string name = std::to_string(index) + " " + std::to_string(header);
    properties.push_back(property(kLoopNameProperty, {llvm::MDString::get(context, name)}));
  }
  llvm::MDNode* node = llvm::MDNode::getDistinct(context, properties);
  node->replaceOperandWith(0, node);
  backEdge->setMetadata(llvm::LLVMContext::MD_loop, node);
}

llvm::MDNode* FunctionLowering::accessGroupOf(int loop) {
  if (loop < 0 || (fn_.blocks[graph_.loops()[loop].header].hints & ir::Independent) == 0) {
    return nullptr;
  }
  llvm::MDNode*& group = accessGroups_[loop];
  if (group == nullptr) {
    group = llvm::MDNode::getDistinct(b_.getContext(), {});
  }
  return group;
}

llvm::Value* FunctionLowering::valueOf(ir::ValueId id) {
  const ir::Instr& instr = fn_[id];
  if (instr.op != Op::Const) {
    return values_[id];
  }
  llvm::Type* type = module_.typeOf(instr.type);
  if (const auto real = fn_.floatValue(id)) {
    return llvm::ConstantFP::get(type, *real);
  }
  if (instr.imm == 0) {
    return llvm::Constant::getNullValue(type);
  }
  return instr.type == ir::Type::I1 ? b_.getTrue() : llvm::ConstantInt::getSigned(type, instr.imm);
}

llvm::Value* FunctionLowering::operand(const ir::Instr& instr, int position) {
  return operands_.first == &instr ? (*operands_.second)[position] : valueOf(instr.args[position]);
}

std::vector<llvm::Value*> FunctionLowering::operandsOf(const ir::Instr& instr, std::size_t first) {
  std::vector<Value*> operands;
  for (std::size_t i = first; i < instr.args.size(); ++i) {
    operands.push_back(operand(instr, static_cast<int>(i)));
  }
  return operands;
}

std::vector<llvm::Value*> FunctionLowering::addressesAndNumbers(const ir::Instr& instr) {
  std::vector<Value*> operands;
  for (const ir::ValueId arg : instr.args) {
    if (fn_[arg].type != ir::Type::Ref) {
      operands.push_back(valueOf(arg));
    }
  }
  return operands;
}

llvm::BasicBlock* FunctionLowering::addBlock() {
  return Block::Create(b_.getContext(), "", function_);
}

void FunctionLowering::branchLikely(Value* condition, Block* likely, Block* unlikely) {
  constexpr std::uint32_t kOdds = 2000;
  b_.CreateCondBr(condition, likely, unlikely,
                  llvm::MDBuilder(b_.getContext()).createBranchWeights(kOdds, 1));
}

void lowerModule(const ir::Module& source, llvm::Module& target, const TargetRules& rules) {
  ModuleLowering module{source, target, rules, {}, {}};
  for (std::size_t i = 0; i < source.functions.size(); ++i) {
    module.functions.push_back(declareFunction(module, i));
  }
  for (std::size_t i = 0; i < source.blobs.size(); ++i) {
    module.blobs.push_back(declareBlob(module, i));
  }
  for (std::size_t i = 0; i < source.functions.size(); ++i) {
    FunctionLowering(module, i).run();
  }
}

llvm::Function* declareMathFunction(llvm::Module& module, const std::string& name, llvm::Type* type,
                                    int arity) {
  auto* signature = llvm::FunctionType::get(type, std::vector(arity, type), false);
  auto* function =
      llvm::cast<llvm::Function>(module.getOrInsertFunction(name, signature).getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();

  function->addFnAttr(llvm::Attribute::NonLazyBind);
  return function;
}

} // namespace mulga::codegen
