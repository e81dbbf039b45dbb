#include "cuda/device_call.h"

#include "cuda/driver_kernel.h"
#include "runtime/memory.h"

#include <algorithm>
#include <cstring>

namespace mulga::cuda {
namespace {

using runtime::DeviceOperand;
using runtime::DeviceStep;
using runtime::KernelHeader;
using runtime::Status;
using runtime::Word;
using Form = DeviceStep::Form;

constexpr std::int64_t kWordBytes = sizeof(Word);
constexpr std::int64_t kWidestElement = 16;
constexpr std::size_t kMostSpares = 8;
constexpr int kOutOfMemory = 2;

constexpr std::int64_t kThreads = 256;
constexpr std::int64_t kMostBlocks = 65536;
// These two fix the order of a sum, so they must not depend on the GPU.
/// A fold is cut into about this many work items at most, which fills the largest GPUs.
constexpr std::int64_t kMostFoldItems = std::int64_t{1} << 18;
/// A work item gets at least about this many elements, or states.
constexpr std::int64_t kLeastShare = 64;

std::atomic<std::uint64_t> callCount{0};

std::int64_t divideUp(std::int64_t count, std::int64_t size) {
  return (count / size) + (count % size != 0 ? 1 : 0);
}

struct Span {
  Word low = 0;
  Word high = 0;

