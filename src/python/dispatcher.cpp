#include "python/dispatcher.h"

#include "infer/binding.h"
#include "infer/failure.h"
#include "python/box.h"
#include "python/compile.h"
#include "python/errors.h"
#include "python/functions.h"
#include "python/host.h"
#include "python/lists.h"
#include "python/references.h"
#include "python/structs.h"
#include "python/texts.h"
#include "python/unbox.h"
#include "runtime/interrupt.h"
#include "runtime/memory.h"

#include <alloca.h>

#include <algorithm>

namespace mulga::python {
namespace {

using runtime::Word;

struct DispatcherObject {
  PyObject base;
  vectorcallfunc call;
  Dispatcher* dispatcher;
};

PyTypeObject dispatcherType = {PyVarObject_HEAD_INIT(nullptr, 0)};

Dispatcher& stateOf(PyObject* self) {
  return *reinterpret_cast<DispatcherObject*>(self)->dispatcher;
}

[[gnu::noinline]] runtime::Status runLong(const Overload& overload, runtime::Context& context,
                                          const Word* arguments, Word* results) {
  const runtime::InterruptScope interruptible(context);
  const runtime::RecyclingScope recycling;
  if (!overload.releasesGil) {
    return overload.entry(&context, arguments, results, 0, 0);
  }
  // No guard object: taking the GIL back may end a daemon thread by unwinding.
  PyThreadState* thread = PyEval_SaveThread();
  const runtime::Status status = overload.entry(&context, arguments, results, 0, 0);
  PyEval_RestoreThread(thread);
  return status;
}

/// Returns false with an exception set if the code raises.
[[gnu::always_inline]] inline bool execute(const Overload& overload, const Word* arguments,
                                           Word* results) {
  runtime::Context& context = runtime::currentContext();
  const void* outerProgram = std::exchange(context.program, &overload.program);
  const runtime::Status status = overload.polls || overload.releasesGil
                                     ? runLong(overload, context, arguments, results)
                                     : overload.entry(&context, arguments, results, 0, 0);
  context.program = outerProgram;
  if (status != runtime::kOk) [[unlikely]] {
    raiseFromStatus(overload.program, context, status);
    settleAdoptions();
    return false;
  }
  return true;
}

[[gnu::noinline]] PyObject* boxWithLists(const infer::Type& type, const Word* words) {
  return ListExchange().store(type, words, Boxing::Result);
}

[[gnu::always_inline]] inline PyObject* run(const Overload& overload, const Word* arguments,
                                            Word* results) {
  if (!execute(overload, arguments, results)) {
    return nullptr;
  }
  PyObject* result = overload.returnsLists ? boxWithLists(*overload.result, results)
                                           : box(*overload.result, results, Boxing::Result);
  if (overload.returnsReferences) {
    releaseLeaves(*overload.result, results);
  }
  settleAdoptions();
  return result;
}

/// The caller's lists get their changes whether or not the code raises.
PyObject* runOnLists(const Dispatcher& dispatcher, const Overload& overload,
                     PyObject* const* arguments, Word* words) {
  Word* results = words + dispatcher.wordCount;
  ListExchange lists;
  try {
    Word* next = words;
    for (const infer::TypeRef& type : overload.loadedArguments) {
      next = lists.load(*type, *arguments++, next);
    }
  } catch (const std::exception&) {
    setPythonError(dispatcher.function);
    return nullptr;
  }
  if (!execute(overload, words, results)) {
    const nb::error_scope keepsPending;
    lists.writeBack();
    return nullptr;
  }
  PyObject* result =
      lists.writeBack() ? lists.store(*overload.result, results, Boxing::Result) : nullptr;
  releaseLeaves(*overload.result, results);
  return result;
}

[[gnu::noinline]] PyObject* callSlowly(Dispatcher& dispatcher, PyObject* const* args,
                                       Py_ssize_t count, PyObject* keywords) {
  std::vector<PyObject*> bound;
  nb::object star;
  const Overload* overload = nullptr;
  try {
    if (dispatcher.isKernel) {
      throw nb::type_error("a kernel must be launched, not called");
    }
    star = bindArguments(dispatcher, args, count, keywords, bound);
    overload = dispatcher.lastHit = &overloadFor(dispatcher, bound);
  } catch (const std::exception&) {
    setPythonError(dispatcher.function);
    return nullptr;
  }
  return runOverload(dispatcher, *overload, bound.data());
}

/// Binds without allocating. Gives up on anything unusual, which the slow path then handles or
/// reports.
bool bindQuickly(const Dispatcher& dispatcher, PyObject* const* args, Py_ssize_t count,
                 PyObject* keywords, PyObject** bound) {
  const infer::Code& code = *dispatcher.code;
  const int arity = dispatcher.simpleArity;
  PyObject* names = reinterpret_cast<PyCodeObject*>(unwrapCode(code).ptr())->co_localsplusnames;
  const Py_ssize_t keywordCount = keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0;
  Py_ssize_t used = 0;
  for (int parameter = 0; parameter < arity; ++parameter) {
    PyObject* value = parameter < count ? args[parameter] : nullptr;
    // Names that are written in the source are interned, so equal ones are the same object.
    for (Py_ssize_t i = 0;
         value == nullptr && parameter >= code.positionalOnlyCount && i < keywordCount; ++i) {
      value = PyTuple_GET_ITEM(keywords, i) == PyTuple_GET_ITEM(names, parameter) ? args[count + i]
                                                                                  : nullptr;
    }
    used += value != nullptr ? 1 : 0;
    bound[parameter] =
        value != nullptr ? value : defaultValue(dispatcher.function.ptr(), code, parameter);
    if (bound[parameter] == nullptr) {
      return false;
    }
  }
  return used == count + keywordCount;
}

/// For defaults, keywords, and another overload than last time.
[[gnu::noinline]] PyObject* callAnyOverload(Dispatcher& dispatcher, PyObject* const* args,
                                            Py_ssize_t count, PyObject* keywords) {
  if (dispatcher.lastHit != nullptr && dispatcher.simpleArity > 0) {
    auto** bound = static_cast<PyObject**>(alloca(dispatcher.simpleArity * sizeof(PyObject*)));
    auto* words = static_cast<Word*>(alloca(2 * dispatcher.wordCount * sizeof(Word)));
    if (bindQuickly(dispatcher, args, count, keywords, bound)) {
      for (const auto& overload : dispatcher.overloads) {
        if (unboxArguments(*overload, bound, words)) {
          dispatcher.lastHit = overload.get();
          return run(*overload, words, words + dispatcher.wordCount);
        }
      }
    }
  }
  return callSlowly(dispatcher, args, count, keywords);
}

/// The common call tests the arguments against the last overload as it unboxes them.
PyObject* call(PyObject* self, PyObject* const* args, std::size_t flaggedCount,
               PyObject* keywords) {
  Dispatcher& dispatcher = stateOf(self);
  const Py_ssize_t count = PyVectorcall_NARGS(flaggedCount);
  const Overload* overload = dispatcher.lastHit;
  if (overload != nullptr && keywords == nullptr && count == dispatcher.simpleArity) [[likely]] {
    auto* words = static_cast<Word*>(alloca(2 * dispatcher.wordCount * sizeof(Word)));
    if (unboxArguments(*overload, args, words)) [[likely]] {
      return run(*overload, words, words + dispatcher.wordCount);
    }
  }
  return callAnyOverload(dispatcher, args, count, keywords);
}

PyObject* create(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
  PyObject* function = PyTuple_GET_SIZE(args) > 0 ? PyTuple_GET_ITEM(args, 0) : Py_None;
  if (!PyFunction_Check(function)) {
    PyErr_Format(PyExc_TypeError, "only a Python function can be compiled, not a %s",
                 Py_TYPE(function)->tp_name);
    return nullptr;
  }
  // Before Python 3.12, a class written in Python doesn't inherit the fast way of being called.
  if (type->tp_call == PyVectorcall_Call) {
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  }
  // Nor does it inherit this, which spares each call of a method its bound object.
  if (type->tp_descr_get == dispatcherType.tp_descr_get) {
    type->tp_flags |= Py_TPFLAGS_METHOD_DESCRIPTOR;
  }
  auto dispatcher = std::make_unique<Dispatcher>();
  dispatcher->function = nb::borrow(function);
  auto* self = reinterpret_cast<DispatcherObject*>(type->tp_alloc(type, 0));
  if (self != nullptr) {
    self->call = call;
    self->dispatcher = dispatcher.release();
  }
  return reinterpret_cast<PyObject*>(self);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  return visitReferences(stateOf(self), visit, arg);
}

/// Leaves the function, which can break any cycle that runs through it.
int clear(PyObject* self) {
  Dispatcher& dispatcher = stateOf(self);
  dispatcher.lastHit = nullptr;
  // Freeing these may run any code, so they leave the dispatcher first.
  const infer::JitFunction jitted = std::exchange(dispatcher.jitted, {});
  const auto overloads = std::exchange(dispatcher.overloads, {});
  return 0;
}

void destroy(PyObject* self) {
  PyObject_GC_UnTrack(self);
  delete &stateOf(self);
  Py_TYPE(self)->tp_free(self);
}

const Overload& compileFirstThatTypes(Dispatcher& dispatcher, std::span<const infer::Types> choices,
                                      std::span<PyObject* const> arguments) {
  try {
    return compileWithLiterals(dispatcher, choices.front(), arguments);
  } catch (const infer::TypingFailure&) {
    if (choices.size() == 1) {
      throw;
    }
  }
  return compileFirstThatTypes(dispatcher, choices.subspan(1), arguments);
}

PyObject* bindAsMethod(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self)
                                                    : PyMethod_New(self, instance);
}

} // namespace

