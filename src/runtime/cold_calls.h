// Entry points for the calls that hot loops rarely make. They keep the general registers, as LLVM's
// `preserve_most` convention asks, so that a loop need not hold its values on the stack for their
// sake. Only compiled code can call them.
#pragma once

extern "C" {
/// `mulga_poll`.
void mulga_cold_poll();
/// `mulga_random_refill`. To compiled code it has a result, which is meaningless.
void mulga_cold_random_refill();
}
