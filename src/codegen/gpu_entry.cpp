#include "codegen/gpu_entry.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace mulga::codegen {
namespace {

void addBounds(llvm::Function& kernel, const ir::KernelOptions& options) {
  for (const auto& [name, limit] : {std::pair("nvvm.maxnreg", options.maxRegisters),
                                    std::pair("nvvm.maxntid", options.maxThreads),
                                    std::pair("nvvm.minctasm", options.minBlocks),
                                    std::pair("nvvm.maxclusterrank", options.maxClusterBlocks)}) {
    if (limit != 0) {
      kernel.addFnAttr(name, std::to_string(limit));
    }
  }
}

void addAlignments(llvm::Function& kernel, const ir::Function& source,
                   const ir::KernelOptions& options) {
  unsigned next = 0;
  for (std::size_t i = 0; i < source.params().size(); ++i) {
    if (const auto found = options.alignments.find(i); found != options.alignments.end()) {
      kernel.addParamAttr(
          next, llvm::Attribute::getWithAlignment(kernel.getContext(), llvm::Align(found->second)));
    }
    next += source[source.params()[i]].type != ir::Type::Ref ? 1 : 0;
  }
}

/// What C has for our function's results: nothing, a number, or a struct. A bool is a byte.
llvm::Type* resultInC(const llvm::Function& inner) {
  llvm::LLVMContext& context = inner.getContext();
  llvm::SmallVector<llvm::Type*> fields;
  for (llvm::Type* type : inner.getReturnType()->subtypes().drop_front()) {
    fields.push_back(type->isIntegerTy(1) ? llvm::Type::getInt8Ty(context) : type);
  }
  if (fields.size() > 1) {
    return llvm::StructType::get(context, fields);
  }
  return fields.empty() ? llvm::Type::getVoidTy(context) : fields[0];
}

llvm::Value* gatherResult(llvm::IRBuilder<>& b, llvm::Value* call, llvm::Type* type) {
  if (!type->isStructTy()) {
    return type->isVoidTy() ? nullptr : b.CreateZExt(b.CreateExtractValue(call, 1), type);
  }
  llvm::Value* result = llvm::PoisonValue::get(type);
  for (unsigned i = 0; i < type->getStructNumElements(); ++i) {
    llvm::Value* field = b.CreateExtractValue(call, i + 1);
    result = b.CreateInsertValue(result, b.CreateZExt(field, type->getStructElementType(i)), i);
  }
  return result;
}

/// The inner function takes a context and owners, which mean nothing on a GPU.
void wrapDeviceFunction(llvm::Function& inner, const ir::Function& source,
                        const ir::KernelOptions& options) {
  llvm::IRBuilder<> b(inner.getContext());
  const bool returnsStatus = options.abi == ir::GpuAbi::Numba;
  llvm::Type* resultType = resultInC(inner);
  std::vector<llvm::Type*> parameters(returnsStatus ? 1 : 0, b.getPtrTy());
  for (std::size_t i = 0; i < source.params().size(); ++i) {
    if (source[source.params()[i]].type != ir::Type::Ref) {
      parameters.push_back(inner.getArg(i + 1)->getType());
    }
  }
  const std::string symbol = options.symbol.empty() ? inner.getName().str() : options.symbol;
  inner.setName("inner");
  inner.setLinkage(llvm::GlobalValue::InternalLinkage);
  inner.setCallingConv(llvm::CallingConv::C);
  auto* outer = llvm::Function::Create(
      llvm::FunctionType::get(returnsStatus ? b.getInt32Ty() : resultType, parameters, false),
      llvm::GlobalValue::ExternalLinkage, symbol, inner.getParent());
  outer->setConvergent();
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", outer));

  llvm::Value* null = llvm::ConstantPointerNull::get(b.getPtrTy());
  std::vector<llvm::Value*> arguments = {null};
  unsigned next = returnsStatus ? 1 : 0;
  for (const ir::ValueId param : source.params()) {
    arguments.push_back(source[param].type == ir::Type::Ref ? null : outer->getArg(next++));
  }
  llvm::Value* call = b.CreateCall(&inner, arguments);
  llvm::Value* result = gatherResult(b, call, resultType);
  // Inlined into a function without lines, the inner one would lose its own.
  if (inner.getSubprogram() != nullptr) {
    inner.addFnAttr(llvm::Attribute::NoInline);
  }
  if (returnsStatus && result != nullptr) {
    b.CreateStore(result, outer->getArg(0));
  }
  b.CreateRet(returnsStatus ? b.CreateExtractValue(call, 0) : result);
}

} // namespace

void finishGpuEntry(llvm::Function& entry, const ir::Function& source,
                    const ir::KernelOptions& options) {
  if (options.abi == ir::GpuAbi::Kernel) {
    addBounds(entry, options);
    addAlignments(entry, source, options);
  } else {
    wrapDeviceFunction(entry, source, options);
  }
}

} // namespace mulga::codegen
