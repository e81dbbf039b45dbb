// Polynomials over IR values, in exact integer arithmetic.
#pragma once

#include "ir/function.h"

#include <functional>

namespace mulga::passes {

using Wide = __int128;

/// Both ends are included.
struct Interval {
  Wide low;
  Wide high;

  /// Every value of a signed integer of this many bits.
  static Interval ofWidth(int bits) {
    return {-(Wide{1} << (bits - 1)), (Wide{1} << (bits - 1)) - 1};
  }
  [[nodiscard]] bool isWithin(const Interval& other) const {
    return low >= other.low && high <= other.high;
  }
};

// The ends saturate far outside of 64 bits.
Interval operator+(const Interval& a, const Interval& b);
Interval operator-(const Interval& a, const Interval& b);
Interval operator*(const Interval& a, const Interval& b);
Interval hull(const Interval& a, const Interval& b);
Interval intersect(const Interval& a, const Interval& b);

class Polynomial {
public:
  /// A product of values, sorted. The constant term's is empty.
  using Monomial = ir::Values;

  Polynomial(Wide constant = 0); // NOLINT(google-explicit-constructor)
  static Polynomial of(ir::ValueId value);

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + (b * -1); }
  friend bool operator==(const Polynomial&, const Polynomial&) = default;

  [[nodiscard]] const std::map<Monomial, Wide>& terms() const { return terms_; }
  [[nodiscard]] std::optional<Wide> asConstant() const;
  /// The values that occur, latest first.
  [[nodiscard]] ir::Values variables() const;
  /// `c` in `c * value + rest`. Empty if the value occurs squared.
  [[nodiscard]] std::optional<Polynomial> coefficientOf(ir::ValueId value) const;
  [[nodiscard]] Interval evaluate(const std::function<Interval(ir::ValueId)>& rangeOf) const;
  /// Whether its degree and coefficients are small enough to multiply and add it once more.
  [[nodiscard]] bool isModest() const;

private:
  void add(const Monomial& monomial, Wide coefficient);

  std::map<Monomial, Wide> terms_;
};

} // namespace mulga::passes
