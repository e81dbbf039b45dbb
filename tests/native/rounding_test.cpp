#include "runtime/rounding.h"

#include <cfloat>
#include <cmath>
#include <cstdio>
#include <gtest/gtest.h>
#include <random>

namespace {

double rounded(double x, std::int64_t digits) {
  return mulga_round_decimal(nullptr, x, digits);
}

TEST(Rounding, TiesAreJudgedOnTheExactValue) {
  EXPECT_EQ(rounded(2.675, 2), 2.67);
  EXPECT_EQ(rounded(0.125, 2), 0.12);
  EXPECT_EQ(rounded(0.375, 2), 0.38);
  EXPECT_EQ(rounded(0.45, 1), 0.5);
  EXPECT_EQ(rounded(-2.5, 0), -2.0);
  EXPECT_EQ(rounded(250.0, -2), 200.0);
  EXPECT_EQ(rounded(250.00000000000003, -2), 300.0);
}

TEST(Rounding, Extremes) {
  EXPECT_TRUE(std::signbit(rounded(-0.001, 1)));
  EXPECT_TRUE(std::isnan(rounded(NAN, 1)));
  EXPECT_EQ(rounded(0.1, INT64_MAX), 0.1);
  EXPECT_EQ(rounded(DBL_MAX, INT64_MIN), 0.0);
  EXPECT_EQ(rounded(DBL_MAX, 323), DBL_MAX);
  EXPECT_EQ(rounded(-DBL_MAX, -308), -INFINITY);
  EXPECT_EQ(rounded(1.4e-323, 323), 1e-323);
  EXPECT_EQ(rounded(6e29, -30), 1e30);
  EXPECT_EQ(rounded(4e29, -30), 0.0);
}

TEST(Rounding, AgreesWithPrintingAndParsing) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): to be repeatable
  for (int trial = 0; trial < 50000; ++trial) {
    const int digits = static_cast<int>(random() % 26);
    const double nearTie = static_cast<double>(random() >> random() % 64) + 0.5;
    const double x = nearTie / std::pow(10.0, digits);
    char text[128];
    std::snprintf(text, sizeof text, "%.*f", digits, x);
    ASSERT_EQ(rounded(x, digits), std::strtod(text, nullptr)) << text;
  }
}

} // namespace
