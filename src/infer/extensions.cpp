#include "infer/extensions.h"

#include "infer/cells.h"
#include "infer/convert.h"
#include "infer/merge.h"
#include "infer/promotion.h"
#include "infer/texts.h"

#include <algorithm>
#include <unordered_map>

namespace mulga::infer {
namespace {

using Args = const Values&;

constinit ExtensionHooks hooks{};

TypeRef contentOf(const TypeRef& type) {
  return type->is(Kind::Optional) ? type->items[0] : type;
}

/// A display is only made a list, and an f-string a string, once an implementation takes it.
TypeRef typeToShow(const TypeRef& type) {
  try {
    return displaysAsLists(containsKind(*type, Kind::Format) ? withTexts(type) : type);
  } catch (const TypingFailure&) {
    return type;
  }
}

ExtendedCall describeCall(const Emitter& e, Operation operation, const TypeRef& target,
                          const Arguments& arguments) {
  ExtendedCall described{.operation = operation,
                         .target = target,
                         .call = {.keywords = arguments.keywords},
                         .isInLibrary = e.libraryDepth > 0};
  for (const Value& value : arguments.values) {
    described.call.types.push_back(typeToShow(value.type));
    described.literals.push_back(value.type->object ? std::nullopt : e.constantInteger(value));
  }
  return described;
}

/// Starts over, so that the library has its turn if users' code declines these types.
Value callAgain(Emitter& e, const TypeRef& target, Arguments arguments) {
  if (target->is(Kind::Object)) {
    return call(e, {target, {}}, std::move(arguments));
  }
  const Value method = compose({.kind = Kind::Method, .text = target->text}, {arguments.values[0]});
  arguments.values.erase(arguments.values.begin());
  return call(e, method, std::move(arguments));
}

/// Calls with the optional argument's content or with None, whichever it holds.
Value callEitherWay(Emitter& e, const TypeRef& target, Arguments arguments, std::size_t position) {
  const Value optional = arguments.values[position];
  const auto callWith = [&](const Value& value) {
    arguments.values[position] = value;
    return callAgain(e, target, arguments);
  };
  const auto withNone = [&] {
    const ir::BlockId start = e.b.block;
    const int libraryDepth = e.libraryDepth;
    try {
      return callWith(noneValue());
    } catch (const TypingFailure&) {
      e.b.block = start;
      e.libraryDepth = libraryDepth;
    }
    e.raise("TypeError", "expected " + nameOf(optional.type->items) + ", got None");
  };
  return choose(e, optional.leaf(), [&] { return callWith(optional.item(0)); }, withNone);
}

std::optional<Value> tryExtension(Emitter& e, Operation operation, const TypeRef& target,
                                  const Arguments& arguments) {
  const Values& values = arguments.values;
  if (!hooks.isExtended(*target, values)) {
    return std::nullopt;
  }
  ExtendedCall described = describeCall(e, operation, target, arguments);
  const auto optional =
      std::ranges::find_if(values, [](const Value& value) { return value.is(Kind::Optional); });
  Object implementation;
  try {
    implementation = hooks.resolve(described);
  } catch (const TypingFailure&) {
    if (optional == values.end()) {
      throw;
    }
  }
  if (implementation) {
    return callLibrary(e, implementation, {.values = formatted(e, tupleOf(values)).items()});
  }
  std::ranges::transform(described.call.types, described.call.types.begin(), contentOf);
  if (optional != values.end() && hooks.resolve(described)) {
    return callEitherWay(e, target, arguments, optional - values.begin());
  }
  return std::nullopt;
}

// Intrinsics

Value callWith(Emitter& e, Args args) {
  Arguments arguments{.values = args[1].items()};
  for (const TypeRef& keyword : args[2].type->items) {
    arguments.keywords.push_back(keyword->text);
  }
  return call(e, args[0], std::move(arguments));
}

Value pick(Emitter& e, Args args) {
  const Values items = args[0].items();
  Values picked;
  for (const Value& position : args[1].items()) {
    picked.push_back(items.at(e.constantInteger(position).value_or(-1)));
  }
  return tupleOf(picked);
}

Value bindMethod(Emitter& /*e*/, Args args) {
  return compose({.kind = Kind::Method, .text = args[1].type->text}, {args[0]});
}

Value makeIntEnum(Emitter& e, Args args) {
  Value member = cast(e, args[1], Scalar::Int64, Mark::Weak);
  Type type = *member.type;
  type.object = args[0].type->object;
  member.type = makeType(std::move(type));
  return member;
}

/// The operands that `load_field` and `store_field` start with.
struct Field {
  Field(Emitter& e, Args args)
      : cell(args[0]), layout(e.host.asType(args[1].type->object)->items),
        slot(e.constantInteger(args[2]).value_or(-1)), name(args[3].type->text) {}

