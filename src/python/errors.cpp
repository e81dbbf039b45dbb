#include "python/errors.h"

#include "infer/exceptions.h"
#include "infer/failure.h"
#include "infer/sites.h"
#include "ir/cpu_kernels.h"
#include "passes/pipeline.h"
#include "python/box.h"
#include "python/caught.h"
#include "python/kernel_errors.h"
#include "python/thread_states.h"

#include <frameobject.h>

namespace mulga::python {
namespace {

using runtime::Context;
using runtime::Status;
using runtime::Word;

PyCodeObject* codeAt(const ir::Location& location) {
  return reinterpret_cast<PyCodeObject*>(unwrapCode(*location.code).ptr());
}

void setException(nb::handle exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

void setTypingError(const infer::TypingFailure& failure, nb::handle function) {
  nb::list places;
  for (const ir::LocationPtr& location : failure.locations) {
    if (location) {
      places.append(nb::make_tuple(unwrapCode(*location->code), location->offset));
    }
  }
  setException(packageAttribute("mulga._diagnostics", "typing_error")(
      failure.message, failure.hint, failure.function, places, function));
}

void setInternalError(const std::string& what) {
  const std::string message =
      "Mulga failed " + what + "\nThis is a bug in Mulga, not in your program.";
  PyErr_SetString(packageAttribute("mulga.errors", "InternalError").ptr(), message.c_str());
}

void translate(nb::handle function) {
  try {
    throw;
  } catch (const infer::TypingFailure& failure) {
    setTypingError(failure, function);
  } catch (const nb::python_error&) {
    throw;
  } catch (const nb::builtin_exception& error) {
    PyErr_SetString(error.type() == nb::exception_type::value_error ? PyExc_ValueError
                                                                    : PyExc_TypeError,
                    error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    const std::string_view what = error.what();
    setInternalError(what.starts_with("in ") ? error.what()
                                             : "in type inference: " + std::string(what));
  }
}

ir::Site withoutThread(const ir::Site& site) {
  const auto* thread = dynamic_cast<const ir::ThreadSite*>(site.detail.get());
  return {thread != nullptr ? thread->raised : site.detail, site.location};
}

const infer::ValueSite* valueSiteOf(const void* program, std::int32_t site) {
  return dynamic_cast<const infer::ValueSite*>(
      withoutThread(static_cast<const ir::Module*>(program)->sites[site]).detail.get());
}

void raiseValue(const infer::ValueSite& site, const Word* payload) {
  nb::object exception = nb::steal(box(*site.type, payload, Boxing::Display));
  if (!exception) {
    return;
  }
  if (const auto* raise = dynamic_cast<const infer::RaiseSite*>(&site); raise && raise->hasCause) {
    const nb::object cause = exception[1];
    exception = nb::object(exception[0]);
    PyException_SetCause(exception.ptr(), cause.is_none() ? nullptr : Py_NewRef(cause.ptr()));
  }
  // Raising it anew would replace the context that it got in compiled code.
  nb::steal(PyException_GetContext(exception.ptr())) ? restoreException(exception)
                                                     : setException(exception);
}

/// Moves the pending exception into the context.
Status takeHostError(Context* context) {
  const nb::python_error error;
  context->payload[0] = reinterpret_cast<Word>(Py_NewRef(error.value().ptr()));
  return runtime::kHostError;
}

Status checkSignals(Context* context) {
  const HeldGil gil;
  return PyErr_CheckSignals() == 0 ? runtime::kOk : takeHostError(context);
}

Status print(Context* context, std::int32_t site, const Word* operands) {
  const HeldGil gil;
  try {
    const nb::object parts =
        checked(box(*valueSiteOf(context->program, site)->type, operands, Boxing::Display));
    packageAttribute("builtins", "print")(*parts[0], nb::arg("sep") = parts[1],
                                          nb::arg("end") = parts[2], nb::arg("flush") = parts[3]);
    return runtime::kOk;
  } catch (nb::python_error& error) {
    error.restore();
    return takeHostError(context);
  }
}

void discardError(const void* program, Status status, const Word* payload) {
  if (status == runtime::kHostError) {
    const HeldGil gil;
    Py_DECREF(reinterpret_cast<PyObject*>(payload[0]));
  } else if (const infer::ValueSite* site =
                 status > 0 ? valueSiteOf(program, status - 1) : nullptr) {
    releaseLeaves(*site->type, payload);
  }
}

} // namespace

void addTraceback(const ir::Location* location, int frames) {
  for (; location != nullptr && frames-- > 0; location = location->caller.get()) {
    nb::object frame;
    {
      const nb::error_scope keepsPending;
      const char* file = PyUnicode_AsUTF8(codeAt(*location)->co_filename);
      const nb::object code = nb::steal(reinterpret_cast<PyObject*>(
          PyCode_NewEmpty(file != nullptr ? file : "?", location->code->name.c_str(),
                          lineAt(*location->code, location->offset))));
      if (!code) {
        return;
      }
      frame = nb::steal(reinterpret_cast<PyObject*>(
          PyFrame_New(PyThreadState_Get(), reinterpret_cast<PyCodeObject*>(code.ptr()),
                      nb::dict().ptr(), nullptr)));
    }
    if (frame) {
      PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(frame.ptr()));
    }
  }
}

void raiseBuiltin(const infer::BuiltinError& error, const Word* payload) {
  const auto first = static_cast<std::int64_t>(payload[0]);
  std::string message =
      first < 0 && !error.messageIfNegative.empty() ? error.messageIfNegative : error.message;
  const auto fill = [&](std::string_view field, const std::string& number) {
    if (const std::size_t position = message.find(field); position != std::string::npos) {
      message.replace(position, field.size(), number);
    }
  };
  fill("{0}", error.firstIsUnsigned ? std::to_string(payload[0]) : std::to_string(first));
  fill("{1}", std::to_string(static_cast<std::int64_t>(payload[1])));
  if (PyObject* type = PyObject_GetAttrString(PyImport_AddModule("builtins"), error.name.c_str())) {
    PyErr_SetString(nb::steal(type).ptr(), message.c_str());
  }
}

ir::Site failedSite(const ir::Site& site, const Word* payload) {
  if (const auto* either = dynamic_cast<const ir::EitherSite*>(site.detail.get())) {
    return payload[2] != 0 ? either->ifTrue : either->ifFalse;
  }
  return site;
}

const ir::LocationPtr& firstToReport(const ir::Site& site) {
  const auto* raise = dynamic_cast<const infer::RaiseSite*>(site.detail.get());
  return raise != nullptr && raise->isReraise ? site.location->caller : site.location;
}

void restoreException(nb::handle exception) {
  PyErr_Restore(Py_NewRef(exception.type().ptr()), Py_NewRef(exception.ptr()),
                PyException_GetTraceback(exception.ptr()));
}

void setPythonError(nb::handle function) noexcept {
  try {
    translate(function);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (...) {
    PyErr_SetString(PyExc_SystemError, "Mulga failed while reporting an error");
  }
}

void raiseFromStatus(const ir::Module& program, Context& context, Status status) {
  sleepIfEndedAtExit();
  // Making the exception may run Python code, and with it compiled code that uses this context.
  const auto payload = context.payload;
  const auto trace = context.trace;
  const int traceLength = std::exchange(context.traceLength, 0);
  if (status == runtime::kHostError) {
    setException(nb::steal(reinterpret_cast<PyObject*>(payload[0])));
  } else if (status < 0) {
    PyErr_SetString(PyExc_RuntimeError,
                    "the parallel loop that this call was made from has failed");
  } else {
    const ir::Site& numbered = program.sites[status - 1];
    ir::Site site = failedSite(withoutThread(numbered), payload.data());
    const auto* thread = dynamic_cast<const ir::ThreadSite*>(numbered.detail.get());
    const Word* place = thread != nullptr ? &payload[thread->position] : nullptr;
    if (const auto* fault = dynamic_cast<const ir::KernelFault*>(site.detail.get())) {
      site.location = raiseKernelFault(*fault, payload[0], std::exchange(place, nullptr));
    } else if (const infer::ValueSite* raised = valueSiteOf(&program, status - 1)) {
      raiseValue(*raised, payload.data());
      releaseLeaves(*raised->type, payload.data());
    } else {
      raiseBuiltin(static_cast<const infer::BuiltinError&>(*site.detail), payload.data());
    }
    if (place != nullptr) {
      nameFailingThread(site.location, place);
    }
    addTraceback(firstToReport(site).get());
  }
  for (int i = 0; i < traceLength; ++i) {
    addTraceback(program.sites[trace[i]].location.get());
  }
}

void emitWarnings(const ir::Module& module) {
  for (const ir::Warning& warning : module.warnings) {
    packageAttribute("warnings", "warn_explicit")(
        warning.text, packageAttribute("mulga.errors", "ParallelWarning"),
        nb::handle(codeAt(*warning.location)->co_filename),
        lineAt(*warning.location->code, warning.location->offset));
  }
}

void installHostHooks() {
  prepareCatching();
  runtime::setHostHooks({.checkSignals = checkSignals,
                         .print = print,
                         .discardError = discardError,
                         .errorTask = doErrorTask});
}

} // namespace mulga::python
