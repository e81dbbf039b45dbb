#include "python/api.h"

#include "infer/failure.h"
#include "python/bindings.h"
#include "python/thread_states.h"
#include "python/wrapped.h"

namespace mulga::python {
namespace {

constinit PyObject* packageStandIn = nullptr;

std::string textAttribute(nb::handle object, const char* name) {
  const nb::object value = nb::getattr(object, name, nb::none());
  return nb::isinstance<nb::str>(value) ? nb::cast<std::string>(value) : "";
}

std::string nameForMessages(nb::handle object) {
  if (object.ptr() == Py_Ellipsis) {
    return "Ellipsis";
  }
  const bool hasOwnName = PyCallable_Check(object.ptr()) != 0 || PyModule_Check(object.ptr());
  const std::string name = hasOwnName ? textAttribute(object, "__name__") : "";
  if (name.empty()) {
    return std::string("Python ") + Py_TYPE(object.ptr())->tp_name + " object";
  }
  if (textAttribute(object, "__qualname__") == "ufunc." + name) {
    return "numpy.ufunc." + name;
  }
  const std::string module = textAttribute(object, "__module__");
  const bool isUsersOwn = PyFunction_Check(object.ptr()) && !module.starts_with("numpy");
  const bool needsNoModule = module.empty() || module == "builtins" || module.starts_with('_') ||
                             isUsersOwn || nb::hasattr(object, "py_func");
  return needsNoModule ? name : module + "." + name;
}

std::vector<std::string> strings(nb::handle sequence) {
  std::vector<std::string> result;
  for (const nb::handle item : sequence) {
    result.push_back(nb::cast<std::string>(item));
  }
  return result;
}

const frontend::Dialect& dialect() {
  // Not a guarded static: the import may let another thread take the GIL and come here too.
  static const frontend::Dialect* known = nullptr;
  if (known == nullptr) {
    known = new frontend::Dialect{PY_MINOR_VERSION,
                                  strings(nb::module_::import_("opcode").attr("opname"))};
  }
  return *known;
}

std::string_view bytesOf(const nb::object& bytes) {
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

} // namespace

nb::object checked(PyObject* result) {
  if (result == nullptr) {
    throw nb::python_error();
  }
  return nb::steal(result);
}

infer::Object wrap(nb::handle object) {
  auto wrapped = std::make_shared<PythonObject>();
  wrapped->name = nameForMessages(object);
  wrapped->identity = object.ptr();
  wrapped->isFunction = PyCallable_Check(object.ptr()) != 0 && !PyType_Check(object.ptr());
  wrapped->object = nb::borrow(object);
  return wrapped;
}

nb::handle unwrap(const infer::Object& object) {
  return static_cast<const PythonObject&>(*object).object;
}

infer::CodePtr decodeCode(nb::handle code) {
  const auto& raw = *reinterpret_cast<PyCodeObject*>(code.ptr());
  if ((raw.co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0) {
    throw infer::TypingFailure("an `async` function cannot be compiled",
                               "compile the plain functions that it calls");
  }
  const nb::object bytecode = code.attr("co_code");
  const nb::object handlers = code.attr("co_exceptiontable");
  auto decoded = std::make_shared<PythonCode>(frontend::Flow(
      frontend::decode(dialect(), bytesOf(bytecode), bytesOf(handlers)), raw.co_nlocalsplus));
  decoded->object = nb::borrow(code);
  decoded->name = nb::cast<std::string>(nb::handle(raw.co_name));
  decoded->names = strings(raw.co_names);
  decoded->variables = strings(raw.co_localsplusnames);
  decoded->firstFreeVariable = raw.co_nlocalsplus - raw.co_nfreevars;
  decoded->positionalOnlyCount = raw.co_posonlyargcount;
  decoded->positionalCount = raw.co_argcount;
  decoded->keywordOnlyCount = raw.co_kwonlyargcount;
  decoded->hasStarArgs = (raw.co_flags & CO_VARARGS) != 0;
  decoded->hasStarKeywords = (raw.co_flags & CO_VARKEYWORDS) != 0;
  return decoded;
}

nb::handle unwrapCode(const ir::Detail& code) {
  return static_cast<const PythonCode&>(code).object;
}

int lineAt(const ir::Detail& code, int offset) {
  auto* object = reinterpret_cast<PyCodeObject*>(unwrapCode(code).ptr());
  return std::max(PyCode_Addr2Line(object, offset), object->co_firstlineno);
}

void standInForPackage(nb::handle names) {
  packageStandIn = names.inc_ref().ptr();
}

nb::object packageAttribute(const char* module, const char* name) {
  sleepIfEndedAtExit();
  if (packageStandIn != nullptr && std::string_view(module).starts_with("mulga")) {
    return nb::getattr(packageStandIn, name);
  }
  const nb::handle loaded = PyDict_GetItemString(PyImport_GetModuleDict(), module);
  // A module that another thread is still importing may lack the name, and importing waits for it.
  const nb::object known = loaded ? nb::getattr(loaded, name, nb::handle()) : nb::object();
  return known ? known : nb::module_::import_(module).attr(name);
}

} // namespace mulga::python
