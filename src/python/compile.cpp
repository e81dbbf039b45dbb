#include "python/compile.h"

#include "cuda/written.h"
#include "infer/containers.h"
#include "infer/emitter.h"
#include "infer/gpu_print.h"
#include "infer/lists.h"
#include "infer/promotion.h"
#include "ir/sweep.h"
#include "passes/choose_target.h"
#include "passes/kernel_passes.h"
#include "passes/passes.h"
#include "python/caught.h"
#include "python/constants.h"
#include "python/devices.h"
#include "python/errors.h"
#include "python/gpu_program.h"
#include "python/host.h"
#include "python/offload.h"
#include "python/shared_methods.h"
#include "python/thread_states.h"

#include <algorithm>

namespace mulga::python {
namespace {

using infer::TypingFailure;
using ir::Op;
using passes::Target;

[[noreturn]] void refuseCall(const Dispatcher& dispatcher, const infer::Types& arguments) {
  std::string message = "No matching definition for argument type(s) " + nameOf(arguments) +
                        "\n  " + dispatcher.code->name + " is declared for:";
  for (const infer::Signature& signature : dispatcher.jitted.signatures) {
    message += "\n    (" + nameOf(signature.arguments) + ")";
  }
  throw nb::type_error(message.c_str());
}

/// Calls go on using the specialisation that exists, so the new result type would be ignored.
void refuseAnotherResult(const infer::JitFunction& jitted, const infer::Signature& signature) {
  const auto asDeclared = [](const infer::Types& types) {
    return generalize(infer::makeType(infer::Kind::Tuple, types), infer::Mark::Strong);
  };
  for (const infer::SpecializationPtr& known : jitted.specializations) {
    if (known->result && equal(*asDeclared(known->arguments), *asDeclared(signature.arguments))) {
      const auto cost = infer::conversionCost(*known->result, *signature.result);
      if (!cost || *cost >= infer::kLeastScalarConversionCost) {
        throw TypingFailure("the function already returns " + nameOf(*known->result) + " for (" +
                                nameOf(signature.arguments) + ")",
                            "decorate its .py_func again, with the new signature");
      }
    }
  }
}

/// Why the instruction cannot run outside a kernel, or null.
const char* obstacleOnHost(const ir::Instr& instr) {
  switch (instr.op) {
  case Op::GpuIndex: return "thread and block indices only exist in a kernel";
  case Op::Shared:
  case Op::SharedBytes: return "shared memory only exists in a kernel";
  case Op::Scratch:
    return instr.detail && instr.detail->name == "local" ? "local arrays only exist in a kernel"
                                                         : nullptr;
  case Op::Barrier:
  case Op::Warp:
  case Op::Atomic:
  case Op::Fence:
  case Op::GpuCall: return "this CUDA function only works in a kernel";
  default: return nullptr;
  }
}

[[noreturn]] void refuseAt(const ir::LocationPtr& location, const std::string& reason,
                           const std::string& hint) {
  TypingFailure failure(reason, hint);
  failure.locations = {location};
  throw failure;
}

void checkForHost(const ir::Function& fn) {
  ir::forEachInstr(fn, [&](ir::ValueId id) {
    if (const char* reason = obstacleOnHost(fn[id])) {
      refuseAt(fn[id].location, reason,
               "decorate the function with @cuda.jit, and launch it as f[blocks, threads](...)");
    }
    if (fn[id].op == Op::Sweep) {
      checkForHost(*ir::decode(fn[id]).kernel);
    }
  });
}

void checkForHost(const ir::Module& linked) {
  for (const ir::Function& fn : linked.functions) {
    checkForHost(fn);
  }
}

void optimizeFor(ir::Module& linked, Target target, bool debug) {
  if (target == Target::Host) {
    checkForHost(linked);
  }
  try {
    passes::optimize(linked, target, debug);
  } catch (const passes::KernelRefusal& refusal) {
    refuseAt(refusal.location, refusal.what(), refusal.hint);
  }
}

void checkResult(const infer::Specialization& specialization, Target target) {
  if (!specialization.result) {
    return;
  }
  infer::requireBoxable(*specialization.result, "returned to the interpreter");
  if (target != Target::Host && !specialization.result->is(infer::Kind::None)) {
    throw TypingFailure("a kernel cannot return a value, but this one returns " +
                            nameOf(*specialization.result),
                        "store the result in an array");
  }
}

std::vector<bool> findWrittenArguments(const ir::Function& entry, const infer::Types& arguments) {
  const std::vector<bool> isLeafWritten = cuda::findWrittenParameters(passes::link(entry));
  std::vector<bool> written;
  auto leaf = isLeafWritten.begin();
  for (const infer::TypeRef& type : arguments) {
    const auto end = leaf + std::ssize(type->leaves);
    written.push_back(std::find(leaf, end, true) != end);
    leaf = end;
  }
  return written;
}

bool callsRuntime(const ir::Module& module, std::string_view prefix) {
  bool isFound = false;
  for (const ir::Function& fn : module.functions) {
    ir::forEachInstr(fn, [&](ir::ValueId id) {
      isFound |= fn[id].op == Op::Runtime && fn[id].detail->name.starts_with(prefix);
    });
  }
  return isFound;
}

bool sharesMemory(const Overload& overload) {
  const infer::TypeRef arguments = infer::makeType(infer::Kind::Tuple, overload.arguments);
  return holdsSharedMemory(*arguments) || holdsSharedMemory(*overload.result);
}

/// The type in which each dict is a `typed.Dict`, if that changes nothing that it holds.
infer::TypeRef withTypedDicts(const infer::TypeRef& type) {
  using infer::Kind;
  if (infer::isTable(*type)) {
    const infer::Type& entries = *infer::listIn(*type);
    const infer::TypeRef& entry = entries.items[0];
    const bool canBeShared = infer::hasValues(entries) && infer::hasItemType(entries) &&
                             entry->leaves.size() + 2 <= Words().size() &&
                             equal(*infer::asShared(entry), *entry);
    return canBeShared ? infer::asShared(type) : type;
  }
  if (!type->is(Kind::Tuple) && !type->is(Kind::Optional) && !type->is(Kind::List)) {
    return type;
  }
  infer::Type changed = *type;
  std::ranges::transform(changed.items, changed.items.begin(), withTypedDicts);
  return infer::makeType(std::move(changed));
}

/// A program that was written for Numba counts on passing a returned dict back at no cost.
infer::TypeRef asReturned(const infer::TypeRef& result) {
  const bool isTyped =
      holdsContainers(*result) &&
      nb::cast<bool>(packageAttribute("mulga._environment", "RETURNS_TYPED_DICTS"));
  return isTyped ? withTypedDicts(result) : result;
}

void makeCode(const Dispatcher& dispatcher, Overload& overload) {
  // No guard object: taking the GIL back may end a daemon thread by unwinding.
  PyThreadState* thread = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    overload.code = std::make_unique<jit::Executable>(overload.program, dispatcher.usesCache);
    overload.entry = overload.code->entry();
  } catch (const std::exception& error) {
    const std::string what = error.what();
    failure = std::make_exception_ptr(
        std::runtime_error(what.starts_with("in ") ? what : "in loading the code: " + what));
  }
  PyEval_RestoreThread(thread);
  if (failure) {
    std::rethrow_exception(failure);
  }
}

} // namespace

