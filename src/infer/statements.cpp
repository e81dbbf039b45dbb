#include "infer/statements.h"

#include "infer/attributes.h"
#include "infer/convert.h"
#include "infer/exceptions.h"
#include "infer/merge.h"
#include "infer/operators.h"

#include <algorithm>

namespace mulga::infer {
namespace {

Value callBuiltin(Emitter& e, std::string_view name, Values arguments) {
  return call(e, e.materialize(e.host.builtin(name)), {.values = std::move(arguments)});
}

void addKeyword(const Type& name, const Value& value, Arguments& arguments) {
  if (!name.is(Kind::String)) {
    throw TypingFailure("the keywords of a call must be constant strings, not " + nameOf(name),
                        "write them out: f(name=value)");
  }
  if (std::ranges::count(arguments.keywords, name.text) > 0) {
    throw TypingFailure("the call has multiple values for the keyword '" + name.text + "'",
                        "remove one of them");
  }
  arguments.keywords.push_back(name.text);
  arguments.values.push_back(value);
}

} // namespace

Constant askHost(Emitter& e, const std::string& name, const std::vector<Constant>& arguments) {
  const Object import = e.host.builtin("__import__").type->object;
  const TypeRef package = e.host.evaluate(import, {{stringType("mulga._host")}}).type;
  const TypeRef function = e.host.attribute(e.host.attribute(package, "_host").type, name).type;
  return e.host.evaluate(function->object, arguments);
}

bool isIdleContext(const Value& value) {
  return value.is(Kind::Object) && value.type->object->name == "_errstate_context";
}

void checkContext(Emitter& /*e*/, const Value& context) {
  // A struct that lacks the methods is told so when they are looked up.
  if (!isIdleContext(context) && !context.is(Kind::Struct)) {
    throw TypingFailure(
        "a `with` statement cannot take " + nameOf(*context.type),
        "use np.errstate(), objmode, or a jitclass that has __enter__ and __exit__; "
        "or put it around the call of the compiled function");
  }
}

Value contextMethod(Emitter& e, const Value& context, std::string_view name) {
  return isIdleContext(context) ? context : getAttribute(e, context, std::string(name));
}

Value exitContext(Emitter& e, const Value& method, const Value& exception) {
  return call(e, method, {.values = {classOfCaught(exception), exception, noneValue()}});
}

Value importModule(Emitter& e, const Object& function, const std::string& name,
                   const Values& operands) {
  return e.materialize(askHost(
      e, "import_module",
      {{objectType(function)}, {stringType(name)}, e.freeze(operands[1]), e.freeze(operands[0])}));
}

Value isSequencePattern(Emitter& e, const Value& subject) {
  if (subject.is(Kind::Optional)) {
    return pythonBool(
        e.b.binary(ir::Op::And, isSequencePattern(e, subject.item(0)).leaf(), subject.leaf()));
  }
  if (subject.is(Kind::Array)) {
    return e.materialize(askHost(e, "arrays_match_sequences", {}));
  }
  return e.boolean(subject.is(Kind::Tuple) || subject.is(Kind::List) || subject.is(Kind::Display) ||
                   subject.is(Kind::Range));
}

Value matchClass(Emitter& e, const Values& operands, int positions) {
  const Value& subject = operands[0];
  const Value& cls = operands[1];
  if (subject.is(Kind::Optional)) {
    const auto matchOn = [&](const Value& content) {
      return matchClass(e, {content, cls, operands[2]}, positions);
    };
    return choose(
        e, subject.leaf(), [&] { return matchOn(subject.item(0)); },
        [&] { return matchOn(noneValue()); });
  }
  if (!cls.is(Kind::Object)) {
    throw TypingFailure("a pattern must name a class, not " + nameOf(*cls.type));
  }
  const auto attributes = [&] {
    Types names = askHost(e, "positional_patterns", {e.freeze(cls), e.freeze(e.integer(positions))})
                      .type->items;
    names.insert(names.end(), operands[2].type->items.begin(), operands[2].type->items.end());
    Values values;
    for (const TypeRef& name : names) {
      values.push_back(name->is(Kind::None) ? subject : getAttribute(e, subject, name->text));
    }
    return tupleOf(values);
  };
  return choose(e, truth(e, callBuiltin(e, "isinstance", {subject, cls})), attributes, noneValue);
}

void addKeywords(Emitter& e, const Value& keywords, Arguments& arguments) {
  if (keywords.is(Kind::Null)) {
    return;
  }
  const Values parts = keywords.items();
  for (std::size_t part = 0; part + 1 < parts.size(); part += 2) {
    const Values items = parts[part].items();
    if (e.constantInteger(parts[part + 1]) == 0) {
      for (std::size_t i = 0; i < items.size(); i += 2) {
        addKeyword(*items[i].type, items[i + 1], arguments);
      }
      continue;
    }
    for (std::size_t i = 0; i + 1 < items.size(); ++i) {
      addKeyword(*items.back().type->items[i], items[i], arguments);
    }
  }
}

} // namespace mulga::infer
