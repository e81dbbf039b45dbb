// Runs kernels as compiled loops on the thread pool. Its memory is the host's, and a launch is over
// when it returns.
#include "cuda/device.h"
#include "jit/executable.h"
#include "runtime/interrupt.h"
#include "runtime/memory.h"

#include <cstring>

namespace mulga::cuda {
namespace {

class CpuKernel final : public Kernel {
public:
  CpuKernel(const ir::Module& module, bool usesCache) : code_(module, usesCache) {}

  runtime::Status launch(runtime::Context& context, const LaunchShape& shape,
                         std::span<const runtime::Word> arguments) override {
    std::vector<runtime::Word> words(arguments.begin(), arguments.end());
    words.insert(words.end(), shape.grid.begin(), shape.grid.end());
    words.insert(words.end(), shape.block.begin(), shape.block.end());
    words.push_back(0);
    const runtime::InterruptScope interruptible(context);
    return code_.entry()(&context, words.data(), nullptr, 0, 0);
  }

private:
  jit::Executable code_;
};

class CpuDevice final : public Device {
public:
  void* allocate(std::int64_t bytes) override {
    void* memory = mulga_allocate(bytes, 0);
    if (memory == nullptr) {
      throw std::bad_alloc();
    }
    return memory;
  }
  void free(void* memory) override { mulga_release(memory); }
  void copyToDevice(void* to, const void* from, std::int64_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void copyToHost(void* to, const void* from, std::int64_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void synchronize() override {}

  [[nodiscard]] passes::Target target() const override { return passes::Target::CpuKernel; }
  std::unique_ptr<Kernel> load(const ir::Module& module, bool usesCache) override {
    return std::make_unique<CpuKernel>(module, usesCache);
  }
};

} // namespace

Device& currentDevice() {
  // Never destroyed, since arrays may be freed while the process exits.
  static Device* const device = new CpuDevice;
  return *device;
}

} // namespace mulga::cuda
