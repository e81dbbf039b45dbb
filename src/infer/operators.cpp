#include "infer/operators.h"

#include "infer/calls.h"
#include "infer/choices.h"
#include "infer/convert.h"
#include "infer/exceptions.h"
#include "infer/extensions.h"
#include "infer/indexing.h"
#include "infer/iteration.h"
#include "infer/list_arguments.h"
#include "infer/lists.h"
#include "infer/merge.h"
#include "infer/promotion.h"
#include "infer/scalars.h"
#include "infer/texts.h"

#include <unordered_map>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;

/// Repeating a tuple beyond this is surely meant to make an array.
constexpr std::int64_t kLongestRepeatedTuple = 1000;

/// Whether it exists only at compile time.
bool isStatic(const Value& value) {
  return value.is(Kind::String) || value.is(Kind::Object) || value.is(Kind::DType) ||
         value.is(Kind::None);
}

Value evaluateOperator(Emitter& e, std::string_view name, const Values& operands) {
  std::vector<Constant> constants;
  for (const Value& operand : operands) {
    requireBoxable(*operand.type, "an operand");
    constants.push_back(e.freeze(operand));
  }
  return e.materialize(e.host.evaluate(e.host.operatorFunction(name), constants));
}

const char* usualHint(Operator op) {
  switch (op) {
  case Operator::And:
  case Operator::Or:
  case Operator::Invert: return "it takes integers; for conditions use `and`, `or` and `not`";
  case Operator::Xor: return "it takes integers; a power is written x ** y";
  case Operator::LeftShift:
  case Operator::RightShift: return "it takes integers; int(x) and // give integers";
  default: return "convert one of them, or check that both are what you expect";
  }
}

[[noreturn]] void refuseOperands(Operator op, const Values& operands) {
  std::string types;
  std::string hint = usualHint(op);
  for (const Value& operand : operands) {
    types += (types.empty() ? "" : " and ") + nameOf(*operand.type);
    if (operand.is(Kind::Array)) {
      hint = op == Operator::MatrixMultiply
                 ? "matrix products are not supported yet: write the loops"
                 : hint;
    } else if (operand.is(Kind::None)) {
      hint = "test for None first, with `is None`";
    } else if (isString(*operand.type)) {
      hint = "str(x) and f-strings turn a value into a string, and int(s) and float(s) read one";
    }
  }
  throw TypingFailure(
      "operator " + std::string(frontend::symbolOf(op)) + " is not supported for " + types, hint);
}

std::optional<Value> tupleArithmetic(Emitter& e, Operator op, const Value& left,
                                     const Value& right) {
  if (op == Operator::Add && left.is(Kind::Tuple) && right.is(Kind::Tuple)) {
    Values items = left.items();
    std::ranges::move(right.items(), std::back_inserter(items));
    return tupleOf(items);
  }
  const Value& tuple = left.is(Kind::Tuple) ? left : right;
  const auto count = e.constantInteger(left.is(Kind::Tuple) ? right : left);
  if (op != Operator::Multiply || !tuple.is(Kind::Tuple) || !count ||
      *count > kLongestRepeatedTuple) {
    return std::nullopt;
  }
  Values items;
  for (std::int64_t i = 0; i < *count; ++i) {
    std::ranges::move(tuple.items(), std::back_inserter(items));
  }
  return tupleOf(items);
}

/// `==` and `!=` accept None, and values of unrelated kinds.
std::optional<Value> looseEquality(Emitter& e, Operator op, const Value& left, const Value& right) {
  if (left.is(Kind::Optional) || right.is(Kind::Optional)) {
    const Value& optional = left.is(Kind::Optional) ? left : right;
    const Value& other = left.is(Kind::Optional) ? right : left;
    return choose(
        e, optional.leaf(), [&] { return binary(e, op, optional.item(0), other); },
        [&] { return binary(e, op, noneValue(), other); });
  }
  if (left.is(Kind::Choice) || right.is(Kind::Choice)) {
    const ValueId same = isSame(e, left, right);
    return pythonBool(op == Operator::Equal ? same : e.b.negate(same));
  }
  const auto isPlain = [](const Value& value) {
    return value.is(Kind::None) || value.is(Kind::String);
  };
  const auto isData = [](const Value& value) {
    return value.is(Kind::Scalar) || value.is(Kind::Tuple) || value.is(Kind::Range) ||
           holdsLists(*value.type);
  };
  if ((isPlain(left) && isData(right)) || (isData(left) && isPlain(right))) {
    return e.boolean(op == Operator::NotEqual);
  }
  return std::nullopt;
}

