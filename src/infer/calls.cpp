#include "infer/calls.h"

#include "infer/binding.h"
#include "infer/captures.h"
#include "infer/choices.h"
#include "infer/closures.h"
#include "infer/convert.h"
#include "infer/coroutines.h"
#include "infer/exceptions.h"
#include "infer/extensions.h"
#include "infer/function_values.h"
#include "infer/hints.h"
#include "infer/intrinsics.h"
#include "infer/list_arguments.h"
#include "infer/lists.h"
#include "infer/literals.h"
#include "infer/merge.h"
#include "infer/object_blocks.h"
#include "infer/operators.h"
#include "infer/texts.h"
#include "infer/walker.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using Resolver = std::function<Object(const CallTypes&)>;

Values bindValues(Emitter& e, const Object& function, const Code& code,
                  const Arguments& arguments) {
  return bindArguments(code, arguments, [&](int parameter) {
    const auto fallback = e.host.defaultOf(function, code, parameter);
    return fallback ? std::optional(e.materialize(*fallback)) : std::nullopt;
  });
}

std::string describeCall(const std::string& name, const Arguments& arguments) {
  const std::size_t positional = arguments.values.size() - arguments.keywords.size();
  std::string text;
  for (std::size_t i = 0; i < arguments.values.size(); ++i) {
    text += i > 0 ? ", " : "";
    text += i >= positional ? arguments.keywords[i - positional] + "=" : "";
    text += nameOf(*arguments.values[i].type);
  }
  return name + "(" + text + ")";
}

std::optional<Value> tryOverload(Emitter& e, const Resolver& resolve, const Arguments& arguments);

/// Calls with the optional argument's content or with None, whichever it holds. Where the library
/// has nothing for None, that raises TypeError.
std::optional<Value> splitOnNone(Emitter& e, const Resolver& resolve, Arguments arguments,
                                 std::size_t position) {
  const Value optional = arguments.values[position];
  bool isSupported = true;
  const auto withContent = [&] {
    arguments.values[position] = optional.item(0);
    const auto result = tryOverload(e, resolve, arguments);
    isSupported = result.has_value();
    return result.value_or(noneValue());
  };
  const auto withNone = [&] {
    const ir::BlockId start = e.b.block;
    const int libraryDepth = e.libraryDepth;
    arguments.values[position] = noneValue();
    try {
      if (const auto result = isSupported ? tryOverload(e, resolve, arguments) : std::nullopt) {
        return *result;
      }
    } catch (const TypingFailure&) {
      e.b.block = start;
      e.libraryDepth = libraryDepth;
    }
    e.raise("TypeError", "expected " + nameOf(optional.type->items) + ", got None");
  };
  const Value result = choose(e, optional.leaf(), withContent, withNone);
  return isSupported ? std::optional(result) : std::nullopt;
}

std::optional<Value> tryOverload(Emitter& e, const Resolver& resolve, const Arguments& arguments) {
  const Values& values = arguments.values;
  const auto optional =
      std::ranges::find_if(values, [](const Value& value) { return value.is(Kind::Optional); });
  Object implementation;
  try {
    implementation = resolve({.types = typesOf(values), .keywords = arguments.keywords});
  } catch (const TypingFailure&) {
    if (optional == values.end()) {
      throw;
    }
  }
  if (implementation) {
    return callLibrary(e, implementation, arguments);
  }
  if (optional != values.end()) {
    return splitOnNone(e, resolve, arguments, optional - values.begin());
  }
  return std::nullopt;
}

Value callOverloaded(Emitter& e, const std::string& name, const Resolver& resolve,
                     Arguments arguments, std::size_t hiddenArguments = 0) {
  for (Value& value : arguments.values) {
    value = name == "print" ? value : formatted(e, value);
  }
  if (auto result = tryOverload(e, resolve, arguments)) {
    return *result;
  }
  arguments.values.erase(arguments.values.begin(),
                         arguments.values.begin() + static_cast<std::ptrdiff_t>(hiddenArguments));
  const Constant types = e.host.typeObject(makeType(Kind::Tuple, typesOf(arguments.values)));
  throw TypingFailure(describeCall(name, arguments) + " is not supported for these types",
                      hintFrom(e.host, "for_arguments", {types, {stringType(name)}}));
}

