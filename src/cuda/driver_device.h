// A GPU, reached through its primary context, which CuPy and PyTorch use too.
#pragma once

#include "cuda/device.h"
#include "cuda/driver.h"

#include <mutex>

namespace mulga::cuda {

class DriverDevice final : public Device {
public:
  explicit DriverDevice(int ordinal);

  [[nodiscard]] int ordinal() const override { return ordinal_; }
  std::string name() override;
  std::string uuid() override;
  std::int64_t attribute(int which) override;

  std::uintptr_t select() override;
  void deselect() override;
  MemoryInfo memoryInfo() override;
  void synchronize() override;

  void* allocate(MemoryKind kind, std::int64_t bytes, unsigned flags) override;
  void free(MemoryKind kind, void* memory, std::int64_t bytes) noexcept override;
  void cleanUp() override;
  void deferCleanup(int step) override { deferrals_ += step; }
  void pin(void* memory, std::int64_t bytes, bool isMapped) override;
  void unpin(void* memory) override;
  void* mappedAddress(void* memory) override;
  void copy(Direction direction, void* to, const void* from, std::int64_t bytes,
            Stream stream) override;

  Stream createStream() override;
  void destroyStream(Stream stream) noexcept override;
  void synchronizeStream(Stream stream) override;
  bool isStreamDone(Stream stream) override;
  void waitForEvent(Stream stream, Event event) override;
  void addCallback(Stream stream, std::function<void()> callback) override;

  Event createEvent(bool isTimed) override;
  void destroyEvent(Event event) noexcept override;
  void recordEvent(Event event, Stream stream) override;
  void synchronizeEvent(Event event) override;
  bool isEventDone(Event event) override;
  double millisecondsBetween(Event start, Event end) override;

  [[nodiscard]] passes::Target target() const override { return passes::Target::GpuKernel; }
  std::unique_ptr<Kernel> load(const ir::Module& module, const KernelNeeds& needs,
                               const LoadOptions& options) override;

  /// 75 for sm_75.
  [[nodiscard]] int capability() const { return capability_; }
  [[nodiscard]] int handle() const { return handle_; }
  /// The primary context, which is retained on first need and never released.
  Handle context();
  [[nodiscard]] bool hasContext(Handle context) const { return context_ == context; }
  void unloadModule(Handle module) noexcept;

private:
  /// Something that has been given up. Python's collector does that on any thread, at any time and
  /// holding the GIL, while freeing waits for the device. So it is only noted, and a later call
  /// frees it. What is left when the process ends goes with it.
  struct Garbage {
    enum class Kind : std::uint8_t { Memory, HostMemory, Stream, Event, Module };

    Kind kind;
    Handle handle;
  };

  void discard(Garbage garbage, std::int64_t bytes) noexcept;
  /// For the calls that make something. Those that have just waited can clean up for less.
  void cleanUpIfDue(bool isIdle);

  int ordinal_;
  int handle_ = 0;
  int capability_ = 0;
  std::atomic<Handle> context_ = 0;
  std::atomic<int> deferrals_ = 0;
  std::mutex mutex_;
  std::vector<Garbage> garbage_;
  std::int64_t garbageBytes_ = 0;
};

/// Opens the driver. Throws an `Error` that says why, if no GPU can be used.
std::vector<Device*> openGpus();

/// The GPU whose context is current, or else the first, whose context then is.
DriverDevice& currentGpu();

} // namespace mulga::cuda
