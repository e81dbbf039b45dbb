#include "ir/fold.h"

#include "ir/math_functions.h"
#include "ir/sweep.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace mulga::ir {
namespace {

using std::int64_t;
using std::uint64_t;

uint64_t asUnsigned(Type type, int64_t bits) {
  const int unused = 64 - bitWidth(type);
  return (static_cast<uint64_t>(bits) << unused) >> unused;
}

std::optional<int64_t> evaluateDivision(Op op, Type type, int64_t a, int64_t b) {
  if (b == 0 || (b == -1 && a == std::numeric_limits<int64_t>::min())) {
    return std::nullopt;
  }
  const bool roundsDown = a % b != 0 && (a < 0) != (b < 0);
  switch (op) {
  case Op::SDiv: return a / b;
  case Op::SRem: return a % b;
  case Op::UDiv: return asUnsigned(type, a) / asUnsigned(type, b);
  case Op::URem: return asUnsigned(type, a) % asUnsigned(type, b);
  case Op::FloorDiv: return (a / b) - (roundsDown ? 1 : 0);
  case Op::FloorMod: return (a % b) + (roundsDown ? b : 0);
  default: return std::nullopt;
  }
}

std::optional<int64_t> evaluateIntegers(Op op, Type type, int64_t a, int64_t b) {
  const uint64_t ua = asUnsigned(type, a);
  const uint64_t ub = asUnsigned(type, b);
  switch (op) {
  case Op::Add: return ua + ub;
  case Op::Sub: return ua - ub;
  case Op::Mul: return ua * ub;
  case Op::And: return a & b;
  case Op::Or: return a | b;
  case Op::Xor: return a ^ b;
  case Op::Shl: return ua << (ub & 63);
  case Op::LShr: return ua >> (ub & 63);
  case Op::AShr: return a >> (ub & 63);
  case Op::SMin: return std::min(a, b);
  case Op::SMax: return std::max(a, b);
  case Op::UMin: return std::min(ua, ub);
  case Op::UMax: return std::max(ua, ub);
  case Op::Eq: return a == b;
  case Op::Ne: return a != b;
  case Op::SLt: return a < b;
  case Op::SLe: return a <= b;
  case Op::ULt: return ua < ub;
  case Op::ULe: return ua <= ub;
  case Op::Index:
  case Op::WrapIndex:
    if (b < 0 || a < -b || a >= b) {
      return std::nullopt;
    }
    return a < 0 ? a + b : a;
  default: return evaluateDivision(op, type, a, b);
  }
}

/// Narrow floats are computed in double and rounded once more, which is exact for these operations.
ValueId foldFloats(Function& fn, const Instr& instr, double a, double b) {
  switch (instr.op) {
  case Op::FAdd: return fn.floatConstant(instr.type, a + b);
  case Op::FSub: return fn.floatConstant(instr.type, a - b);
  case Op::FMul: return fn.floatConstant(instr.type, a * b);
  case Op::FDiv: return fn.floatConstant(instr.type, a / b);
  case Op::FEq: return fn.constant(Type::I1, a == b ? 1 : 0);
  case Op::FNe: return fn.constant(Type::I1, a != b ? 1 : 0);
  case Op::FLt: return fn.constant(Type::I1, a < b ? 1 : 0);
  case Op::FLe: return fn.constant(Type::I1, a <= b ? 1 : 0);
  default: return kNone;
  }
}

template <typename Integer>
ValueId floatFromInteger(Function& fn, Type type, Integer value) {
  // Going through double would round twice.
  if (type == Type::F32) {
    return fn.floatConstant(type, static_cast<float>(value));
  }
  return fn.floatConstant(type, static_cast<double>(value));
}

ValueId foldOneInteger(Function& fn, const Instr& instr, Type from, int64_t value) {
  constexpr int64_t kExactInDouble = int64_t{1} << 53;
  const uint64_t magnitude = asUnsigned(from, value);
  switch (instr.op) {
  case Op::SExt:
  case Op::Trunc:
  case Op::Extent: return fn.constant(instr.type, value);
  case Op::ZExt: return fn.constant(instr.type, static_cast<int64_t>(magnitude));
  case Op::SIToF: return floatFromInteger(fn, instr.type, value);
  case Op::UIToF: return floatFromInteger(fn, instr.type, magnitude);
  case Op::FitsDouble:
    return fn.constant(Type::I1, value >= -kExactInDouble && value <= kExactInDouble ? 1 : 0);
  default: return kNone;
  }
}

/// Only the exactly rounded functions: the others are left to the library of the target.
ValueId foldMath(Function& fn, const Instr& instr, double value) {
  const std::string_view name = mathFunctions()[instr.imm].name;
  if (name == "sqrt") {
    return fn.floatConstant(instr.type, std::sqrt(value));
  }
  if (name == "fabs") {
    return fn.floatConstant(instr.type, std::fabs(value));
  }
  if (name == "floor") {
    return fn.floatConstant(instr.type, std::floor(value));
  }
  if (name == "ceil") {
    return fn.floatConstant(instr.type, std::ceil(value));
  }
  return kNone;
}

ValueId foldOneFloat(Function& fn, const Instr& instr, double value) {
  switch (instr.op) {
  case Op::FNeg: return fn.floatConstant(instr.type, -value);
  case Op::FCast: return fn.floatConstant(instr.type, value);
  case Op::Math: return foldMath(fn, instr, value);
  case Op::FToSI:
    if (std::fabs(value) < std::ldexp(1.0, bitWidth(instr.type) - 1)) {
      return fn.constant(instr.type, static_cast<int64_t>(value));
    }
    return kNone;
  default: return kNone;
  }
}

ValueId foldRangeLength(Function& fn, const Instr& instr) {
  const auto start = fn.intValue(instr.args[0]);
  const auto stop = fn.intValue(instr.args[1]);
  const auto step = fn.intValue(instr.args[2]);
  if (!start || !stop || !step || *step == 0) {
    return kNone;
  }
  const __int128 span = *step > 0 ? __int128{*stop} - *start : __int128{*start} - *stop;
  const __int128 stride = *step > 0 ? __int128{*step} : -__int128{*step};
  const __int128 length = span > 0 ? ((span - 1) / stride) + 1 : 0;
  const __int128 most = std::numeric_limits<int64_t>::max();
  return fn.constant(Type::I64, static_cast<int64_t>(std::min(length, most)));
}

ValueId foldConstants(Function& fn, const Instr& instr) {
  const Values& args = instr.args;
  if (instr.op == Op::RangeLength) {
    return foldRangeLength(fn, instr);
  }
  if (args.empty() || args.size() > 2 || fn[args[0]].op != Op::Const) {
    return kNone;
  }
  const Type from = fn[args[0]].type;
  const auto firstInt = fn.intValue(args[0]);
  const auto firstFloat = fn.floatValue(args[0]);
  if (args.size() == 1) {
    if (firstInt) {
      return foldOneInteger(fn, instr, from, *firstInt);
    }
    return firstFloat ? foldOneFloat(fn, instr, *firstFloat) : kNone;
  }
  if (const auto second = fn.intValue(args[1]); firstInt && second) {
    const auto result = evaluateIntegers(instr.op, from, *firstInt, *second);
    return result ? fn.constant(instr.type, *result) : kNone;
  }
  if (const auto second = fn.floatValue(args[1]); firstFloat && second) {
    return foldFloats(fn, instr, *firstFloat, *second);
  }
  return kNone;
}

/// Rewrites `not (a < b)` as `b <= a`, and so on.
ValueId foldNegation(Function& fn, Instr& instr) {
  const Instr& inner = fn[instr.args[0]];
  const auto become = [&](Op op) {
    instr.op = op;
    instr.args = {inner.args[1], inner.args[0]};
    return kNone;
  };
  switch (inner.op) {
  case Op::Eq: return become(Op::Ne);
  case Op::Ne: return become(Op::Eq);
  case Op::FEq: return become(Op::FNe);
  case Op::FNe: return become(Op::FEq);
  case Op::SLt: return become(Op::SLe);
  case Op::SLe: return become(Op::SLt);
  case Op::ULt: return become(Op::ULe);
  case Op::ULe: return become(Op::ULt);
  case Op::Xor: return inner.args[1] == instr.args[1] ? inner.args[0] : kNone;
  default: return kNone;
  }
}

ValueId foldWithConstantRight(Function& fn, Instr& instr, int64_t right) {
  const ValueId left = instr.args[0];
  const ValueId constant = instr.args[1];
  const Type type = fn[left].type;
  const bool allOnes = right == (type == Type::I1 ? 1 : -1);
  switch (instr.op) {
  case Op::Xor:
    if (type == Type::I1 && allOnes) {
      return foldNegation(fn, instr);
    }
    return right == 0 ? left : kNone;
  case Op::Add:
  case Op::Sub:
  case Op::Shl:
  case Op::LShr:
  case Op::AShr: return right == 0 ? left : kNone;
  case Op::Mul:
  case Op::And:
    if (right == 0) {
      return constant;
    }
    return (instr.op == Op::Mul ? right == 1 : allOnes) ? left : kNone;
  case Op::Or:
    if (right == 0) {
      return left;
    }
    return allOnes ? constant : kNone;
  case Op::SDiv:
  case Op::UDiv:
  case Op::FloorDiv: return right == 1 ? left : kNone;
  default: return kNone;
  }
}

ValueId foldEqualOperands(Function& fn, const Instr& instr) {
  switch (instr.op) {
  case Op::And:
  case Op::Or:
  case Op::SMin:
  case Op::SMax:
  case Op::UMin:
  case Op::UMax: return instr.args[0];
  case Op::Sub:
  case Op::Xor:
  case Op::Ne:
  case Op::SLt:
  case Op::ULt: return fn.constant(instr.type, 0);
  case Op::Eq:
  case Op::SLe:
  case Op::ULe: return fn.constant(Type::I1, 1);
  default: return kNone;
  }
}

/// Recognises the integer minimum and maximum in `select (a < b), a, b`.
void matchExtremum(const Function& fn, Instr& instr) {
  const Instr& test = fn[instr.args[0]];
  const bool isSigned = test.op == Op::SLt || test.op == Op::SLe;
  if (!isSigned && test.op != Op::ULt && test.op != Op::ULe) {
    return;
  }
  if (test.args[0] == instr.args[1] && test.args[1] == instr.args[2]) {
    instr.op = isSigned ? Op::SMin : Op::UMin;
  } else if (test.args[0] == instr.args[2] && test.args[1] == instr.args[1]) {
    instr.op = isSigned ? Op::SMax : Op::UMax;
  } else {
    return;
  }
  instr.args = test.args;
}

ValueId foldSelect(Function& fn, Instr& instr) {
  const ValueId condition = instr.args[0];
  const ValueId ifTrue = instr.args[1];
  const ValueId ifFalse = instr.args[2];
  if (const auto known = fn.intValue(condition)) {
    return *known != 0 ? ifTrue : ifFalse;
  }
  if (ifTrue == ifFalse) {
    return ifTrue;
  }
  if (instr.type == Type::I1 && (fn.intValue(ifTrue) == 1 || ifTrue == condition)) {
    instr.op = Op::Or;
    instr.args = {condition, ifFalse};
  } else if (instr.type == Type::I1 && (fn.intValue(ifFalse) == 0 || ifFalse == condition)) {
    instr.op = Op::And;
    instr.args = {condition, ifTrue};
  } else {
    matchExtremum(fn, instr);
  }
  return instr.op == Op::Select ? kNone : fold(fn, instr);
}

ValueId foldConversion(const Function& fn, const Instr& instr) {
  const Instr& source = fn[instr.args[0]];
  if (source.type == instr.type) {
    return instr.args[0];
  }
  const bool undoesExtension =
      instr.op == Op::Trunc && (source.op == Op::SExt || source.op == Op::ZExt);
  return undoesExtension && fn[source.args[0]].type == instr.type ? source.args[0] : kNone;
}

ValueId foldBroadcast(Function& fn, const Instr& instr) {
  const bool isTest = instr.op == Op::Broadcasts;
  for (const int side : {0, 1}) {
    const ValueId whole = instr.args[side];
    const ValueId other = instr.args[1 - side];
    if (isPartOfExtent(fn, other, whole)) {
      return isTest ? fn.constant(Type::I1, 1) : whole;
    }
    if (fn.intValue(whole).value_or(1) != 1 && (!isTest || fn.intValue(other).value_or(1) != 1)) {
      return isTest ? fn.constant(Type::I1, 0) : whole;
    }
  }
  return kNone;
}

bool isExtent(const Instr& instr) {
  return instr.op == Op::Extent || instr.op == Op::Broadcast;
}

ValueId foldBinary(Function& fn, Instr& instr) {
  Values& args = instr.args;
  if (has(instr.op, Commutes) && fn[args[0]].op == Op::Const) {
    std::swap(args[0], args[1]);
  }
  if (instr.op == Op::ULe && isExtent(fn[args[0]]) && fn.intValue(args[1]) == kMaxExtent) {
    return fn.constant(Type::I1, 1);
  }
  if (const auto right = fn.intValue(args[1])) {
    return foldWithConstantRight(fn, instr, *right);
  }
  return args[0] == args[1] ? foldEqualOperands(fn, instr) : kNone;
}

} // namespace

ValueId fold(Function& fn, Instr& instr) {
  if (instr.type == Type::Void || has(instr.op, Effect | Reads)) {
    return kNone;
  }
  if (const ValueId result = foldConstants(fn, instr); result != kNone) {
    return result;
  }
  switch (instr.op) {
  case Op::Select: return foldSelect(fn, instr);
  case Op::SExt:
  case Op::ZExt:
  case Op::Trunc:
  case Op::FCast:
  case Op::Bitcast: return foldConversion(fn, instr);
  case Op::Extent: return isExtent(fn[instr.args[0]]) ? instr.args[0] : kNone;
  case Op::Broadcast:
  case Op::Broadcasts: return foldBroadcast(fn, instr);
  case Op::Offset: return fn.intValue(instr.args[1]) == 0 ? instr.args[0] : kNone;
  default: return instr.args.size() == 2 ? foldBinary(fn, instr) : kNone;
  }
}

} // namespace mulga::ir
