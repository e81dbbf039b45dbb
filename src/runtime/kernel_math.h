// The parts of libdevice that the CPU device cannot put together from C's maths library and plain
// arithmetic. Kernels on that device may call the functions that have this prefix.
#pragma once

#include "runtime/context.h"

extern "C" {
double mulga_kernel_math_jn(mulga::runtime::Context* context, std::int64_t order, double x);
double mulga_kernel_math_yn(mulga::runtime::Context* context, std::int64_t order, double x);
/// The modified Bessel function of order 0 or 1.
double mulga_kernel_math_in(mulga::runtime::Context* context, std::int64_t order, double x);
double mulga_kernel_math_erfinv(mulga::runtime::Context* context, double y);
double mulga_kernel_math_erfcinv(mulga::runtime::Context* context, double y);
double mulga_kernel_math_erfcx(mulga::runtime::Context* context, double x);
/// One operation that rounds toward zero, down or up, by `way`: 'z', 'd' or 'u'. `operation` is
/// '*',
/// '/', 's' for a square root, 'd' for a fused multiply-add, or 'f' for one in float32.
double mulga_kernel_math_directed(mulga::runtime::Context* context, std::int64_t operation,
                                  std::int64_t way, double x, double y, double z);
}