  [[nodiscard]] bool meets(const Span& other) const { return low < other.high && other.low < high; }
  [[nodiscard]] std::int64_t bytes() const { return static_cast<std::int64_t>(high - low); }
};

} // namespace

/// The launches of one `Kernel` step.
class DeviceCall::Launch {
public:
  Launch(DeviceCall& call, runtime::Context& context, const DeviceStep& step, const Word* words)
      : call_(call), context_(context), step_(step), results_(reinterpret_cast<void*>(words[0])),
        addresses_(words + 1 + step.heldCount), steps_(addresses_ + step.operandCount),
        extents_(steps_ + (std::ptrdiff_t{step.rank} * step.operandCount)),
        arguments_(kHeaderWords) {
    arguments_.insert(arguments_.end(), addresses_, extents_);
    splitAxes();
    arguments_.insert(arguments_.end(), extents_ + step.rank,
                      extents_ + step.rank + step.captureCount);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  ~Launch() {
    for (const DeviceBuffer& buffer : temporaries_) {
      call_.give(buffer);
    }
  }

  Status run() {
    const bool isEmpty = header_.outer == 0 || header_.inner == 0;
    if (isEmpty && step_.form != Form::Total) {
      return runtime::kOk;
    }
    if (!isEmpty) {
      divertOutputs();
    }
    const bool isShared = step_.form == Form::Fold || step_.form == Form::Total;
    const Status status = isShared ? fold() : start();
    for (const auto& [span, copy] : diverted_) {
      call_.device_.copy(Direction::WithinDevice, reinterpret_cast<void*>(span.low), copy,
                         span.bytes(), 0);
    }
    return status;
  }

private:
  static constexpr std::size_t kHeaderWords = sizeof(KernelHeader) / sizeof(Word);

  [[nodiscard]] std::int64_t stepOf(int operand, int axis) const {
    return static_cast<std::int64_t>(steps_[(axis * step_.operandCount) + operand]);
  }

  void splitAxes() {
    std::vector<Word> innerExtents;
    for (int axis = 0; axis < step_.rank; ++axis) {
      const bool isInner = step_.form != Form::Map && stepOf(step_.accumulator, axis) == 0;
      const auto extent = static_cast<std::int64_t>(extents_[axis]);
      (isInner ? header_.inner : header_.outer) *= extent;
      header_.isInnerFast = extent > 1 ? std::int64_t{isInner} : header_.isInnerFast;
      arguments_.push_back(isInner ? 1 : extent);
      innerExtents.push_back(isInner ? extent : 1);
    }
    arguments_.insert(arguments_.end(), innerExtents.begin(), innerExtents.end());
  }

  [[nodiscard]] Span spanOf(int operand) const {
    const DeviceOperand& plan = step_.operands()[operand];
    if (isTable(plan.role)) {
      return {addresses_[operand], addresses_[operand] + stepOf(operand, 0)};
    }
    Span span{addresses_[operand], addresses_[operand] + plan.bytes};
    for (int axis = 0; axis < step_.rank; ++axis) {
      const std::int64_t step = stepOf(operand, axis);
      (step < 0 ? span.low : span.high) += (extents_[axis] - 1) * step;
    }
    return span;
  }

  /// Whether one thread may write what another has yet to read.
  [[nodiscard]] bool conflict(int output, int input) const {
    const DeviceOperand& written = step_.operands()[output];
    const DeviceOperand& read = step_.operands()[input];
    if (!written.mayOverlap || !read.mayOverlap || !isWritten(written.role) ||
        isWritten(read.role)) {
      return false;
    }
    bool isInStep = written.role == runtime::Role::Write && read.role == runtime::Role::Read &&
                    addresses_[output] == addresses_[input] && written.bytes == read.bytes &&
                    !read.isRolled;
    for (int axis = 0; axis < step_.rank; ++axis) {
      const std::int64_t step = stepOf(output, axis);
      isInStep = isInStep && (extents_[axis] == 1 || (step == stepOf(input, axis) && step != 0));
    }
    return !isInStep && spanOf(output).meets(spanOf(input));
  }

  [[nodiscard]] bool hasConflict() const {
    for (int output = 0; output < step_.operandCount; ++output) {
      for (int input = 0; input < step_.operandCount; ++input) {
        if (conflict(output, input)) {
          return true;
        }
      }
    }
    return false;
  }

  /// If an output overlaps an input, the kernel writes to copies, which replace the outputs after.
  void divertOutputs() {
    if (!hasConflict()) {
      return;
    }
    std::vector<int> outputs;
    for (int i = 0; i < step_.operandCount; ++i) {
      if (isWritten(step_.operands()[i].role) && step_.operands()[i].bytes != 0) {
        outputs.push_back(i);
      }
    }
    std::ranges::sort(outputs, {}, [&](int i) { return spanOf(i).low; });
    // Outputs that interleave must share a copy.
    for (auto first = outputs.begin(); first != outputs.end();) {
      Span span = spanOf(*first);
      auto end = first + 1;
      for (; end != outputs.end() && span.meets(spanOf(*end)); ++end) {
        span.high = std::max(span.high, spanOf(*end).high);
      }
      char* copy =
          static_cast<char*>(borrow(span.bytes() + kWidestElement)) + (span.low % kWidestElement);
      call_.device_.copy(Direction::WithinDevice, copy, reinterpret_cast<void*>(span.low),
                         span.bytes(), 0);
      diverted_.emplace_back(span, copy);
      for (; first != end; ++first) {
        arguments_[kHeaderWords + *first] += reinterpret_cast<Word>(copy) - span.low;
      }
    }
  }

  void* borrow(std::int64_t bytes) {
    return temporaries_.emplace_back(call_.take(MemoryKind::Device, bytes)).address;
  }

  Status fold() {
    const std::int64_t stateBytes = kWordBytes * step_.stateWords;
    const std::int64_t mostShares = std::max<std::int64_t>(kMostFoldItems / header_.outer, 1);
    do {
      header_.shares =
          std::clamp<std::int64_t>(divideUp(header_.inner, kLeastShare), 1, mostShares);
      const bool isLast = header_.shares == 1 && step_.form == Form::Fold;
      header_.target = isLast ? nullptr : borrow(header_.shares * header_.outer * stateBytes);
      if (const Status status = start(); status != runtime::kOk) {
        return status;
      }
      header_.source = header_.target;
      header_.inner = header_.shares;
      header_.isInnerFast = 0;
    } while (header_.inner > 1);
    if (step_.form == Form::Total) {
      call_.device_.copy(Direction::ToHost, results_, header_.source, stateBytes, 0);
    }
    return runtime::kOk;
  }

  Status start() {
    const OffloadedKernel& loaded = call_.kernels_[step_.kernel];
    const std::int64_t threads = std::min(kThreads, loaded.kernel->limits().mostThreads);
    const std::int64_t blocks = divideUp(header_.outer * header_.shares, threads);
    std::memcpy(arguments_.data(), &header_, sizeof header_);
    call_.isBusy_ = true;
    const Status status = loaded.kernel->launch(
        context_, {.grid = {std::min(blocks, kMostBlocks), 1, 1}, .block = {threads, 1, 1}},
        arguments_);
    if (status == runtime::kOk) {
      return status;
    }
    takeFailedThread(); // which means nothing to the function's author
    return status + loaded.firstSite;
  }

  DeviceCall& call_;
  runtime::Context& context_;
  const DeviceStep& step_;
  void* results_;
  const Word* addresses_;
  const Word* steps_;
  const Word* extents_;
  KernelHeader header_;
  std::vector<Word> arguments_;
  std::vector<DeviceBuffer> temporaries_;
  std::vector<std::pair<Span, void*>> diverted_;
};

const DeviceBuffer* deviceBufferOf(void* owner) {
  return runtime::destructorOf(owner) == DeviceCall::destroyOwner
             ? static_cast<const DeviceBuffer*>(owner)
             : nullptr;
}

DeviceCall::DeviceCall(Device& device, const std::vector<OffloadedKernel>& kernels)
    : device_(device), kernels_(kernels), outer_(std::exchange(runtime::deviceStepRunner(), this)),
      number_(++callCount) {}

DeviceCall::~DeviceCall() {
  runtime::deviceStepRunner() = outer_;
  for (const auto& [data, copy] : constants_) {
    give(copy);
  }
  freeSpares(0);
}

Status DeviceCall::run(runtime::Context& context, const DeviceStep& step, const Word* words,
                       Status noMemory) noexcept {
  try {
    return runStep(context, step, words, noMemory);
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    return runtime::kCancelled;
  }
}

Status DeviceCall::runStep(runtime::Context& context, const DeviceStep& step, const Word* words,
                           Status noMemory) {
  auto* result = reinterpret_cast<void**>(words[0]);
  switch (step.kind) {
  case DeviceStep::Kind::Wait: wait(); break;
  case DeviceStep::Kind::Kernel: return Launch(*this, context, step, words).run();
  case DeviceStep::Kind::Constant:
    *result = copyOfConstant(reinterpret_cast<const void*>(words[1]),
                             static_cast<std::int64_t>(words[2]));
    break;
  case DeviceStep::Kind::Allocate:
    static_assert(sizeof(DeviceBuffer) <= runtime::kDeviceOwnerBytes);
    try {
      const MemoryKind kind = step.isManaged != 0 ? MemoryKind::Managed : MemoryKind::Device;
      auto* owner = new (reinterpret_cast<void*>(words[1]))
          DeviceBuffer(take(kind, static_cast<std::int64_t>(words[2])));
      runtime::setDestructor(owner, destroyOwner);
      *result = owner->address;
    } catch (const std::bad_alloc&) {
      context.payload[0] = words[2];
      return noMemory;
    }
    break;
  }
  return runtime::kOk;
}

void DeviceCall::finish() {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  if (hasManaged_) {
    wait();
  }
}

void DeviceCall::wait() {
  if (std::exchange(isBusy_, false)) {
    device_.synchronizeStream(0);
  }
}

DeviceBuffer DeviceCall::take(MemoryKind kind, std::int64_t bytes) {
  if (bytes < 0 || bytes > std::int64_t{1} << 62) {
    throw std::bad_alloc();
  }
  bytes = divideUp(bytes, kWordBytes) * kWordBytes;
  hasManaged_ = hasManaged_ || kind == MemoryKind::Managed;
  const auto spare = std::ranges::find_if(
      spares_, [&](const DeviceBuffer& any) { return any.kind == kind && any.bytes == bytes; });
  if (spare != spares_.end()) {
    const DeviceBuffer found = *spare;
    spares_.erase(spare);
    return found;
  }
  while (true) {
    try {
      // The flag attaches managed memory to all streams.
      const unsigned flags = kind == MemoryKind::Managed ? 1 : 0;
      return {&device_, kind, device_.allocate(kind, bytes, flags), bytes, number_};
    } catch (const Error& error) {
      if (error.code != kOutOfMemory) {
        throw;
      }
    }
    if (spares_.empty()) {
      throw std::bad_alloc();
    }
    freeSpares(0);
  }
}

void DeviceCall::give(const DeviceBuffer& buffer) noexcept {
  spares_.push_back(buffer);
  freeSpares(kMostSpares);
}

void DeviceCall::freeSpares(std::size_t kept) noexcept {
  for (; spares_.size() > kept; spares_.pop_front()) {
    device_.free(spares_.front().kind, spares_.front().address, spares_.front().bytes);
  }
}

void* DeviceCall::copyOfConstant(const void* data, std::int64_t bytes) {
  if (!constants_.contains(data)) {
    const DeviceBuffer copy = constants_[data] = take(MemoryKind::Managed, bytes);
    if (bytes > 0) {
      device_.copy(Direction::ToDevice, copy.address, data, bytes, 0);
      isBusy_ = true;
    }
  }
  return constants_[data].address;
}

void DeviceCall::destroyOwner(void* owner) {
  const auto& buffer = *static_cast<const DeviceBuffer*>(owner);
  auto* call = static_cast<DeviceCall*>(runtime::deviceStepRunner());
  if (call != nullptr && call->number_ == buffer.call) {
    call->give(buffer);
  } else {
    buffer.device->free(buffer.kind, buffer.address, buffer.bytes);
  }
}

} // namespace mulga::cuda
