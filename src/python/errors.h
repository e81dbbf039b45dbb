// Turns failures of the compiler, and of compiled code, into Python exceptions.
#pragma once

#include "python/api.h"
#include "runtime/context.h"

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

/// Throws if the warnings filter turns one into an error.
void emitWarnings(const ir::Module& module);

/// Lets the runtime print and check for signals. Its contexts' `program` must be an `ir::Module`.
void installHostHooks();

} // namespace mulga::python