const infer::Code& codeOf(Dispatcher& dispatcher) {
  if (!dispatcher.code) {
    dispatcher.code = decodeCode(PyFunction_GetCode(dispatcher.function.ptr()));
    const infer::Code& code = *dispatcher.code;
    dispatcher.simpleArity =
        code.parameterCount() == code.positionalCount ? code.positionalCount : -1;
  }
  return *dispatcher.code;
}

void declareSignature(nb::handle dispatcher, const infer::Signature& signature,
                      bool isBeingDecorated) {
  Dispatcher& state = *asDispatcher(dispatcher);
  const infer::Code& code = codeOf(state);
  if (std::ssize(signature.arguments) != code.parameterCount()) {
    throw TypingFailure(
        "the signature has " + infer::counted(signature.arguments.size(), "argument type") +
            ", but " + code.name + "() has " + infer::counted(code.parameterCount(), "parameter"),
        "give one type for each parameter");
  }
  if (!isBeingDecorated && signature.result) {
    refuseAnotherResult(state.jitted, signature);
  }
  PythonHost host(isBeingDecorated ? dispatcher : nb::handle());
  const auto specialization =
      infer::Compilation(host).declare(wrap(state.function), state.jitted, signature);
  if (state.isKernel) {
    // The same for every device. Choosing one would start the driver, which rules out a fork.
    checkResult(*specialization, Target::GpuKernel);
  }
}

