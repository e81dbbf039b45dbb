#include "infer/scalars.h"

#include "infer/calls.h"
#include "infer/convert.h"
#include "infer/promotion.h"
#include "ir/math_functions.h"

#include <cmath>
#include <limits>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;
using enum Operator;

/// Up to here, a float's integer power is a few multiplications, as in Numba. Each may add half an
/// ulp of error, so larger powers call `pow`. The library's `float_int_power` has the same limit.
constexpr std::int64_t kLargestMultipliedPower = 16;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool isWide(Scalar scalar) {
  return scalar == Scalar::Int64 || scalar == Scalar::UInt64;
}

/// One binary operation on two real scalars.
class Arithmetic {
public:
  Arithmetic(Emitter& e, Operator op, const Value& left, const Value& right)
      : e_(e), b_(e.b), op_(op), left_(left), right_(right), l_(left.type->scalar),
        r_(right.type->scalar), mark_(std::max({left.type->mark, right.type->mark, Mark::Weak})) {}

  std::optional<Value> run() {
    if (frontend::isComparison(op_)) {
      return scalarValue(Scalar::Bool, mark_, compare());
    }
    return isIntegral(l_) && isIntegral(r_) ? onIntegers() : onFloats();
  }

private:
  ValueId as(const Value& value, Scalar type) { return cast(e_, value, type).leaf(); }
  [[nodiscard]] Value result(Scalar type, ValueId leaf) const {
    return scalarValue(type, mark_, leaf);
  }
  /// Widens without changing the value.
  Value widen(const Value& value) {
    return cast(e_, value, value.type->scalar == Scalar::UInt64 ? Scalar::UInt64 : Scalar::Int64);
  }

  [[nodiscard]] bool isNegativeConstant(const Value& value) const {
    return isSigned(value.type->scalar) && e_.constantInteger(value).value_or(0) < 0;
  }
  [[nodiscard]] bool mayBeNegative(const Value& value) const {
    return isSigned(value.type->scalar) && e_.constantInteger(value).value_or(-1) < 0;
  }
  /// Whether a uint64 meets a value that may be negative, so that neither type holds both.
  [[nodiscard]] bool hasMixedSigns() const {
    return (l_ == Scalar::UInt64 && mayBeNegative(right_)) ||
           (r_ == Scalar::UInt64 && mayBeNegative(left_));
  }

  [[nodiscard]] Scalar integerType() const {
    if (op_ == RightShift) {
      return l_ == Scalar::UInt64 ? Scalar::UInt64 : Scalar::Int64;
    }
    if ((op_ == LeftShift && isUnsigned(l_)) ||
        (op_ == Multiply && l_ == Scalar::UInt32 && r_ == Scalar::UInt32)) {
      return Scalar::UInt64;
    }
    if (l_ != Scalar::UInt64 && r_ != Scalar::UInt64) {
      return Scalar::Int64;
    }
    const Value& other = l_ == Scalar::UInt64 ? right_ : left_;
    const bool staysUnsigned =
        !isSigned(other.type->scalar) ||
        (other.type->isWeak() && !isNegativeConstant(other) && op_ != Subtract);
    return staysUnsigned ? Scalar::UInt64 : Scalar::Int64;
  }

  std::optional<Value> onIntegers() {
    const bool isLogical =
        l_ == Scalar::Bool && r_ == Scalar::Bool && (op_ == And || op_ == Or || op_ == Xor);
    const Scalar type = isLogical ? Scalar::Bool : integerType();
    const auto plain = [&](Op op) {
      const ValueId left = as(left_, type);
      return result(type, b_.binary(op, left, as(right_, type)));
    };
    switch (op_) {
    case Add: return plain(Op::Add);
    case Subtract: return plain(Op::Sub);
    case Multiply: return plain(Op::Mul);
    case And: return plain(Op::And);
    case Or: return plain(Op::Or);
    case Xor: return plain(Op::Xor);
    case LeftShift:
    case RightShift: return result(type, shift(type));
    case FloorDivide:
    case Remainder: return result(type, divideIntegers());
    case TrueDivide: return result(Scalar::Float64, trueDivideIntegers());
    case Power: return integerPower(type);
    default: return std::nullopt;
    }
  }