Value callMethod(Emitter& e, const Value& method, Arguments arguments) {
  const std::string& name = method.type->text;
  arguments.values.insert(arguments.values.begin(), method.item(0));
  if (auto result = tryExtendedMethod(e, name, arguments)) {
    return *result;
  }
  if (const Value& list = arguments.values[0]; list.is(Kind::Display) && name == "copy" &&
                                               list.type->access != Access::Frozen &&
                                               arguments.values.size() == 1) {
    return makeDisplay(e, list.items());
  }
  prepareForMethod(e, name, arguments.values);
  const auto resolve = [&](const CallTypes& types) { return e.host.resolveMethod(name, types); };
  return callOverloaded(e, nameOf(method.type->items) + "." + name, resolve, std::move(arguments),
                        1);
}

Value callCompiled(Emitter& e, const Object& function, JitFunction& jitted,
                   const Arguments& arguments) {
  return callBound(e, function, jitted,
                   bindValues(e, function, *e.host.codeOf(function), arguments));
}

/// NumPy refuses this for a Python complex, and only warns for one of its own.
void refuseDroppingImaginary(const Type& source, Scalar target) {
  if (isComplex(source.scalar) && source.isWeak() && !isComplex(target) && target != Scalar::Bool) {
    throw TypingFailure("cannot convert " + nameOf(source) + " to " + std::string(nameOf(target)),
                        "take its .real or abs()");
  }
}

Value parseFor(Emitter& e, const Value& text, Scalar target) {
  const char* reader = isIntegral(target) ? "int" : "float";
  reader = isComplex(target) ? "complex" : reader;
  return call(e, e.materialize(e.host.builtin(target == Scalar::Bool ? "bool" : reader)),
              {.values = {text}});
}

Value callCast(Emitter& e, const Value& callee, const Arguments& arguments) {
  const TypeRef target = e.host.asDType(callee.type);
  if (arguments.keywords.empty() && arguments.values.size() <= 1) {
    const Value value =
        arguments.values.empty() ? e.integer(0) : unwrapScalar(e, arguments.values[0]);
    if (value.is(Kind::Scalar)) {
      refuseDroppingImaginary(*value.type, target->scalar);
      return castToElement(e, value, *target);
    }
    if (value.is(Kind::String)) {
      return e.materialize(e.host.evaluate(callee.type->object, {e.freeze(value)}));
    }
    if (value.is(Kind::Text) || value.is(Kind::Format)) {
      return castToElement(e, parseFor(e, value, target->scalar), *target);
    }
    const auto resolve = [&](const CallTypes& types) {
      return e.host.resolveCall(callee.type->object, types);
    };
    if (auto array = tryOverload(e, resolve, {.values = {asArrayLike(e, value)}})) {
      return *array;
    }
  }
  throw TypingFailure(describeCall(nameOf(*callee.type), arguments) + " is not supported",
                      "it converts one number; for an array, use .astype()");
}

void refuseKeywords(const Value& callee, const Arguments& arguments) {
  if (!arguments.keywords.empty()) {
    throw TypingFailure(nameOf(*callee.type) + "() takes no keyword arguments in compiled code");
  }
}

/// The library indexes without checks, but not through a function that the user may have given it.
Value callOperator(Emitter& e, const std::string& name, const Values& operands) {
  const int libraryDepth = e.libraryDepth;
  e.libraryDepth = name == "getitem" || name == "setitem" ? 0 : libraryDepth;
  Value result = callOperatorFunction(e, name, operands);
  e.libraryDepth = libraryDepth;
  return result;
}

