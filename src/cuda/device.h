// Somewhere that kernels run. Arrays and launches go through this interface alone.
#pragma once

#include "cuda/kernel.h"
#include "passes/pipeline.h"

namespace mulga::cuda {

using Event = std::uintptr_t;

enum class MemoryKind : std::uint8_t { Device, Pinned, Mapped, Managed };
enum class Direction : std::uint8_t { ToDevice, ToHost, WithinDevice };

/// The driver's numbers for the attributes that we read ourselves.
enum DeviceAttribute : std::uint8_t {
  kSharedBytesPerBlock = 8,
  kMultiprocessors = 16,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kSharedBytesOnRequest = 97,
};

struct MemoryInfo {
  std::int64_t free = 0;
  std::int64_t total = 0;
};

/// None of these needs the GIL, and the caller must not hold it: any may wait for a stream, whose
/// callbacks need it. They throw `Error` or `std::bad_alloc`.
///
/// The first four, and those that give something up, work on any device. The others are for the
/// calling thread's.
class Device {
public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual int ordinal() const = 0;
  virtual std::string name() = 0;
  /// 16 bytes, or none.
  virtual std::string uuid() = 0;
  /// Takes a `CUdevice_attribute`. Gives -1 if the device has no such attribute.
  virtual std::int64_t attribute(int which) = 0;

  /// Makes this the calling thread's device, and gives the handle of its context.
  virtual std::uintptr_t select() = 0;
  /// Leaves the calling thread with no device.
  virtual void deselect() = 0;
  virtual MemoryInfo memoryInfo() = 0;
  /// Waits for all the work that has been started.
  virtual void synchronize() = 0;

  /// `flags` are the driver's, for pinned, mapped and managed memory.
  virtual void* allocate(MemoryKind kind, std::int64_t bytes, unsigned flags) = 0;
  /// The memory goes once the work that has been started has ended. Never waits.
  virtual void free(MemoryKind kind, void* memory, std::int64_t bytes) noexcept = 0;
  /// Really gives up what has been freed or destroyed so far.
  virtual void cleanUp() = 0;
  /// While more calls have added 1 than -1, only `cleanUp` and a lack of memory clean up.
  virtual void deferCleanup(int step) = 0;
  virtual void pin(void* memory, std::int64_t bytes, bool isMapped) = 0;
  virtual void unpin(void* memory) = 0;
  /// Where kernels find mapped memory.
  virtual void* mappedAddress(void* memory) = 0;
  /// The two ranges must not overlap. On stream 0, the host's memory is done with on return.
  virtual void copy(Direction direction, void* to, const void* from, std::int64_t bytes,
                    Stream stream) = 0;

  virtual Stream createStream() = 0;
  virtual void destroyStream(Stream stream) noexcept = 0;
  virtual void synchronizeStream(Stream stream) = 0;
  virtual bool isStreamDone(Stream stream) = 0;
  virtual void waitForEvent(Stream stream, Event event) = 0;
  /// `callback` runs on any thread, after the stream's work so far. It must not throw.
  virtual void addCallback(Stream stream, std::function<void()> callback) = 0;

  virtual Event createEvent(bool isTimed) = 0;
  virtual void destroyEvent(Event event) noexcept = 0;
  virtual void recordEvent(Event event, Stream stream) = 0;
  virtual void synchronizeEvent(Event event) = 0;
  virtual bool isEventDone(Event event) = 0;
  virtual double millisecondsBetween(Event start, Event end) = 0;

  /// What `load` needs a module to be optimised for.
  [[nodiscard]] virtual passes::Target target() const = 0;
  /// The options and the module's sites and blobs must outlive the kernel.
  virtual std::unique_ptr<Kernel> load(const ir::Module& module, const KernelNeeds& needs,
                                       const LoadOptions& options) = 0;
};

/// The devices of this process: the GPUs, or else the CPU alone.
struct Platform {
  std::vector<Device*> devices;
  bool isGpu = false;
  /// Why there is no GPU, if `MULGA_CUDA_DEVICE` would have allowed one.
  std::string whyNoGpu;
};

/// Chosen on first need, by `MULGA_CUDA_DEVICE`. Throws if that asks for a GPU that isn't there.
const Platform& platform();

/// The calling thread's device. On a GPU, this makes sure that its context is current.
Device& currentDevice();

/// Never destroyed, since arrays may be freed while the process exits.
Device& cpuDevice();

} // namespace mulga::cuda