  /// Marks the accesses to the cell that have been emitted from `first` on: see passes/fields.h.
  void markAccesses(ir::Function& fn, std::size_t first) const {
    constexpr std::uint32_t kMultiplier = 31;
    auto tag = static_cast<std::uint32_t>(slot);
    for (const char letter : name) {
      tag = (tag * kMultiplier) + static_cast<unsigned char>(letter);
    }
    for (auto id = static_cast<ir::ValueId>(first); id < std::ssize(fn.values); ++id) {
      ir::Instr& instr = fn[id];
      if ((instr.op == ir::Op::Load || instr.op == ir::Op::Store) && instr.args[0] == cell.leaf()) {
        instr.imm = std::int64_t{tag} + 1;
      }
    }
  }

  Value cell;
  Types layout;
  std::size_t slot;
  std::string name;
};

Value loadField(Emitter& e, Args args) {
  const Field field(e, args);
  const std::size_t first = e.b.fn.values.size();
  Value value = loadCell(e, field.cell, field.layout, field.slot);
  field.markAccesses(e.b.fn, first);
  return value;
}

/// A signature adapts to a read-only, unaligned or byte-swapped array, but a field cannot.
bool hidesRestriction(const Type& actual, const Type& declared) {
  if (actual.is(Kind::Optional) != declared.is(Kind::Optional)) {
    return actual.is(Kind::Optional) ? hidesRestriction(*actual.items[0], declared)
                                     : hidesRestriction(actual, *declared.items[0]);
  }
  if (actual.is(Kind::Array) || actual.is(Kind::Record) || actual.is(Kind::Buffer)) {
    return (actual.access != Access::Writable && declared.access == Access::Writable) ||
           (!actual.isAligned && declared.isAligned) || actual.isSwapped != declared.isSwapped;
  }
  return actual.items.size() == declared.items.size() &&
         !std::ranges::equal(actual.items, declared.items, [](const TypeRef& a, const TypeRef& d) {
           return !hidesRestriction(*a, *d);
         });
}

Value storeField(Emitter& e, Args args) {
  const Field field(e, args);
  const Type& actual = *args[4].type;
  const Type& declared = *field.layout.at(field.slot);
  const bool fits = conversionCost(actual, declared).has_value();
  if (!fits || hidesRestriction(actual, declared)) {
    throw TypingFailure("cannot store " + nameOf(actual) + " in the field '" + field.name +
                            "', which holds " + nameOf(declared),
                        fits ? "store a writable, aligned copy in native byte order"
                             : "convert the value, or declare the field with another type");
  }
  const std::size_t first = e.b.fn.values.size();
  storeCell(e, field.cell, field.layout, field.slot, args[4]);
  field.markAccesses(e.b.fn, first);
  return noneValue();
}

} // namespace

void setExtensionHooks(ExtensionHooks given) {
  hooks = given;
}

std::optional<Value> tryExtendedCall(Emitter& e, const Object& target, const Arguments& arguments) {
  return tryExtension(e, Operation::Call, objectType(target), arguments);
}

std::optional<Value> tryExtendedMethod(Emitter& e, const std::string& name,
                                       const Arguments& arguments) {
  return tryExtension(e, Operation::Method, stringType(name), arguments);
}

std::optional<Value> tryExtendedAttribute(Emitter& e, const Value& owner, const std::string& name) {
  return tryExtension(e, Operation::Attribute, stringType(name), {.values = {owner}});
}

std::optional<Value> tryClassOperator(Emitter& e, std::string_view name, const Values& operands) {
  const auto hasClass = [](const Value& value) {
    const Type& type = *contentOf(value.type);
    return type.object && (type.is(Kind::Scalar) || type.is(Kind::Tuple) || type.is(Kind::Struct));
  };
  return std::ranges::any_of(operands, hasClass)
             ? tryExtendedCall(e, e.host.operatorFunction(name), {.values = operands})
             : std::nullopt;
}

Equality equalityOf(const Type& type) {
  return type.object && !type.is(Kind::Object) ? hooks.equalityOf(type) : Equality::Usual;
}

Value withoutEnum(Value value) {
  if (value.is(Kind::Scalar) && value.type->object) {
    value.type = scalarType(value.type->scalar, value.type->mark);
  }
  return value;
}

std::optional<Value> callClassIntrinsic(Emitter& e, const std::string& name,
                                        const Values& arguments) {
  static const std::unordered_map<std::string, Value (*)(Emitter&, Args)> table = {
      {"call_with", callWith},     {"pick", pick},
      {"bind_method", bindMethod}, {"make_int_enum", makeIntEnum},
      {"load_field", loadField},   {"store_field", storeField},
  };
  const auto found = table.find(name);
  return found == table.end() ? std::nullopt : std::optional(found->second(e, arguments));
}

} // namespace mulga::infer
