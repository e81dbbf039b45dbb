#include "passes/kernel_lowering.h"

#include "ir/cpu_kernels.h"
#include "ir/edit.h"
#include "ir/gpu_ops.h"
#include "passes/kernel_registers.h"
#include "passes/passes.h"
#include "passes/spin_loops.h"

#include <algorithm>
#include <cstddef>
#include <ranges>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::BlockFrame;
using runtime::Wait;

constexpr std::int64_t kSharedAlignment = 64;
constexpr std::int64_t kLocalAlignment = 16;
/// Matches `runtime::kPayloadWords`.
constexpr std::size_t kMostRaisedWords = 32;

std::int64_t alignUp(std::int64_t bytes, std::int64_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/// Writes each block anew. `rewrite(builder, id)` may emit instructions ahead of the given one, and
/// returns whether that stays.
template <typename Rewrite>
void rewriteInstrs(Function& fn, Rewrite rewrite) {
  for (BlockId block = 0, count = static_cast<BlockId>(fn.blocks.size()); block < count; ++block) {
    Builder b(fn, block);
    const std::vector<BlockId> successors = std::exchange(fn.blocks[block].successors, {});
    for (const ValueId id : std::exchange(fn.blocks[block].instrs, {})) {
      b.location = fn[id].location;
      if (rewrite(b, id)) {
        fn[id].block = b.block;
        fn.blocks[b.block].instrs.push_back(id);
      }
    }
    fn.blocks[b.block].successors = successors;
  }
}

/// All memory outlives the launch, so an owner that depends on the thread need not be kept.
void dropVaryingOwners(Function& fn) {
  ValueMap owners;
  const ValueId null = fn.constant(Type::Ref, 0);
  for (ValueId id = 0; id < std::ssize(fn.values); ++id) {
    const Instr& instr = fn[id];
    if (instr.type == Type::Ref &&
        (instr.op == Op::Select || (instr.op == Op::Param && instr.block != 0))) {
      owners.set(id, null);
    }
  }
  replaceUses(fn, owners);
  simplify(fn);
}

/// Threads that have returned must not seem to meet the others again at the function's end.
void separateReturns(Function& fn) {
  for (BlockId block = static_cast<BlockId>(fn.blocks.size()) - 1; block >= 0; --block) {
    if (fn.terminator(block).op == Op::Jump &&
        fn[fn.blocks[fn.blocks[block].successors[0]].instrs[0]].op == Op::Return) {
      Builder(fn, block).terminate(Op::Return);
    }
  }
  compact(fn);
}

const Instr& baseOf(const Function& fn, ValueId address) {
  while (fn[address].op == Op::Offset) {
    address = fn[address].args[0];
  }
  return fn[address];
}

void markPlainAtomics(Function& fn) {
  forEachInstr(fn, [&](ValueId id) {
    if (fn[id].op == Op::Atomic) {
      const Op base = baseOf(fn, fn[id].args[1]).op;
      fn[id].imm |= base == Op::Shared || base == Op::Scratch ? kPlainAtomic : 0;
    }
  });
}

bool mayBeShared(const Function& fn, ValueId address) {
  const Instr& base = baseOf(fn, address);
  return base.op != Op::Blob && base.op != Op::Scratch && (base.op != Op::Param || base.block != 0);
}

void watchSharedAccesses(Function& fn) {
  const auto fault = std::make_shared<KernelFault>("race");
  rewriteInstrs(fn, [&](Builder& b, ValueId id) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): emitting moves the original.
    const Instr instr = fn[id];
    const bool isWrite = instr.op == Op::Store;
    const auto call = [&](const char* name, Type result, const Values& operands) {
      Values all = {readRegister(b, Register::Frame), readRegister(b, Register::Thread)};
      all.insert(all.end(), operands.begin(), operands.end());
      return callRuntime(b, name, result, std::move(all));
    };
    const bool isFence =
        instr.op == Op::Fence && static_cast<FenceKind>(instr.imm) != FenceKind::Sleep;
    if (isFence || instr.op == Op::Atomic) {
      call("mulga_block_order", Type::Void, {b.i64(isFence ? 1 : 0)});
    } else if ((isWrite || instr.op == Op::Load) && mayBeShared(fn, instr.args[1])) {
      const int bytes = (bitWidth(isWrite ? b.typeOf(instr.args[2]) : instr.type) + 7) / 8;
      const ValueId conflict = call(
          "mulga_block_access", Type::I64,
          {instr.args[1], b.i64(bytes), b.i64(isWrite ? 1 : 0), b.i64(std::ssize(fault->places))});
      b.check(b.binary(Op::Eq, conflict, b.i64(0)), fault, {conflict});
      fault->places.push_back({isWrite ? "write" : "read", instr.location});
    }
    return true;
  });
}