Program makeProgram(Dispatcher& dispatcher, const infer::Types& arguments, Target target) {
  sleepIfEndedAtExit();
  if (std::ssize(arguments) != codeOf(dispatcher).parameterCount()) {
    throw nb::type_error("the signature does not have one type for each parameter");
  }
  PythonHost host;
  infer::Compilation compilation(host);
  const auto origins = std::make_shared<infer::Origins>();
  const infer::TypeRef given =
      origins->adoptArgument(infer::makeType(infer::Kind::Tuple, arguments));
  if (target != Target::Host && holdsContainers(*given)) {
    throw TypingFailure("a list, a dict or a set cannot be passed to a kernel", "pass an array");
  }
  const bool usesDevice =
      target != Target::Host || dispatcher.offloads != Dispatcher::Offloads::Never;
  if (usesDevice && containsKind(*given, infer::Kind::Cell)) {
    throw TypingFailure("an instance of a compiled class cannot be passed to a GPU",
                        "pass its fields, or a named tuple of them");
  }
  Program program;
  origins->settle([&] {
    program.arguments = refreshed(given)->items;
    const auto specialization =
        compilation.specialize(wrap(dispatcher.function), dispatcher.jitted, program.arguments);
    if (!specialization) {
      refuseCall(dispatcher, arguments);
    }
    checkResult(*specialization, dispatcher.isKernel ? target : Target::Host);
    program.entry = infer::makeEntry(compilation, *specialization, program.arguments);
    program.result =
        specialization->result ? specialization->result : infer::makeType(infer::Kind::None);
  });
  program.module = passes::link(*program.entry);
  passes::chooseTarget(program.module, target == Target::GpuKernel);
  if (dispatcher.offloads != Dispatcher::Offloads::Never) {
    checkForHost(program.module);
    passes::optimizeWithOffload(
        program.module, program.offload.emplace(describeForOffload(dispatcher, program.arguments)));
    return program;
  }
  if (target == Target::GpuKernel) {
    infer::formatPrintsForGpu(program.module);
  }
  optimizeFor(program.module, target, dispatcher.kernelOptions.debug);
  if (target == Target::GpuKernel) {
    finishForGpu(program.module, program.arguments, dispatcher.kernelOptions);
  }
  return program;
}

const Overload& compileOverload(Dispatcher& dispatcher, const infer::Types& arguments) {
  Program program =
      makeProgram(dispatcher, arguments, dispatcher.isKernel ? kernelTarget() : Target::Host);
  emitWarnings(program.module);
  auto overload = std::make_unique<Overload>();
  overload->arguments = arguments;
  overload->result = asReturned(program.result);
  overload->returnsReferences = std::ranges::count(program.result->leaves, ir::Type::Ref) > 0;
  overload->returnsLists = holdsContainers(*program.result);
  if (holdsContainers(*infer::makeType(infer::Kind::Tuple, arguments))) {
    overload->loadedArguments = program.arguments;
  }
  overload->program = std::move(program.module);
  const ir::Module& module = overload->program;
  overload->polls =
      module.contains(Op::Poll) || module.contains(Op::Parallel) || module.contains(Op::Launch);
  // A worker that prints, warns or calls out needs the GIL, while the calling thread waits for it.
  const bool callsOut = module.contains(Op::Foreign) || module.contains(Op::Interpret);
  overload->releasesGil =
      dispatcher.releasesGil || (overload->polls && describesExceptions(module)) ||
      (module.contains(Op::Parallel) &&
       (module.contains(Op::Print) || callsOut || callsRuntime(module, "mulga_run_loop") ||
        callsRuntime(module, "mulga_text_host_")));
  overload->drawsRandom = module.contains(Op::Random) || callsRuntime(module, "mulga_random_");
  if (program.offload) {
    overload->writesArgument = findWrittenArguments(*program.entry, program.arguments);
    overload->devicePart = loadDevicePart(dispatcher, program.arguments, *program.offload);
    overload->releasesGil = true; // as a device needs
  }
  if (dispatcher.isKernel) {
    overload->writesArgument = findWrittenArguments(*program.entry, arguments);
    cuda::KernelNeeds needs = cuda::findNeeds(passes::link(*program.entry));
    needs.mostThreads = dispatcher.kernelOptions.maxThreads;
    overload->kernel = loadKernel(module, needs, dispatcher.loadOptions);
  } else {
    detachEscapingConstants(overload->program, sharesMemory(*overload));
    makeCode(dispatcher, *overload);
  }
  overload->program.functions = {};

  const std::size_t argumentWords = infer::makeType(infer::Kind::Tuple, arguments)->leaves.size();
  dispatcher.wordCount =
      std::max({dispatcher.wordCount, argumentWords, program.result->leaves.size()});
  return *dispatcher.overloads.emplace_back(std::move(overload));
}

} // namespace mulga::python
