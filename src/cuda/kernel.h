// A kernel that a device has loaded, and what its launches take.
#pragma once

#include "ir/function.h"
#include "runtime/context.h"

#include <array>
#include <functional>
#include <span>
#include <stdexcept>

namespace mulga::cuda {

using Sizes = std::array<std::int64_t, 3>;

/// The driver's handle. 0 and 1 are the legacy default stream, and 2 is each thread's own.
using Stream = std::uintptr_t;

struct LaunchShape {
  Sizes grid{1, 1, 1};
  Sizes block{1, 1, 1};
  std::int64_t sharedBytes = 0;
  Stream stream = 0;

  [[nodiscard]] std::int64_t blocks() const { return grid[0] * grid[1] * grid[2]; }
  [[nodiscard]] std::int64_t threads() const { return block[0] * block[1] * block[2]; }
};

/// What a kernel asks of a device. The CPU's passes leave no trace of these.
struct KernelNeeds {
  std::int64_t staticSharedBytes = 0;
  bool isCooperative = false;
  /// From `launch_bounds`, or 0.
  int mostThreads = 0;
};

/// Takes a module that is linked, but not optimised.
KernelNeeds findNeeds(const ir::Module& linked);

/// What a loaded kernel needs and allows.
struct KernelLimits {
  std::int64_t mostThreads = 1024;
  std::int64_t staticSharedBytes = 0;
  std::int64_t constantBytes = 0;
  std::int64_t localBytes = 0;
  std::int64_t registers = 0;
  /// Static and dynamic together.
  std::int64_t mostSharedBytes = 0;
  /// Whether it has a barrier for the whole grid, so that all its blocks must run at once.
  bool isCooperative = false;
};

/// These three throw `std::invalid_argument`. The first holds a shape to what every NVIDIA GPU
/// accepts, on the CPU too, so that a program that runs on one device runs on the other.
void checkShape(const LaunchShape& shape);
void checkFits(const LaunchShape& shape, const KernelLimits& limits);
void checkResident(const LaunchShape& shape, std::int64_t mostBlocks);

/// A file for the driver's linker.
struct LinkInput {
  /// A `CUjitInputType`.
  int kind = 0;
  std::string name;
  std::string bytes;
};

struct LoadOptions {
  bool usesCache = true;
  /// 0 leaves the choice to the driver.
  int mostRegisters = 0;
  /// The percentage of the L1 cache to use as shared memory. -1 leaves the choice to the driver.
  int sharedCarveout = -1;
  /// The path, or an empty string.
  std::function<std::string()> findLibdevice;
  /// What must be linked with this PTX, for this compute capability. May be empty.
  std::function<std::vector<LinkInput>(const std::string& ptx, int capability)> findLinked;
};

/// A failure that is no fault of the compiler.
struct Error : std::runtime_error {
  enum class Kind : std::uint8_t { Call, Unsupported, Misuse, NeedsLibdevice };

  Error(Kind kind, const std::string& message, int code = 0)
      : std::runtime_error(message), kind(kind), code(code) {}

  Kind kind;
  /// For `Call`, the driver's `CUresult`.
  int code;
};

/// Each function acts on the calling thread's device. None needs the GIL, and any may wait.
class Kernel {
public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  /// Takes one word for each parameter. Reports the kernel's errors as compiled host code does, and
  /// throws if it cannot start.
  virtual runtime::Status launch(runtime::Context& context, const LaunchShape& shape,
                                 std::span<const runtime::Word> arguments) = 0;

  virtual const KernelLimits& limits() = 0;
  /// The number of threads in a block that keeps the device busiest.
  virtual std::int64_t bestBlockSize(std::int64_t sharedBytes) = 0;
  /// How many blocks of this size can run at once.
  virtual std::int64_t mostResidentBlocks(std::int64_t threads, std::int64_t sharedBytes) = 0;
};

} // namespace mulga::cuda