void nameFailingThreads(Function& fn) {
  rewriteInstrs(fn, [&](Builder& b, ValueId id) {
    const Op op = fn[id].op;
    const std::size_t position = fn[id].args.size() - (op == Op::Check ? 1 : 0);
    if ((op == Op::Check || op == Op::Index || op == Op::Raise) &&
        position + ThreadSite::kOperands <= kMostRaisedWords) {
      for (const Register name : {Register::SiteX, Register::SiteRow, Register::SiteBlock}) {
        const ValueId value = readRegister(b, name);
        fn[id].args.push_back(value);
      }
      fn[id].detail = threadSite(fn[id].detail, position);
    }
    return true;
  });
}

/// Only recursive functions are still called.
void passRegistersToCallees(Function& fn, bool isCallee) {
  constexpr int kPassed = static_cast<int>(Register::Thread);
  rewriteInstrs(fn, [&](Builder& b, ValueId id) {
    if (fn[id].op == Op::SharedBytes) {
      fn[id].op = Op::GpuIndex;
      fn[id].imm = static_cast<int>(Register::SharedBytes);
    }
    for (int name = 0; name < kPassed && fn[id].op == Op::Call; ++name) {
      const ValueId value = readRegister(b, static_cast<Register>(name));
      fn[id].args.push_back(value);
    }
    return true;
  });
  if (!isCallee) {
    return;
  }
  Values registers;
  for (int name = 0; name < kPassed; ++name) {
    registers.push_back(fn.addParam(0, typeOf(static_cast<Register>(name))));
  }
  forEachInstr(fn, [&](ValueId id) {
    if (Instr& instr = fn[id]; instr.op == Op::GpuIndex) {
      instr.op = Op::Bitcast;
      instr.args = {registers[std::exchange(instr.imm, 0)]};
    }
  });
}

class FrameLowering {
public:
  FrameLowering(Function& fn, LoweredKernel& kernel) : fn_(fn), kernel_(kernel) {}

  void run() {
    layOut();
    rewriteInstrs(fn_, [&](Builder& b, ValueId id) { return !lower(b, id); });
    replaceUses(fn_, replacements_);
  }

private:
  void layOut() {
    bool hasCuts = false;
    forEachInstr(fn_, [&](ValueId id) {
      const Instr& instr = fn_[id];
      hasCuts = hasCuts || instr.op == Op::Barrier || instr.op == Op::Warp;
      kernel_.needsFrame = kernel_.needsFrame || hasCuts || instr.op == Op::Shared;
      if (instr.op == Op::Shared && instr.imm > 0 &&
          sharedOffsets_.try_emplace(instr.detail, kernel_.staticSharedBytes).second) {
        kernel_.staticSharedBytes += alignUp(instr.imm, kSharedAlignment);
      }
    });
    // A thread that runs to its end can leave its local arrays to the next, if they suit the stack.
    constexpr std::int64_t kMostStackBytes = 1 << 16;
    std::int64_t bytes = 0;
    forEachInstr(fn_, [&](ValueId id) {
      if (fn_[id].op == Op::Scratch) {
        localOffsets_[id] = bytes;
        bytes += alignUp(fn_[id].imm, kLocalAlignment);
      }
    });
    if (hasCuts || kernel_.findsRaces || bytes > kMostStackBytes) {
      kernel_.localBytes = bytes;
      kernel_.needsFrame = true;
    } else {
      localOffsets_.clear();
    }
  }

  /// Returns whether it has replaced the instruction.
  bool lower(Builder& b, ValueId id) {
    const Instr instr = fn_[id];
    if (instr.op == Op::Shared) {
      const std::int64_t offset =
          instr.imm > 0 ? sharedOffsets_.at(instr.detail) : kernel_.staticSharedBytes;
      replacements_.set(id, inFrame(b, sizeof(BlockFrame) + offset));
    } else if (const auto local = localOffsets_.find(id); local != localOffsets_.end()) {
      const ValueId first =
          b.offset(readRegister(b, Register::Locals), b.i64(local->second), b.i64(1));
      replacements_.set(
          id, b.offset(first, readRegister(b, Register::Thread), b.i64(kernel_.localBytes)));
    } else if (instr.op == Op::Barrier) {
      replacements_.set(id, lowerBarrier(b, instr));
    } else if (instr.op == Op::Warp) {
      replacements_.set(id, lowerWarp(b, instr));
    } else {
      return false;
    }
    return true;
  }

