// Floating-point values in registers. A double holds a value of any of the types exactly.
#pragma once

#include "ptx/program.h"

#include <cfenv>

namespace mock::ptx {

/// `flush` turns a subnormal into zero.
double toDouble(Word value, Type type, bool flush = false);
Word fromDouble(double value, Type type, Rounding rounding = Rounding::Nearest, bool flush = false);

/// Rounds a result as the instruction says, with its .sat and .ftz.
Word floatResult(const Instruction& instruction, double value);

double roundToInteger(double value, Rounding rounding);

/// Evaluates `compute` in a rounding mode.
template <class Function>
auto rounded(Rounding rounding, Function compute) {
  if (rounding == Rounding::Nearest) {
    return compute();
  }
  constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  // Called through a volatile pointer, the arithmetic can't move across the changes of mode.
  decltype(compute()) (*volatile call)(Function&) = [](Function& inner) { return inner(); };
  std::fesetround(kModes[static_cast<size_t>(rounding)]);
  const auto result = call(compute);
  std::fesetround(FE_TONEAREST);
  return result;
}

} // namespace mock::ptx
