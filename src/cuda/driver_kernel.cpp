#include "cuda/driver_kernel.h"

#include "cuda/driver_function.h"
#include "cuda/ptx.h"
#include "ir/kernel_options.h"

#include <algorithm>
#include <alloca.h>

namespace mulga::cuda {
namespace {

thread_local std::string failedThread;

/// The PTX has no parameters for owners, since a kernel counts no references.
std::vector<std::size_t> findPassedWords(const ir::Function& entry) {
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < entry.params().size(); ++position) {
    if (entry[entry.params()[position]].type != ir::Type::Ref) {
      positions.push_back(position);
    }
  }
  return positions;
}

std::string describePlace(const Sizes& index) {
  return "(" + std::to_string(index[0]) + ", " + std::to_string(index[1]) + ", " +
         std::to_string(index[2]) + ")";
}

/// Waits for the kernel, and moves its error, if it has one, from the GPU into the context.
runtime::Status takeError(runtime::Context& context, std::span<std::byte> slot, Stream stream) {
  DriverDevice& gpu = currentGpu();
  ir::KernelError error;
  gpu.copy(Direction::ToHost, &error, slot.data(), sizeof error, stream);
  gpu.synchronizeStream(stream);
  if (error.status != runtime::kOk) {
    const ir::KernelError none;
    gpu.copy(Direction::ToDevice, slot.data(), &none, sizeof none, stream);
    gpu.synchronizeStream(stream);
    std::ranges::copy(error.payload, context.payload.begin());
    failedThread =
        "block " + describePlace(error.block) + ", thread " + describePlace(error.thread);
  }
  return static_cast<runtime::Status>(error.status);
}

class DriverKernel final : public Kernel {
public:
  DriverKernel(ir::Module module, const KernelNeeds& needs, const LoadOptions& options)
      : module_(std::move(module)), needs_(needs), options_(options),
        loaded_(platform().devices.size()) {
    current();
  }

  runtime::Status launch(runtime::Context& context, const LaunchShape& shape,
                         std::span<const runtime::Word> arguments) override {
    for (const auto& [position, alignment] : alignments_) {
      if (arguments[position] % alignment != 0) {
        throw std::invalid_argument("on a GPU, this array of records must start at a multiple of " +
                                    std::to_string(alignment) + " bytes: pass a copy of it");
      }
    }
    // A narrow value is in the low bytes of its word, which come first.
    auto** parameters = static_cast<void**>(alloca((arguments.size() + 1) * sizeof(void*)));
    std::ranges::transform(passedWords_, parameters, [&](std::size_t position) {
      return const_cast<runtime::Word*>(&arguments[position]);
    });
    DriverFunction& function = current();
    function.launch(shape, parameters);
    if (!reportsErrors_) {
      return runtime::kOk;
    }
    const std::span<std::byte> slot = function.findGlobal(std::string(ir::kKernelErrorSymbol));
    return slot.empty() ? runtime::kOk : takeError(context, slot, shape.stream);
  }

  const KernelLimits& limits() override { return current().limits(); }
  std::int64_t bestBlockSize(std::int64_t sharedBytes) override {
    return current().bestBlockSize(sharedBytes);
  }
  std::int64_t mostResidentBlocks(std::int64_t threads, std::int64_t sharedBytes) override {
    return current().mostResidentBlocks(threads, sharedBytes);
  }

private:
  struct Loaded {
    std::mutex mutex;
    std::unique_ptr<DriverFunction> function;
  };

  DriverFunction& current() {
    DriverDevice& gpu = currentGpu();
    Loaded& loaded = loaded_[gpu.ordinal()];
    const std::scoped_lock lock(loaded.mutex);
    if (!loaded.function) {
      const std::string ptx = makePtx(module_, options_, gpu.capability());
      loaded.function = std::make_unique<DriverFunction>(gpu, ptx, entryName(ptx), options_,
                                                         needs_.isCooperative);
    }
    return *loaded.function;
  }

  ir::Module module_;
  KernelNeeds needs_;
  const LoadOptions& options_;
  std::vector<Loaded> loaded_;
  std::vector<std::size_t> passedWords_ = findPassedWords(module_.functions[0]);
  std::map<std::size_t, int> alignments_ = ir::kernelOptionsOf(module_).alignments;
  bool reportsErrors_ = ir::kernelOptionsOf(module_).debug;
};

} // namespace

std::unique_ptr<Kernel> loadDriverKernel(const ir::Module& module, const KernelNeeds& needs,
                                         const LoadOptions& options) {
  return std::make_unique<DriverKernel>(module, needs, options);
}

std::string takeFailedThread() {
  return std::exchange(failedThread, {});
}

} // namespace mulga::cuda
