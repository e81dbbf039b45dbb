// One call of a function that is compiled for `target="cuda"`: runs the steps of its host code.
#pragma once

#include "cuda/device.h"
#include "runtime/device_steps.h"

#include <deque>
#include <map>

namespace mulga::cuda {

struct OffloadedKernel {
  std::unique_ptr<Kernel> kernel;
  /// Where the kernel's sites start among the host program's.
  std::int32_t firstSite = 0;
};

/// The device's memory behind an array that such a function has allocated.
struct DeviceBuffer {
  Device* device = nullptr;
  MemoryKind kind = MemoryKind::Device;
  void* address = nullptr;
  std::int64_t bytes = 0;
  /// The number of the call that allocated it.
  std::uint64_t call = 0;
};

/// Takes the owner of a counted buffer, and gives null if that is on the host.
const DeviceBuffer* deviceBufferOf(void* owner);

/// In charge of its thread's steps while it lives. All work goes to the default stream, so memory
/// that one kernel is done with can go to the next without a wait.
class DeviceCall final : public runtime::DeviceStepRunner {
public:
  DeviceCall(Device& device, const std::vector<OffloadedKernel>& kernels);
  DeviceCall(const DeviceCall&) = delete;
  DeviceCall& operator=(const DeviceCall&) = delete;
  ~DeviceCall() override;

  /// Gives `kCancelled` if the device fails.
  runtime::Status run(runtime::Context& context, const runtime::DeviceStep& step,
                      const runtime::Word* words, runtime::Status noMemory) noexcept override;

  /// Waits if the host may go on to read managed memory. Throws what a step has failed with.
  void finish();

private:
  class Launch;

  runtime::Status runStep(runtime::Context& context, const runtime::DeviceStep& step,
                          const runtime::Word* words, runtime::Status noMemory);
  void wait();
  DeviceBuffer take(MemoryKind kind, std::int64_t bytes);
  void give(const DeviceBuffer& buffer) noexcept;
  void freeSpares(std::size_t kept) noexcept;
  void* copyOfConstant(const void* data, std::int64_t bytes);

  friend const DeviceBuffer* deviceBufferOf(void* owner);
  static void destroyOwner(void* owner);

  Device& device_;
  const std::vector<OffloadedKernel>& kernels_;
  runtime::DeviceStepRunner* outer_;
  std::uint64_t number_;
  bool isBusy_ = true;
  bool hasManaged_ = false;
  std::deque<DeviceBuffer> spares_;
  std::map<const void*, DeviceBuffer> constants_;
  std::exception_ptr failure_;
};

} // namespace mulga::cuda
