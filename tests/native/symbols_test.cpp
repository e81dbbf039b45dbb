#include "runtime/symbols.h"

#include "runtime/half.h"
#include "runtime/memory.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>

namespace mulga::runtime {
namespace {

float widen(std::uint32_t bits) {
  return halfToFloat(std::bit_cast<float>(bits));
}
std::uint32_t narrow(double value) {
  return std::bit_cast<std::uint32_t>(doubleToHalf(value));
}

TEST(Symbols, FindsKnownNamesOnly) {
  EXPECT_EQ(findSymbol("mulga_allocate"), reinterpret_cast<const void*>(mulga_allocate));
  for (const char* name : {"memset", "__extendhfsf2", "__truncsfhf2", "__truncdfhf2"}) {
    EXPECT_NE(findSymbol(name), nullptr) << name;
  }
  EXPECT_EQ(findSymbol("mulga_"), nullptr);
}

TEST(Half, SpecialValues) {
  EXPECT_EQ(widen(0xabcd3c00), 1.0F);
  EXPECT_EQ(widen(0x0001), 0x1p-24F);
  EXPECT_EQ(widen(0xfc00), -INFINITY);
  EXPECT_TRUE(std::isnan(widen(narrow(NAN))));
  EXPECT_EQ(narrow(65519.99), 0x7bffU);
  EXPECT_EQ(narrow(65520.0), 0x7c00U);
  EXPECT_EQ(narrow(-1e-30), 0x8000U);
}

TEST(Half, EveryValueRoundsToNearestWithTiesToEven) {
  for (std::uint32_t bits = 0; bits < 0x7bff; ++bits) {
    const double middle = (double{widen(bits)} + widen(bits + 1)) / 2;
    ASSERT_EQ(narrow(widen(bits)), bits);
    ASSERT_EQ(narrow(std::nextafter(middle, 0.0)), bits);
    ASSERT_EQ(narrow(middle), bits + bits % 2);
    ASSERT_EQ(narrow(std::nextafter(middle, 1e9)), bits + 1);
  }
}

} // namespace
} // namespace mulga::runtime
