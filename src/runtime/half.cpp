#include "runtime/half.h"

#include <bit>
#include <cmath>
#include <cstdint>

namespace mulga::runtime {
namespace {

constexpr std::uint32_t kSign = 0x8000;
constexpr std::uint32_t kInfinity = 0x7c00;
constexpr std::uint32_t kQuietNan = 0x7e00;
constexpr std::uint32_t kMantissa = 0x3ff;
constexpr int kMantissaBits = 10;
constexpr int kBias = 15;
/// Halfway from the largest half to the next power of two.
constexpr double kOverflow = 65520.0;
constexpr double kSmallestNormal = 0x1p-14;

std::uint32_t narrowMagnitude(double value) {
  constexpr int kDropped = 52 - kMantissaBits;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  if (std::isnan(value)) {
    return kQuietNan | (bits >> kDropped & kMantissa);
  }
  if (value >= kOverflow) {
    return kInfinity;
  }
  if (value < kSmallestNormal) {
    // Doubles near 2^28 are spaced as subnormal halves are, so the addition does the rounding.
    return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value + 0x1p28));
  }
  const std::uint64_t halfway = std::uint64_t{1} << (kDropped - 1);
  const std::uint64_t rounded = (bits + halfway - 1 + (bits >> kDropped & 1)) >> kDropped;
  return static_cast<std::uint32_t>(rounded) - ((1023 - kBias) << kMantissaBits);
}

std::uint32_t widenMagnitude(std::uint32_t bits) {
  constexpr int kAdded = 23 - kMantissaBits;
  if (bits >= kInfinity) {
    return 0x7f800000U | (bits > kInfinity ? bits | kQuietNan : bits) << kAdded;
  }
  if (bits <= kMantissa) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(bits) * 0x1p-24F);
  }
  return (bits + ((127 - kBias) << kMantissaBits)) << kAdded;
}

} // namespace

float halfToFloat(float half) {
  const auto bits = std::bit_cast<std::uint32_t>(half);
  return std::bit_cast<float>((bits & kSign) << 16 | widenMagnitude(bits & (kSign - 1)));
}

float floatToHalf(float value) {
  return doubleToHalf(value);
}

float doubleToHalf(double value) {
  return std::bit_cast<float>((std::signbit(value) ? kSign : 0) | narrowMagnitude(std::abs(value)));
}

} // namespace mulga::runtime
