#include "infer/closures.h"

#include "infer/captures.h"
#include "infer/coroutines.h"
#include "infer/iteration.h"
#include "infer/literals.h"
#include "infer/walker.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using frontend::FunctionPart;

Value bareClosure(Emitter& e, const Activation& activation, const Object& code) {
  const Value none = tupleOf({});
  return compose({.kind = Kind::Closure, .text = e.host.codeOf(code)->name, .object = code},
                 {{objectType(activation.function), {}}, none, none, none});
}

Value asPairs(const Value& valuesAndNames) {
  const Values items = valuesAndNames.items();
  Values pairs;
  for (std::size_t i = 0; i + 1 < items.size(); ++i) {
    pairs.insert(pairs.end(), {items.back().item(i), items[i]});
  }
  return tupleOf(pairs);
}

std::optional<Value> defaultOf(const Value& closure, const Code& code, int parameter) {
  if (parameter < code.positionalCount) {
    const Value defaults = closure.item(kDefaults);
    const auto position = std::ssize(defaults.type->items) - (code.positionalCount - parameter);
    return position >= 0 ? std::optional(defaults.item(position)) : std::nullopt;
  }
  const Values pairs = closure.item(kKeywordDefaults).items();
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (pairs[i].type->text == code.variables[parameter]) {
      return pairs[i + 1];
    }
  }
  return std::nullopt;
}

/// Whether a `Kind::Enclosing` in the type stands for a closure of this code that is around it.
bool refersTo(const Type& type, const Object& code) {
  if (type.object && type.object->identity == code->identity) {
    return type.is(Kind::Enclosing);
  }
  return !type.is(Kind::List) && !type.is(Kind::Coroutine) &&
         std::ranges::any_of(type.items,
                             [&](const TypeRef& item) { return refersTo(*item, code); });
}

/// Puts the closure in the place of each reference to it.
Value unfold(const Value& part, const Value& closure) {
  if (!refersTo(*part.type, closure.type->object)) {
    return part;
  }
  if (part.is(Kind::Enclosing)) {
    return closure;
  }
  Values items = part.items();
  const ir::Values own(part.leaves.begin(), part.leaves.end() - std::ssize(leavesOf(items)));
  for (Value& item : items) {
    item = unfold(item, closure);
  }
  return compose(*part.type, items, own);
}

void appendCaptures(Values& arguments, const Value& closure) {
  std::ranges::move(unfold(closure.item(kCaptures), closure).items(),
                    std::back_inserter(arguments));
}

bool isLibrary(Emitter& e, const Object& function) {
  return e.host.classify(function).kind == Callee::Kind::Library;
}

/// The user's code is checked and located as such, even if the library calls it.
class UserScope {
public:
  explicit UserScope(Emitter& e)
      : e_(e), location_(e.b.location), libraryDepth_(std::exchange(e.libraryDepth, 0)) {}
  UserScope(const UserScope&) = delete;
  UserScope& operator=(const UserScope&) = delete;
  ~UserScope() {
    e_.b.location = location_;
    e_.libraryDepth = libraryDepth_;
  }

private:
  Emitter& e_;
  ir::LocationPtr location_;
  int libraryDepth_;
};

std::optional<Value> inlineClosure(Emitter& e, const Value& closure, const CodePtr& code,
                                   Values arguments) {
  const Object& home = closure.type->items[kHome]->object;
  Activation activation{.function = home, .code = code, .isInner = true, .isInlined = true};
  Specialization record{.arguments = typesOf(arguments), .code = code};
  record.arguments.push_back(closure.type);
  appendCaptures(arguments, closure);
  if (isLibrary(e, home)) {
    return walk(e, activation, arguments, {});
  }
  activation.specialization = &record;
  activation.caller = e.b.location;
  const UserScope scope(e);
  return walk(e, activation, arguments, {});
}

} // namespace

Value makeFunction(Emitter& e, const Activation& activation, const Value& code) {
  const CodePtr inner = e.host.codeOf(code.type->object);
  const bool isComprehension = inner->name.starts_with('<') && inner->name != "<lambda>";
  if (isComprehension || inner->firstFreeVariable < std::ssize(inner->variables)) {
    return bareClosure(e, activation, code.type->object);
  }
  // It captures nothing, so one function object can stand for all that CPython would make.
  const auto identity = reinterpret_cast<std::uintptr_t>(code.type->object->identity);
  const auto instantiate = [&] {
    const TypeRef outer = objectType(activation.function);
    return e.host.evaluate(e.host.attribute(outer, "__class__").type->object,
                           {e.freeze(code), e.host.attribute(outer, "__globals__")});
  };
  return e.materialize(
      e.compilation.frozen(activation.function, std::to_string(identity), instantiate));
}

Value setFunctionPart(Emitter& e, const Activation& activation, const Value& function,
                      FunctionPart part, const Value& items) {
  if (part == FunctionPart::Annotations) {
    return function;
  }
  if (!items.is(Kind::Tuple)) {
    throw TypingFailure("the defaults of this function cannot be compiled",
                        "leave out its annotations");
  }
  const auto codeOf = [&] { return e.host.attribute(function.type, "__code__").type->object; };
  Value closure = function.is(Kind::Closure) ? function : bareClosure(e, activation, codeOf());
  Values parts = closure.items();
  if (part == FunctionPart::Captures) {
    parts[kCaptures] = items;
    closure = compose(*closure.type, parts);
    checkCaptures(e, activation, closure);
    return closure;
  }
  if (isSinglePass(*items.type)) {
    throw TypingFailure("this iterator cannot be a default", "pass it through iter()");
  }
  parts[part == FunctionPart::Defaults ? kDefaults : kKeywordDefaults] =
      part == FunctionPart::KeywordValues ? asPairs(items) : items;
  return compose(*closure.type, parts);
}

Value callClosure(Emitter& e, const Value& closure, const Arguments& arguments) {
  const Object& function = closure.type->object;
  const CodePtr code = e.host.codeOf(function);
  Values bound = bindArguments(*code, arguments,
                               [&](int parameter) { return defaultOf(closure, *code, parameter); });
  const bool isRecursive =
      refersTo(*closure.type->items[kCaptures], function) ||
      std::ranges::count(e.trail, reinterpret_cast<std::intptr_t>(code.get())) > 0;
  // The kernel of a sweep has no origins for the lists that the closure may make.
  if (isRecursive || isGenerator(*code) || e.origins == nullptr) {
    bound.push_back(closure);
    return callBound(e, function, e.compilation.plainFunction(function, e.options), bound);
  }
  const auto result = inlineClosure(e, closure, code, std::move(bound));
  if (!result) {
    throw DeadEnd();
  }
  return *result;
}

Activation activate(Emitter& e, const Object& function, Specialization& specialization,
                    Values& arguments) {
  Activation activation{
      .function = function, .code = specialization.code, .specialization = &specialization};
  for (Value& argument : arguments) {
    argument = fromLiteral(e, argument);
    // That of a generator expression is new, and a loop can only be unrolled from a known position.
    if (argument.is(Kind::Iterator) && needsUnrolling(*argument.type)) {
      argument = makeIterator(e, argument.item(0));
    }
  }
  if (std::ssize(arguments) > specialization.code->parameterCount()) {
    const Value closure = arguments.back();
    arguments.pop_back();
    appendCaptures(arguments, closure);
    activation.function = closure.type->items[kHome]->object;
    activation.isInner = true;
  }
  if (isGenerator(*activation.code) && isLibrary(e, activation.function)) {
    activation.specialization = nullptr;
    e.libraryDepth = 1;
  }
  return activation;
}

} // namespace mulga::infer
