// Calls into a CUDA device from a thread that holds the GIL.
#pragma once

#include "cuda/device.h"
#include "python/api.h"

#include <optional>

namespace mulga::python {

/// The classes of `mulga.cuda`. Null until that is imported.
struct DeviceTypes {
  PyTypeObject* array = nullptr;
  /// A subclass of ndarray whose data pointer is a device address.
  PyTypeObject* view = nullptr;
};

DeviceTypes& deviceTypes();

/// Lets other threads run meanwhile. Throws a `cuda::Error` as its Python exception.
void runWithoutGil(void (*run)(void*), void* work);

template <typename Work>
auto withoutGil(Work work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    runWithoutGil([](void* pointer) { (*static_cast<Work*>(pointer))(); }, &work);
  } else {
    std::optional<decltype(work())> result;
    withoutGil([&] { result.emplace(work()); });
    return std::move(*result); // NOLINT(bugprone-unchecked-optional-access)
  }
}

/// What kernels must be optimised for.
passes::Target kernelTarget();

/// On the calling thread's device.
std::unique_ptr<cuda::Kernel> loadKernel(const ir::Module& module, const cuda::KernelNeeds& needs,
                                         const cuda::LoadOptions& options);

} // namespace mulga::python
