// A module that one GPU has loaded, and the kernel in it.
#pragma once

#include "cuda/driver_device.h"

namespace mulga::cuda {

class DriverFunction {
public:
  /// `image` is PTX, or machine code if nothing is linked with it. The GPU must be current.
  DriverFunction(DriverDevice& gpu, const std::string& image, const std::string& name,
                 const LoadOptions& options, bool isCooperative);
  DriverFunction(const DriverFunction&) = delete;
  DriverFunction& operator=(const DriverFunction&) = delete;
  ~DriverFunction();

  /// Takes the address of each parameter's value.
  void launch(const LaunchShape& shape, void** parameters);

  [[nodiscard]] const KernelLimits& limits() const { return limits_; }
  std::int64_t bestBlockSize(std::int64_t sharedBytes);
  std::int64_t mostResidentBlocks(std::int64_t threads, std::int64_t sharedBytes);
  /// The device address and size of a variable of the module. Empty if there is none.
  [[nodiscard]] std::span<std::byte> findGlobal(const std::string& name) const;

private:
  void prepare(const std::string& name, const LoadOptions& options);
  /// A kernel has to ask for more than 48 KB.
  void allowSharedBytes(std::int64_t dynamicBytes);

  DriverDevice& gpu_;
  Handle module_ = 0;
  Handle function_ = 0;
  KernelLimits limits_;
  std::atomic<std::int64_t> allowedDynamicBytes_ = 0;
};

} // namespace mulga::cuda
