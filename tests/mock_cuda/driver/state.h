// All that the driver knows, and the checks that begin every call.
#pragma once

#include "address_space.h"
#include "driver/tasks.h"
#include "ptx/program.h"

#include <array>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace mock {

constexpr uint64_t kDeviceBytes = uint64_t{2} << 30;

/// A device's primary context. There are no others.
struct Context {
  int device = 0;
  int retained = 0;
  CUresult fault = CUDA_SUCCESS;
  Stream legacy{this, true};
  std::map<std::thread::id, Stream> perThread;
  std::vector<TaskPtr> sinceLegacy; // what the legacy stream's next task waits for
  std::map<const Task*, TaskPtr> pending;

  void checkHealth() const { require(fault == CUDA_SUCCESS, fault, ""); }
};

struct Event {
  Context* context;
  bool timed;
  TaskPtr recorded;
  std::shared_ptr<double> milliseconds;
};

struct Module {
  Context* context;
  std::shared_ptr<ptx::Program> program;
  uint32_t maxRegisters;
  std::map<std::string, CUfunction> kernels;
};

struct Kernel {
  Context* context;
  const ptx::Function* function;
  int registers;
  int target;
  int constantBytes;
  int maxDynamicShared;
  int carveout = -1;
};

struct JitOptions {
  char* errorLog = nullptr;
  size_t errorLogSize = 0;
  uint32_t maxRegisters = 255;
};

struct Link {
  Context* context;
  JitOptions options;
  std::vector<std::string> texts;
  std::string image;
};

/// A value that no other handle has had, and that points at nothing.
uintptr_t newHandle();

template <class Handle, class Object>
class Handles {
public:
  Handle add(Object object) {
    const auto handle = reinterpret_cast<Handle>(newHandle());
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  Object& get(Handle handle) {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), CUDA_ERROR_INVALID_HANDLE, "the handle is not live");
    return found->second;
  }

  Object& inContext(Handle handle, const Context& context) {
    Object& object = get(handle);
    require(object.context == &context, CUDA_ERROR_INVALID_HANDLE,
            "the handle belongs to a context that is not current");
    return object;
  }

  void remove(Handle handle) {
    get(handle);
    objects_.erase(handle);
  }

  void removeAll(const Context& context) {
    std::erase_if(objects_, [&](const auto& entry) { return entry.second.context == &context; });
  }

private:
  std::map<Handle, Object> objects_;
};

struct Driver {
  std::mutex mutex;
  std::condition_variable_any changed; // a callback is wanted, or done
  const int deviceCount = static_cast<int>(setting("MOCK_CUDA_DEVICES", 1));
  const int capability = static_cast<int>(setting("MOCK_CUDA_CC", 75));
  const int version = static_cast<int>(setting("MOCK_CUDA_VERSION", 13000));
  std::map<int, Context> contexts;
  AddressSpace memory;
  Handles<CUstream, Stream> streams;
  Handles<CUevent, Event> events;
  Handles<CUmodule, Module> modules;
  Handles<CUfunction, Kernel> kernels;
  Handles<CUlinkState, Link> links;
  std::map<std::string, int> callCounts;
};

Driver& driver();
void initialize();
void checkDevice(CUdevice device);
int deviceAttribute(CUdevice_attribute attribute);

/// This thread's stack of current contexts.
std::vector<Context*>& contextStack();
/// Throws if there is none, or if a kernel has faulted in it.
Context& currentContext();

void report(const char* where, const Error& error);

/// Runs the body of a driver function with the driver locked, and gives its status.
CUresult driverCall(const char* name, const std::function<void()>& body);

/// Where a result goes.
template <class T>
T& output(T* pointer) {
  require(pointer != nullptr, CUDA_ERROR_INVALID_VALUE, "a pointer for a result is null");
  return *pointer;
}

} // namespace mock
