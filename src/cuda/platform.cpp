#include "cuda/device.h"
#include "cuda/driver_device.h"

#include <cstdlib>

namespace mulga::cuda {
namespace {

Platform choosePlatform() {
  const char* variable = std::getenv("MULGA_CUDA_DEVICE");
  const std::string wanted = variable != nullptr && *variable != '\0' ? variable : "auto";
  if (wanted == "cpu") {
    return {.devices = {&cpuDevice()}};
  }
  if (wanted != "auto" && wanted != "gpu") {
    throw Error(Error::Kind::Unsupported,
                "MULGA_CUDA_DEVICE must be auto, gpu or cpu, not '" + wanted + "'");
  }
  try {
    return {.devices = openGpus(), .isGpu = true};
  } catch (const Error& error) {
    if (wanted == "gpu") {
      throw Error(Error::Kind::Unsupported,
                  std::string("MULGA_CUDA_DEVICE asks for a GPU, but ") + error.what());
    }
    return {.devices = {&cpuDevice()}, .whyNoGpu = error.what()};
  }
}

} // namespace

const Platform& platform() {
  static const Platform* const chosen = new Platform(choosePlatform());
  return *chosen;
}

Device& currentDevice() {
  return platform().isGpu ? currentGpu() : cpuDevice();
}

} // namespace mulga::cuda
