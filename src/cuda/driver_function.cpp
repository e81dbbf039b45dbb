#include "cuda/driver_function.h"

#include <algorithm>

namespace mulga::cuda {
namespace {

constexpr int kPtxInput = 1;

enum JitOption : std::uint8_t { kMostRegisters = 0, kErrorLog = 5, kErrorLogSize = 6 };

enum FunctionAttribute : std::uint8_t {
  kMostThreads = 0,
  kStaticSharedBytes = 1,
  kConstantBytes = 2,
  kLocalBytes = 3,
  kRegisters = 4,
  kMostDynamicBytes = 8,
  kSharedCarveout = 9,
};

/// The options of the driver's compiler, and its log. The driver keeps pointers into this.
class JitOptions {
public:
  explicit JitOptions(int mostRegisters) {
    add(kErrorLog, reinterpret_cast<std::uintptr_t>(log_.data()));
    add(kErrorLogSize, log_.size() - 1);
    if (mostRegisters > 0) {
      add(kMostRegisters, mostRegisters);
    }
  }
  JitOptions(const JitOptions&) = delete;
  JitOptions& operator=(const JitOptions&) = delete;

  [[nodiscard]] unsigned count() const { return keys_.size(); }
  int* keys() { return keys_.data(); }
  void** values() { return values_.data(); }

  /// As calling `call`, but an error's message includes the log.
  template <typename Call, typename... Arguments>
  void run(const Call& call, Arguments... arguments) {
    const int result = call.unchecked(arguments...);
    call.check(result, log_.data());
  }

private:
  void add(int key, std::uintptr_t value) {
    keys_.push_back(key);
    values_.push_back(reinterpret_cast<void*>(value));
  }

  std::vector<char> log_ = std::vector<char>(16384);
  std::vector<int> keys_;
  std::vector<void*> values_;
};

std::string link(const std::string& ptx, const std::vector<LinkInput>& inputs, int mostRegisters) {
  const Driver& calls = driver();
  JitOptions options(mostRegisters);
  Handle linker = 0;
  options.run(calls.createLinker, options.count(), options.keys(), options.values(), &linker);
  const auto destroy = [&](const Handle* handle) { calls.destroyLinker.unchecked(*handle); };
  const std::unique_ptr<Handle, decltype(destroy)> owner(&linker, destroy);
  const auto add = [&](int kind, const std::string& bytes, const char* name) {
    // Text must include its terminator.
    options.run(calls.addToLinker, linker, kind, bytes.c_str(),
                bytes.size() + (kind == kPtxInput ? 1 : 0), name, 0, nullptr, nullptr);
  };
  add(kPtxInput, ptx, "kernel.ptx");
  for (const LinkInput& input : inputs) {
    add(input.kind, input.bytes, input.name.c_str());
  }
  void* image = nullptr;
  std::size_t size = 0;
  options.run(calls.finishLinking, linker, &image, &size);
  return {static_cast<const char*>(image), size};
}

Handle loadModule(const std::string& image, int mostRegisters) {
  JitOptions options(mostRegisters);
  Handle module = 0;
  options.run(driver().loadModule, &module, image.c_str(), options.count(), options.keys(),
              options.values());
  return module;
}

} // namespace

DriverFunction::DriverFunction(DriverDevice& gpu, const std::string& image, const std::string& name,
                               const LoadOptions& options, bool isCooperative)
    : gpu_(gpu), limits_{.isCooperative = isCooperative} {
  const std::vector<LinkInput> inputs =
      options.findLinked ? options.findLinked(image, gpu.capability()) : std::vector<LinkInput>();
  module_ = loadModule(inputs.empty() ? image : link(image, inputs, options.mostRegisters),
                       options.mostRegisters);
  try {
    prepare(name, options);
  } catch (const Error&) {
    gpu_.unloadModule(module_);
    throw;
  }
}

DriverFunction::~DriverFunction() {
  gpu_.unloadModule(module_);
}

void DriverFunction::prepare(const std::string& name, const LoadOptions& options) {
  driver().findFunction(&function_, module_, name.c_str());
  const auto read = [&](FunctionAttribute which) {
    int value = 0;
    driver().functionAttribute(&value, which, function_);
    return value;
  };
  limits_.mostThreads = read(kMostThreads);
  limits_.staticSharedBytes = read(kStaticSharedBytes);
  limits_.constantBytes = read(kConstantBytes);
  limits_.localBytes = read(kLocalBytes);
  limits_.registers = read(kRegisters);
  const std::int64_t usualBytes = gpu_.attribute(kSharedBytesPerBlock);
  limits_.mostSharedBytes = std::max(usualBytes, gpu_.attribute(kSharedBytesOnRequest));
  allowedDynamicBytes_ = usualBytes - limits_.staticSharedBytes;
  if (options.sharedCarveout >= 0) {
    driver().setFunctionAttribute(function_, kSharedCarveout, options.sharedCarveout);
  }
}

void DriverFunction::allowSharedBytes(std::int64_t dynamicBytes) {
  if (dynamicBytes > allowedDynamicBytes_) [[unlikely]] {
    checkFits({.sharedBytes = dynamicBytes}, limits_);
    // All at once, so that threads which launch with different sizes cannot undo each other.
    const std::int64_t most = limits_.mostSharedBytes - limits_.staticSharedBytes;
    driver().setFunctionAttribute(function_, kMostDynamicBytes, static_cast<int>(most));
    allowedDynamicBytes_ = most;
  }
}

void DriverFunction::launch(const LaunchShape& shape, void** parameters) {
  checkFits(shape, limits_);
  allowSharedBytes(shape.sharedBytes);
  const auto start = [&](const auto& call, auto... extra) {
    call(function_, shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0], shape.block[1],
         shape.block[2], shape.sharedBytes, shape.stream, parameters, extra...);
  };
  if (!limits_.isCooperative) {
    start(driver().launch, nullptr);
    return;
  }
  checkResident(shape, mostResidentBlocks(shape.threads(), shape.sharedBytes));
  start(driver().launchCooperative);
}

std::int64_t DriverFunction::bestBlockSize(std::int64_t sharedBytes) {
  allowSharedBytes(sharedBytes);
  int blocks = 0;
  int threads = 0;
  driver().bestBlockSize(&blocks, &threads, function_, nullptr, sharedBytes,
                         static_cast<int>(limits_.mostThreads));
  return threads;
}

std::int64_t DriverFunction::mostResidentBlocks(std::int64_t threads, std::int64_t sharedBytes) {
  allowSharedBytes(sharedBytes);
  int blocks = 0;
  driver().residentBlocks(&blocks, function_, static_cast<int>(threads), sharedBytes);
  return blocks * gpu_.attribute(kMultiprocessors);
}

std::span<std::byte> DriverFunction::findGlobal(const std::string& name) const {
  void* address = nullptr;
  std::size_t size = 0;
  const int result = driver().findGlobal.unchecked(&address, &size, module_, name.c_str());
  if (result == kNotFound) {
    return {};
  }
  driver().findGlobal.check(result);
  return {static_cast<std::byte*>(address), size};
}

} // namespace mulga::cuda
