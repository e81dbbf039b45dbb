#include "codegen/gpu_entry.h"
#include "codegen/gpu_lowering.h"
#include "codegen/lower.h"
#include "codegen/targets.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <set>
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
  std::set<std::string> own;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration()) {
      own.insert(function.getName().str());
    }
  }
  if (llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded)) {
    throw std::runtime_error("cannot link " + path);
  }
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !own.contains(function.getName().str())) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
  requestExactSquareRoots(module);
}

bool isFromLibdevice(const llvm::Function& function) {
  return function.isDeclaration() && function.getName().starts_with("__nv_");
}

/// Under `fastmath`, these take the GPU's own approximations of float32 functions.
std::string libdeviceName(const MathCall& call) {
  static constexpr auto kFast =
      std::to_array<std::string_view>({"sin", "cos", "tan", "exp", "log", "log2", "log10", "pow"});
  const bool isFast = call.allowsApproximation && call.type->isFloatTy() &&
                      std::ranges::find(kFast, call.function.name) != kFast.end();
  return (isFast ? "__nv_fast_" : "__nv_") + call.libmName();
}

/// libdevice reads the flag, and the code generator the attribute.
void flushSubnormals(llvm::Module& module) {
  module.addModuleFlag(llvm::Module::Override, "nvvm-reflect-ftz", 1);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) {
      function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }
  }
}

/// The code generator gives up on these with a fatal error, or approximates them unasked.
void checkInstructions(const llvm::Module& module) {
  namespace id = llvm::Intrinsic;
  static constexpr auto kMissing =
      std::to_array<id::ID>({id::sin, id::cos, id::tan, id::sincos, id::asin, id::acos, id::atan,
                             id::atan2, id::sinh, id::cosh, id::tanh, id::exp, id::exp2, id::exp10,
                             id::log, id::log2, id::log10, id::pow, id::powi});
  for (const llvm::Function& function : module) {
    const bool isMissing = std::ranges::find(kMissing, function.getIntrinsicID()) != kMissing.end();
    if (!function.use_empty() && (isMissing || isFromLibdevice(function))) {
      throw std::runtime_error("neither the GPU nor this libdevice has " +
                               function.getName().str());
    }
  }
}

} // namespace

Response compileForGpu(llvm::LLVMContext& context, const Request& request) {
  const Architecture architecture = architectureFor(request.computeCapability);
  const ir::KernelOptions options = ir::kernelOptionsOf(*request.module);
  const auto machine = makeMachine(architecture);
  llvm::Module module("mulga", context);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());

  GpuLowering gpu(*request.module, module, architecture.capability);
  const auto declareMath = [&](const MathCall& call) {
    return declareMathFunction(module, libdeviceName(call), call.type, call.function.arity);
  };
  lowerModule(*request.module, module, {.isGpu = true, .gpu = &gpu, .math = declareMath});
  gpu.finish();
  finishGpuEntry(*module.begin(), request.module->functions[0], options);
  if (std::ranges::any_of(module, isFromLibdevice)) {
    if (request.libdevice.empty()) {
      return {Response::Status::NeedsLibdevice, {}};
    }
    linkLibdevice(module, request.libdevice);
  }
  if (options.flushesToZero) {
    flushSubnormals(module);
  }
  runPasses(module, *machine,
            options.optimizes ? "default<O3>" : "default<O0>,function(sroa,simplifycfg),globaldce");
  checkInstructions(module);

  Response response;
  if (request.output == Output::LlvmText) {
    llvm::raw_string_ostream(response.text) << module;
  } else {
    response.text = emitCode(module, *machine, true);
  }
  return response;
}

} // namespace mulga::codegen