  ValueId shift(Scalar type) {
    const ValueId value = as(left_, type);
    const ValueId count = widen(right_).leaf();
    if (mayBeNegative(right_) && e_.options.checksDivision) {
      e_.check(b_.binary(Op::SLe, b_.i64(0), count), "ValueError", "negative shift count");
    }
    const ValueId limited = b_.binary(Op::UMin, count, b_.i64(63));
    if (op_ == RightShift && isSigned(l_)) {
      return b_.binary(Op::AShr, value, limited);
    }
    const ValueId shifted = b_.binary(op_ == LeftShift ? Op::Shl : Op::LShr, value, limited);
    return b_.select(b_.binary(Op::ULt, count, b_.i64(64)), shifted, b_.i64(0));
  }

  /// Returns whether the divisor is usable, which after a check it always is.
  ValueId checkDivisor(ValueId divisor, const char* message) {
    const ir::Type type = b_.typeOf(divisor);
    const ValueId isNonZero =
        b_.binary(ir::isFloat(type) ? Op::FNe : Op::Ne, divisor, b_.zero(type));
    if (!e_.options.checksDivision) {
      return isNonZero;
    }
    e_.check(isNonZero, "ZeroDivisionError", message);
    return b_.boolean(true);
  }

  /// A uint64 with a Python int gives a uint64, which cannot hold a negative quotient or remainder.
  void checkFitsUnsigned(ValueId exact) {
    const Value& other = l_ == Scalar::UInt64 ? right_ : left_;
    const bool setsSign = op_ == FloorDivide || l_ == Scalar::UInt64;
    if (integerType() == Scalar::UInt64 && setsSign && e_.options.checksDivision) {
      const ValueId isNatural = b_.binary(Op::SLe, b_.i64(0), other.leaf());
      e_.check(b_.binary(Op::Or, isNatural, b_.binary(Op::Eq, exact, b_.i64(0))), "OverflowError",
               "Python integer {0} out of bounds for uint64", {other.leaf()});
    }
  }

  ValueId divideIntegers() {
    const bool isQuotient = op_ == FloorDivide;
    const Value dividend = widen(left_);
    Value divisor = widen(right_);
    const ValueId isUsable = checkDivisor(divisor.leaf(), "integer division or modulo by zero");
    divisor.leaves[0] = b_.select(isUsable, divisor.leaf(), b_.i64(1));
    ValueId exact = ir::kNone;
    if (hasMixedSigns()) {
      exact = callArithmetic(e_, isQuotient ? "mixed_floordiv" : "mixed_mod", {dividend, divisor})
                  .leaf();
      checkFitsUnsigned(exact);
    } else if (mayBeNegative(left_) || mayBeNegative(right_)) {
      exact = b_.binary(isQuotient ? Op::FloorDiv : Op::FloorMod, dividend.leaf(), divisor.leaf());
    } else {
      exact = b_.binary(isQuotient ? Op::UDiv : Op::URem, dividend.leaf(), divisor.leaf());
    }
    return b_.select(isUsable, exact, b_.i64(0));
  }

  ValueId trueDivideIntegers() {
    const Value divisor = widen(right_);
    checkDivisor(divisor.leaf(), "division by zero");
    // NumPy rounds its integers to floats first; CPython rounds only the quotient.
    if (mark_ == Mark::Weak && e_.options.checksDivision) {
      return callArithmetic(e_, "int_true_divide", {widen(left_), divisor}).leaf();
    }
    const ValueId dividend = as(left_, Scalar::Float64);
    return b_.binary(Op::FDiv, dividend, as(right_, Scalar::Float64));
  }

  /// Squares and multiplies. The exponent is positive.
  ValueId multiplyOut(Op multiply, ValueId base, std::uint64_t exponent) {
    if (exponent == 1) {
      return base;
    }
    const ValueId half = multiplyOut(multiply, base, exponent / 2);
    const ValueId square = b_.binary(multiply, half, half);
    return exponent % 2 == 0 ? square : b_.binary(multiply, square, base);
  }

  Value integerPower(Scalar type) {
    if (isNegativeConstant(right_)) {
      return result(Scalar::Float64, floatPower(Scalar::Float64));
    }
    const Value base = cast(e_, left_, type);
    if (const auto exponent = e_.constantInteger(right_)) {
      return result(type,
                    *exponent == 0 ? b_.i64(1) : multiplyOut(Op::Mul, base.leaf(), *exponent));
    }
    const Value exponent = widen(right_);
    if (mayBeNegative(right_)) {
      e_.check(b_.binary(Op::SLe, b_.i64(0), exponent.leaf()), "ValueError",
               "Integers to negative integer powers are not allowed");
    }
    if (isNegativeConstant(left_) && e_.constantInteger(left_) == -1) {
      // The sign of an alternating series.
      const ValueId parity = b_.binary(Op::And, exponent.leaf(), b_.i64(1));
      return result(type, b_.sub(b_.i64(1), b_.add(parity, parity)));
    }
    return result(type, callArithmetic(e_, "int_power", {base, exponent}).leaf());
  }