/// Beside an array a list stands for one. Otherwise its operators need it in memory.
Value asOperand(Emitter& e, const Value& value, const Value& other) {
  if (other.is(Kind::Array)) {
    return asArrayLike(e, value);
  }
  return value.is(Kind::Display) ? readableList(e, value) : value;
}

/// Its function in the `operator` module.
std::string inPlaceName(Operator op) {
  const std::string_view name = frontend::functionOf(op);
  return "i" + std::string(name.substr(0, name.find('_')));
}

bool isEquality(Operator op) {
  return op == Operator::Equal || op == Operator::NotEqual;
}

ValueId haveSameBits(Emitter& e, const ir::Values& left, const ir::Values& right) {
  const auto bitsOf = [&](ValueId leaf) {
    const ir::Type type = e.b.typeOf(leaf);
    return type == ir::Type::I1
               ? leaf
               : e.b.convert(Op::Bitcast, leaf, ir::integerOfWidth(ir::bitWidth(type)));
  };
  ValueId same = e.b.boolean(true);
  for (std::size_t i = 0; i < left.size(); ++i) {
    const ValueId bits = bitsOf(left[i]);
    same = e.b.binary(Op::And, same, e.b.binary(Op::Eq, bits, bitsOf(right[i])));
  }
  return same;
}

/// One array may have two types, of which one has forgotten its layout.
ValueId isSameArray(Emitter& e, const Value& left, const Value& right) {
  const TypeRef common = join(left.type, right.type);
  if (!common) {
    return e.b.boolean(false);
  }
  const Value converted = convert(e, left, common);
  return haveSameBits(e, converted.leaves, convert(e, right, common).leaves);
}

/// Where paths meet a member may have become a plain int, so a run-time one cannot be told from it.
bool haveSameEnum(const Emitter& e, const Value& left, const Value& right) {
  const Value& other = left.type->object ? right : left;
  if (!other.type->object && other.type->isWeak() && other.type->isIntegral() &&
      !e.isConstant(other)) {
    throw TypingFailure(
        "`is` cannot compare " + nameOf(*left.type) + " with " + nameOf(*right.type), "use ==");
  }
  return equal(*left.type, *right.type);
}

ValueId haveSameItems(Emitter& e, const Value& left, const Value& right) {
  const std::size_t count = left.type->items.size();
  if (count != right.type->items.size()) {
    return e.b.boolean(false);
  }
  ValueId same = e.b.boolean(true);
  for (std::size_t i = 0; i < count; ++i) {
    same = e.b.binary(Op::And, same, isSame(e, left.item(i), right.item(i)));
  }
  return same;
}

using OperatorFunction = std::pair<std::size_t, std::function<Value(Emitter&, const Values&)>>;

void addSymbolicOperators(std::unordered_map<std::string, OperatorFunction>& table) {
  for (int i = 0; i < frontend::kOperatorCount; ++i) {
    const auto op = static_cast<Operator>(i);
    const std::string name(frontend::functionOf(op));
    if (op >= Operator::Negate) {
      table[name] = {1, [op](Emitter& e, const Values& v) { return unary(e, op, v[0]); }};
      continue;
    }
    table[name] = {2, [op](Emitter& e, const Values& v) { return binary(e, op, v[0], v[1]); }};
    if (!frontend::isComparison(op)) {
      table[inPlaceName(op)] = {
          2, [op](Emitter& e, const Values& v) { return inPlace(e, op, v[0], v[1]); }};
    }
  }
}

