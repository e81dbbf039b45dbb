#include "infer/times.h"

#include "infer/convert.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;
using Attoseconds = __uint128_t;

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kNotATime = std::numeric_limits<std::int64_t>::min();
constexpr Attoseconds kSecond = 1'000'000'000'000'000'000;

struct BaseInfo {
  std::string_view name;
  Attoseconds length;
};

/// Years and months have their mean lengths in the Gregorian calendar.
constexpr auto kBases = std::to_array<BaseInfo>({
    {"", 1},
    {"Y", 31'556'952 * kSecond},
    {"M", 2'629'746 * kSecond},
    {"W", 604'800 * kSecond},
    {"D", 86'400 * kSecond},
    {"h", 3'600 * kSecond},
    {"m", 60 * kSecond},
    {"s", kSecond},
    {"ms", 1'000'000'000'000'000},
    {"us", 1'000'000'000'000},
    {"ns", 1'000'000'000},
    {"ps", 1'000'000},
    {"fs", 1'000},
    {"as", 1},
});

Attoseconds lengthOf(TimeUnit unit) {
  return kBases[static_cast<int>(unit.base)].length * unit.count;
}

Attoseconds commonDivisor(Attoseconds a, Attoseconds b) {
  while (b != 0) {
    a = std::exchange(b, a % b);
  }
  return a;
}

bool followsCalendar(TimeUnit unit) {
  return unit.base == TimeBase::Year || unit.base == TimeBase::Month;
}

ValueId floorDivide(ir::Builder& b, ValueId value, std::int64_t divisor) {
  return divisor == 1 ? value : b.binary(Op::FloorDiv, value, b.i64(divisor));
}

/// Rounds toward minus infinity.
ValueId rescale(Emitter& e, ValueId count, TimeUnit from, TimeUnit to) {
  ir::Builder& b = e.b;
  const Attoseconds common = commonDivisor(lengthOf(from), lengthOf(to));
  const Attoseconds factor = lengthOf(from) / common;
  const Attoseconds divisor = lengthOf(to) / common;
  if (std::max(factor, divisor) > kLargest) {
    e.check(b.boolean(false), "OverflowError",
            "the time units " + nameOf(from) + " and " + nameOf(to) + " are too far apart");
    return count;
  }
  if (factor > 1) {
    const std::int64_t limit = kLargest / static_cast<std::int64_t>(factor);
    e.check(b.binary(Op::ULe, b.add(count, b.i64(limit)), b.i64(2 * limit)), "OverflowError",
            "overflow when converting a time to the unit " + nameOf(to));
  }
  return floorDivide(b, b.mul(count, b.i64(static_cast<std::int64_t>(factor))),
                     static_cast<std::int64_t>(divisor));
}

// The calendar is counted from 1 March of the year 0, so that a leap day ends its year. From March
// on, the months' lengths repeat every 5 months, or 153 days.
constexpr std::int64_t kMonthsToEpoch = (1970 * 12) - 2;
constexpr std::int64_t kDaysToEpoch = 719'468;
constexpr std::int64_t kDaysInFourCenturies = 146'097;
constexpr std::int64_t kDaysInFourYears = 1'461;

ValueId daysFromMonths(ir::Builder& b, ValueId sinceEpoch) {
  const ValueId months = b.add(sinceEpoch, b.i64(kMonthsToEpoch));
  const ValueId year = floorDivide(b, months, 12);
  const ValueId month = b.sub(months, b.mul(year, b.i64(12)));
  const ValueId leapDays =
      b.add(b.sub(floorDivide(b, year, 4), floorDivide(b, year, 100)), floorDivide(b, year, 400));
  const ValueId inYear = floorDivide(b, b.add(b.mul(month, b.i64(153)), b.i64(2)), 5);
  return b.sub(b.add(b.add(b.mul(year, b.i64(365)), leapDays), inYear), b.i64(kDaysToEpoch));
}

/// Takes whole periods off `days`, and counts them. Of every four, the last is a day longer.
ValueId takePeriods(ir::Builder& b, ValueId& days, std::int64_t daysInFour) {
  const ValueId quarters = b.add(b.mul(days, b.i64(4)), b.i64(3));
  const ValueId periods = floorDivide(b, quarters, daysInFour);
  days = floorDivide(b, b.sub(quarters, b.mul(periods, b.i64(daysInFour))), 4);
  return periods;
}

ValueId monthsFromDays(ir::Builder& b, ValueId sinceEpoch) {
  const ValueId cycles = floorDivide(b, sinceEpoch, kDaysInFourCenturies);
  ValueId days =
      b.add(b.sub(sinceEpoch, b.mul(cycles, b.i64(kDaysInFourCenturies))), b.i64(kDaysToEpoch));
  const ValueId centuries =
      b.add(b.mul(cycles, b.i64(4)), takePeriods(b, days, kDaysInFourCenturies));
  const ValueId year = b.add(b.mul(centuries, b.i64(100)), takePeriods(b, days, kDaysInFourYears));
  const ValueId month = floorDivide(b, b.add(b.mul(days, b.i64(5)), b.i64(2)), 153);
  return b.sub(b.add(b.mul(year, b.i64(12)), month), b.i64(kMonthsToEpoch));
}

ValueId changeUnit(Emitter& e, ValueId count, TimeUnit from, const Type& target) {
  constexpr TimeUnit kMonth{.base = TimeBase::Month};
  constexpr TimeUnit kDay{.base = TimeBase::Day};
  const TimeUnit to = target.unit;
  if (target.scalar == Scalar::Timedelta || followsCalendar(from) == followsCalendar(to)) {
    return rescale(e, count, from, to);
  }
  if (followsCalendar(from)) {
    return rescale(e, daysFromMonths(e.b, rescale(e, count, from, kMonth)), kDay, to);
  }
  return rescale(e, monthsFromDays(e.b, rescale(e, count, from, kDay)), kMonth, to);
}

/// A float that no int64 holds gives NaT.
ValueId countFromFloat(Emitter& e, const Value& value) {
  ir::Builder& b = e.b;
  const std::uint16_t fastMath = std::exchange(b.fastMath, 0);
  const ValueId real = cast(e, value, Scalar::Float64).leaf();
  const auto limit = [&](double bound) { return b.fn.floatConstant(ir::Type::F64, bound); };
  const ValueId fits = b.binary(Op::And, b.binary(Op::FLt, limit(-0x1p63), real),
                                b.binary(Op::FLt, real, limit(0x1p63)));
  const ValueId count = b.select(fits, b.convert(Op::FToSI, real, ir::Type::I64), b.i64(kNotATime));
  b.fastMath = fastMath;
  return count;
}

} // namespace

std::string nameOf(TimeUnit unit) {
  if (unit.base == TimeBase::Generic) {
    return "";
  }
  const std::string count = unit.count == 1 ? "" : std::to_string(unit.count);
  return "[" + count + std::string(kBases[static_cast<int>(unit.base)].name) + "]";
}

std::optional<TimeUnit> timeUnitNamed(std::string_view suffix) {
  TimeUnit unit;
  if (suffix.size() < 2) {
    return suffix.empty() ? std::optional(unit) : std::nullopt;
  }
  const char* name = std::from_chars(&suffix[1], &suffix.back(), unit.count).ptr;
  const auto* found =
      std::ranges::find(kBases, std::string_view(name, &suffix.back()), &BaseInfo::name);
  if (found == kBases.end() || unit.count < 1) {
    return std::nullopt;
  }
  unit.base = static_cast<TimeBase>(found - kBases.begin());
  return unit;
}

TypeRef joinTimes(const Type& a, const Type& b) {
  if (a.scalar != b.scalar) {
    return nullptr;
  }
  const auto [coarse, fine] = std::minmax(
      {a.unit, b.unit}, [](TimeUnit left, TimeUnit right) { return left.base < right.base; });
  TimeUnit unit = fine;
  if (followsCalendar(coarse) && !followsCalendar(fine)) {
    if (a.scalar == Scalar::Timedelta) {
      return nullptr;
    }
    unit = {.base = std::max(fine.base, TimeBase::Day)};
  } else if (coarse.base != TimeBase::Generic) {
    const Attoseconds length = commonDivisor(lengthOf(coarse), lengthOf(fine));
    unit.count = static_cast<int>(length / lengthOf({.base = fine.base}));
  }
  return makeType({.kind = Kind::Scalar, .scalar = a.scalar, .unit = unit});
}

Value castToTime(Emitter& e, const Value& value, const Type& target) {
  const Type& source = *value.type;
  const TypeRef type = elementType(target);
  if (isFloat(realPart(source.scalar))) {
    return {type, {countFromFloat(e, value)}};
  }
  const ValueId count = cast(e, value, Scalar::Int64).leaf();
  const bool hasUnit = source.unit.base != TimeBase::Generic;
  const bool getsUnit = target.unit.base != TimeBase::Generic;
  if (hasUnit && !getsUnit) {
    throw TypingFailure("cannot convert " + nameOf(source) + " to a time without a unit",
                        "name the unit, as in '" + nameOf(*type) + nameOf(source.unit) + "'");
  }
  const ValueId isMissing = e.b.binary(Op::Eq, count, e.b.i64(kNotATime));
  if (!getsUnit && target.scalar == Scalar::Datetime) {
    e.check(isMissing, "ValueError", "a datetime64 other than NaT needs a unit");
  }
  if (source.scalar != target.scalar || source.unit == target.unit || !hasUnit) {
    return {type, {count}};
  }
  const ValueId present = e.b.select(isMissing, e.b.i64(0), count);
  return {type, {e.b.select(isMissing, count, changeUnit(e, present, source.unit, target))}};
}

} // namespace mulga::infer