  ValueId floatPower(Scalar type) {
    const ir::Type machine = machineType(type);
    const ValueId base = as(left_, type);
    const ValueId exponent = as(right_, type);
    const ValueId zero = b_.zero(machine);
    if (e_.options.checksDivision) {
      // CPython lets an infinite exponent through.
      const ValueId isFinite =
          b_.binary(Op::FNe, exponent, b_.fn.floatConstant(machine, -kInfinity));
      const ValueId isNegative = b_.binary(Op::And, b_.binary(Op::FLt, exponent, zero),
                                           isIntegral(r_) ? b_.boolean(true) : isFinite);
      const ValueId divides = b_.binary(Op::And, isNegative, b_.binary(Op::FEq, base, zero));
      e_.check(b_.negate(divides), "ZeroDivisionError", "zero to a negative power");
    }
    const std::optional<double> known = b_.fn.floatValue(exponent);
    if (!known && isIntegral(r_)) {
      const Values operands = {result(type, base), pythonInt(clampToInt64(e_, right_))};
      return as(callArithmetic(e_, "float_int_power", operands), type);
    }
    const ValueId one = b_.fn.floatConstant(machine, 1.0);
    if (known == 0.0) {
      return one;
    }
    if (known == 0.5) {
      return squareRootAsPower(base);
    }
    if (known && (known == 2.0 || isIntegral(r_)) && std::fabs(*known) <= kLargestMultipliedPower) {
      const ValueId power = multiplyOut(Op::FMul, base, std::llabs(std::llround(*known)));
      return *known > 0 ? power : b_.binary(Op::FDiv, one, power);
    }
    return callMath(b_, "pow", {base, exponent});
  }

  /// Unlike `sqrt`, `pow` gives +0 for -0 and +inf for -inf.
  ValueId squareRootAsPower(ValueId base) {
    const ir::Type type = b_.typeOf(base);
    const ValueId root = callMath(b_, "fabs", {callMath(b_, "sqrt", {base})});
    const ValueId isMinusInfinity = b_.binary(Op::FEq, base, b_.fn.floatConstant(type, -kInfinity));
    return b_.select(isMinusInfinity, b_.fn.floatConstant(type, kInfinity), root);
  }

  std::optional<Value> onFloats() {
    const Scalar type = op_ == Power && isIntegral(r_) ? l_ : promote(l_, r_);
    if (op_ == Power) {
      return result(type, floatPower(type));
    }
    const Value left = cast(e_, left_, type);
    const Value right = cast(e_, right_, type);
    const auto plain = [&](Op op) {
      return result(type, b_.binary(op, left.leaf(), right.leaf()));
    };
    if (op_ == TrueDivide || op_ == FloorDivide || op_ == Remainder) {
      // An integer divisor is tested as such, which the loop optimiser can reason about.
      checkDivisor(isIntegral(r_) ? widen(right_).leaf() : right.leaf(), "float division by zero");
    }
    switch (op_) {
    case Add: return plain(Op::FAdd);
    case Subtract: return plain(Op::FSub);
    case Multiply: return plain(Op::FMul);
    case TrueDivide: return plain(Op::FDiv);
    case FloorDivide:
      return result(type, as(callArithmetic(e_, "float_floordiv", {left, right}), type));
    case Remainder: return result(type, as(callArithmetic(e_, "float_mod", {left, right}), type));
    default: return std::nullopt;
    }
  }

  ValueId compare() {
    if (op_ == Greater || op_ == GreaterEqual) {
      return Arithmetic(e_, op_ == Greater ? Less : LessEqual, right_, left_).compare();
    }
    if (isIntegral(l_) && isIntegral(r_)) {
      return compareIntegers();
    }
    // CPython compares an int with a float exactly; NumPy converts it first.
    if (mark_ == Mark::Weak && (isWide(l_) || isWide(r_))) {
      return compareIntegerWithFloat();
    }
    const Scalar type = promote(l_, r_);
    const ValueId left = as(left_, type);
    return b_.binary(pick(Op::FLt, Op::FLe, Op::FEq, Op::FNe), left, as(right_, type));
  }

