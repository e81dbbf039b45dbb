#include "ptx/floats.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace mock::ptx {
namespace {

/// A format of 16 bits.
struct Format {
  int fractionBits;
  int leastExponent; // of a normal value
  Word infinity;

  explicit Format(Type type)
      : fractionBits(type.kind == Type::Float ? 10 : 7),
        leastExponent(type.kind == Type::Float ? -14 : -126),
        infinity(0x7FFF >> fractionBits << fractionBits) {}
};

double widen(Word value, Format format) {
  const Word magnitude = value & 0x7FFF;
  const int field = std::max(static_cast<int>(magnitude >> format.fractionBits), 1) - 1;
  double result =
      std::ldexp(static_cast<double>(magnitude - (static_cast<Word>(field) << format.fractionBits)),
                 format.leastExponent + field - format.fractionBits);
  if (magnitude >= format.infinity) {
    result = magnitude == format.infinity ? INFINITY : NAN;
  }
  return value & 0x8000 ? -result : result;
}

Word narrow(double value, Format format, Rounding rounding) {
  const Word sign = std::signbit(value) ? 0x8000 : 0;
  if (value == 0 || std::isinf(value)) {
    return sign | (value == 0 ? 0 : format.infinity);
  }
  const int exponent = std::max(std::ilogb(value), format.leastExponent);
  const double units = roundToInteger(std::ldexp(value, format.fractionBits - exponent), rounding);
  const Word magnitude =
      (static_cast<Word>(exponent - format.leastExponent) << format.fractionBits) +
      static_cast<Word>(std::fabs(units));
  const bool inward =
      rounding == Rounding::Zero || rounding == (sign ? Rounding::Up : Rounding::Down);
  return sign | std::min(magnitude, format.infinity - (inward ? 1 : 0));
}

Word flushed(Word value, Type type) {
  const Word sign = Word{1} << (type.bits - 1);
  const int fractionBits = type.bits == 64 ? 52 : type.bits == 32 ? 23 : Format(type).fractionBits;
  return (value & (sign - 1)) >> fractionBits == 0 ? value & sign : value;
}

} // namespace

double toDouble(Word value, Type type, bool flush) {
  value = flush ? flushed(value, type) : value;
  switch (type.bits) {
  case 64: return std::bit_cast<double>(value);
  case 32: return std::bit_cast<float>(static_cast<uint32_t>(value));
  default: return widen(value, Format(type));
  }
}

Word fromDouble(double value, Type type, Rounding rounding, bool flush) {
  Word result = std::bit_cast<Word>(value);
  if (type.bits != 64 && std::isnan(value)) {
    return (Word{1} << (type.bits - 1)) - 1; // a GPU has one NaN of each narrow type
  }
  if (type.bits == 32) {
    result =
        std::bit_cast<uint32_t>(rounded(rounding, [value] { return static_cast<float>(value); }));
  } else if (type.bits == 16) {
    result = narrow(value, Format(type), rounding);
  }
  return flush ? flushed(result, type) : result;
}

Word floatResult(const Instruction& instruction, double value) {
  if (instruction.saturate) {
    value = value > 0 ? std::min(value, 1.0) : 0.0;
  }
  return fromDouble(value, instruction.type, instruction.rounding, instruction.flush);
}

double roundToInteger(double value, Rounding rounding) {
  switch (rounding) {
  case Rounding::Zero: return std::trunc(value);
  case Rounding::Down: return std::floor(value);
  case Rounding::Up: return std::ceil(value);
  default: return std::nearbyint(value);
  }
}

} // namespace mock::ptx
