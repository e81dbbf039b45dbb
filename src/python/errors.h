// Turns failures of the compiler, and of compiled code, into Python exceptions.
#pragma once

#include "infer/sites.h"
#include "python/api.h"
#include "runtime/context.h"

#include <limits>

namespace mulga::python {

/// Sets the Python exception for the C++ exception that is being handled. `function` is the user's,
/// at which an error without a line of its own is reported.
void setPythonError(nb::handle function) noexcept;

/// Runs compiler code for a nanobind function, and throws what goes wrong as `nb::python_error`.
template <typename Work>
auto translatingErrors(nb::handle function, Work&& work) {
  try {
    return work();
  } catch (...) {
    setPythonError(function);
    throw nb::python_error();
  }
}

/// Sets the exception that compiled code raised, with a traceback through the user's lines.
void raiseFromStatus(const ir::Module& program, runtime::Context& context, runtime::Status status);

// The parts of that, for an exception that was caught first.

/// Of a site that stands for two, the one that the payload names.
ir::Site failedSite(const ir::Site& site, const runtime::Word* payload);
/// The innermost place that the traceback gets from the site.
const ir::LocationPtr& firstToReport(const ir::Site& site);
void raiseBuiltin(const infer::BuiltinError& error, const runtime::Word* payload);
/// Makes the exception pending, with the traceback that it has.
void restoreException(nb::handle exception);
/// Adds frames outside those that the pending exception has: for the place and each inlined call.
void addTraceback(const ir::Location* location, int frames = std::numeric_limits<int>::max());

/// Throws if the warnings filter turns one into an error.
void emitWarnings(const ir::Module& module);

/// Lets the runtime print and check for signals. Its contexts' `program` must be an `ir::Module`.
void installHostHooks();

} // namespace mulga::python
