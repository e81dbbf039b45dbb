#include "ir/text.h"
#include "jit/generate.h"
#include "python/bindings.h"
#include "python/compile.h"
#include "python/descriptions.h"
#include "python/errors.h"
#include "python/unbox.h"

#include <algorithm>

namespace mulga::python {
namespace {

std::uint16_t fastMathFlags(const nb::iterable& names) {
  std::uint16_t flags = 0;
  for (const nb::handle name : names) {
    const auto flag = ir::flagNamed(nb::cast<std::string_view>(name));
    flags |= flag ? *flag & ir::kFastMath : 0;
  }
  return flags;
}

ir::KernelOptions kernelOptionsFrom(const nb::dict& given) {
  const auto flag = [&](const char* name) { return nb::cast<bool>(given[name]); };
  const auto limit = [&](const char* name) { return nb::cast<int>(given[name]); };
  return {.debug = flag("debug"),
          .optimizes = flag("opt"),
          .hasLineInfo = flag("lineinfo"),
          .flushesToZero = flag("flush_to_zero"),
          .maxRegisters = limit("max_registers"),
          .maxThreads = limit("max_threads"),
          .minBlocks = limit("min_blocks"),
          .maxClusterBlocks = limit("max_cluster_blocks"),
          .abi = static_cast<ir::GpuAbi>(nb::cast<int>(given["abi"])),
          .symbol = nb::cast<std::string>(given["symbol"])};
}

void configure(nb::handle object, const nb::dict& settings) {
  Dispatcher& dispatcher = requireDispatcher(object);
  const auto flag = [&](const char* name) { return nb::cast<bool>(settings[name]); };
  dispatcher.releasesGil = flag("nogil");
  dispatcher.usesCache = flag("cache");
  dispatcher.isKernel = flag("kernel");
  if (settings.contains("kernel_options")) {
    dispatcher.kernelOptions = kernelOptionsFrom(nb::cast<nb::dict>(settings["kernel_options"]));
  }
  infer::Options& options = dispatcher.jitted.options;
  options.checksBounds = flag("boundscheck");
  options.checksDivision = flag("checks_division");
  options.isParallel = flag("parallel");
  options.fastMath = fastMathFlags(nb::borrow<nb::iterable>(settings["fastmath"]));
  options.isAlwaysInlined = flag("always_inline");
  options.locals.clear();
  for (const auto [name, description] : nb::cast<nb::dict>(settings["locals"])) {
    options.locals[nb::cast<std::string>(name)] = typeFrom(description);
  }
}

void declare(nb::handle object, nb::handle arguments, nb::handle result, bool isBeingDecorated) {
  translatingErrors(requireDispatcher(object).function, [&] {
    declareSignature(object,
                     {.arguments = typesFrom(arguments),
                      .result = result.is_none() ? nullptr : typeFrom(result)},
                     isBeingDecorated);
  });
}

nb::list specializations(nb::handle object) {
  const infer::JitFunction& jitted = requireDispatcher(object).jitted;
  nb::list all;
  for (const infer::SpecializationPtr& specialization : jitted.specializations) {
    // Those made for a declared signature's particular layouts are a private matter.
    const auto signature = jitted.chooseSignature(specialization->arguments);
    if (signature && !equal(signature->arguments, specialization->arguments)) {
      continue;
    }
    nb::list assignments;
    for (const auto& [place, type] : specialization->assignments) {
      assignments.append(nb::make_tuple(place.first, specialization->code->variables[place.second],
                                        nameOf(*type)));
    }
    const infer::TypeRef result =
        specialization->result ? specialization->result : infer::makeType(infer::Kind::None);
    all.append(nb::make_tuple(describe(specialization->arguments), describe(*result), assignments));
  }
  return all;
}

void precompile(nb::handle object, nb::handle arguments) {
  Dispatcher& dispatcher = requireDispatcher(object);
  translatingErrors(dispatcher.function, [&] {
    const infer::Types types = typesFrom(arguments);
    if (std::ranges::none_of(dispatcher.overloads, [&](const auto& overload) {
          return equal(overload->arguments, types);
        })) {
      compileOverload(dispatcher, types);
    }
  });
}

nb::object generateText(nb::handle object, nb::handle arguments, std::string_view form,
                        int computeCapability, const std::string& libdevice) {
  Dispatcher& dispatcher = requireDispatcher(object);
  return translatingErrors(dispatcher.function, [&]() -> nb::object {
    const bool isGpu = computeCapability != 0;
    const Program program = makeProgram(dispatcher, typesFrom(arguments),
                                        isGpu ? passes::Target::GpuKernel : passes::Target::Host);
    if (form == "ir") {
      return nb::cast(ir::print(program.module));
    }
    codegen::Request request{.module = &program.module,
                             .output = codegen::Output::Ptx,
                             .computeCapability = computeCapability,
                             .libdevice = libdevice};
    if (form != "ptx") {
      request.output = form == "llvm" ? codegen::Output::LlvmText : codegen::Output::Assembly;
    }
    codegen::Response response;
    {
      const nb::gil_scoped_release unlocked;
      response = jit::generate(request);
    }
    return response.status == codegen::Response::Status::NeedsLibdevice ? nb::none()
                                                                        : nb::cast(response.text);
  });
}

nb::tuple cacheStatistics(nb::handle object) {
  const auto& overloads = requireDispatcher(object).overloads;
  const auto hits = std::ranges::count_if(overloads, [](const auto& overload) {
    return overload->code && overload->code->cameFromCache();
  });
  return nb::make_tuple(hits, std::ssize(overloads) - hits);
}

} // namespace

Dispatcher& requireDispatcher(nb::handle object) {
  if (Dispatcher* dispatcher = asDispatcher(object)) {
    return *dispatcher;
  }
  throw nb::type_error("expected a dispatcher");
}

void bindDispatcherFunctions(nb::module_& module) {
  using nb::arg;
  module.attr("Dispatcher") = makeDispatcherType();
  module.def("configure", configure);
  module.def("declare", declare, arg(), arg(), arg().none(), arg());
  module.def("close_signatures",
             [](nb::handle object) { requireDispatcher(object).jitted.isClosed = true; });
  module.def("specializations", specializations);
  module.def("precompile", precompile);
  module.def("generate_text", generateText, arg(), arg(), arg(), arg("compute_capability") = 0,
             arg("libdevice") = "");
  module.def("cache_statistics", cacheStatistics);
  module.def(
      "describe_value",
      [](nb::handle value) {
        return translatingErrors(nb::none(), [&] { return describe(*typeOf(value)); });
      },
      arg().none());
}

} // namespace mulga::python
