#include "runtime/cold_calls.h"

// GCC has no attribute for this convention. Seven pushes also leave the stack aligned for the call.
asm(R"(
  .macro mulga_cold_call name, target
    .pushsection .text
    .globl \name
    .hidden \name
    .type \name, @function
  \name:
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10
      pushq %\register
    .endr
    call \target@PLT
    .irp register, r10, r9, r8, rdi, rsi, rdx, rcx
      popq %\register
    .endr
    ret
    .size \name, . - \name
    .popsection
  .endm

  mulga_cold_call mulga_cold_poll, mulga_poll
  mulga_cold_call mulga_cold_random_refill, mulga_random_refill
)");
