#include "aot/exported.h"

#include "codegen/backend.h"
#include "jit/generate.h"
#include "jit/loader.h"
#include "jit/sleef.h"
#include "python/declared.h"
#include "python/errors.h"
#include "python/portable.h"
#include "python/structs.h"
#include "runtime/interrupt.h"
#include "runtime/memory.h"
#include "runtime/symbols.h"

#include <alloca.h>
#include <dlfcn.h>

namespace mulga::aot {
namespace {

using namespace python;
using runtime::Word;

/// The code for some of the arguments that the signature allows.
struct Variant {
  infer::Types arguments;
  infer::TypeRef result;
  bool polls = false;
  bool releasesGil = false;
  /// Only its sites and blobs.
  ir::Module program;
  std::unique_ptr<jit::LoadedCode> code;
  runtime::Entry entry = nullptr;
};

struct Function {
  std::string name;
  std::string doc;
  PyMethodDef definition{};
  /// The types of the parameters, for messages.
  std::vector<std::string> declared;
  nb::object parameters;
  /// A Python function with the same parameters, which returns their tuple.
  nb::object bind;
  Py_ssize_t simpleArity = -1;
  /// The last is the most general.
  std::vector<Variant> variants;
  std::size_t wordCount = 1;
};

const void* resolve(const ir::Module& program, void* sleef, std::string_view name) {
  if (name.starts_with(codegen::kBlobPrefix)) {
    name.remove_prefix(codegen::kBlobPrefix.size());
    return program.blobs.at(std::stoul(std::string(name)))->bytes.data();
  }
  if (name.starts_with("Sleef_")) {
    return jit::findSleefFunction(sleef, name);
  }
  const void* address = runtime::findSymbol(name);
  return address != nullptr ? address : jit::findMathSymbol(name);
}

std::string_view bytesOf(const nb::object& bytes) {
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

Variant loadVariant(nb::handle record, bool releasesGil, void* sleef) {
  Variant variant{.result = importType(record["result"]),
                  .polls = nb::cast<bool>(record["polls"]),
                  .releasesGil = releasesGil || nb::cast<bool>(record["releases_gil"])};
  for (const nb::handle argument : record["arguments"]) {
    variant.arguments.push_back(importType(argument[0]));
  }
  for (const nb::handle site : record["sites"]) {
    variant.program.sites.push_back(importSite(site));
  }
  for (const nb::handle bytes : record["blobs"]) {
    auto blob = std::make_shared<ir::BlobDetail>();
    blob->bytes = bytesOf(nb::borrow(bytes));
    variant.program.blobs.push_back(std::move(blob));
  }
  variant.code =
      std::make_unique<jit::LoadedCode>(bytesOf(record["object"]), [&](std::string_view name) {
        return resolve(variant.program, sleef, name);
      });
  variant.entry =
      reinterpret_cast<runtime::Entry>(variant.code->find(std::string(codegen::kEntrySymbol)));
  return variant;
}

runtime::Status runLong(const Variant& variant, runtime::Context& context, const Word* arguments,
                        Word* results) {
  const runtime::InterruptScope interruptible(context);
  const runtime::RecyclingScope recycling;
  // No guard object: taking the GIL back may end a daemon thread by unwinding.
  PyThreadState* thread = variant.releasesGil ? PyEval_SaveThread() : nullptr;
  const runtime::Status status = variant.entry(&context, arguments, results, 0, 0);
  if (thread != nullptr) {
    PyEval_RestoreThread(thread);
  }
  return status;
}

/// The caller's lists get their changes whether or not the code raises.
PyObject* run(const Variant& variant, ListExchange& lists, const Word* arguments, Word* results) {
  runtime::Context& context = runtime::currentContext();
  const void* outerProgram = std::exchange(context.program, &variant.program);
  const runtime::Status status = variant.polls || variant.releasesGil
                                     ? runLong(variant, context, arguments, results)
                                     : variant.entry(&context, arguments, results, 0, 0);
  context.program = outerProgram;
  if (status != runtime::kOk) {
    raiseFromStatus(variant.program, context, status);
    const nb::error_scope keepsPending;
    lists.writeBack();
    return nullptr;
  }
  PyObject* result =
      lists.writeBack() ? lists.store(*variant.result, results, Boxing::Result) : nullptr;
  releaseLeaves(*variant.result, results);
  return result;
}

/// Returns how many of the arguments fit, from the first on.
std::size_t loadArguments(const Variant& variant, PyObject* const* arguments, Word* words,
                          ListExchange& lists) {
  for (std::size_t i = 0; i < variant.arguments.size(); ++i) {
    words = loadDeclared(*variant.arguments[i], arguments[i], words, lists);
    if (words == nullptr) {
      return i;
    }
  }
  return variant.arguments.size();
}

PyObject* callBound(const Function& function, PyObject* const* arguments) {
  auto* words = static_cast<Word*>(alloca(2 * function.wordCount * sizeof(Word)));
  std::size_t fitting = 0;
  for (const Variant& variant : function.variants) {
    ListExchange lists;
    fitting = loadArguments(variant, arguments, words, lists);
    if (fitting == variant.arguments.size()) {
      return run(variant, lists, words, words + function.wordCount);
    }
  }
  return PyErr_Format(PyExc_TypeError, "%s() argument '%U' must be %s, not %s",
                      function.name.c_str(), PyTuple_GET_ITEM(function.parameters.ptr(), fitting),
                      function.declared[fitting].c_str(),
                      describeMisfit(arguments[fitting]).c_str());
}

/// A function's `self` is a module, which makes it pickle by name. This is that module's state.
Function*& functionOf(PyObject* self) {
  return *static_cast<Function**>(PyModule_GetState(self));
}

PyObject* call(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  const Function& function = *functionOf(self);
  try {
    if (keywords == nullptr && count == function.simpleArity) [[likely]] {
      return callBound(function, args);
    }
    const nb::object bound =
        checked(PyObject_Vectorcall(function.bind.ptr(), args, count, keywords));
    return callBound(function, &PyTuple_GET_ITEM(bound.ptr(), 0));
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

/// The function is never freed, as the module that it comes from never is.
nb::object publish(std::unique_ptr<Function> function, nb::handle module) {
  static PyModuleDef holderDefinition = {PyModuleDef_HEAD_INIT, "exported", nullptr, sizeof(void*)};
  const nb::object holder = checked(PyModule_Create(&holderDefinition));
  function->definition = {function->name.c_str(),
                          reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(call)),
                          METH_FASTCALL | METH_KEYWORDS, function->doc.c_str()};
  functionOf(holder.ptr()) = function.release();
  return checked(PyCFunction_NewEx(&functionOf(holder.ptr())->definition, holder.ptr(),
                                   module.attr("__name__").ptr()));
}

} // namespace

nb::object loadFunction(nb::handle module, nb::handle record, const std::string& vectorMath) {
  void* sleef = vectorMath.empty() ? nullptr : dlopen(vectorMath.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (sleef == nullptr && !vectorMath.empty()) {
    throw std::runtime_error(std::string("cannot load the vector maths library: ") + dlerror());
  }
  auto function = std::make_unique<Function>();
  function->name = nb::cast<std::string>(record["name"]);
  function->doc = nb::cast<std::string>(record["doc"]);
  function->parameters = record["parameters"];
  function->bind = record["bind"];
  function->simpleArity = nb::cast<Py_ssize_t>(record["simple_arity"]);
  for (const nb::handle described : record["variants"]) {
    const Variant& variant = function->variants.emplace_back(
        loadVariant(described, nb::cast<bool>(record["nogil"]), sleef));
    function->wordCount =
        std::max({function->wordCount, variant.result->leaves.size(),
                  infer::makeType(infer::Kind::Tuple, variant.arguments)->leaves.size()});
    function->declared.clear();
    for (const nb::handle argument : described["arguments"]) {
      function->declared.push_back(nb::cast<std::string>(argument[1]));
    }
  }
  return publish(std::move(function), module);
}

} // namespace mulga::aot
