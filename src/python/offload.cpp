#include "python/offload.h"

#include "python/bindings.h"
#include "python/compile.h"
#include "python/devices.h"
#include "python/errors.h"
#include "runtime/memory.h"

#include <algorithm>

namespace mulga::python {
namespace {

bool holdsBytes(const infer::Type& type) {
  return type.is(infer::Kind::Buffer) || type.is(infer::Kind::Text) ||
         std::ranges::any_of(type.items, [](const auto& item) { return holdsBytes(*item); });
}

/// Takes one value for each parameter, with `*args` as a tuple.
const Overload& overloadOf(nb::handle object, const nb::tuple& bound) {
  Dispatcher& dispatcher = requireDispatcher(object);
  if (dispatcher.offloads == Dispatcher::Offloads::Never) {
    throw nb::type_error("expected a function for the GPU");
  }
  const Overload* overload = nullptr;
  translatingErrors(dispatcher.function, [&] {
    if (std::cmp_not_equal(codeOf(dispatcher).parameterCount(), bound.size())) {
      throw nb::type_error("expected one value for each parameter");
    }
    overload =
        &overloadFor(dispatcher, std::span(PySequence_Fast_ITEMS(bound.ptr()), bound.size()));
  });
  return *overload;
}

nb::list memoryUses(nb::handle object, const nb::tuple& bound) {
  const Overload& overload = overloadOf(object, bound);
  nb::list uses;
  for (std::size_t i = 0; i < overload.arguments.size(); ++i) {
    const passes::MemoryUse& use = overload.devicePart->uses[i];
    uses.append(
        nb::make_tuple(use.onDevice, use.onHost, static_cast<bool>(overload.writesArgument[i])));
  }
  return uses;
}

nb::object callWithDevice(nb::handle object, const nb::tuple& given, const nb::tuple& placed) {
  const Overload& overload = overloadOf(object, given);
  // Other code might touch memory that the host cannot.
  if (&overload != &overloadOf(object, placed)) {
    throw std::logic_error("an argument changed its type on the way to the device");
  }
  cuda::DeviceCall call(*withoutGil([] { return &cuda::currentDevice(); }),
                        overload.devicePart->kernels);
  nb::object result = nb::steal(
      runOverload(requireDispatcher(object), overload, PySequence_Fast_ITEMS(placed.ptr())));
  std::optional<nb::python_error> error;
  if (!result) {
    error.emplace();
  }
  withoutGil([&] { call.finish(); });
  if (error) {
    error->restore();
    throw nb::python_error();
  }
  return result;
}

nb::object deviceSpan(nb::handle base) {
  const bool isOurs = std::string_view(Py_TYPE(base.ptr())->tp_name) == "mulga._core.Buffer";
  const cuda::DeviceBuffer* buffer =
      isOurs ? cuda::deviceBufferOf(runtime::ownerOfHostSpace(base.ptr())) : nullptr;
  if (buffer == nullptr) {
    return nb::none();
  }
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(buffer->address), buffer->bytes);
}

} // namespace

passes::Offload describeForOffload(const Dispatcher& dispatcher, const infer::Types& arguments) {
  passes::Offload offload{.argumentsAreApart = dispatcher.offloads == Dispatcher::Offloads::Apart};
  for (const infer::TypeRef& type : arguments) {
    offload.isMovable.insert(offload.isMovable.end(), type->leaves.size(), !holdsBytes(*type));
  }
  return offload;
}

std::shared_ptr<const DevicePart> loadDevicePart(const Dispatcher& dispatcher,
                                                 const infer::Types& arguments,
                                                 const passes::Offload& offload) {
  auto part = std::make_shared<DevicePart>();
  for (const passes::OffloadedKernel& kernel : offload.kernels) {
    part->kernels.push_back(
        {loadKernel(kernel.module, {}, dispatcher.loadOptions), kernel.firstSite});
  }
  auto leaf = offload.parameters.begin();
  for (const infer::TypeRef& type : arguments) {
    const auto end = leaf + std::ssize(type->leaves);
    part->uses.push_back({std::ranges::any_of(leaf, end, &passes::MemoryUse::onDevice),
                          std::ranges::any_of(leaf, end, &passes::MemoryUse::onHost)});
    leaf = end;
  }
  return part;
}

void bindOffloadFunctions(nb::module_& module) {
  module.def("configure_offload", [](nb::handle object, bool argumentsAreApart) {
    requireDispatcher(object).offloads =
        argumentsAreApart ? Dispatcher::Offloads::Apart : Dispatcher::Offloads::Overlapping;
  });
  module.def("memory_uses", memoryUses);
  module.def("call_with_device", callWithDevice);
  module.def("device_span", deviceSpan, nb::arg().none());
}

} // namespace mulga::python