Value callObject(Emitter& e, const Value& callee, Arguments arguments) {
  const Object& object = callee.type->object;
  if (auto result = callOnException(e, object, arguments)) {
    return *result;
  }
  const Callee target = e.host.classify(object);
  if (target.kind != Callee::Kind::Intrinsic && target.kind != Callee::Kind::Operator) {
    if (auto result = tryExtendedCall(e, object, arguments)) {
      return *result;
    }
  }
  switch (target.kind) {
  case Callee::Kind::Jitted: return callCompiled(e, target.function, *target.jitted, arguments);
  case Callee::Kind::Plain:
    return callCompiled(e, object, e.compilation.plainFunction(object, e.options), arguments);
  case Callee::Kind::Library: return callLibrary(e, object, arguments);
  case Callee::Kind::Cast: return callCast(e, callee, arguments);
  case Callee::Kind::Intrinsic:
    refuseKeywords(callee, arguments);
    return callIntrinsic(e, target.name, arguments.values);
  case Callee::Kind::Operator:
    refuseKeywords(callee, arguments);
    return callOperator(e, target.name, arguments.values);
  case Callee::Kind::ExceptionClass:
    refuseKeywords(callee, arguments);
    return compose({.kind = Kind::Exception, .object = object}, arguments.values);
  case Callee::Kind::Overloaded: {
    const auto resolve = [&](const CallTypes& types) { return e.host.resolveCall(object, types); };
    if (object->name == "setattr") {
      throw TypingFailure("setattr() is not supported", "assign to the attribute: a.name = value");
    }
    prepareForFunction(e, object->name, arguments.values);
    Value result = callOverloaded(e, object->name, resolve, std::move(arguments));
    // The overloads of `iter` give what a loop reads, which may have no state.
    const bool needsState = object->name == "iter" && !result.is(Kind::Struct);
    return needsState ? statefulIterator(e, result) : result;
  }
  default:
    throw TypingFailure(object->name + " cannot be called from compiled code",
                        hintFrom(e.host, "for_callee", {{callee.type}}));
  }
}

} // namespace

Value call(Emitter& e, const Value& callee, Arguments arguments) {
  const Value target = unwrap(e, callee);
  if (target.is(Kind::Method)) {
    return callMethod(e, target, std::move(arguments));
  }
  if (isObjectMode(target)) {
    return declareOutputs(e, target, arguments);
  }
  if (target.is(Kind::Object)) {
    return callObject(e, target, std::move(arguments));
  }
  if (target.is(Kind::Closure)) {
    return callClosure(e, target, arguments);
  }
  if (isFunctionValue(*target.type)) {
    return callFunctionValue(e, target, arguments);
  }
  if (target.is(Kind::Choice) && isFunction(*target.type)) {
    return withChosen(e, target, [&](const Value& chosen) { return call(e, chosen, arguments); });
  }
  if (const auto method = tryExtendedAttribute(e, target, "__call__")) {
    return call(e, *method, std::move(arguments));
  }
  if (target.is(Kind::Struct) && e.host.hasMethod(target.type, "__call__")) {
    const Value method = compose({.kind = Kind::Method, .text = "__call__"}, {target});
    return callMethod(e, method, std::move(arguments));
  }
  throw TypingFailure(
      nameOf(*target.type) + " is not callable",
      target.is(Kind::Array)
          ? "index an array with square brackets"
          : "remove the parentheses, or check for a variable that hides a function");
}

Values bindArguments(const Code& code, const Arguments& arguments,
                     const std::function<std::optional<Value>(int)>& defaultOf) {
  const Values& values = arguments.values;
  const Binding binding = bind(code, static_cast<int>(values.size()), arguments.keywords);
  Values bound;
  for (int parameter = 0; parameter < code.parameterCount(); ++parameter) {
    const int source = binding.sources[parameter];
    if (source >= 0) {
      bound.push_back(values[source]);
    } else if (source == Binding::kStar) {
      bound.push_back(
          tupleOf({values.begin() + binding.starBegin, values.begin() + binding.starEnd}));
    } else if (const auto fallback = defaultOf(parameter)) {
      bound.push_back(*fallback);
    } else {
      throw TypingFailure(missingArgument(code, parameter), kBindingHint);
    }
  }
  return bound;
}

