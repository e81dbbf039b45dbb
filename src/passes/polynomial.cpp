#include "passes/polynomial.h"

#include <algorithm>

namespace mulga::passes {
namespace {

/// An end this large stands for infinity, and stays so whatever is added to it.
constexpr Wide kInfinite = Wide{1} << 120;

Wide saturate(Wide value) {
  return std::clamp(value, -kInfinite, kInfinite);
}

Wide multiply(Wide a, Wide b) {
  const double estimate = static_cast<double>(a) * static_cast<double>(b);
  if (estimate > 0x1p120 || estimate < -0x1p120) {
    return estimate > 0 ? kInfinite : -kInfinite;
  }
  return saturate(a * b);
}

} // namespace

Interval operator+(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low) == -kInfinite ? -kInfinite : saturate(a.low + b.low),
          std::max(a.high, b.high) == kInfinite ? kInfinite : saturate(a.high + b.high)};
}

Interval operator-(const Interval& a, const Interval& b) {
  return a + Interval{-b.high, -b.low};
}

Interval operator*(const Interval& a, const Interval& b) {
  const auto [low, high] = std::minmax({multiply(a.low, b.low), multiply(a.low, b.high),
                                        multiply(a.high, b.low), multiply(a.high, b.high)});
  return {low, high};
}

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Interval intersect(const Interval& a, const Interval& b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

Polynomial::Polynomial(Wide constant) {
  add({}, constant);
}

Polynomial Polynomial::of(ir::ValueId value) {
  Polynomial result;
  result.add({value}, 1);
  return result;
}

void Polynomial::add(const Monomial& monomial, Wide coefficient) {
  const auto term = terms_.try_emplace(monomial, 0).first;
  term->second += coefficient;
  if (term->second == 0) {
    terms_.erase(term);
  }
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b.terms_) {
    a.add(monomial, coefficient);
  }
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, leftCoefficient] : a.terms_) {
    for (const auto& [right, rightCoefficient] : b.terms_) {
      Polynomial::Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      product.add(monomial, multiply(leftCoefficient, rightCoefficient));
    }
  }
  return product;
}

std::optional<Wide> Polynomial::asConstant() const {
  if (terms_.empty()) {
    return 0;
  }
  if (terms_.size() == 1 && terms_.begin()->first.empty()) {
    return terms_.begin()->second;
  }
  return std::nullopt;
}

ir::Values Polynomial::variables() const {
  ir::Values values;
  for (const auto& [monomial, coefficient] : terms_) {
    values.insert(values.end(), monomial.begin(), monomial.end());
  }
  std::ranges::sort(values, std::greater());
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

std::optional<Polynomial> Polynomial::coefficientOf(ir::ValueId value) const {
  Polynomial result;
  for (const auto& [monomial, coefficient] : terms_) {
    Monomial others = monomial;
    const auto degree = std::erase(others, value);
    if (degree > 1) {
      return std::nullopt;
    }
    if (degree == 1) {
      result.add(others, coefficient);
    }
  }
  return result;
}

Interval Polynomial::evaluate(const std::function<Interval(ir::ValueId)>& rangeOf) const {
  Interval sum{0, 0};
  for (const auto& [monomial, coefficient] : terms_) {
    Interval term{coefficient, coefficient};
    for (const ir::ValueId value : monomial) {
      term = term * rangeOf(value);
    }
    sum = sum + term;
  }
  return sum;
}

bool Polynomial::isModest() const {
  constexpr std::size_t kMostTerms = 12;
  constexpr std::size_t kHighestDegree = 3;
  constexpr Wide kLargestCoefficient = Wide{1} << 56;
  return terms_.size() <= kMostTerms && std::ranges::all_of(terms_, [&](const auto& term) {
           return term.first.size() <= kHighestDegree && term.second <= kLargestCoefficient &&
                  term.second >= -kLargestCoefficient;
         });
}

} // namespace mulga::passes