const std::unordered_map<std::string, OperatorFunction>& operatorFunctions() {
  static const auto table = [] {
    using V = const Values&;
    std::unordered_map<std::string, OperatorFunction> functions = {
        {"truth", {1, [](Emitter& e, V v) { return pythonBool(truth(e, v[0])); }}},
        {"not_", {1, [](Emitter& e, V v) { return pythonBool(e.b.negate(truth(e, v[0]))); }}},
        {"is_", {2, [](Emitter& e, V v) { return pythonBool(isSame(e, v[0], v[1])); }}},
        {"is_not",
         {2, [](Emitter& e, V v) { return pythonBool(e.b.negate(isSame(e, v[0], v[1]))); }}},
        {"contains", {2, [](Emitter& e, V v) { return contains(e, v[0], v[1]); }}},
        {"getitem", {2, [](Emitter& e, V v) { return getItem(e, v[0], v[1]); }}},
        {"setitem",
         {3,
          [](Emitter& e, V v) {
            setItem(e, v[0], v[1], v[2]);
            return noneValue();
          }}},
    };
    addSymbolicOperators(functions);
    functions["inv"] = functions["invert"];
    return functions;
  }();
  return table;
}

} // namespace

Value unary(Emitter& e, Operator op, const Value& operand) {
  if (auto result = tryClassOperator(e, frontend::functionOf(op), {operand})) {
    return *result;
  }
  const Value value = unwrapScalar(e, operand);
  auto result = value.type->isReal() ? scalarUnary(e, op, value)
                                     : tryOperatorOverload(e, frontend::functionOf(op), {value});
  if (!result) {
    refuseOperands(op, {value});
  }
  return *result;
}

Value binary(Emitter& e, Operator op, const Value& left, const Value& right) {
  if (auto result = tryClassOperator(e, frontend::functionOf(op), {left, right})) {
    return *result;
  }
  if (const auto same = isEquality(op) ? isSameException(e, left, right) : std::nullopt) {
    return pythonBool(op == Operator::Equal ? *same : e.b.negate(*same));
  }
  if (auto result = isEquality(op) ? looseEquality(e, op, left, right) : std::nullopt) {
    return *result;
  }
  const Value first = unwrapScalar(e, left);
  const Value second = unwrapScalar(e, right);
  const Value l = asOperand(e, first, unwrap(e, right));
  const Value r = asOperand(e, second, unwrap(e, left));
  std::optional<Value> result;
  if (l.type->isReal() && r.type->isReal()) {
    result = scalarBinary(e, op, l, r);
  } else if ((isStatic(l) || isStatic(r)) && e.isConstant(l) && e.isConstant(r) &&
             (isEquality(op) || (!l.is(Kind::None) && !r.is(Kind::None)))) {
    result = evaluateOperator(e, frontend::functionOf(op), {l, r});
  } else if (result = tupleArithmetic(e, op, l, r); !result) {
    result = tryOperatorOverload(e, frontend::functionOf(op), {l, r});
  }
  if (!result) {
    refuseOperands(op, {l, r});
  }
  return *result;
}

Value inPlace(Emitter& e, Operator op, const Value& left, const Value& right) {
  Value target = unwrap(e, left);
  if (auto result = tryClassOperator(e, inPlaceName(op), {target, right})) {
    return *result;
  }
  if (target.is(Kind::Struct)) {
    const auto result = tryOperatorOverload(e, inPlaceName(op), {target, readableList(e, right)});
    return result ? *result : binary(e, op, target, right);
  }
  // NumPy's operator comes before a list's own, and gives a new array.
  if (!target.is(Kind::Array) && right.is(Kind::Array)) {
    return binary(e, op, target, right);
  }
  if (target.is(Kind::Display)) {
    requireMemory(*target.type);
  }
  if (!target.is(Kind::Array) && !target.is(Kind::List)) {
    return binary(e, op, target, right);
  }
  if (target.type->rank > 0 || target.is(Kind::List)) {
    const auto result =
        tryOperatorOverload(e, inPlaceName(op), {target, asOperand(e, right, target)});
    if (!result) {
      refuseOperands(op, {target, right});
    }
    return *result;
  }
  setItem(e, target, tupleOf({}), binary(e, op, target, right));
  return target;
}

Value contains(Emitter& e, const Value& container, const Value& item) {
  const Value sequence =
      container.is(Kind::Display) ? asSequence(e, container) : unwrap(e, container);
  if (e.isConstant(sequence) && e.isConstant(item) && !sequence.is(Kind::Scalar) &&
      !sequence.is(Kind::Struct)) {
    return evaluateOperator(e, "contains", {sequence, item});
  }
  if (auto result = tryOperatorOverload(e, "contains", {sequence, item})) {
    return *result;
  }
  throw TypingFailure("cannot test whether " + nameOf(*item.type) + " is in " +
                          nameOf(*sequence.type),
                      "`in` takes a list, a tuple, a range or an array on its right");
}

