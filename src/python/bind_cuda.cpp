// Devices, with their memory, streams and events.
#include "python/bindings.h"
#include "python/devices.h"
#include "python/thread_states.h"

namespace mulga::python {
namespace {

using cuda::Device;
using Address = std::uintptr_t;

void* pointerTo(Address address) {
  return reinterpret_cast<void*>(address);
}

class Allocation {
public:
  Allocation(Device& device, cuda::MemoryKind kind, std::int64_t bytes, unsigned flags)
      : device_(device), kind_(kind), bytes_(bytes),
        memory_(withoutGil([&] { return device.allocate(kind, bytes, flags); })) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { device_.free(kind_, memory_, bytes_); }

  [[nodiscard]] Address address() const { return reinterpret_cast<Address>(memory_); }

private:
  Device& device_;
  cuda::MemoryKind kind_;
  std::int64_t bytes_;
  void* memory_;
};

template <typename Result, typename... Arguments>
auto unlocked(Result (Device::*method)(Arguments...)) {
  return [method](Device& device, Arguments... arguments) {
    return withoutGil([&] { return (device.*method)(arguments...); });
  };
}

void addCallback(Device& device, cuda::Stream stream, nb::handle callback) {
  const auto run = [callback] {
    const HeldGil gil;
    const nb::object owned = nb::steal(callback);
    try {
      owned();
    } catch (nb::python_error& error) {
      error.discard_as_unraisable(owned);
    }
  };
  callback.inc_ref();
  try {
    withoutGil([&] { device.addCallback(stream, run); });
  } catch (const std::exception&) {
    callback.dec_ref();
    throw;
  }
}

void bindMemory(nb::class_<Device>& device) {
  device.def("memory_info", [](Device& self) {
    const cuda::MemoryInfo info = withoutGil([&] { return self.memoryInfo(); });
    return nb::make_tuple(info.free, info.total);
  });
  device.def("allocate", [](Device& self, int kind, std::int64_t bytes, unsigned flags) {
    return new Allocation(self, static_cast<cuda::MemoryKind>(kind), bytes, flags);
  });
  device.def("clean_up", unlocked(&Device::cleanUp));
  device.def("defer_cleanup", &Device::deferCleanup);
  device.def("pin", [](Device& self, Address address, std::int64_t bytes, bool isMapped) {
    withoutGil([&] { self.pin(pointerTo(address), bytes, isMapped); });
  });
  device.def("unpin", [](Device& self, Address address) {
    withoutGil([&] { self.unpin(pointerTo(address)); });
  });
  device.def("mapped_address", [](Device& self, Address address) {
    return reinterpret_cast<Address>(
        withoutGil([&] { return self.mappedAddress(pointerTo(address)); }));
  });
  device.def("copy", [](Device& self, int direction, Address to, Address from, std::int64_t bytes,
                        cuda::Stream stream) {
    withoutGil([&] {
      self.copy(static_cast<cuda::Direction>(direction), pointerTo(to), pointerTo(from), bytes,
                stream);
    });
  });
}

void bindStreams(nb::class_<Device>& device) {
  device.def("create_stream", unlocked(&Device::createStream));
  device.def("destroy_stream", &Device::destroyStream);
  device.def("synchronize_stream", unlocked(&Device::synchronizeStream));
  device.def("is_stream_done", unlocked(&Device::isStreamDone));
  device.def("wait_for_event", unlocked(&Device::waitForEvent));
  device.def("add_callback", addCallback);
  device.def("create_event", unlocked(&Device::createEvent));
  device.def("destroy_event", unlocked(&Device::destroyEvent));
  device.def("record_event", unlocked(&Device::recordEvent));
  device.def("synchronize_event", unlocked(&Device::synchronizeEvent));
  device.def("is_event_done", unlocked(&Device::isEventDone));
  device.def("milliseconds_between", unlocked(&Device::millisecondsBetween));
}

nb::tuple describePlatform() {
  const cuda::Platform& platform = *withoutGil([] { return &cuda::platform(); });
  nb::list devices;
  for (Device* device : platform.devices) {
    devices.append(nb::cast(device, nb::rv_policy::reference));
  }
  return nb::make_tuple(devices, platform.isGpu, platform.whyNoGpu);
}

} // namespace

void bindCudaFunctions(nb::module_& module) {
  nb::class_<Allocation>(module, "Allocation").def_prop_ro("address", &Allocation::address);
  nb::class_<Device> device(module, "Device");
  device.def_prop_ro("ordinal", &Device::ordinal);
  device.def("name", unlocked(&Device::name));
  device.def("uuid", [](Device& self) {
    const std::string bytes = withoutGil([&] { return self.uuid(); });
    return nb::bytes(bytes.data(), bytes.size());
  });
  device.def("attribute", unlocked(&Device::attribute));
  device.def("select", unlocked(&Device::select));
  device.def("deselect", unlocked(&Device::deselect));
  device.def("synchronize", unlocked(&Device::synchronize));
  bindMemory(device);
  bindStreams(device);
  module.def("platform", describePlatform);
  module.def(
      "current_device", [] { return withoutGil([] { return &cuda::currentDevice(); }); },
      nb::rv_policy::reference);
}

} // namespace mulga::python
