#include "ir/math_functions.h"

#include <algorithm>
#include <array>

namespace mulga::ir {
namespace {

using enum MathKind;

// jit/sleef_flaws.h mends SLEEF's small flaws. Its asinh and acosh have too many, so those stay
// scalar. Its erfc is only within 1.5 ulp, but the C library's is no better.
constexpr auto kFunctions = std::to_array<MathFunction>({
    {"sqrt", 1, Instruction},
    {"fabs", 1, Instruction},
    {"floor", 1, Instruction},
    {"ceil", 1, Instruction},
    {"trunc", 1, Instruction},
    {"rint", 1, Instruction},
    {"copysign", 2, Instruction},
    {"fma", 3, Instruction},
    {"exp", 1, Vector},
    {"exp2", 1, Vector},
    {"expm1", 1, Vector},
    {"log", 1, VectorWithFastForm},
    {"log2", 1, VectorWithFastForm},
    {"log10", 1, Vector},
    {"log1p", 1, Vector},
    {"sin", 1, VectorWithFastForm},
    {"cos", 1, VectorWithFastForm},
    {"tan", 1, VectorWithFastForm},
    {"asin", 1, VectorWithFastForm},
    {"acos", 1, VectorWithFastForm},
    {"atan", 1, VectorWithFastForm},
    {"atan2", 2, VectorWithFastForm},
    {"sinh", 1, Vector},
    {"cosh", 1, Vector},
    {"tanh", 1, VectorWithFastForm},
    {"asinh", 1, Scalar},
    {"acosh", 1, Scalar},
    {"atanh", 1, Vector},
    {"pow", 2, Vector},
    {"cbrt", 1, VectorWithFastForm},
    {"hypot", 2, Scalar},
    {"erf", 1, Vector},
    {"erfc", 1, Vector, "u15"},
    {"tgamma", 1, Scalar},
    {"lgamma", 1, Scalar},
    {"fmod", 2, Scalar},
    {"remainder", 2, Scalar},
    {"nextafter", 2, Scalar},
});

} // namespace

std::span<const MathFunction> mathFunctions() {
  return kFunctions;
}

std::optional<int> mathFunctionNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &MathFunction::name);
  if (found == kFunctions.end()) {
    return std::nullopt;
  }
  return static_cast<int>(found - kFunctions.begin());
}

} // namespace mulga::ir
