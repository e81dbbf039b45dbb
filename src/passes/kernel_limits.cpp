#include "passes/kernel_passes.h"

#include "ir/linked_calls.h"

namespace mulga::passes {
namespace {

using namespace ir;

constexpr const char* kOnHost = "do it on the host, and pass the result as an argument";

void checkInstr(const Instr& instr, bool runsOnCpu, bool isRecursive) {
  const auto refuse = [&](const std::string& message, const char* hint) {
    throw KernelRefusal(message, hint, instr.location);
  };
  switch (instr.op) {
  case Op::Allocate:
  case Op::Reuse:
    refuse("a kernel cannot allocate an array, unless it is small and its size is a constant",
           "use cuda.local.array, or pass an array as an argument");
    break;
  case Op::Try:
  case Op::ErrorTask:
    refuse("a kernel cannot catch an exception", "test for the condition with `if`");
    break;
  case Op::Launch:
    refuse("a kernel cannot run this operation on whole arrays, which may overlap",
           "write a loop over the elements");
    break;
  case Op::Runtime:
    if (runsOnCpu && instr.detail->name.starts_with("mulga_kernel_math_")) {
      break;
    }
    [[fallthrough]];
  case Op::Foreign:
  case Op::Interpret:
  case Op::Random:
  case Op::ThreadId: refuse("this function is not available in a kernel", kOnHost); break;
  case Op::GpuCall:
    if (runsOnCpu) {
      refuse(symbolOf(instr.detail->name) + " is code for a GPU, which the CPU device cannot run",
             "write it as a device function in Python");
    }
    break;
  case Op::Shared:
  case Op::Barrier:
  case Op::Warp:
    if (runsOnCpu && isRecursive) {
      refuse("on the CPU device, a recursive function cannot declare shared memory, or use a "
             "barrier or a warp operation",
             "do it in the kernel, or write the recursion as a loop");
    }
    break;
  default: break;
  }
}

} // namespace

void checkKernel(const Module& module, bool runsOnCpu) {
  for (const Function& fn : module.functions) {
    forEachInstr(
        fn, [&](ValueId id) { checkInstr(fn[id], runsOnCpu, &fn != module.functions.data()); });
  }
}

} // namespace mulga::passes
