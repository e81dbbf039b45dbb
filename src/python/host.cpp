#include "python/host.h"

#include "infer/failure.h"
#include "infer/hints.h"
#include "infer/operators.h"
#include "python/box.h"
#include "python/descriptions.h"
#include "python/dispatcher.h"
#include "python/unbox.h"

#include <nanobind/stl/vector.h>

namespace mulga::python {
namespace {

using namespace infer;

/// Calls a function of mulga/_host.py. A TypingError from it is the user's, at the current line.
template <typename... Arguments>
nb::object ask(const char* name, Arguments&&... arguments) {
  try {
    return packageAttribute("mulga._host", name)(std::forward<Arguments>(arguments)...);
  } catch (const nb::python_error& error) {
    if (!error.matches(packageAttribute("mulga.errors", "TypingError"))) {
      throw;
    }
    const std::string text = nb::str(error.value()).c_str();
    // What `evaluate` passes on was worded by Python.
    throw std::string_view(name) == "evaluate" ? TypingFailure(text) : libraryRefusal(text);
  }
}

Object wrapUnlessNone(const nb::object& object) {
  return object.is_none() ? nullptr : wrap(object);
}

bool isLibraryFunction(nb::handle object) {
  if (!PyFunction_Check(object.ptr())) {
    return false;
  }
  std::string_view module;
  const nb::handle name = PyDict_GetItemString(PyFunction_GetGlobals(object.ptr()), "__name__");
  return name && nb::try_cast(name, module) && module.starts_with("mulga._lib.");
}

Callee classifyObject(const Object& object) {
  using enum Callee::Kind;
  const nb::handle callee = unwrap(object);
  if (Dispatcher* dispatcher = asDispatcher(callee)) {
    return {.kind = Jitted, .function = wrap(dispatcher->function), .jitted = &dispatcher->jitted};
  }
  if (isLibraryFunction(callee)) {
    return {.kind = Library};
  }
  if (PyExceptionClass_Check(callee.ptr())) {
    return {.kind = ExceptionClass};
  }
  const auto answer = nb::cast<nb::tuple>(ask("classify", callee));
  const auto kind = nb::cast<std::string_view>(answer[0]);
  const auto name = nb::cast<std::string>(answer[1]);
  if (kind == "intrinsic") {
    return {.kind = Intrinsic, .name = name};
  }
  if (kind == "operator") {
    return {.kind = isOperatorFunction(name) ? Operator : Overloaded, .name = name};
  }
  if (kind == "cast" || kind == "overloaded") {
    return {.kind = kind == "cast" ? Cast : Overloaded};
  }
  return {.kind = kind == "plain" ? Plain : Unknown};
}

} // namespace

PyObject* defaultValue(PyObject* function, const Code& code, int parameter) {
  if (parameter >= code.positionalCount) {
    PyObject* defaults = PyFunction_GET_KW_DEFAULTS(function);
    return defaults != nullptr ? PyDict_GetItemString(defaults, code.variables[parameter].c_str())
                               : nullptr;
  }
  PyObject* defaults = PyFunction_GET_DEFAULTS(function);
  const Py_ssize_t position =
      (defaults != nullptr ? PyTuple_GET_SIZE(defaults) : 0) - (code.positionalCount - parameter);
  return position >= 0 ? PyTuple_GET_ITEM(defaults, position) : nullptr;
}

CodePtr PythonHost::codeOf(const Object& function) {
  // The library's code is decoded once, and never freed since the interpreter may be gone by then.
  static auto* const libraryCodes = new std::unordered_map<PyObject*, CodePtr>;
  auto& codes = isLibraryFunction(unwrap(function)) ? *libraryCodes : codes_;
  PyObject* object = unwrap(function).ptr();
  PyObject* code = PyCode_Check(object) ? object : PyFunction_GetCode(object);
  if (const auto known = codes.find(code); known != codes.end()) {
    return known->second;
  }
  return codes.emplace(code, decodeCode(code)).first->second;
}

int PythonHost::lineOf(const Code& code, int offset) {
  return lineAt(code, offset);
}

Constant PythonHost::freezeOnce(nb::handle object) {
  if (const auto known = objects_.find(object.ptr()); known != objects_.end()) {
    return known->second;
  }
  Constant constant = freeze(object);
  if (constant.type->is(Kind::Object)) {
    objects_.emplace(object.ptr(), constant);
  }
  return constant;
}

Constant PythonHost::constantOf(const Code& code, int index) {
  PyObject* constant =
      PyTuple_GET_ITEM(reinterpret_cast<PyCodeObject*>(unwrapCode(code).ptr())->co_consts, index);
  // CPython makes one of `{1, 2}` only to search it, loop over it or copy it. A tuple does as well.
  return freezeOnce(PyFrozenSet_CheckExact(constant) ? checked(PySequence_Tuple(constant))
                                                     : nb::borrow(constant));
}

Constant PythonHost::builtin(std::string_view name) {
  return freezeOnce(packageAttribute("builtins", std::string(name).c_str()));
}

bool PythonHost::isOwnName(const Object& function, const std::string& name) const {
  if (!beingDecorated_ || !asDispatcher(beingDecorated_)->function.is(unwrap(function))) {
    return false;
  }
  const auto qualified = nb::cast<std::string>(unwrap(function).attr("__qualname__"));
  return qualified == name || qualified.ends_with("<locals>." + name);
}

Constant PythonHost::global(const Object& function, const std::string& name) {
  const auto* raw = reinterpret_cast<PyFunctionObject*>(unwrap(function).ptr());
  PyObject* value = PyDict_GetItemString(raw->func_globals, name.c_str());
  // A nested function's own name is a free variable, so this global is something else.
  if (isOwnName(function, name) && nb::cast<std::string>(nb::handle(raw->func_qualname)) == name) {
    value = beingDecorated_.ptr();
  }
  if (value == nullptr && PyDict_Check(raw->func_builtins)) {
    value = PyDict_GetItemString(raw->func_builtins, name.c_str());
  }
  if (value == nullptr) {
    throw TypingFailure("name '" + name + "' is not defined",
                        "define or import it before the function is compiled");
  }
  return freezeOnce(nb::borrow(value));
}

Constant PythonHost::freeVariable(const Object& function, int index, const std::string& name) {
  if (isOwnName(function, name)) {
    return freezeOnce(beingDecorated_);
  }
  PyObject* value =
      PyCell_GET(PyTuple_GET_ITEM(PyFunction_GetClosure(unwrap(function).ptr()), index));
  if (value == nullptr) {
    throw TypingFailure("the closure variable '" + name + "' has no value",
                        "assign it before the function is compiled");
  }
  return freezeOnce(nb::borrow(value));
}

std::optional<Constant> PythonHost::defaultOf(const Object& function, const Code& code,
                                              int parameter) {
  PyObject* value = defaultValue(unwrap(function).ptr(), code, parameter);
  return value != nullptr ? std::optional(freezeOnce(nb::borrow(value))) : std::nullopt;
}

Constant PythonHost::attribute(const TypeRef& owner, const std::string& name) {
  const nb::object value = nb::getattr(box({.type = owner}), name.c_str(), nb::handle());
  if (!value) {
    throw TypingFailure(nameOf(*owner) + " has no attribute '" + name + "'",
                        hintFrom(*this, "for_constant_attribute", {{owner}, {stringType(name)}}));
  }
  return freezeOnce(value);
}

Constant PythonHost::evaluate(const Object& function, const std::vector<Constant>& arguments) {
  nb::list boxed;
  for (const Constant& argument : arguments) {
    boxed.append(box(argument));
  }
  return freezeOnce(ask("evaluate", unwrap(function), boxed));
}

Constant PythonHost::typeObject(const TypeRef& type) {
  return freezeOnce(packageAttribute("mulga._descriptions", "from_description")(describe(*type)));
}

TypeRef PythonHost::asType(const Object& typeObject) {
  return typeFrom(packageAttribute("mulga._descriptions", "describe")(unwrap(typeObject)));
}

TypeRef PythonHost::asDType(const TypeRef& value) {
  if (!value->is(Kind::Object) && !value->is(Kind::String)) {
    return value->is(Kind::DType) ? value : nullptr;
  }
  const nb::object element =
      packageAttribute("mulga._descriptions", "element_of")(box({.type = value}));
  return element.is_none() ? nullptr : typeFrom(nb::make_tuple("dtype", element[0], element[1]));
}

Callee PythonHost::classify(const Object& object) {
  if (const auto known = callees_.find(object->identity); known != callees_.end()) {
    return known->second.second;
  }
  return callees_.try_emplace(object->identity, object, classifyObject(object))
      .first->second.second;
}

Object PythonHost::operatorFunction(std::string_view name) {
  return freezeOnce(packageAttribute("operator", std::string(name).c_str())).type->object;
}

Object PythonHost::arithmeticFunction(std::string_view name) {
  const std::size_t dot = name.find('.');
  const std::string module(dot == std::string_view::npos ? "arithmetic" : name.substr(0, dot));
  const std::string function(name.substr(dot + 1));
  return freezeOnce(packageAttribute(("mulga._lib." + module).c_str(), function.c_str()))
      .type->object;
}

Object PythonHost::resolveCall(const Object& target, const CallTypes& call) {
  const auto [first, last] = resolutions_.equal_range(target->identity);
  for (auto known = first; known != last; ++known) {
    if (known->second.call.keywords == call.keywords &&
        equal(known->second.call.types, call.types)) {
      return known->second.implementation;
    }
  }
  Object implementation =
      wrapUnlessNone(ask("resolve_call", unwrap(target), describe(call.types), call.keywords));
  resolutions_.insert({target->identity, {target, call, implementation}});
  return implementation;
}

Object PythonHost::resolveMethod(const std::string& name, const CallTypes& call) {
  return wrapUnlessNone(ask("resolve_method", name, describe(call.types), call.keywords));
}

Object PythonHost::resolveAttribute(const TypeRef& owner, const std::string& name) {
  if (!owner->is(Kind::Object)) {
    return wrapUnlessNone(ask("resolve_attribute", describe(*owner), name));
  }
  // A property of one of the library's own objects is compiled, as `cuda.threadIdx.x` must be.
  // A module holds its own, as for `cuda.laneid`.
  const nb::handle object = unwrap(owner->object);
  const nb::handle home = PyModule_Check(object.ptr()) ? object : object.type();
  const nb::object member = nb::getattr(home, name.c_str(), nb::none());
  if (Py_IS_TYPE(member.ptr(), &PyProperty_Type) && isLibraryFunction(member.attr("fget"))) {
    return wrap(member.attr("fget"));
  }
  return nullptr;
}

bool PythonHost::hasMethod(const TypeRef& owner, const std::string& name) {
  return nb::cast<bool>(ask("has_method", describe(*owner), name));
}

} // namespace mulga::python
