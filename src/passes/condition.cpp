#include "passes/condition.h"

namespace mulga::passes {

using namespace ir;

Condition Condition::nonNegative(Polynomial polynomial) {
  Condition condition(Kind::NonNegative);
  condition.polynomial_ = std::move(polynomial);
  return condition;
}

Condition Condition::is(ValueId flag, bool value) {
  Condition condition(Kind::Flag);
  condition.value_ = flag;
  condition.number_ = value ? 1 : 0;
  return condition;
}

Condition Condition::keeps(const std::vector<Guard>& guards) {
  Condition all = always();
  for (const Guard& guard : guards) {
    Condition small(Kind::Small);
    small.value_ = guard.value;
    small.number_ = guard.bits;
    all = std::move(all) & small;
  }
  return all;
}

Condition Condition::combine(Kind kind, Condition a, const Condition& b) {
  const auto decides = [&](const Condition& c) {
    return kind == Kind::All ? c.isNever() : c.isAlways();
  };
  if (decides(a) || decides(b)) {
    return kind == Kind::All ? never() : always();
  }
  Condition result(kind);
  if (a.kind_ == kind) {
    result = std::move(a);
  } else {
    result.addPart(a);
  }
  result.addPart(b);
  return result.parts_.size() == 1 ? result.parts_[0] : result;
}

void Condition::addPart(const Condition& part) {
  if (part.kind_ == kind_) {
    for (const Condition& inner : part.parts_) {
      addPart(inner);
    }
    return;
  }
  for (Condition& existing : parts_) {
    if (existing == part) {
      return;
    }
    // Of `n - 1 >= 0` and `n - 3 >= 0`, one implies the other.
    if (existing.kind_ == Kind::NonNegative && part.kind_ == Kind::NonNegative) {
      if (const auto difference = (existing.polynomial_ - part.polynomial_).asConstant()) {
        existing = (*difference > 0) == (kind_ == Kind::All) ? part : existing;
        return;
      }
    }
  }
  parts_.push_back(part);
}

ValueId Condition::emit(Builder& b) const {
  if (kind_ == Kind::Flag) {
    return number_ != 0 ? value_ : b.negate(value_);
  }
  const auto widen = [&](ValueId value) { return b.convert(Op::SExt, value, Type::I64); };
  if (kind_ == Kind::Small) {
    const std::int64_t limit = std::int64_t{1} << number_;
    return b.binary(Op::ULe, b.add(widen(value_), b.i64(limit)), b.i64(2 * limit));
  }
  if (kind_ == Kind::NonNegative) {
    ValueId positive = b.i64(0);
    ValueId negative = b.i64(0);
    for (const auto& [monomial, coefficient] : polynomial_.terms()) {
      ValueId term = b.i64(static_cast<std::int64_t>(coefficient < 0 ? -coefficient : coefficient));
      for (const ValueId factor : monomial) {
        term = b.mul(term, widen(factor));
      }
      ValueId& side = coefficient < 0 ? negative : positive;
      side = b.add(side, term);
    }
    return b.binary(Op::SLe, negative, positive);
  }
  ValueId result = b.boolean(kind_ == Kind::All);
  for (const Condition& part : parts_) {
    result = b.binary(kind_ == Kind::All ? Op::And : Op::Or, result, part.emit(b));
  }
  return result;
}

} // namespace mulga::passes