ValueId isSame(Emitter& e, const Value& left, const Value& right) {
  if (right.is(Kind::Optional) && !left.is(Kind::Optional)) {
    return isSame(e, right, left);
  }
  if (left.is(Kind::Optional)) {
    const ValueId ifPresent = isSame(e, left.item(0), right);
    return e.b.select(left.leaf(), ifPresent, isSame(e, noneValue(), right));
  }
  if (const auto same = isSameException(e, left, right)) {
    return *same;
  }
  if (left.is(Kind::Choice) || right.is(Kind::Choice)) {
    const Value& other = left.is(Kind::Choice) ? right : left;
    const auto isOther = [&](const Value& chosen) { return pythonBool(isSame(e, chosen, other)); };
    return withChosen(e, left.is(Kind::Choice) ? left : right, isOther).leaf();
  }
  if (holdsLists(*left.type) && holdsLists(*right.type)) {
    requireInMemory(*left.type);
    requireInMemory(*right.type);
  }
  const bool areStrings = isString(*left.type) && isString(*right.type);
  if (areStrings && (!isStatic(left) || !isStatic(right))) {
    throw TypingFailure("`is` cannot compare strings: they have no identity in compiled code",
                        "use ==");
  }
  if (isStatic(left) || isStatic(right) || left.type->kind != right.type->kind) {
    return e.b.boolean(equal(*left.type, *right.type));
  }
  if (left.is(Kind::Scalar) && (left.type->object || right.type->object) &&
      !haveSameEnum(e, left, right)) {
    return e.b.boolean(false);
  }
  // Python may share equal immutable values, and compiled code always does.
  switch (left.type->kind) {
  case Kind::Scalar:
    return haveSameElement(*left.type, *right.type) ? haveSameBits(e, left.leaves, right.leaves)
                                                    : e.b.boolean(false);
  case Kind::Tuple: return haveSameItems(e, left, right);
  case Kind::Array: return isSameArray(e, left, right);
  case Kind::Coroutine:
  case Kind::Cell:
  case Kind::List: return haveSameBits(e, left.leaves, right.leaves);
  case Kind::Struct:
    return haveSameShape(*left.type, *right.type) ? haveSameItems(e, left, right)
                                                  : e.b.boolean(false);
  default:
    throw TypingFailure("`is` cannot compare " + nameOf(*left.type) + " with " +
                            nameOf(*right.type) + ": they have no identity in compiled code",
                        "use ==");
  }
}

ValueId truth(Emitter& e, const Value& value) {
  switch (value.type->kind) {
  case Kind::Scalar: return cast(e, value, Scalar::Bool).leaf();
  case Kind::None: return e.b.boolean(false);
  case Kind::Closure:
  case Kind::Choice:
  case Kind::Coroutine:
  case Kind::Exception:
  case Kind::Caught: return e.b.boolean(true);
  case Kind::Tuple:
  case Kind::Display: return e.b.boolean(!value.type->items.empty());
  case Kind::Text:
  case Kind::List:
  case Kind::Range: return e.b.binary(Op::Ne, lengthOf(e, value), e.b.i64(0));
  case Kind::Optional: {
    const auto ofContent = [&] { return pythonBool(truth(e, value.item(0))); };
    return choose(e, value.leaf(), ofContent, [&] { return e.boolean(false); }).leaf();
  }
  case Kind::Format: return truth(e, formatted(e, value));
  default: break;
  }
  if (isStatic(value)) {
    return evaluateOperator(e, "truth", {value}).leaf();
  }
  if (const auto result = tryOperatorOverload(e, "truth", {value})) {
    return result->leaf();
  }
  throw TypingFailure(nameOf(*value.type) + " cannot be used as a condition",
                      value.is(Kind::Method) ? "call the method" : "compare it with something");
}

bool isOperatorFunction(std::string_view name) {
  return operatorFunctions().contains(std::string(name));
}

Value callOperatorFunction(Emitter& e, std::string_view name, const Values& operands) {
  const auto& [arity, apply] = operatorFunctions().at(std::string(name));
  if (operands.size() != arity) {
    throw TypingFailure("operator." + std::string(name) + "() takes " + counted(arity, "argument") +
                        ", not " + std::to_string(operands.size()));
  }
  return apply(e, operands);
}

} // namespace mulga::infer