nb::object makeDispatcherType() {
  dispatcherType.tp_name = "mulga._core.Dispatcher";
  dispatcherType.tp_basicsize = sizeof(DispatcherObject);
  dispatcherType.tp_flags =
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL;
  dispatcherType.tp_vectorcall_offset = offsetof(DispatcherObject, call);
  dispatcherType.tp_call = PyVectorcall_Call;
  dispatcherType.tp_new = create;
  dispatcherType.tp_traverse = traverse;
  dispatcherType.tp_clear = clear;
  dispatcherType.tp_dealloc = destroy;
  dispatcherType.tp_descr_get = bindAsMethod;
  if (PyType_Ready(&dispatcherType) != 0) {
    throw nb::python_error();
  }
  return nb::borrow(reinterpret_cast<PyObject*>(&dispatcherType));
}

Dispatcher* asDispatcher(nb::handle object) {
  return PyObject_TypeCheck(object.ptr(), &dispatcherType) != 0 ? &stateOf(object.ptr()) : nullptr;
}

nb::object bindArguments(Dispatcher& dispatcher, PyObject* const* args, Py_ssize_t count,
                         PyObject* keywords, std::vector<PyObject*>& bound) {
  const infer::Code& code = codeOf(dispatcher);
  std::vector<std::string> names;
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
    names.push_back(nb::cast<std::string>(nb::handle(PyTuple_GET_ITEM(keywords, i))));
  }
  infer::Binding binding;
  try {
    binding = infer::bind(code, static_cast<int>(count + std::ssize(names)), names);
  } catch (const infer::TypingFailure& failure) {
    if (code.hasStarKeywords) {
      throw;
    }
    throw nb::type_error(failure.what());
  }
  nb::object star;
  bound.reserve(binding.sources.size());
  for (const int source : binding.sources) {
    if (source == infer::Binding::kStar) {
      star = checked(PyTuple_New(binding.starEnd - binding.starBegin));
      for (int i = binding.starBegin; i < binding.starEnd; ++i) {
        PyTuple_SET_ITEM(star.ptr(), i - binding.starBegin, Py_NewRef(args[i]));
      }
      bound.push_back(star.ptr());
      continue;
    }
    const int parameter = static_cast<int>(bound.size());
    bound.push_back(source >= 0 ? args[source]
                                : defaultValue(dispatcher.function.ptr(), code, parameter));
    if (bound.back() == nullptr) {
      throw nb::type_error(infer::missingArgument(code, parameter).c_str());
    }
  }
  return star;
}

