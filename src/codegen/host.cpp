#include "codegen/lower.h"
#include "codegen/split_functions.h"
#include "codegen/targets.h"
#include "codegen/vector_math.h"
#include "codegen/vector_report.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <array>
#include <map>
#include <stdexcept>

namespace mulga::codegen {
namespace {

/// Our IR arrives inlined, in SSA form and with its checks settled, so most of -O3 would find
/// nothing and only cost time. What is left is tidying, loop optimisation and vectorisation.
constexpr const char* kStraightPasses =
    "function(sroa<modify-cfg>,early-cse,simplifycfg,instcombine<no-verify-fixpoint>)";
/// `gvn` comes late: carrying a stencil's loads between iterations would spoil its vectors.
constexpr const char* kLoopPasses =
    "function(simplifycfg,sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm<allowspeculation>,simple-loop-unswitch<nontrivial>),"
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),"
    "simplifycfg<hoist-common-insts;sink-common-insts>,"
    "loop-vectorize,loop-load-elim,gvn,instcombine<no-verify-fixpoint>,loop-unroll<O2>,"
    "loop-mssa(licm<allowspeculation>),early-cse,simplifycfg)";

/// Lane loops come with their values in the frame, and with flags in place of most branches.
constexpr const char* kLanePasses = "function(sroa<modify-cfg>,instsimplify,jump-threading)";

/// With `lcssa`, a value that outlives its loop is defined again after it.
constexpr const char* kPassesBeforeSplitting = "function(sroa<modify-cfg>,lcssa)";

/// On AMD, and on Intel since its Downfall microcode, these instructions are slower than single
/// loads and stores, though LLVM prices them lower.
constexpr const char* kTuning = "+prefer-no-gather,+prefer-no-scatter";

void setOptions() {
  const std::array arguments = {
      "mulga",
      // Lets a loop with an exact float sum be vectorised, by adding the lanes one at a time.
      "-force-ordered-reductions",
      // Tested for a whole nest, two rows of one matrix always seem to overlap.
      "-hoist-runtime-checks=false",
      // It would guess that an unknown stride is 1, and ours are in bytes.
      "-enable-mem-access-versioning=false",
      // Loops that keep a check have several exits, and gain as much from unrolling as any.
      "-unroll-runtime-multi-exit",
      "-unroll-runtime-epilog",
      "-unroll-max-count=4",
  };
  llvm::cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data());
}

std::string hostFeatures() {
  llvm::SubtargetFeatures features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.AddFeature(feature.first(), feature.second);
  }
  return features.getString();
}

const llvm::Target& startTarget(const llvm::Triple& triple) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  setOptions();
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) {
    throw std::runtime_error(error);
  }
  return *target;
}

/// Null if LLVM knows no such 64-bit processor.
llvm::TargetMachine* makeMachine(const std::string& cpu) {
  const llvm::Triple triple("x86_64-unknown-linux-gnu");
  static const llvm::Target* const target = &startTarget(triple);
  if (!cpu.empty() && llvm::X86::parseArchX86(cpu, true) == llvm::X86::CK_None) {
    return nullptr;
  }
  llvm::TargetOptions options;
  // Multiply-adds are only fused where both carry the `contract` flag.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return target->createTargetMachine(triple, cpu.empty() ? llvm::sys::getHostCPUName() : cpu,
                                     (cpu.empty() ? hostFeatures() + "," : "") + kTuning, options,
                                     llvm::Reloc::PIC_, llvm::CodeModel::Small,
                                     llvm::CodeGenOptLevel::Default);
}

llvm::TargetMachine* machineFor(const std::string& cpu) {
  // Never destroyed, like LLVM's own state: another thread may be compiling when the process exits.
  static auto* const machines = new std::map<std::string, llvm::TargetMachine*>;
  const auto known = machines->find(cpu);
  return known != machines->end() ? known->second : (*machines)[cpu] = makeMachine(cpu);
}

std::string featuresOf(const llvm::TargetMachine& machine) {
  std::string names;
  for (const auto& feature : machine.getMCSubtargetInfo()->getEnabledProcessorFeatures()) {
    names += std::string(feature.Key) + " ";
  }
  return names;
}

VectorUnit vectorUnitOf(const llvm::TargetMachine& machine) {
  const llvm::MCSubtargetInfo& subtarget = *machine.getMCSubtargetInfo();
  if (subtarget.checkFeatures("+avx512f")) {
    return VectorUnit::Avx512;
  }
  return subtarget.checkFeatures("+avx2,+fma") ? VectorUnit::Avx2 : VectorUnit::Sse2;
}

bool hasLoops(const ir::Module& module) {
  return std::ranges::any_of(module.functions,
                             [](const ir::Function& fn) { return !ir::Graph(fn).loops().empty(); });
}

/// LLVM would turn a load, a blend and a store of one vector into a masked store, which on AMD is
/// several times slower. It leaves a volatile store alone.
void keepBlendedStores(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
      const auto* blend =
          store != nullptr ? llvm::dyn_cast<llvm::SelectInst>(store->getValueOperand()) : nullptr;
      const auto isOldValue = [&](const llvm::Value* value) {
        return llvm::getLoadStorePointerOperand(value) == store->getPointerOperand();
      };
      if (blend != nullptr && blend->getType()->isVectorTy() &&
          llvm::any_of(blend->operands(), isOldValue)) {
        store->setVolatile(true);
      }
    }
  }
}

std::string passesFor(const ir::Module& module) {
  const auto hasLanes = [](const ir::Function& fn) {
    return std::ranges::any_of(
        fn.blocks, [](const ir::Block& block) { return (block.hints & ir::LaneLoop) != 0; });
  };
  if (std::ranges::any_of(module.functions, hasLanes)) {
    return std::string(kLanePasses) + "," + kLoopPasses;
  }
  return hasLoops(module) ? kLoopPasses : kStraightPasses;
}

} // namespace

Response compileForHost(llvm::LLVMContext& context, const Request& request) {
  llvm::TargetMachine* const machine = machineFor(request.cpu);
  if (request.output == Output::Features) {
    return {.text = machine != nullptr ? featuresOf(*machine) : ""};
  }
  if (machine == nullptr) {
    throw std::runtime_error("there is no processor named " + request.cpu);
  }

  llvm::Module module("mulga", context);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  module.setPICLevel(llvm::PICLevel::BigPIC);

  VectorMath math(module, vectorUnitOf(*machine));
  lowerModule(*request.module, module,
              {.hasMaskRegisters = vectorUnitOf(*machine) == VectorUnit::Avx512,
               .hasNarrowVectors = vectorUnitOf(*machine) == VectorUnit::Sse2,
               .namesLoops = request.output == Output::VectorReport,
               .math = [&](const MathCall& call) { return math.declare(call); },
               .vectorMath = [&](const MathCall& call,
                                 int lanes) { return math.declareVector(call, lanes); }});
  Response response;
  if (request.output == Output::VectorReport) {
    reportOnVectors(context, response.text);
  }
  if (hasLargeFunctions(module)) {
    runPasses(module, *machine, kPassesBeforeSplitting);
    splitLargeFunctions(module);
  }
  runPasses(module, *machine, passesFor(*request.module));
  if (request.output == Output::VectorReport) {
    return response;
  }
  math.bind();
  if (vectorUnitOf(*machine) == VectorUnit::Avx2) {
    keepBlendedStores(module);
  }
  if (request.output == Output::LlvmText) {
    llvm::raw_string_ostream(response.text) << module;
  } else {
    response.text = emitCode(module, *machine, request.output == Output::Assembly);
  }
  return response;
}

} // namespace mulga::codegen
