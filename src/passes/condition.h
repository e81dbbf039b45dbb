// A test on values from outside a loop, to be run once before it.
#pragma once

#include "ir/builder.h"
#include "passes/ranges.h"

namespace mulga::passes {

class Condition {
public:
  static Condition always() { return Condition(Kind::All); }
  static Condition never() { return Condition(Kind::Any); }
  /// Evaluating the polynomial in 64 bits must not overflow.
  static Condition nonNegative(Polynomial polynomial);
  static Condition is(ir::ValueId flag, bool value);
  static Condition keeps(const std::vector<Guard>& guards);

  [[nodiscard]] bool isAlways() const { return kind_ == Kind::All && parts_.empty(); }
  [[nodiscard]] bool isNever() const { return kind_ == Kind::Any && parts_.empty(); }

  friend Condition operator&(Condition a, const Condition& b) {
    return combine(Kind::All, std::move(a), b);
  }
  friend Condition operator|(Condition a, const Condition& b) {
    return combine(Kind::Any, std::move(a), b);
  }
  friend bool operator==(const Condition&, const Condition&) = default;

  ir::ValueId emit(ir::Builder& b) const;

private:
  enum class Kind : std::uint8_t { All, Any, NonNegative, Flag, Small };

  explicit Condition(Kind kind) : kind_(kind) {}
  static Condition combine(Kind kind, Condition a, const Condition& b);
  void addPart(const Condition& part);

  Kind kind_;
  std::vector<Condition> parts_;
  Polynomial polynomial_;
  ir::ValueId value_ = ir::kNone;
  /// The wanted value of a flag, or the bits of a guard.
  int number_ = 0;
};

} // namespace mulga::passes
