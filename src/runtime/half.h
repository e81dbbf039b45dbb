// The float16 conversions that LLVM calls where the CPU has no instruction for them.
//
// LLVM passes a half in the low 16 bits of an SSE register. Here that is a `float` with those bits,
// which works with every compiler and with any version of libgcc.
#pragma once

namespace mulga::runtime {

float halfToFloat(float half);
/// These round to nearest, ties to even.
float floatToHalf(float value);
float doubleToHalf(double value);

} // namespace mulga::runtime
