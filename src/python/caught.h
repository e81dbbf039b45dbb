// Exceptions that compiled code has caught.
//
// One keeps the site and the operands that it was raised with, so catching and matching need no
// GIL. The Python object is only made if it is shown, returned, or raised to the interpreter.
#pragma once

#include "python/api.h"
#include "runtime/context.h"

namespace mulga::python {

/// Must be called once, before any exception is caught.
void prepareCatching();

/// The hook of `runtime::HostHooks`.
runtime::Word doErrorTask(runtime::Context* context, runtime::ErrorTask task, std::int32_t site,
                          const runtime::Word* operands);

/// Boxes a `Kind::Caught`. Returns a new reference, or null with an exception set.
PyObject* boxCaught(const infer::Type& type, runtime::Word owner);

/// Whether a thread that runs the program may need the GIL for an exception.
bool describesExceptions(const ir::Module& program);

} // namespace mulga::python
