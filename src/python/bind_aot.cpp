// Compiles a function for `mulga.pycc`. src/aot loads what this gives.
#include "cuda/written.h"
#include "infer/failure.h"
#include "jit/generate.h"
#include "passes/passes.h"
#include "python/bindings.h"
#include "python/caught.h"
#include "python/compile.h"
#include "python/descriptions.h"
#include "python/errors.h"
#include "python/portable.h"

#include <algorithm>

namespace mulga::python {
namespace {

using ir::Op;

/// What the instruction needs that only this process has, or nothing.
std::string obstacleOf(const ir::Instr& instr) {
  if (instr.op == Op::Blob && static_cast<const ir::BlobDetail&>(*instr.detail).holdsAddress) {
    return instr.detail->name;
  }
  return instr.op == Op::Interpret ? "an objmode block" : "";
}

void refuseObstacles(const ir::Module& module) {
  for (const ir::Function& fn : module.functions) {
    ir::forEachInstr(fn, [&](ir::ValueId id) {
      if (const std::string obstacle = obstacleOf(fn[id]); !obstacle.empty()) {
        infer::TypingFailure failure(obstacle +
                                         " cannot be used in code that is compiled ahead of time",
                                     "move that part to the caller");
        failure.locations = {fn[id].location};
        throw failure;
      }
    });
  }
}

/// Among them are the keys of the NumPy loops that the code runs.
nb::set integerConstants(const ir::Module& module) {
  nb::set constants;
  for (const ir::Function& fn : module.functions) {
    for (const ir::Instr& instr : fn.values) {
      if (instr.op == Op::Const && instr.type == ir::Type::I64) {
        constants.add(instr.imm);
      }
    }
  }
  return constants;
}

/// An array that the code doesn't write may be read-only, whatever the signature says.
nb::list exportArguments(const Program& program) {
  const std::vector<bool> isWritten = cuda::findWrittenParameters(passes::link(*program.entry));
  nb::list arguments;
  std::size_t leaf = 0;
  for (const infer::TypeRef& declared : program.arguments) {
    infer::Type type = *declared;
    if (type.is(infer::Kind::Array) && !isWritten[leaf]) {
      type.access = infer::Access::ReadOnly;
    }
    arguments.append(nb::make_tuple(exportType(type), nameOf(*declared)));
    leaf += declared->leaves.size();
  }
  return arguments;
}

std::string generateUnlocked(const codegen::Request& request) {
  const nb::gil_scoped_release unlocked;
  return jit::generate(request).text;
}

nb::dict exportProgram(const Program& program, const std::string& cpu) {
  const ir::Module& module = program.module;
  refuseObstacles(module);
  if (containsKind(*program.result, infer::Kind::Generator)) {
    throw infer::TypingFailure(
        "a function that is compiled ahead of time cannot return a Generator",
        "make it in the caller, and pass it as an argument");
  }
  nb::list sites;
  for (const ir::Site& site : module.sites) {
    sites.append(exportSite(site));
  }
  nb::list blobs;
  for (const auto& blob : module.blobs) {
    blobs.append(nb::bytes(blob->bytes.data(), blob->isEmbedded() ? 0 : blob->bytes.size()));
  }
  nb::dict exported;
  exported["arguments"] = exportArguments(program);
  exported["result"] = exportType(*program.result);
  exported["sites"] = sites;
  exported["blobs"] = blobs;
  exported["constants"] = integerConstants(module);
  // The pool's threads need the GIL to print, or to describe an exception.
  exported["releases_gil"] = module.contains(Op::Parallel) || describesExceptions(module);
  exported["polls"] =
      module.contains(Op::Poll) || module.contains(Op::Parallel) || module.contains(Op::Launch);
  const std::string object = generateUnlocked({.module = &module, .cpu = cpu});
  exported["object"] = nb::bytes(object.data(), object.size());
  return exported;
}

nb::dict compileAhead(nb::handle object, nb::handle arguments, const std::string& cpu) {
  Dispatcher& dispatcher = requireDispatcher(object);
  return translatingErrors(dispatcher.function, [&] {
    const Program program = makeProgram(dispatcher, typesFrom(arguments), passes::Target::Host);
    emitWarnings(program.module);
    return exportProgram(program, cpu);
  });
}

std::string processorFeatures(const std::string& cpu) {
  const ir::Module empty;
  return generateUnlocked({.module = &empty, .output = codegen::Output::Features, .cpu = cpu});
}

} // namespace

void bindAheadOfTimeFunctions(nb::module_& module) {
  module.def("compile_ahead", compileAhead);
  module.def("processor_features", processorFeatures);
}

} // namespace mulga::python
