// The functions that the `math` operation can name.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace mulga::ir {

enum class MathKind : std::uint8_t {
  /// Exact, and one instruction on current processors.
  Instruction,
  /// A call of the C library, which is also what CPython calls.
  Scalar,
  /// Likewise, but SLEEF has an accurate vector form.
  Vector,
  /// Likewise, and a faster one within 3.5 ulp.
  VectorWithFastForm,
};

struct MathFunction {
  /// C's name for the double-precision function.
  std::string_view name;
  int arity;
  MathKind kind;
  /// SLEEF's name for the accuracy of its best vector form, in tenths of an ulp.
  std::string_view accuracy = "u10";
};

std::span<const MathFunction> mathFunctions();

/// The function's position in `mathFunctions()`.
std::optional<int> mathFunctionNamed(std::string_view name);

} // namespace mulga::ir
