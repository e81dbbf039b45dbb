// What host code asks of a GPU, in a function that is compiled for `target="cuda"`.
//
// Each step is a `launch` instruction whose plan is a `DeviceStep`. The runtime only passes it on,
// to whatever the calling thread has put in charge.
#pragma once

#include "runtime/context.h"
#include "runtime/sweep_plan.h"

namespace mulga::runtime {

struct DeviceOperand {
  Role role = Role::Read;
  /// Of one element. 0 if it has no memory, or if the kernel leaves it alone.
  std::uint8_t bytes = 0;
  /// Whether it has to be tested against the other operands that have this mark.
  bool mayOverlap = false;
  /// Its shifts follow the sweep's captures.
  bool isRolled = false;
};

/// Constant data in the compiled code, which a `DeviceOperand` for each operand follows.
///
/// The first word of a step points to room for its results. The words after it:
///
///   Allocate   an owner of `kDeviceOwnerBytes`, the number of bytes. Gives their address
///   Constant   constant data, its size. Gives the address of a copy
///   Kernel     `heldCount` to skip, the operands' addresses, their steps along each axis, the
///              extents, the captures. Gives the totals' states
///
/// A kernel takes a `KernelHeader`, the addresses, the steps, the outer extents, the inner extents
/// and the captures.
struct DeviceStep {
  enum class Kind : std::uint16_t { Wait, Allocate, Constant, Kernel };
  /// What a kernel does with the *inner* axes, along which its accumulators stay where they are.
  enum class Form : std::uint16_t {
    /// There are none.
    Map,
    /// One thread visits them in order.
    Scan,
    /// Threads share them, and later launches combine the threads' states.
    Fold,
    /// The same, but the last states go to the host.
    Total,
  };

  Kind kind = Kind::Wait;
  Form form = Form::Map;
  /// For an allocation: 1 if the host touches the memory too.
  std::uint16_t isManaged = 0;
  std::uint16_t kernel = 0;
  std::uint16_t rank = 0;
  std::uint16_t heldCount = 0;
  std::uint16_t operandCount = 0;
  std::uint16_t captureCount = 0;
  /// The operand whose steps tell the inner axes from the outer ones.
  std::uint16_t accumulator = 0;
  std::uint16_t stateWords = 0;

  [[nodiscard]] const DeviceOperand* operands() const {
    return reinterpret_cast<const DeviceOperand*>(this + 1);
  }
};

/// Work item `(o, s)` deals with the inner positions `s, s + shares, ...` at outer position `o`.
struct KernelHeader {
  std::int64_t outer = 1;
  std::int64_t inner = 1;
  std::int64_t shares = 1;
  /// Whether neighbouring threads differ in `s`, and not in `o`.
  std::int64_t isInnerFast = 0;
  /// If not null, the states of an earlier launch, which stand in for the elements.
  void* source = nullptr;
  /// If not null, where the states go. Otherwise they go into the accumulators.
  void* target = nullptr;
};

constexpr std::int64_t kDeviceOwnerBytes = 64;
constexpr const char* kDeviceStepSymbol = "mulga_device_step";

class DeviceStepRunner {
public:
  DeviceStepRunner() = default;
  DeviceStepRunner(const DeviceStepRunner&) = delete;
  DeviceStepRunner& operator=(const DeviceStepRunner&) = delete;
  virtual ~DeviceStepRunner() = default;

  virtual Status run(Context& context, const DeviceStep& step, const Word* words,
                     Status noMemory) noexcept = 0;
};

/// The calling thread's, or null.
DeviceStepRunner*& deviceStepRunner();

} // namespace mulga::runtime

/// Takes what `mulga_sweep` does.
extern "C" mulga::runtime::Status mulga_device_step(mulga::runtime::Context* context,
                                                    const mulga::runtime::DeviceStep* step,
                                                    mulga::runtime::Entry unused,
                                                    const mulga::runtime::Word* words,
                                                    mulga::runtime::Status noMemory);
