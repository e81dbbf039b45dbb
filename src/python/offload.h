// The GPU's part of a function that is compiled for `target="cuda"`.
#pragma once

#include "cuda/device_call.h"
#include "passes/offload.h"
#include "python/dispatcher.h"

namespace mulga::python {

struct DevicePart {
  std::vector<cuda::OffloadedKernel> kernels;
  /// For each argument.
  std::vector<passes::MemoryUse> uses;
};

/// What the passes need to know about the arguments.
passes::Offload describeForOffload(const Dispatcher& dispatcher, const infer::Types& arguments);

/// Loads the kernels on the calling thread's device.
std::shared_ptr<const DevicePart> loadDevicePart(const Dispatcher& dispatcher,
                                                 const infer::Types& arguments,
                                                 const passes::Offload& offload);

void bindOffloadFunctions(nb::module_& module);

} // namespace mulga::python
