// What `cuda.jit` asks of a kernel's code, and how a kernel on a GPU reports an error.
#pragma once

#include "ir/function.h"

#include <array>

namespace mulga::ir {

/// How the entry point is called.
enum class GpuAbi : std::uint8_t {
  Kernel,
  /// A device function: `int f(Result* result, arguments...)`, which gives 0 unless it raises.
  Numba,
  /// A device function: `Result f(arguments...)`.
  C,
};

struct KernelOptions {
  /// Bounds are checked, and errors are reported.
  bool debug = false;
  bool optimizes = true;
  bool hasLineInfo = false;
  /// Subnormal float32 values count as zero.
  bool flushesToZero = false;
  // Each is 0 if it is not limited.
  int maxRegisters = 0;
  int maxThreads = 0;
  int minBlocks = 0;
  int maxClusterBlocks = 0;
  GpuAbi abi = GpuAbi::Kernel;
  /// Of a device function.
  std::string symbol;
  /// By position, the parameters whose addresses the code takes to be multiples of a number. The
  /// launch checks that they are.
  std::map<std::size_t, int> alignments;
};

struct SourceLine {
  std::string file;
  int line = 0;
};
using SourceLines = std::map<LocationPtr, SourceLine>;

/// Puts the options at the start of the entry point, as a `gpucall` that generates no code. So they
/// are part of the printed module, which is the key of the cache.
void attachKernelOptions(Module& module, const KernelOptions& options, SourceLines lines = {});
bool holdsKernelOptions(const Instr& instr);
/// These give the defaults if nothing is attached.
KernelOptions kernelOptionsOf(const Module& module);
SourceLines sourceLinesOf(const Module& module);

/// The `gpucall` that gives whether the code runs on a GPU, until `passes::chooseTarget`.
constexpr std::string_view kOnGpu = "on gpu";
/// The `gpucall` that takes a format for `printf`, and its items.
constexpr std::string_view kGpuPrint = "print values";

/// The `imm` of a `check` that fails on valid code. A GPU thread must not just return from it, as
/// if its work were done.
constexpr std::int64_t kTrapsOnGpu = 1;

/// Under `debug`, the first thread that raises fills in this global of the PTX module.
constexpr std::string_view kKernelErrorSymbol = "mulga_error";
struct KernelError {
  /// As `runtime::Status`.
  std::int64_t status = 0;
  std::array<std::int64_t, 3> block{};
  std::array<std::int64_t, 3> thread{};
  std::array<std::uint64_t, 32> payload{};
};

} // namespace mulga::ir
