// CPython rounds the exact binary value to decimal, ties to even, and reads that back. The slow
// path does just so; the fast path gets the same answer from one product and one quotient.
#include "runtime/rounding.h"

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

namespace mulga::runtime {
namespace {

/// Beyond these, every double is left as it is, or rounds to zero.
constexpr std::int64_t kMaxDigits = 323;
constexpr std::int64_t kMinDigits = -308;
/// Room for 309 digits before the point and `kMaxDigits` after it.
constexpr std::size_t kTextBytes = 640;

constexpr double kExactPowers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/// Below 2^52 every half is a double, so the rounded scaling lies on the same side of it as the
/// true one, or on it. Scaling an integer back by an exact power rounds once, as parsing does.
std::optional<double> roundByScaling(double x, int digits) {
  if (std::abs(digits) >= std::ssize(kExactPowers)) {
    return std::nullopt;
  }
  const double power = kExactPowers[std::abs(digits)];
  const double scaled = digits >= 0 ? x * power : x / power;
  if (scaled >= 0x1p52) {
    // From 2^55 on, the step is too small to reach another double.
    return scaled >= 0x1p55 ? std::optional(x) : std::nullopt;
  }
  double whole = (scaled + 0x1p52) - 0x1p52;
  if (std::abs(whole - scaled) == 0.5) {
    const double error = digits >= 0 ? std::fma(x, power, -scaled) : std::fma(-scaled, power, x);
    if (error != 0) {
      whole = scaled + std::copysign(0.5, error);
    }
  }
  return digits >= 0 ? whole / power : whole * power;
}

std::string_view print(char* text, double x, std::chars_format format, int precision) {
  return {text, std::to_chars(text, text + kTextBytes, x, format, precision).ptr};
}

double parse(std::string_view text) {
  // An overflow leaves the value as it is.
  double value = std::numeric_limits<double>::infinity();
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double roundAsText(double x, int digits) {
  char text[kTextBytes];
  if (digits >= 0) {
    return parse(print(text, x, std::chars_format::fixed, digits));
  }
  const std::string_view whole = print(text, std::trunc(x), std::chars_format::fixed, 0);
  const int kept = static_cast<int>(whole.size()) + digits;
  if (kept > 0) {
    return parse(print(text, x, std::chars_format::scientific, kept - 1));
  }
  // No digit is kept. There are no ties: 5e22 and the larger halves are not doubles.
  if (kept < 0 || whole.front() < '5') {
    return 0;
  }
  text[0] = '1';
  text[1] = 'e';
  return parse({text, std::to_chars(text + 2, text + kTextBytes, -digits).ptr});
}

} // namespace
} // namespace mulga::runtime

using namespace mulga::runtime;

double mulga_round_decimal(Context*, double x, std::int64_t digits) {
  if (!std::isfinite(x) || digits > kMaxDigits) {
    return x;
  }
  if (digits < kMinDigits) {
    return std::copysign(0.0, x);
  }
  const auto places = static_cast<int>(digits);
  const std::optional<double> quick = roundByScaling(std::abs(x), places);
  return std::copysign(quick ? *quick : roundAsText(std::abs(x), places), x);
}
