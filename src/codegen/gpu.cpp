#include "codegen/lower.h"
#include "codegen/targets.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <stdexcept>

namespace mulga::codegen {
namespace {

struct Architecture {
  int capability;
  /// The oldest PTX that it takes, but at least 7.0, which libdevice needs.
  int ptx;
};

constexpr auto kArchitectures = std::to_array<Architecture>({
    {60, 70},
    {61, 70},
    {62, 70},
    {70, 70},
    {72, 70},
    {75, 70},
    {80, 70},
    {86, 71},
    {87, 74},
    {89, 78},
    {90, 78},
    {100, 86},
    {103, 88},
    {110, 90},
    {120, 87},
    {121, 88},
});

/// A driver compiles older PTX for a newer GPU, so an unknown one gets the nearest below it.
Architecture architectureFor(int capability) {
  Architecture chosen = kArchitectures.front();
  for (const Architecture& candidate : kArchitectures) {
    chosen = candidate.capability <= capability ? candidate : chosen;
  }
  return chosen;
}

std::unique_ptr<llvm::TargetMachine> makeMachine(const Architecture& architecture) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) {
    throw std::runtime_error(error);
  }
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, "sm_" + std::to_string(architecture.capability),
                                  "+ptx" + std::to_string(architecture.ptx), {}, std::nullopt));
}

/// libdevice asks this function how to behave, and by default takes an approximate square root.
void requestExactSquareRoots(llvm::Module& module) {
  llvm::Function* reflect = module.getFunction("__nvvm_reflect");
  if (reflect == nullptr) {
    return;
  }
  for (llvm::User* user : llvm::make_early_inc_range(reflect->users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    const auto* name =
        llvm::dyn_cast<llvm::GlobalVariable>(call->getArgOperand(0)->stripPointerCasts());
    const auto* text =
        name != nullptr ? llvm::dyn_cast<llvm::ConstantDataArray>(name->getInitializer()) : nullptr;
    if (text != nullptr && text->getAsCString() == "__CUDA_PREC_SQRT") {
      call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 1));
      call->eraseFromParent();
    }
  }
}

void linkLibdevice(llvm::Module& module, const std::string& path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer) {
    throw std::runtime_error("cannot read " + path + ": " + buffer.getError().message());
  }
  auto library = llvm::getOwningLazyBitcodeModule(std::move(*buffer), module.getContext());
  if (!library) {
    throw std::runtime_error("cannot read " + path + ": " + llvm::toString(library.takeError()));
  }
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded)) {
    throw std::runtime_error("cannot link " + path);
  }
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && function.getCallingConv() != llvm::CallingConv::PTX_Kernel) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
  requestExactSquareRoots(module);
}

} // namespace

Response compileForGpu(llvm::LLVMContext& context, const Request& request) {
  const auto machine = makeMachine(architectureFor(request.computeCapability));
  llvm::Module module("mulga", context);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());

  bool needsLibdevice = false;
  const auto declareMath = [&](const MathCall& call) {
    needsLibdevice = true;
    return declareMathFunction(module, "__nv_" + call.libmName(), call.type, call.function.arity);
  };
  lowerModule(*request.module, module, {.isGpu = true, .math = declareMath});
  if (needsLibdevice && request.libdevice.empty()) {
    return {Response::Status::NeedsLibdevice, {}};
  }
  if (needsLibdevice) {
    linkLibdevice(module, request.libdevice);
  }
  runPasses(module, *machine, "default<O3>");
  return {Response::Status::Done, emitCode(module, *machine, true)};
}

} // namespace mulga::codegen
