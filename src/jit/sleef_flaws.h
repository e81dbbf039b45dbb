// Where SLEEF's functions are more than 1 ulp off, and the stand-ins that mend that.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <string_view>

namespace mulga::jit {

struct Flaw {
  /// As in SLEEF's names: `d` at the end is for double, and `f` for float.
  std::string_view function;
  /// The sizes of the argument for which it is wrong.
  double low;
  double high;
  long double (*exact)(long double);
  /// Instead, for a function of two arguments. The sizes are then those of its result.
  long double (*exactOfTwo)(long double, long double) = nullptr;
};

constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline constexpr Flaw kFlaws[] = {
    // These overflow too early.
    {"expd", 709.78, 709.79, expl},
    {"powd", kInfinity, kInfinity, nullptr, powl},
    {"sinhd", 709, 711, sinhl},
    {"sinhf", 88, 90, sinhl},
    {"coshd", 709, 711, coshl},
    {"coshf", 88, 90, coshl},
    {"log1pd", 1e306, kInfinity, log1pl},
    {"log1pf", 1e37, kInfinity, log1pl},
    // These lose the sign, or a little more than an ulp.
    {"log1pd", 5e-324, 5e-324, log1pl},
    {"log1pf", 1.4e-45, 1.4e-45, log1pl},
    {"tand", 5e-324, 5e-324, tanl},
    {"tanhd", 5e-17, 5e-16, tanhl},
    {"tanhf", 2.9e-8, 2.4e-7, tanhl},
    {"atanhf", 2.9e-8, 2.4e-7, atanhl},
    {"erfd", 5e-324, 1e-306, erfl},
    {"erff", 1.4e-45, 1e-36, erfl},
    {"atan2d", 5e-324, 1e-306, nullptr, atan2l},
    {"atan2f", 1.4e-45, 1e-36, nullptr, atan2l},
};

/// Has the C library compute the lanes that fall in the flaw.
void redoLanes(const Flaw& flaw, std::size_t lanes, double* results, const double* x,
               const double* y = nullptr);
void redoLanes(const Flaw& flaw, std::size_t lanes, float* results, const float* x,
               const float* y = nullptr);

/// A function that calls `original`, and then `redoLanes` if need be. It takes vectors of so many
/// bytes, or with 0 scalars. SLEEF has two families of the narrow ones: with FMA, and without.
template <int Bytes>
void* standInFor(std::size_t flaw, bool hasFma, void* original);

} // namespace mulga::jit
