#include "passes/float_ranges.h"

#include "ir/math_functions.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mulga::passes {
namespace {

using namespace ir;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kDeepestOperand = 8;

/// The bounds hold unless the value is NaN.
struct Bounds {
  double low = -kInfinity;
  double high = kInfinity;
  bool mayBeNaN = true;

  [[nodiscard]] bool isFinite() const {
    return !mayBeNaN && std::isfinite(low) && std::isfinite(high);
  }
};

/// Allows for rounding to float32, and for any reordering under fastmath that doesn't cancel.
Bounds loosen(Bounds bounds) {
  constexpr double kSlack = 1e-5;
  constexpr double kTiniest = std::numeric_limits<float>::min();
  constexpr double kLargest = std::numeric_limits<float>::max() / 2;
  const auto down = [&](double x) {
    if (x < -kLargest) {
      return -kInfinity;
    }
    return x >= 0 && x < kTiniest
               ? 0
               : std::min(x, kLargest) - (std::fabs(std::min(x, kLargest)) * kSlack);
  };
  return {down(bounds.low), -down(-bounds.high), bounds.mayBeNaN};
}

Bounds negate(const Bounds& a) {
  return {-a.high, -a.low, a.mayBeNaN};
}

Bounds add(const Bounds& a, const Bounds& b) {
  const bool mayCancelInfinities =
      (a.high == kInfinity && b.low == -kInfinity) || (a.low == -kInfinity && b.high == kInfinity);
  return {a.low + b.low, a.high + b.high, a.mayBeNaN || b.mayBeNaN || mayCancelInfinities};
}

Bounds multiply(const Bounds& a, const Bounds& b) {
  if (!a.isFinite() || !b.isFinite()) {
    return {a.low >= 0 && b.low >= 0 ? 0 : -kInfinity};
  }
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high, false};
}

Bounds magnitude(const Bounds& a) {
  return {std::max({a.low, -a.high, 0.0}), std::max(a.high, -a.low), a.mayBeNaN};
}

Bounds ofMath(std::string_view name, const Bounds& a) {
  if (name == "sqrt") {
    return {std::sqrt(std::max(a.low, 0.0)), std::sqrt(std::max(a.high, 0.0)),
            a.mayBeNaN || a.low < 0};
  }
  if (name == "fabs") {
    return magnitude(a);
  }
  if (name == "floor" || name == "ceil" || name == "trunc" || name == "rint") {
    return {std::floor(a.low), std::ceil(a.high), a.mayBeNaN};
  }
  if (name == "sin" || name == "cos" || name == "tanh" || name == "erf") {
    return {-1, 1, !a.isFinite()};
  }
  return name == "exp" ? Bounds{0, kInfinity, a.mayBeNaN} : Bounds{};
}

class Bounder {
public:
  Bounder(const Function& fn, Ranges& ranges) : fn_(fn), ranges_(ranges) {}

  Bounds of(ValueId value, int depth = 0) {
    if (const auto constant = fn_.floatValue(value)) {
      return std::isfinite(*constant) ? Bounds{*constant, *constant, false} : Bounds{};
    }
    if (depth > kDeepestOperand || fn_[value].type == Type::F16) {
      return {};
    }
    return loosen(compute(fn_[value], depth + 1));
  }

private:
  Bounds compute(const Instr& instr, int depth) {
    const auto operand = [&](int i) { return of(instr.args[i], depth); };
    switch (instr.op) {
    case Op::Random: return {0, 1, false};
    case Op::SIToF:
    case Op::UIToF: return ofInteger(instr);
    case Op::FCast: return operand(0);
    case Op::FNeg: return negate(operand(0));
    case Op::FAdd: return add(operand(0), operand(1));
    case Op::FSub: return add(operand(0), negate(operand(1)));
    case Op::FMul:
      if (instr.args[0] == instr.args[1]) {
        const Bounds size = magnitude(operand(0));
        return multiply(size, size);
      }
      return multiply(operand(0), operand(1));
    case Op::FDiv: {
      const Bounds divisor = operand(1);
      const bool excludesZero = divisor.isFinite() && (divisor.low > 0 || divisor.high < 0);
      return excludesZero ? multiply(operand(0), {1 / divisor.high, 1 / divisor.low, false})
                          : Bounds{};
    }
    case Op::Select: {
      const Bounds a = operand(1);
      const Bounds b = operand(2);
      return {std::min(a.low, b.low), std::max(a.high, b.high), a.mayBeNaN || b.mayBeNaN};
    }
    case Op::Math: return ofMath(mathFunctions()[instr.imm].name, operand(0));
    default: return {};
    }
  }

  Bounds ofInteger(const Instr& conversion) {
    Interval range = ranges_.of(conversion.args[0]);
    if (conversion.op == Op::UIToF && range.low < 0) {
      range = {0, Wide{1} << bitWidth(fn_[conversion.args[0]].type)};
    }
    return {static_cast<double>(range.low), static_cast<double>(range.high), false};
  }

  const Function& fn_;
  Ranges& ranges_;
};

} // namespace

std::optional<bool> decideFloatComparison(const Function& fn, Ranges& ranges, const Instr& test) {
  Bounder bounder(fn, ranges);
  const Bounds left = bounder.of(test.args[0]);
  const Bounds right = bounder.of(test.args[1]);
  const bool areNumbers = !left.mayBeNaN && !right.mayBeNaN;
  if (test.op == Op::FLt || test.op == Op::FLe) {
    return areNumbers && left.high < right.low ? std::optional(true) : std::nullopt;
  }
  if (test.args[0] == test.args[1]) {
    return areNumbers ? std::optional(test.op == Op::FEq) : std::nullopt;
  }
  return left.high < right.low || right.high < left.low ? std::optional(test.op == Op::FNe)
                                                        : std::nullopt;
}

} // namespace mulga::passes
