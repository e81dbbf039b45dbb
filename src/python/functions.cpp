#include "python/functions.h"

#include "infer/choices.h"
#include "infer/function_values.h"
#include "infer/literals.h"
#include "infer/promotion.h"
#include "python/bindings.h"
#include "python/compile.h"
#include "python/descriptions.h"
#include "python/errors.h"
#include "python/structs.h"
#include "python/thread_states.h"
#include "python/unbox.h"
#include "runtime/interrupt.h"

#include <alloca.h>

#include <algorithm>
#include <array>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

PyObject* boxChoice(const Type& choice, const Word* words, Boxing boxing) {
  const Word which = *words++;
  for (Word i = 0; i < which; ++i) {
    words += choice.items[i]->leaves.size();
  }
  return box(*choice.items[which], words, boxing);
}

Word* unboxChoice(const Type& choice, PyObject* object, Word* words) {
  Word* const end = std::fill_n(words, choice.leaves.size(), 0);
  Word* place = words + 1;
  for (const TypeRef& function : choice.items) {
    if (unbox(*function, object, place) != nullptr) {
      return end;
    }
    ++*words;
    place += function->leaves.size();
  }
  return nullptr;
}

/// Running code reads it without a lock, so it never moves. Its overloads are never freed.
constinit std::array<const Overload*, 1 << 16> numbered{};
constinit std::size_t numberedCount = 0;

std::size_t numberFunction(nb::handle object, nb::handle parameters) {
  Dispatcher& dispatcher = requireDispatcher(object);
  const Types types = {typeFrom(parameters)};
  const Overload& overload = *translatingErrors(dispatcher.function, [&] {
    const Overload& compiled = compileOverload(dispatcher, types);
    if (!compiled.loadedArguments.empty() &&
        !haveSameStorage(compiled.loadedArguments[0], types[0])) {
      throw TypingFailure("the function stores in a list what its FunctionType has no room for");
    }
    return &compiled;
  });
  if (numberedCount == numbered.size()) {
    throw nb::value_error("too many functions have been stored in typed containers");
  }
  object.inc_ref();
  numbered[numberedCount] = &overload;
  return numberedCount++;
}

Word* unboxFunctionValue(const Type& type, PyObject* object, Word* words) {
  if (!type.items[1]->is(Kind::Scalar)) {
    return unbox(*type.items[1], object, words);
  }
  if (PyCallable_Check(object) == 0 || asHandle(object) != nullptr) {
    return nullptr;
  }
  try {
    const nb::object number = packageAttribute("mulga._function_values", "number_of");
    *words = nb::cast<Word>(number(nb::handle(object), unwrap(type.items[0]->object)));
    return words + 1;
  } catch (const nb::python_error&) {
    return nullptr; // the caller says that it doesn't fit
  }
}

runtime::Status enter(const Overload& overload, runtime::Context& context, const Word* arguments,
                      Word* results) {
  const auto run = [&] { return overload.entry(&context, arguments, results, 0, 0); };
  if (!overload.polls) {
    return run();
  }
  const runtime::InterruptScope interruptible(context);
  if (!overload.releasesGil || PyGILState_Check() == 0) {
    return run();
  }
  PyThreadState* thread = PyEval_SaveThread();
  const runtime::Status status = run();
  PyEval_RestoreThread(thread);
  return status;
}

/// The bits of a Python int or bool.
std::optional<std::int64_t> bitsOf(Scalar scalar, PyObject* object) {
  Word word = 0;
  return unbox(*scalarType(scalar, Mark::Weak), object, &word) != nullptr
             ? std::optional(static_cast<std::int64_t>(word))
             : std::nullopt;
}

} // namespace

PyObject* boxFunction(const Type& type, const Word* words, Boxing boxing) {
  if (type.is(Kind::Choice)) {
    return boxChoice(type, words, boxing);
  }
  try {
    const nb::object handleClass =
        packageAttribute("mulga._closures", type.is(Kind::Closure) ? "Closure" : "Generator");
    return makeHandle(reinterpret_cast<PyTypeObject*>(handleClass.ptr()), type, words);
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  }
}

Word* unboxFunction(const Type& type, PyObject* object, Word* words) {
  if (type.is(Kind::Choice)) {
    return unboxChoice(type, object, words);
  }
  if (isFunctionValue(type)) {
    return unboxFunctionValue(type, object, words);
  }
  const Held* held = asHandle(object);
  const bool fits = held != nullptr && held->type && equal(*held->type, type);
  return fits ? std::ranges::copy(held->words, words).out : nullptr;
}

TypeRef withFunctionValues(const Type& list, nb::handle items) {
  const nb::object item = isFunction(*list.items[0])
                              ? packageAttribute("mulga._function_values", "item_type")(items)
                              : nb::none();
  return item.is_none() ? makeType(list) : withItems(list, {typeFrom(item)});
}

runtime::Status callNumbered(runtime::Context& context, Word* words) {
  const Overload& overload = *numbered[words[0]];
  const void* caller = std::exchange(context.program, &overload.program);
  const std::size_t count = overload.result->leaves.size();
  auto* results = static_cast<Word*>(alloca((count + 1) * sizeof(Word)));
  const runtime::Status status = enter(overload, context, words + 1, results);
  context.program = caller;
  std::copy_n(results, status == runtime::kOk ? count : 0, words);
  if (status == runtime::kOk || status == runtime::kCancelled) {
    return status;
  }
  // Its sites mean nothing in the caller's program.
  const HeldGil gil;
  raiseFromStatus(overload.program, context, status);
  context.payload[0] = reinterpret_cast<Word>(Py_NewRef(nb::python_error().value().ptr()));
  return runtime::kHostError;
}

void bindFunctionValues(nb::module_& module) {
  module.def("number_function", numberFunction);
}

bool isLiteral(const Type& type, PyObject* object) {
  return bitsOf(type.scalar, object) == std::stoll(type.text);
}

const Overload& compileWithLiterals(Dispatcher& dispatcher, Types types,
                                    std::span<PyObject* const> arguments) {
  try {
    return compileOverload(dispatcher, types);
  } catch (const TypingFailure& failure) {
    const auto position = wantedArgument(failure, types);
    const Scalar scalar = position ? types[*position]->scalar : Scalar::Int64;
    const auto bits = position ? bitsOf(scalar, arguments[*position]) : std::nullopt;
    if (!bits || dispatcher.jitted.isClosed || dispatcher.isKernel) {
      throw;
    }
    types[*position] = literalType(scalar, *bits);
  }
  // One that takes a list is not found by unboxing.
  for (const auto& overload : dispatcher.overloads) {
    if (equal(overload->arguments, types)) {
      return *overload;
    }
  }
  return compileWithLiterals(dispatcher, std::move(types), arguments);
}

} // namespace mulga::python