  static ValueId inFrame(Builder& b, std::size_t offset) {
    return b.offset(readRegister(b, Register::Frame), b.i64(static_cast<std::int64_t>(offset)),
                    b.i64(1));
  }

  static ValueId ownItem(Builder& b, std::size_t array, Type type) {
    const ValueId first = inFrame(b, array);
    return b.offset(first, readRegister(b, Register::Thread), b.i64(bitWidth(type) / 8));
  }

  static void post(Builder& b, std::size_t array, ValueId value, Type type) {
    const ValueId address = ownItem(b, array, type);
    b.emit(Op::Store, Type::Void, {b.zero(Type::Ref), address, b.convert(Op::ZExt, value, type)});
  }

  static ValueId collect(Builder& b, Type type) {
    const ValueId address = ownItem(b, offsetof(BlockFrame, result), Type::I32);
    const ValueId result = b.emit(Op::Load, Type::I32, {b.zero(Type::Ref), address});
    return type == Type::I1 ? b.binary(Op::Ne, result, b.zero(Type::I32)) : result;
  }

  void cut(Builder& b, Wait wait) {
    const BlockId after = fn_.addBlock();
    b.jump(after);
    b.block = after;
    kernel_.cuts[after] = {wait, b.location};
  }

  ValueId lowerBarrier(Builder& b, const Instr& instr) {
    const Wait wait = instr.imm == kTurnBarrier
                          ? Wait::Turn
                          : static_cast<Wait>(static_cast<int>(Wait::Barrier) + instr.imm);
    const bool reduces = wait >= Wait::BarrierCount && wait <= Wait::BarrierOr;
    if (reduces) {
      post(b, offsetof(BlockFrame, value), instr.args[0], Type::I64);
    }
    cut(b, wait);
    return reduces ? collect(b, instr.type) : b.zero(instr.type);
  }

  ValueId lowerWarp(Builder& b, const Instr& instr) {
    constexpr std::array kArrays = {offsetof(BlockFrame, mask), offsetof(BlockFrame, value),
                                    offsetof(BlockFrame, lane)};
    for (std::size_t i = 0; i < instr.args.size(); ++i) {
      post(b, kArrays[i], instr.args[i], i == 1 ? Type::I64 : Type::I32);
    }
    const auto wait = static_cast<Wait>(static_cast<int>(Wait::WarpSync) + instr.imm);
    cut(b, wait);
    return wait == Wait::WarpSync ? b.zero(Type::I32) : collect(b, instr.type);
  }

  Function& fn_;
  LoweredKernel& kernel_;
  std::map<DetailPtr, std::int64_t> sharedOffsets_;
  std::map<ValueId, std::int64_t> localOffsets_;
  ValueMap replacements_;
};

static_assert(static_cast<int>(Wait::Barrier) + static_cast<int>(BarrierKind::Grid) ==
              static_cast<int>(Wait::GridBarrier));
static_assert(static_cast<int>(Wait::WarpSync) + static_cast<int>(WarpKind::ActiveMask) ==
              static_cast<int>(Wait::ActiveMask));

} // namespace

DetailPtr threadSite(DetailPtr raised, std::size_t position) {
  auto site = std::make_shared<ThreadSite>();
  site->name = raised ? raised->name : "";
  site->raised = std::move(raised);
  site->position = position;
  return site;
}

LoweredKernel lowerKernel(Module& module, bool findsRaces) {
  Function& fn = module.functions[0];
  LoweredKernel kernel{.findsRaces = findsRaces && module.contains(Op::Shared)};
  dropVaryingOwners(fn);
  separateReturns(fn);
  markPlainAtomics(fn);
  takeTurnsInSpinLoops(fn);
  if (kernel.findsRaces) {
    watchSharedAccesses(fn);
  }
  for (Function& each : module.functions) {
    nameFailingThreads(each);
    passRegistersToCallees(each, &each != &fn);
  }
  FrameLowering(fn, kernel).run();
  return kernel;
}

} // namespace mulga::passes
