// Looks after compiled code: what a dispatcher holds, typing it again, and the disk cache.
#include "python/bind_maintenance.h"
#include "jit/build_id.h"
#include "jit/disk_cache.h"
#include "python/bindings.h"
#include "python/compile.h"
#include "python/descriptions.h"
#include "python/errors.h"
#include "runtime/parallel.h"

namespace mulga::python {
namespace {

using Overloads = std::vector<std::unique_ptr<Overload>>;

nb::list compiledOverloads(nb::handle object) {
  nb::list all;
  for (const auto& overload : requireDispatcher(object).overloads) {
    all.append(nb::make_tuple(describe(overload->arguments),
                              overload->code && overload->code->cameFromCache()));
  }
  return all;
}

/// Leaves the function as it was if a signature no longer compiles.
void declareAgain(nb::handle object, infer::JitFunction& jitted) {
  const infer::JitFunction before = jitted;
  jitted = {.options = before.options};
  try {
    for (const infer::Signature& signature : before.signatures) {
      declareSignature(object, {.arguments = signature.arguments, .result = signature.result},
                       true);
    }
  } catch (...) {
    jitted = before;
    throw;
  }
  jitted.isClosed = before.isClosed;
}

nb::capsule forgetCode(nb::handle object) {
  Dispatcher& dispatcher = requireDispatcher(object);
  translatingErrors(dispatcher.function, [&] { declareAgain(object, dispatcher.jitted); });
  dispatcher.lastHit = nullptr;
  return {new Overloads(std::exchange(dispatcher.overloads, {})),
          [](void* retired) noexcept { delete static_cast<Overloads*>(retired); }};
}

nb::object cacheDirectory() {
  return checked(PyUnicode_DecodeFSDefault(jit::cacheDirectory().c_str()));
}

} // namespace

void bindMaintenanceFunctions(nb::module_& module) {
  module.def("compiled_overloads", compiledOverloads);
  module.def("forget_code", forgetCode);
  module.def("reopen_signatures",
             [](nb::handle object) { requireDispatcher(object).jitted.isClosed = false; });
  module.def("cache_directory", cacheDirectory);
  module.def("clear_cache", [] { jit::trimCache(0); });
  module.def("build_id", jit::buildId);
  module.def("library_versions", jit::libraryVersions);
  module.def("get_chunk_size", [] { return mulga_get_chunk_size(&runtime::currentContext()); });
  module.def("set_chunk_size", [](std::int64_t size) {
    return mulga_set_chunk_size(&runtime::currentContext(), size);
  });
}

} // namespace mulga::python