Value callBound(Emitter& e, const Object& function, JitFunction& jitted, const Values& bound) {
  Types types;
  for (const Value& value : bound) {
    requireInMemory(*value.type);
    types.push_back(generalize(value.type, Mark::Weak));
  }
  SpecializationPtr callee;
  try {
    callee = e.compilation.specialize(function, jitted, types);
  } catch (TypingFailure& failure) {
    Values literals = bound;
    if (!supplyConstant(e, failure, literals) || jitted.isClosed) {
      throw;
    }
    return callBound(e, function, jitted, literals);
  }
  if (!callee && jitted.options.isAlwaysInlined) {
    // Numba pastes such a function in before typing, so its signatures only bind the interpreter.
    JitFunction& pasted = e.compilation.plainFunction(function, jitted.options);
    callee = e.compilation.specialize(function, pasted, types);
  }
  if (!callee) {
    throw TypingFailure("no signature of " + function->name + " fits (" + nameOf(types) + ")",
                        "it declares (" + nameOf(jitted.signatures.front().arguments) + ")" +
                            (jitted.signatures.size() > 1 ? " and others" : ""));
  }
  return callSpecialization(e, *callee, bound);
}

Value callSpecialization(Emitter& e, const Specialization& callee, const Values& arguments) {
  Values converted;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    converted.push_back(convert(e, arguments[i], callee.arguments[i]));
  }
  // Every cycle of calls has one call of a function that is still being typed.
  if (e.compilation.isInProgress(callee)) {
    e.check(e.b.emit(ir::Op::StackRoom, ir::Type::I1, {}), "RecursionError",
            "maximum recursion depth exceeded: the stack is full");
  }
  // A function that owned itself would never be freed.
  const bool callsItself = callee.function.get() == &e.b.fn;
  const ir::DetailPtr function =
      callsItself ? ir::DetailPtr(ir::DetailPtr(), callee.function.get()) : callee.function;
  const ir::ValueId call = e.b.emit(ir::Op::Call, ir::Type::Void, leavesOf(converted), 0, function);
  if (!callee.result) {
    e.b.terminate(ir::Op::Unreachable);
    throw DeadEnd();
  }
  Value result{callee.result, {}};
  for (const ir::Type type : callee.result->leaves) {
    result.leaves.push_back(e.b.emit(ir::Op::Result, type, {call}, std::ssize(result.leaves)));
  }
  return result;
}

Value callLibrary(Emitter& e, const Object& function, const Arguments& arguments) {
  const CodePtr code = e.host.codeOf(function);
  if (isGenerator(*code)) {
    return callCompiled(e, function, e.compilation.plainFunction(function, e.options), arguments);
  }
  return inlineFunction(e, function, code, bindValues(e, function, *code, arguments));
}

Value callArithmetic(Emitter& e, std::string_view name, const Values& operands) {
  // These algorithms rely on exact rounding, and are right for any operands.
  const std::uint16_t fastMath = std::exchange(e.b.fastMath, 0);
  Value result = callLibrary(e, e.host.arithmeticFunction(name), {.values = operands});
  e.b.fastMath = fastMath;
  return result;
}

std::optional<Value> tryOperatorOverload(Emitter& e, std::string_view name,
                                         const Values& operands) {
  const Object target = e.host.operatorFunction(name);
  if (auto result = tryExtendedCall(e, target, {.values = operands})) {
    return result;
  }
  const auto resolve = [&](const CallTypes& types) { return e.host.resolveCall(target, types); };
  return tryOverload(e, resolve, {.values = formatted(e, tupleOf(operands)).items()});
}

} // namespace mulga::infer
