// The element types that sorting and statistics work on, their order, and scratch memory.
#pragma once

#include "runtime/half.h"
#include "runtime/memory.h"

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace mulga::runtime {

/// mulga/_lib/dense.py has the same numbering. A bool counts as a uint8.
enum class Element : std::int64_t {
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  Float32,
  Float64,
  Complex64,
  Complex128,
  Time,
};
constexpr int kElementCount = 14;

/// What the functions over elements return in place of a count. The library raises for each.
constexpr std::int64_t kNoMemory = -1;
constexpr std::int64_t kBadValue = -2;

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    return halfToFloat(std::bit_cast<float>(std::uint32_t{bits}));
  }
  /// An integer that orders as the numbers do, with both zeros alike.
  int rank() const { return (bits & 0x8000) != 0 ? -(bits & 0x7fff) : bits; }
};

template <typename Real>
struct Complex {
  Real real;
  Real imag;
};

/// A datetime64 or timedelta64. NaT plays the part of NaN.
struct Time {
  std::int64_t ticks;
};

template <typename T>
constexpr bool kIsReal = std::is_arithmetic_v<T> || std::is_same_v<T, Half>;

template <typename T>
bool isNan(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return __builtin_isnan(x);
  }
  return false;
}
inline bool isNan(Half x) {
  return (x.bits & 0x7fff) > 0x7c00;
}
inline bool isNan(Time x) {
  return x.ticks == std::numeric_limits<std::int64_t>::min();
}
template <typename Real>
bool isNan(Complex<Real> x) {
  return isNan(x.real) || isNan(x.imag);
}

/// NumPy's order for sorting, in which NaN comes last.
template <typename T>
bool precedes(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return !(a >= b) && !isNan(a);
  }
  return a < b;
}
inline bool precedes(Half a, Half b) {
  return !isNan(a) && (isNan(b) || a.rank() < b.rank());
}
inline bool precedes(Time a, Time b) {
  return !isNan(a) && (isNan(b) || a.ticks < b.ticks);
}
template <typename Real>
bool precedes(Complex<Real> a, Complex<Real> b) {
  const int groupOfA = (2 * isNan(a.real)) + isNan(a.imag);
  const int groupOfB = (2 * isNan(b.real)) + isNan(b.imag);
  if (groupOfA != groupOfB) {
    return groupOfA < groupOfB;
  }
  return a.real < b.real || (!(b.real < a.real) && a.imag < b.imag);
}

/// `==`, by which NaN equals nothing.
template <typename T>
bool equals(T a, T b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return a == b;
  }
  return !isNan(a) && !precedes(a, b) && !precedes(b, a);
}

/// Calls `action` with a value of the element's C++ type.
template <typename Action>
std::int64_t withElement(Element element, Action action) {
  switch (element) {
  case Element::Int8: return action(std::int8_t{});
  case Element::Int16: return action(std::int16_t{});
  case Element::Int32: return action(std::int32_t{});
  case Element::Int64: return action(std::int64_t{});
  case Element::UInt8: return action(std::uint8_t{});
  case Element::UInt16: return action(std::uint16_t{});
  case Element::UInt32: return action(std::uint32_t{});
  case Element::UInt64: return action(std::uint64_t{});
  case Element::Float16: return action(Half{});
  case Element::Float32: return action(float{});
  case Element::Float64: return action(double{});
  case Element::Complex64: return action(Complex<float>{});
  case Element::Complex128: return action(Complex<double>{});
  case Element::Time: return action(Time{});
  }
  return kBadValue;
}

/// Unfilled working memory, on the stack if it is small. Converts to false if there is none.
template <typename T>
class Scratch {
public:
  explicit Scratch(std::int64_t count)
      : data_(count <= kLocalCount ? local_
                                   : static_cast<T*>(mulga_allocate(count * sizeof(T), 0))) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != local_) {
      mulga_release(data_);
    }
  }

  explicit operator bool() const { return data_ != nullptr; }
  T* get() const { return data_; }
  T& operator[](std::int64_t index) const { return data_[index]; }

private:
  static constexpr std::int64_t kLocalCount = 1024 / sizeof(T);
  T local_[kLocalCount];
  T* data_;
};

/// Runs `loop` with AVX2 and FMA if the processor has
/// them.
template <typename Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] auto runWithAvx2(Loop loop) {
  return loop();
}
inline bool hasAvx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
template <typename Loop>
auto runWide(Loop loop) {
  return hasAvx2() ? runWithAvx2(loop) : loop();
}

} // namespace mulga::runtime
