// The CPU as a device. Its memory is the host's, and all work is over when the call that starts it
// returns, so every stream is the default one and an event is only a time.
#include "cuda/cpu_kernel.h"
#include "cuda/device.h"
#include "runtime/memory.h"
#include "runtime/parallel.h"

#include <chrono>
#include <cstring>
#include <unistd.h>

namespace mulga::cuda {
namespace {

using Clock = std::chrono::steady_clock;

/// The limits that launches are held to, by the driver's numbers, and the features of sm_75.
constexpr auto kAttributes = std::to_array<std::pair<int, std::int64_t>>({
    {1, 1024},       // threads in a block
    {2, 1024},       // a block's x
    {3, 1024},       // y
    {4, 64},         // z
    {5, 0x7fffffff}, // a grid's x
    {6, 65535},      // y
    {7, 65535},      // z
    {kSharedBytesPerBlock, 49152},
    {9, 65536}, // constant memory
    {10, 32},   // the size of a warp
    {18, 1},    // integrated
    {19, 1},    // maps host memory
    {39, 1024}, // threads on a multiprocessor
    {41, 1},    // unified addressing
    {kCapabilityMajor, 7},
    {kCapabilityMinor, 5},
    {83, 1}, // managed memory
    {95, 1}, // cooperative launches
    {kSharedBytesOnRequest, kMostSharedBytesOnCpu},
});

Clock::time_point& timeOf(Event event) {
  return *reinterpret_cast<Clock::time_point*>(event);
}

class CpuDevice final : public Device {
public:
  [[nodiscard]] int ordinal() const override { return 0; }
  std::string name() override { return "CPU"; }
  std::string uuid() override { return {}; }
  std::int64_t attribute(int which) override {
    for (const auto& [number, value] : kAttributes) {
      if (number == which) {
        return value;
      }
    }
    return which == kMultiprocessors ? runtime::threadLimit() : -1;
  }

  std::uintptr_t select() override { return 0; }
  void deselect() override {}
  MemoryInfo memoryInfo() override {
    const std::int64_t page = sysconf(_SC_PAGESIZE);
    return {.free = sysconf(_SC_AVPHYS_PAGES) * page, .total = sysconf(_SC_PHYS_PAGES) * page};
  }
  void synchronize() override {}

  void* allocate(MemoryKind /*kind*/, std::int64_t bytes, unsigned /*flags*/) override {
    void* memory = mulga_allocate(bytes, 0);
    if (memory == nullptr) {
      throw std::bad_alloc();
    }
    return memory;
  }
  void free(MemoryKind /*kind*/, void* memory, std::int64_t /*bytes*/) noexcept override {
    mulga_release(memory);
  }
  void cleanUp() override {}
  void deferCleanup(int /*step*/) override {}
  void pin(void* /*memory*/, std::int64_t /*bytes*/, bool /*isMapped*/) override {}
  void unpin(void* /*memory*/) override {}
  void* mappedAddress(void* memory) override { return memory; }
  void copy(Direction /*direction*/, void* to, const void* from, std::int64_t bytes,
            Stream /*stream*/) override {
    std::memmove(to, from, bytes);
  }

  Stream createStream() override { return 0; }
  void destroyStream(Stream /*stream*/) noexcept override {}
  void synchronizeStream(Stream /*stream*/) override {}
  bool isStreamDone(Stream /*stream*/) override { return true; }
  void waitForEvent(Stream /*stream*/, Event /*event*/) override {}
  void addCallback(Stream /*stream*/, std::function<void()> callback) override { callback(); }

  Event createEvent(bool /*isTimed*/) override {
    return reinterpret_cast<Event>(new Clock::time_point);
  }
  void destroyEvent(Event event) noexcept override { delete &timeOf(event); }
  void recordEvent(Event event, Stream /*stream*/) override { timeOf(event) = Clock::now(); }
  void synchronizeEvent(Event /*event*/) override {}
  bool isEventDone(Event /*event*/) override { return true; }
  double millisecondsBetween(Event start, Event end) override {
    return std::chrono::duration<double, std::milli>(timeOf(end) - timeOf(start)).count();
  }

  [[nodiscard]] passes::Target target() const override { return passes::Target::CpuKernel; }
  std::unique_ptr<Kernel> load(const ir::Module& module, const KernelNeeds& needs,
                               const LoadOptions& options) override {
    return loadCpuKernel(module, needs, options);
  }
};

} // namespace

Device& cpuDevice() {
  static Device* const device = new CpuDevice;
  return *device;
}

} // namespace mulga::cuda
