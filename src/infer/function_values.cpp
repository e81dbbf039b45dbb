#include "infer/function_values.h"

#include "infer/choices.h"
#include "infer/convert.h"
#include "infer/promotion.h"

namespace mulga::infer {
namespace {

enum Field : std::uint8_t { kSignature, kFunction };

Value numberOf(Emitter& e, const Value& function, const Value& signature) {
  if (function.is(Kind::Scalar)) {
    return function;
  }
  if (function.is(Kind::Choice)) {
    return withChosen(e, function, [&](const Value& one) { return numberOf(e, one, signature); });
  }
  if (!function.is(Kind::Object)) {
    throw TypingFailure("the closure " + nameOf(*function.type) +
                            " cannot be stored as a FunctionType",
                        "use a plain list, or a function that has no captures and no defaults");
  }
  const Object number = e.host.arithmeticFunction("function_values.number_of");
  return e.materialize(e.host.evaluate(number, {e.freeze(function), e.freeze(signature)}));
}

Value fitted(Emitter& e, const Value& value, const TypeRef& declared) {
  if (!conversionCost(*value.type, *declared)) {
    throw TypingFailure("the FunctionType declares " + nameOf(*declared) + ", but this is " +
                            nameOf(*value.type),
                        "change the value or the signature");
  }
  return convert(e, value, refineDeclared(value.type, declared));
}

Value callNumbered(Emitter& e, const Value& number, const Value& arguments, const TypeRef& result) {
  e.check(e.b.emit(ir::Op::StackRoom, ir::Type::I1, {}), "RecursionError",
          "maximum recursion depth exceeded: the stack is full");
  const ir::ValueId call =
      e.b.emit(ir::Op::Interpret, ir::Type::Void, leavesOf({number, arguments}),
               std::ssize(result->leaves), std::make_shared<NumberedCall>());
  Value value{result, {}};
  for (const ir::Type leaf : result->leaves) {
    value.leaves.push_back(e.b.emit(ir::Op::Result, leaf, {call}, std::ssize(value.leaves)));
  }
  return value;
}

bool losesReadOnly(const Type& actual, const Type& declared) {
  bool loses = actual.access != Access::Writable && declared.access == Access::Writable;
  for (std::size_t i = 0; i < std::min(actual.items.size(), declared.items.size()); ++i) {
    loses |= losesReadOnly(*actual.items[i], *declared.items[i]);
  }
  return loses || actual.isSwapped != declared.isSwapped ||
         (!actual.isAligned && declared.isAligned);
}

} // namespace

bool isFunctionValue(const Type& type) {
  return type.is(Kind::Struct) && type.object->name == "mulga.types.function_values.FunctionType";
}

bool convertsToFunctionValue(const Type& actual, const Type& declared) {
  return isFunctionValue(declared) &&
         (isFunction(actual) || (isFunctionValue(actual) &&
                                 equal(*actual.items[kSignature], *declared.items[kSignature])));
}

TypeRef refineFunctionValue(const TypeRef& actual, const Type& declared) {
  return isFunctionValue(*actual) ? actual
                                  : withItems(declared, {declared.items[kSignature], actual});
}

Value toFunctionValue(Emitter& e, const Value& value, const TypeRef& target) {
  const Value signature{target->items[kSignature], {}};
  const Value function = isFunctionValue(*value.type) ? value.item(kFunction) : value;
  const TypeRef& field = target->items[kFunction];
  const Value held = field->is(Kind::Scalar) ? numberOf(e, function, signature) : function;
  return compose(*target, {signature, convert(e, held, field)});
}

Value callFunctionValue(Emitter& e, const Value& callee, const Arguments& arguments) {
  const Types declared = e.host.asType(callee.type->items[kSignature]->object)->items;
  const TypeRef parameters = makeType(Kind::Tuple, {declared.begin() + 1, declared.end()});
  if (!arguments.keywords.empty() || arguments.values.size() != parameters->items.size()) {
    throw TypingFailure("a " + nameOf(*callee.type) + " takes " +
                            counted(parameters->items.size(), "positional argument"),
                        "compare the call with its signature");
  }
  const Value function = callee.item(kFunction);
  if (function.is(Kind::Scalar)) {
    return callNumbered(e, function, asDeclared(e, tupleOf(arguments.values), parameters),
                        declared[0]);
  }
  const Values values = fitted(e, tupleOf(arguments.values), parameters).items();
  return fitted(e, call(e, function, {.values = values}), declared[0]);
}

Value asDeclared(Emitter& e, const Value& value, const TypeRef& declared) {
  const Value refined = fitted(e, value, declared);
  if (losesReadOnly(*refined.type, *declared)) {
    throw TypingFailure("a function in a container is compiled for " + nameOf(*declared) +
                            ", not for " + nameOf(*refined.type),
                        "copy the array, or declare it as it is");
  }
  return convert(e, refined, declared);
}

} // namespace mulga::infer