const Overload& overloadFor(Dispatcher& dispatcher, std::span<PyObject* const> arguments) {
  auto* words = static_cast<Word*>(alloca(dispatcher.wordCount * sizeof(Word)));
  for (const auto& overload : dispatcher.overloads) {
    if (unboxArguments(*overload, arguments.data(), words)) {
      return *overload;
    }
  }
  infer::Types types;
  for (PyObject* argument : arguments) {
    try {
      types.push_back(typeOf(argument));
    } catch (infer::TypingFailure& failure) {
      failure.message =
          "argument '" + codeOf(dispatcher).variables[types.size()] + "': " + failure.message;
      throw;
    }
  }
  std::vector<infer::Types> choices = typesWithConstantStrings(types, arguments);
  if (!choices.empty() &&
      (dispatcher.isKernel || dispatcher.offloads != Dispatcher::Offloads::Never)) {
    choices = {choices.back()};
  } else {
    choices.insert(choices.begin(), std::move(types));
  }
  // A list's type is only known once all its items have been seen, so `unbox` never takes one.
  for (const auto& overload : dispatcher.overloads) {
    const auto isOwn = [&](const infer::Types& types) { return equal(overload->arguments, types); };
    if (!overload->loadedArguments.empty() && std::ranges::any_of(choices, isOwn)) {
      return *overload;
    }
  }
  return compileFirstThatTypes(dispatcher, choices, arguments);
}

PyObject* runOverload(const Dispatcher& dispatcher, const Overload& overload,
                      PyObject* const* arguments) {
  auto* words = static_cast<Word*>(alloca(2 * dispatcher.wordCount * sizeof(Word)));
  if (!overload.loadedArguments.empty()) {
    return runOnLists(dispatcher, overload, arguments, words);
  }
  if (!unboxArguments(overload, arguments, words)) {
    PyErr_SetString(PyExc_RuntimeError,
                    "an argument changed its type while the function was being compiled");
    return nullptr;
  }
  return run(overload, words, words + dispatcher.wordCount);
}

bool unboxArguments(const Overload& overload, PyObject* const* arguments, Word* words) {
  for (const infer::TypeRef& type : overload.arguments) {
    words = unbox(*type, *arguments++, words);
    if (words == nullptr) {
      return false;
    }
  }
  return true;
}

} // namespace mulga::python
