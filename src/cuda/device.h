// Somewhere that kernels run. Arrays and launches go through this interface alone.
#pragma once

#include "passes/pipeline.h"
#include "runtime/context.h"

#include <array>
#include <span>

namespace mulga::cuda {

using Sizes = std::array<std::int64_t, 3>;

struct LaunchShape {
  Sizes grid;
  Sizes block;
};

/// Throws `std::invalid_argument` unless every NVIDIA GPU accepts the shape. The CPU device has the
/// same limits, so that a program that runs on one device runs on the other.
void checkShape(const LaunchShape& shape);

class Kernel {
public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  /// Takes one word for each parameter. Reports errors as compiled host code does.
  virtual runtime::Status launch(runtime::Context& context, const LaunchShape& shape,
                                 std::span<const runtime::Word> arguments) = 0;
};

/// None of these needs the GIL.
class Device {
public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Throws `std::bad_alloc`.
  virtual void* allocate(std::int64_t bytes) = 0;
  virtual void free(void* memory) = 0;
  virtual void copyToDevice(void* to, const void* from, std::int64_t bytes) = 0;
  virtual void copyToHost(void* to, const void* from, std::int64_t bytes) = 0;
  /// Waits for all the work that has been started.
  virtual void synchronize() = 0;

  /// What `load` needs a module to be optimised for.
  [[nodiscard]] virtual passes::Target target() const = 0;
  /// The module must outlive the kernel.
  virtual std::unique_ptr<Kernel> load(const ir::Module& module, bool usesCache) = 0;
};

Device& currentDevice();

} // namespace mulga::cuda