  [[nodiscard]] Op pick(Op less, Op lessEqual, Op equal, Op notEqual) const {
    if (op_ == Less || op_ == LessEqual) {
      return op_ == Less ? less : lessEqual;
    }
    return op_ == Equal ? equal : notEqual;
  }

  ValueId compareIntegers() {
    const ValueId left = widen(left_).leaf();
    const ValueId right = widen(right_).leaf();
    if (l_ != Scalar::UInt64 && r_ != Scalar::UInt64) {
      return b_.binary(pick(Op::SLt, Op::SLe, Op::Eq, Op::Ne), left, right);
    }
    const ValueId asUnsigned = b_.binary(pick(Op::ULt, Op::ULe, Op::Eq, Op::Ne), left, right);
    if (!hasMixedSigns()) {
      return asUnsigned;
    }
    const bool leftIsSigned = isSigned(l_);
    const ValueId isNegative = b_.binary(Op::SLt, leftIsSigned ? left : right, b_.i64(0));
    const bool ifNegative = op_ == NotEqual || (op_ != Equal && leftIsSigned);
    return b_.select(isNegative, b_.boolean(ifNegative), asUnsigned);
  }

  ValueId compareIntegerWithFloat() {
    const bool integerIsLeft = isIntegral(l_);
    Operator op = op_;
    if (!integerIsLeft && (op_ == Less || op_ == LessEqual)) {
      op = op_ == Less ? Greater : GreaterEqual;
    }
    const Value function{objectType(e_.host.operatorFunction(frontend::functionOf(op))), {}};
    const Value integer = widen(integerIsLeft ? left_ : right_);
    const Value real = cast(e_, integerIsLeft ? right_ : left_, Scalar::Float64);
    const ValueId fits = b_.emit(Op::FitsDouble, ir::Type::I1, {integer.leaf()});
    if (b_.fn.intValue(fits) == 1 && integer.type->scalar == Scalar::Int64) {
      return Arithmetic(e_, op, cast(e_, integer, Scalar::Float64), real).compare();
    }
    return callArithmetic(e_, "compare_int_float", {function, integer, real}).leaf();
  }

  Emitter& e_;
  ir::Builder& b_;
  Operator op_;
  const Value& left_;
  const Value& right_;
  Scalar l_;
  Scalar r_;
  Mark mark_;
};

} // namespace

std::optional<Value> scalarUnary(Emitter& e, Operator op, const Value& operand) {
  const Scalar type = operand.type->scalar;
  const Mark mark = std::max(operand.type->mark, Mark::Weak);
  if (op == Invert) {
    if (isFloat(type)) {
      return std::nullopt;
    }
    const ValueId allOnes = e.b.fn.constant(machineType(type), -1);
    return scalarValue(type, mark, e.b.binary(Op::Xor, operand.leaf(), allOnes));
  }
  if (isFloat(type)) {
    const ValueId leaf = operand.leaf();
    return scalarValue(type, mark,
                       op == Negate ? e.b.emit(Op::FNeg, machineType(type), {leaf}) : leaf);
  }
  const bool staysUnsigned = type == Scalar::UInt64 && (op == Positive || mark == Mark::Strong);
  Value result = cast(e, operand, staysUnsigned ? Scalar::UInt64 : Scalar::Int64, mark);
  if (op == Negate) {
    result.leaves[0] = e.b.sub(e.b.i64(0), result.leaf());
  }
  return result;
}

std::optional<Value> scalarBinary(Emitter& e, Operator op, const Value& left, const Value& right) {
  return Arithmetic(e, op, left, right).run();
}

ValueId callMath(ir::Builder& b, std::string_view name, ir::Values arguments) {
  const auto function = ir::mathFunctionNamed(name);
  if (!function || ir::mathFunctions()[*function].arity != std::ssize(arguments)) {
    throw std::logic_error("bad call of the maths function " + std::string(name));
  }
  // C has no half-precision functions.
  const ir::Type type = b.typeOf(arguments[0]);
  const ir::Type computed = type == ir::Type::F16 ? ir::Type::F32 : type;
  for (ValueId& argument : arguments) {
    argument = b.convert(Op::FCast, argument, computed);
  }
  return b.convert(Op::FCast, b.emit(Op::Math, computed, std::move(arguments), *function), type);
}

} // namespace mulga::infer
