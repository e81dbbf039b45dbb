#include "jit/generate.h"
#include "passes/choose_target.h"
#include "passes/passes.h"
#include "passes/remarks.h"
#include "python/bindings.h"
#include "python/compile.h"
#include "python/descriptions.h"
#include "python/errors.h"

#include <sstream>

namespace mulga::python {
namespace {

passes::VectorReport reportOnVectors(const ir::Module& module) {
  // No guard object: taking the GIL back may end a daemon thread by unwinding.
  PyThreadState* thread = PyEval_SaveThread();
  std::istringstream lines;
  std::exception_ptr failure;
  try {
    lines.str(jit::generate({.module = &module, .output = codegen::Output::VectorReport}).text);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  PyEval_RestoreThread(thread);
  if (failure) {
    std::rethrow_exception(failure);
  }
  passes::VectorReport report;
  std::pair<int, ir::BlockId> loop;
  for (std::string verdict; std::getline(lines >> loop.first >> loop.second >> std::ws, verdict);) {
    report.emplace(loop, verdict);
  }
  return report;
}

nb::tuple placeOf(const ir::Location& location) {
  return nb::make_tuple(unwrapCode(*location.code), location.offset);
}

nb::list remarksOn(nb::handle object, nb::handle arguments) {
  Dispatcher& dispatcher = requireDispatcher(object);
  return translatingErrors(dispatcher.function, [&] {
    const Program program = makeProgram(dispatcher, typesFrom(arguments), passes::Target::Host);
    ir::Module linked = passes::link(*program.entry);
    passes::chooseTarget(linked, false);
    nb::list all;
    const auto append = [&](const passes::Remarks& remarks) {
      for (const passes::Remark& remark : remarks) {
        nb::list parts;
        for (const ir::LocationPtr& part : remark.parts) {
          parts.append(placeOf(*part));
        }
        all.append(nb::make_tuple(remark.topic, remark.text, placeOf(*remark.location), parts));
      }
    };
    append(passes::remarkOnFusion(std::move(linked)));
    append(passes::remarkOnLoops(program.module, reportOnVectors(program.module)));
    return all;
  });
}

} // namespace

void bindRemarkFunctions(nb::module_& module) {
  module.def("remarks_on", remarksOn);
}

} // namespace mulga::python
