#include "cuda/cpu_kernel.h"

#include "jit/executable.h"
#include "runtime/interrupt.h"

#include <algorithm>

namespace mulga::cuda {
namespace {

constexpr std::int64_t kUsualBlockSize = 256;
/// The threads of a mid-sized GPU. A grid barrier needs the state of all of them at once.
constexpr std::int64_t kMostResidentThreads = std::int64_t{1} << 17;

class CpuKernel final : public Kernel {
public:
  CpuKernel(const ir::Module& module, const KernelNeeds& needs, const LoadOptions& options)
      : code_(module, options.usesCache), limits_{.staticSharedBytes = needs.staticSharedBytes,
                                                  .mostSharedBytes = kMostSharedBytesOnCpu,
                                                  .isCooperative = needs.isCooperative} {
    if (needs.mostThreads > 0) {
      limits_.mostThreads = needs.mostThreads;
    }
  }

  runtime::Status launch(runtime::Context& context, const LaunchShape& shape,
                         std::span<const runtime::Word> arguments) override {
    checkFits(shape, limits_);
    if (limits_.isCooperative) {
      checkResident(shape, mostResidentBlocks(shape.threads(), shape.sharedBytes));
    }
    std::vector<runtime::Word> words;
    words.reserve(arguments.size() + 7);
    words.insert(words.end(), arguments.begin(), arguments.end());
    words.insert(words.end(), shape.grid.begin(), shape.grid.end());
    words.insert(words.end(), shape.block.begin(), shape.block.end());
    words.push_back(shape.sharedBytes);
    const runtime::InterruptScope interruptible(context);
    return code_.entry()(&context, words.data(), nullptr, 0, 0);
  }

  const KernelLimits& limits() override { return limits_; }
  std::int64_t bestBlockSize(std::int64_t /*sharedBytes*/) override {
    return std::min(kUsualBlockSize, limits_.mostThreads);
  }
  std::int64_t mostResidentBlocks(std::int64_t threads, std::int64_t /*sharedBytes*/) override {
    return kMostResidentThreads / threads;
  }

private:
  jit::Executable code_;
  KernelLimits limits_;
};

} // namespace

std::unique_ptr<Kernel> loadCpuKernel(const ir::Module& module, const KernelNeeds& needs,
                                      const LoadOptions& options) {
  return std::make_unique<CpuKernel>(module, needs, options);
}

} // namespace mulga::cuda
