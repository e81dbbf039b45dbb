// Floating-point arithmetic. Each operation is done in double precision and then rounded to its
// type, which gives the correctly rounded result for all but a single-precision fma.

#include "ptx/floats.h"
#include "ptx/statement.h"

#include <bit>
#include <cmath>

namespace mock::ptx {
namespace {

struct Values {
  double a, b, c;
  bool single;
};

enum class Mode : uint8_t { Exact, MayRound, MustRound, RoundsOrApproximates, Approximates };

struct Operation {
  std::string_view opcode;
  size_t inputs;
  Mode mode;
  double (*apply)(const Values&);
};

double fusedMultiplyAdd(const Values& v) {
  return v.single
             ? std::fma(static_cast<float>(v.a), static_cast<float>(v.b), static_cast<float>(v.c))
             : std::fma(v.a, v.b, v.c);
}

double minimum(double a, double b) {
  return a == b ? (std::signbit(a) ? a : b) : (a < b || std::isnan(b) ? a : b);
}

constexpr Operation kOperations[] = {
    {"add", 2, Mode::MayRound, [](const Values& v) { return v.a + v.b; }},
    {"sub", 2, Mode::MayRound, [](const Values& v) { return v.a - v.b; }},
    {"mul", 2, Mode::MayRound, [](const Values& v) { return v.a * v.b; }},
    {"fma", 3, Mode::MustRound, fusedMultiplyAdd},
    {"mad", 3, Mode::MustRound, fusedMultiplyAdd},
    {"div", 2, Mode::RoundsOrApproximates, [](const Values& v) { return v.a / v.b; }},
    {"rcp", 1, Mode::RoundsOrApproximates, [](const Values& v) { return 1 / v.a; }},
    {"sqrt", 1, Mode::RoundsOrApproximates, [](const Values& v) { return std::sqrt(v.a); }},
    {"rsqrt", 1, Mode::Approximates, [](const Values& v) { return 1 / std::sqrt(v.a); }},
    {"sin", 1, Mode::Approximates, [](const Values& v) { return std::sin(v.a); }},
    {"cos", 1, Mode::Approximates, [](const Values& v) { return std::cos(v.a); }},
    {"tanh", 1, Mode::Approximates, [](const Values& v) { return std::tanh(v.a); }},
    {"lg2", 1, Mode::Approximates, [](const Values& v) { return std::log2(v.a); }},
    {"ex2", 1, Mode::Approximates, [](const Values& v) { return std::exp2(v.a); }},
    {"abs", 1, Mode::Exact, [](const Values& v) { return std::fabs(v.a); }},
    {"neg", 1, Mode::Exact, [](const Values& v) { return -v.a; }},
    {"min", 2, Mode::Exact, [](const Values& v) { return minimum(v.a, v.b); }},
    {"max", 2, Mode::Exact, [](const Values& v) { return -minimum(-v.a, -v.b); }},
};

/// A single-precision approximation is truncated. That is within the error that PTX allows, and
/// shows up an approximation where a correctly rounded result was meant.
Word approximation(const Instruction& instruction, double value) {
  if (instruction.type.bits == 64 && instruction.flush) {
    return floatResult(instruction, value) >> 32 << 32;
  }
  const bool truncates = instruction.type.bits == 32 && !std::isinf(static_cast<float>(value));
  return fromDouble(value, instruction.type, truncates ? Rounding::Zero : Rounding::Nearest,
                    instruction.flush);
}

Word computeOne(const Instruction& instruction, const Inputs& in) {
  const Type type = instruction.type;
  const Operation& operation = kOperations[instruction.variant];
  const auto input = [&](size_t i, Word value) {
    return i < operation.inputs ? toDouble(value, type, instruction.flush) : 0.0;
  };
  const Values values{input(0, in.a), input(1, in.b), input(2, in.c), type.bits == 32};
  const bool keepsNaN = instruction.option != 0;
  if (keepsNaN && std::isunordered(values.a, values.b)) {
    return fromDouble(NAN, type);
  }
  const double result = rounded(instruction.rounding, [&] { return operation.apply(values); });
  return instruction.approximate ? approximation(instruction, result)
                                 : floatResult(instruction, result);
}

Word computePair(const Instruction& instruction, const Inputs& in) {
  return computeOne(instruction, in) |
         computeOne(instruction, {in.a >> 16, in.b >> 16, in.c >> 16, 0}) << 16;
}

Word copySign(const Instruction& instruction, const Inputs& in) {
  const Word sign = Word{1} << (instruction.type.bits - 1);
  return (in.a & sign) | (in.b & ~sign);
}

Word testProperty(const Instruction& instruction, const Inputs& in) {
  const double value = toDouble(in.a, instruction.type);
  const bool subnormal = value != 0 && toDouble(in.a, instruction.type, true) == 0;
  const bool answers[] = {std::isfinite(value),
                          std::isinf(value),
                          !std::isnan(value),
                          std::isnan(value),
                          std::isfinite(value) && !subnormal,
                          subnormal};
  return answers[instruction.variant];
}

void decodeOperation(Statement& statement, const Operation& operation) {
  Instruction& instruction = statement.instruction;
  const Mode mode = operation.mode;
  instruction.variant = &operation - kOperations;
  instruction.type = instruction.sourceType = statement.takeType();
  instruction.flush = statement.take(".ftz");
  instruction.saturate =
      (mode == Mode::MayRound || mode == Mode::MustRound) && statement.take(".sat");
  instruction.option = mode == Mode::Exact && operation.inputs == 2 && statement.take(".NaN");
  instruction.approximate =
      mode >= Mode::RoundsOrApproximates && statement.takeAny({".approx", ".full"});
  if (mode != Mode::Exact && !instruction.approximate) {
    const auto rounding = mode == Mode::Approximates ? std::nullopt : statement.takeRounding();
    if (!rounding && mode != Mode::MayRound) {
      reject("a rounding modifier or .approx is missing from", statement.opcode);
    }
    instruction.rounding = rounding.value_or(Rounding::Nearest);
  }
  statement.computes(instruction.type.lanes == 2 ? computePair : computeOne, operation.inputs);
}

} // namespace

bool decodeFloat(Statement& statement) {
  for (const Operation& operation : kOperations) {
    if (operation.opcode == statement.opcode) {
      decodeOperation(statement, operation);
      return true;
    }
  }
  Instruction& instruction = statement.instruction;
  instruction.type = instruction.sourceType = statement.takeType();
  if (statement.opcode == "copysign") {
    statement.computes(copySign, 2);
  } else if (statement.opcode == "testp") {
    instruction.variant = statement.takeOne(
        {".finite", ".infinite", ".number", ".notanumber", ".normal", ".subnormal"});
    statement.computes(testProperty, 1);
  } else {
    return false;
  }
  return true;
}

} // namespace mock::ptx
