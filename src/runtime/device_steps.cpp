#include "runtime/device_steps.h"

namespace mulga::runtime {

DeviceStepRunner*& deviceStepRunner() {
  static constinit thread_local DeviceStepRunner* runner = nullptr;
  return runner;
}

} // namespace mulga::runtime

using namespace mulga::runtime;

Status mulga_device_step(Context* context, const DeviceStep* step, Entry /*unused*/,
                         const Word* words, Status noMemory) {
  DeviceStepRunner* runner = deviceStepRunner();
  return runner != nullptr ? runner->run(*context, *step, words, noMemory) : kCancelled;
}
