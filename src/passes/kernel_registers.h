// The values that describe a thread's place, while a kernel is being prepared for the CPU.
#pragma once

#include "ir/builder.h"

namespace mulga::passes {

/// The `imm` of a `gpuindex`. After CUDA's own come some that only these passes use.
enum class Register : std::uint8_t {
  ThreadX,
  ThreadY,
  ThreadZ,
  BlockX,
  BlockDimX = 6,
  GridDimX = 9,
  /// The operands of an `ir::ThreadSite`.
  SiteX = 12,
  SiteRow,
  SiteBlock,
  SharedBytes,
  /// The thread's number within its block. Called functions get all registers before this one.
  Thread,
  /// The addresses of the block's `runtime::BlockFrame`, and of its first thread's local arrays.
  Frame,
  Locals,
};
constexpr int kRegisterCount = static_cast<int>(Register::Locals) + 1;

inline bool differsByThread(Register name) {
  return name <= Register::ThreadZ || name == Register::SiteX || name == Register::SiteRow ||
         name == Register::Thread;
}

inline ir::Type typeOf(Register name) {
  if (name < Register::SiteX) {
    return ir::Type::I32;
  }
  return name < Register::Frame ? ir::Type::I64 : ir::Type::Ptr;
}

inline ir::ValueId readRegister(ir::Builder& b, Register name) {
  return b.emit(ir::Op::GpuIndex, typeOf(name), {}, static_cast<int>(name));
}

/// Calls the runtime, with the operands as they are.
inline ir::ValueId callRuntime(ir::Builder& b, const char* name, ir::Type result,
                               ir::Values operands) {
  return b.emit(ir::Op::Runtime, result, std::move(operands), 0,
                std::make_shared<ir::Detail>(name));
}

} // namespace mulga::passes
