#include "infer/literals.h"

#include <algorithm>

namespace mulga::infer {
namespace {

/// Its position among the function's parameters, or -1.
int parameterLeaf(const Emitter& e, const Value& value) {
  const ir::Values& params = e.b.fn.params();
  const auto found =
      value.type->isIntegral() ? std::ranges::find(params, value.leaf()) : params.end();
  return found != params.end() ? static_cast<int>(found - params.begin()) : -1;
}

} // namespace

TypeRef literalType(Scalar scalar, std::int64_t bits) {
  return makeType({.kind = Kind::Literal, .scalar = scalar, .text = std::to_string(bits)});
}

Value fromLiteral(Emitter& e, const Value& value) {
  if (!value.is(Kind::Literal)) {
    return value;
  }
  const Scalar scalar = value.type->scalar;
  return scalarValue(scalar, Mark::Weak,
                     e.b.fn.constant(machineType(scalar), std::stoll(value.type->text)));
}

Value requireConstant(Emitter& e, const Value& value) {
  if (e.isConstant(value)) {
    return value;
  }
  TypingFailure failure("literally() needs a value that is known when compiling, but this " +
                            nameOf(*value.type) + " is not",
                        "pass an int, a bool or a str, in a parameter that has no declared type");
  failure.wantedLeaf = parameterLeaf(e, value);
  throw failure;
}

std::optional<std::size_t> wantedArgument(const TypingFailure& failure, const Types& arguments) {
  std::ptrdiff_t leaf = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (leaf == failure.wantedLeaf && arguments[i]->isIntegral() && arguments[i]->isWeak()) {
      return i;
    }
    leaf += std::ssize(arguments[i]->leaves);
  }
  return std::nullopt;
}

bool supplyConstant(Emitter& e, TypingFailure& failure, Values& arguments) {
  const auto position = wantedArgument(failure, typesOf(arguments));
  failure.wantedLeaf = position ? parameterLeaf(e, arguments[*position]) : -1;
  const auto bits = position ? e.constantInteger(arguments[*position]) : std::nullopt;
  if (bits) {
    arguments[*position] = {literalType(arguments[*position].type->scalar, *bits), {}};
  }
  return bits.has_value();
}

} // namespace mulga::infer
