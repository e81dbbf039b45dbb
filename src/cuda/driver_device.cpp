#include "cuda/driver_device.h"

#include "cuda/driver_kernel.h"

#include <algorithm>

namespace mulga::cuda {
namespace {

constexpr int kOldestCapability = 60;
constexpr unsigned kMapsToDevice = 2;
constexpr unsigned kDisablesTiming = 2;

// Cleaning up waits for the device, so it is put off until there is this much to do.
constexpr std::size_t kMostGarbage = 64;
constexpr std::int64_t kMostGarbageBytes = std::int64_t{256} << 20;

DriverDevice& gpuAt(std::size_t index) {
  return static_cast<DriverDevice&>(*platform().devices[index]);
}

/// Makes a context current for a while.
class ContextScope {
public:
  explicit ContextScope(Handle context) : calls_(driver()) {
    calls_.getContext(&previous_);
    calls_.setContext(context);
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() { calls_.setContext.unchecked(previous_); }

private:
  const Driver& calls_;
  Handle previous_ = 0;
};

bool isDone(const DriverCall<int(Handle)>& query, Handle handle) {
  const int result = query.unchecked(handle);
  if (result != kNotReady) {
    query.check(result);
  }
  return result == kSuccess;
}

void* allocateNow(MemoryKind kind, std::size_t bytes, unsigned flags) {
  void* memory = nullptr;
  switch (kind) {
  case MemoryKind::Device: driver().allocate(&memory, bytes); break;
  case MemoryKind::Managed: driver().allocateManaged(&memory, bytes, flags); break;
  case MemoryKind::Pinned: driver().allocateOnHost(&memory, bytes, flags); break;
  case MemoryKind::Mapped: driver().allocateOnHost(&memory, bytes, flags | kMapsToDevice); break;
  }
  return memory;
}

/// Another library has made a context current.
DriverDevice& adopt(Handle context) {
  int handle = 0;
  driver().contextDevice(&handle);
  for (std::size_t index = 0; index < platform().devices.size(); ++index) {
    if (DriverDevice& gpu = gpuAt(index); gpu.handle() == handle && gpu.context() == context) {
      return gpu;
    }
  }
  throw Error(Error::Kind::Misuse,
              "the current CUDA context is not a device's primary one, which Mulga needs: have "
              "the library that made it use the primary context, or call cuda.select_device");
}

} // namespace

DriverDevice::DriverDevice(int ordinal) : ordinal_(ordinal) {
  driver().deviceAt(&handle_, ordinal);
  capability_ = static_cast<int>((10 * attribute(kCapabilityMajor)) + attribute(kCapabilityMinor));
}

std::string DriverDevice::name() {
  std::array<char, 256> text{};
  driver().deviceName(text.data(), static_cast<int>(text.size() - 1), handle_);
  return text.data();
}

std::string DriverDevice::uuid() {
  std::string bytes(16, '\0');
  const auto read = driver().deviceUuid;
  return read != nullptr && read(bytes.data(), handle_) == kSuccess ? bytes : "";
}

std::int64_t DriverDevice::attribute(int which) {
  int value = 0;
  const int result = driver().deviceAttribute.unchecked(&value, which, handle_);
  if (result == kInvalidValue) {
    return -1;
  }
  driver().deviceAttribute.check(result);
  return value;
}

Handle DriverDevice::context() {
  if (context_ == 0) {
    if (capability_ < kOldestCapability) {
      throw Error(Error::Kind::Unsupported,
                  "GPU " + std::to_string(ordinal_) + " is older than compute capability 6.0");
    }
    // Threads that race here get the same context.
    Handle retained = 0;
    driver().retainContext(&retained, handle_);
    context_ = retained;
  }
  return context_;
}

std::uintptr_t DriverDevice::select() {
  driver().setContext(context());
  return context_;
}

void DriverDevice::deselect() {
  driver().setContext(Handle{0});
}

MemoryInfo DriverDevice::memoryInfo() {
  cleanUpIfDue(true);
  std::size_t free = 0;
  std::size_t total = 0;
  driver().memoryInfo(&free, &total);
  return {.free = static_cast<std::int64_t>(free), .total = static_cast<std::int64_t>(total)};
}

void DriverDevice::synchronize() {
  driver().synchronize();
  cleanUpIfDue(true);
}

void* DriverDevice::allocate(MemoryKind kind, std::int64_t bytes, unsigned flags) {
  cleanUpIfDue(false);
  // The driver refuses to allocate nothing.
  const std::size_t size = std::max<std::int64_t>(bytes, 1);
  try {
    return allocateNow(kind, size, flags);
  } catch (const Error& error) {
    if (error.code != kOutOfMemory) {
      throw;
    }
  }
  cleanUp();
  return allocateNow(kind, size, flags);
}

void DriverDevice::free(MemoryKind kind, void* memory, std::int64_t bytes) noexcept {
  const bool isOnHost = kind == MemoryKind::Pinned || kind == MemoryKind::Mapped;
  discard({isOnHost ? Garbage::Kind::HostMemory : Garbage::Kind::Memory,
           reinterpret_cast<Handle>(memory)},
          bytes);
}

void DriverDevice::discard(Garbage garbage, std::int64_t bytes) noexcept {
  if (!isForkedChild()) {
    const std::scoped_lock lock(mutex_);
    garbage_.push_back(garbage);
    garbageBytes_ += bytes;
  }
}

void DriverDevice::cleanUpIfDue(bool isIdle) {
  if (deferrals_ > 0 || !mayCallDriver()) {
    return;
  }
  std::unique_lock lock(mutex_);
  if (isIdle || garbage_.size() >= kMostGarbage || garbageBytes_ >= kMostGarbageBytes) {
    lock.unlock();
    cleanUp();
  }
}

void DriverDevice::cleanUp() {
  const Driver& calls = driver();
  std::vector<Garbage> taken;
  {
    const std::scoped_lock lock(mutex_);
    taken.swap(garbage_);
    garbageBytes_ = 0;
  }
  if (taken.empty()) {
    return;
  }
  const ContextScope scope(context());
  calls.synchronize();
  for (const auto [kind, handle] : taken) {
    switch (kind) {
    case Garbage::Kind::Memory: calls.free(reinterpret_cast<void*>(handle)); break;
    case Garbage::Kind::HostMemory: calls.freeOnHost(reinterpret_cast<void*>(handle)); break;
    case Garbage::Kind::Stream: calls.destroyStream(handle); break;
    case Garbage::Kind::Event: calls.destroyEvent(handle); break;
    case Garbage::Kind::Module: calls.unloadModule(handle); break;
    }
  }
}

void DriverDevice::pin(void* memory, std::int64_t bytes, bool isMapped) {
  driver().pin(memory, bytes, isMapped ? kMapsToDevice : 0);
}

void DriverDevice::unpin(void* memory) {
  const ContextScope scope(context());
  driver().synchronize();
  driver().unpin(memory);
}

void* DriverDevice::mappedAddress(void* memory) {
  void* address = nullptr;
  driver().mappedAddress(&address, memory, 0);
  return address;
}

void DriverDevice::copy(Direction direction, void* to, const void* from, std::int64_t bytes,
                        Stream stream) {
  const Driver& calls = driver();
  const bool goesToHost = direction == Direction::ToHost;
  if (direction == Direction::WithinDevice) {
    calls.queueCopyWithin(to, from, bytes, stream);
  } else if (stream != 0) {
    (goesToHost ? calls.queueCopyToHost : calls.queueCopyToDevice)(to, from, bytes, stream);
  } else {
    (goesToHost ? calls.copyToHost : calls.copyToDevice)(to, from, bytes);
  }
}

Stream DriverDevice::createStream() {
  cleanUpIfDue(false);
  // A blocking stream, as Numba's are: it keeps its order with the default one.
  Stream stream = 0;
  driver().createStream(&stream, 0);
  return stream;
}

void DriverDevice::destroyStream(Stream stream) noexcept {
  discard({Garbage::Kind::Stream, stream}, 0);
}

void DriverDevice::synchronizeStream(Stream stream) {
  driver().synchronizeStream(stream);
}

bool DriverDevice::isStreamDone(Stream stream) {
  return isDone(driver().queryStream, stream);
}

void DriverDevice::waitForEvent(Stream stream, Event event) {
  driver().waitForEvent(stream, event, 0);
}

void DriverDevice::addCallback(Stream stream, std::function<void()> callback) {
  using Callback = std::function<void()>;
  auto owned = std::make_unique<Callback>(std::move(callback));
  const auto run = [](void* pointer) {
    const CallbackScope scope;
    (*std::unique_ptr<Callback>(static_cast<Callback*>(pointer)))();
  };
  driver().queueCallback(stream, +run, owned.get());
  std::ignore = owned.release();
}

Event DriverDevice::createEvent(bool isTimed) {
  Event event = 0;
  driver().createEvent(&event, isTimed ? 0 : kDisablesTiming);
  return event;
}

void DriverDevice::destroyEvent(Event event) noexcept {
  // Streams are ordered through short-lived events, which must not cause waits. This call has none.
  Handle current = 0;
  if (mayCallDriver() && driver().getContext.unchecked(&current) == kSuccess &&
      hasContext(current)) {
    driver().destroyEvent.unchecked(event);
  } else {
    discard({Garbage::Kind::Event, event}, 0);
  }
}

void DriverDevice::recordEvent(Event event, Stream stream) {
  driver().recordEvent(event, stream);
}

void DriverDevice::synchronizeEvent(Event event) {
  driver().synchronizeEvent(event);
}

bool DriverDevice::isEventDone(Event event) {
  return isDone(driver().queryEvent, event);
}

double DriverDevice::millisecondsBetween(Event start, Event end) {
  float milliseconds = 0;
  driver().elapsedTime(&milliseconds, start, end);
  return milliseconds;
}

std::unique_ptr<Kernel> DriverDevice::load(const ir::Module& module, const KernelNeeds& needs,
                                           const LoadOptions& options) {
  return loadDriverKernel(module, needs, options);
}

void DriverDevice::unloadModule(Handle module) noexcept {
  discard({Garbage::Kind::Module, module}, 0);
}

std::vector<Device*> openGpus() {
  openDriver();
  int count = 0;
  driver().deviceCount(&count);
  std::vector<Device*> gpus;
  bool isAnyUsable = false;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    auto* gpu = new DriverDevice(ordinal);
    gpus.push_back(gpu);
    isAnyUsable |= gpu->capability() >= kOldestCapability;
  }
  if (!isAnyUsable) {
    throw Error(Error::Kind::Unsupported, count == 0
                                              ? "NVIDIA's driver found no GPU"
                                              : "no GPU has compute capability 6.0 or later");
  }
  return gpus;
}

DriverDevice& currentGpu() {
  const std::size_t count = platform().devices.size();
  Handle current = 0;
  driver().getContext(&current);
  if (current == 0) {
    std::size_t first = 0;
    while (gpuAt(first).capability() < kOldestCapability) {
      ++first;
    }
    gpuAt(first).select();
    return gpuAt(first);
  }
  for (std::size_t index = 0; index < count; ++index) {
    if (gpuAt(index).hasContext(current)) {
      return gpuAt(index);
    }
  }
  return adopt(current);
}

} // namespace mulga::cuda
