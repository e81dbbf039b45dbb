// The scheduler. Threads take turns, each running until it waits or its turn ends, so nothing
// happens in lockstep. Blocks run one at a time, last first, unless the launch is cooperative.

#include "ptx/machine.h"

#include "error.h"

#include <algorithm>
#include <cstring>

namespace mock::ptx {
namespace {

constexpr int kInstructionsInATurn = 2000;
constexpr size_t kDeepestCall = 256;
constexpr size_t kFrameAlignment = 64;

Dim3 positionIn(const Dim3& sizes, uint64_t index) {
  return {static_cast<uint32_t>(index % sizes[0]),
          static_cast<uint32_t>(index / sizes[0] % sizes[1]),
          static_cast<uint32_t>(index / sizes[0] / sizes[1])};
}

uint64_t volume(const Dim3& sizes) {
  return uint64_t{sizes[0]} * sizes[1] * sizes[2];
}

std::string describe(const Dim3& position) {
  return "(" + std::to_string(position[0]) + ", " + std::to_string(position[1]) + ", " +
         std::to_string(position[2]) + ")";
}

[[noreturn]] void failIn(const Thread& thread, CUresult code, const std::string& reason) {
  fail(code, reason + ", in " + thread.function().name + " at line " +
                 std::to_string(thread.current().line) + " of the PTX, block " +
                 describe(thread.block->position) + ", thread " + describe(thread.position()));
}

Word valueOf(const Binding& binding, const Thread& thread) {
  const Launch& launch = *thread.block->launch;
  const uint32_t own = 1U << thread.lane();
  switch (binding.kind) {
  case Binding::ThreadIndex: return thread.position()[binding.value];
  case Binding::BlockSize: return launch.block[binding.value];
  case Binding::BlockIndex: return thread.block->position[binding.value];
  case Binding::GridSize: return launch.grid[binding.value];
  case Binding::Lane: return thread.lane();
  case Binding::Warp: return thread.index / kWarpSize;
  case Binding::LanesBelow: return own - 1;
  case Binding::LanesUpTo: return own | (own - 1);
  case Binding::LanesAbove: return ~(own | (own - 1));
  case Binding::LanesFrom: return ~(own - 1);
  case Binding::OwnLane: return own;
  case Binding::DynamicSharedBytes: return launch.dynamicSharedBytes;
  case Binding::LocalAddress: return thread.frames.back().firstByte + binding.value;
  case Binding::SharedAddress: return launch.kernel->sharedAddresses[binding.value];
  }
  return 0;
}

void copyVariables(std::byte* toFrame, const std::vector<Variable>& to, const std::byte* fromFrame,
                   const std::vector<Variable>& from) {
  for (size_t i = 0; i < to.size(); ++i) {
    std::memcpy(toFrame + to[i].address, fromFrame + from[i].address, to[i].size);
  }
}

void start(Block& block, Launch& launch, uint64_t index) {
  block.launch = &launch;
  block.position = positionIn(launch.grid, index);
  const Function& kernel = *launch.kernel;
  block.shared.assign(launch.dynamicSharedBytes == 0
                          ? kernel.staticSharedBytes
                          : kernel.dynamicSharedStart + launch.dynamicSharedBytes,
                      std::byte{kPoison});
  block.threads.resize(volume(launch.block));
  uint32_t count = 0;
  for (Thread& thread : block.threads) {
    thread.state = Thread::Running;
    thread.index = count++;
    thread.block = &block;
    thread.frames.clear();
    thread.registerStack.clear();
    thread.local.clear();
    thread.enter(kernel, nullptr);
  }
}

/// Returns how many instructions ran.
int takeTurn(Thread& thread) {
  int count = 0;
  try {
    for (thread.state = Thread::Running;
         thread.state == Thread::Running && count < kInstructionsInATurn; ++count) {
      const Instruction& instruction = *thread.next++;
      Word* registers = thread.registers;
      if (static_cast<bool>(registers[instruction.guard] & 1) == instruction.guardNegated) {
        continue;
      }
      if (instruction.compute) {
        const auto& in = instruction.in;
        registers[instruction.out[0]] = instruction.compute(
            instruction, {registers[in[0]], registers[in[1]], registers[in[2]], registers[in[3]]});
      } else {
        instruction.execute(instruction, thread);
      }
    }
  } catch (const Error& error) {
    failIn(thread, error.code, error.what());
  }
  return count;
}

/// Gives each thread a turn, and returns how many instructions ran.
int64_t runRound(Block& block) {
  int64_t count = 0;
  for (Thread& thread : block.threads) {
    count += thread.state <= Thread::Paused ? takeTurn(thread) : 0;
  }
  const std::span<Thread> threads = block.threads;
  for (size_t first = 0; first < threads.size(); first += kWarpSize) {
    releaseWarp(threads.subspan(first, std::min<size_t>(kWarpSize, threads.size() - first)));
  }
  releaseBarrier(threads);
  return count;
}

const Thread* firstLiveThread(const std::vector<Block>& blocks) {
  for (const Block& block : blocks) {
    for (const Thread& thread : block.threads) {
      if (thread.state != Thread::Exited) {
        return &thread;
      }
    }
  }
  return nullptr;
}

void runTogether(std::vector<Block>& blocks) {
  static const int64_t limit = setting("MOCK_CUDA_INSTRUCTION_LIMIT", 1'000'000'000);
  int64_t total = 0;
  while (const Thread* live = firstLiveThread(blocks)) {
    if (total > limit) {
      failIn(*live, CUDA_ERROR_LAUNCH_TIMEOUT,
             "no end after MOCK_CUDA_INSTRUCTION_LIMIT instructions (a block can wait for another "
             "only in a cooperative launch)");
    }
    const int64_t before = total;
    for (Block& block : blocks) {
      total += runRound(block);
    }
    if (total == before) {
      failIn(*live, CUDA_ERROR_LAUNCH_TIMEOUT, "deadlock: every thread waits for another");
    }
  }
}

} // namespace

Dim3 Thread::position() const {
  return positionIn(block->launch->block, index);
}

void Thread::enter(const Function& callee, const Call* call) {
  require(frames.size() < kDeepestCall, CUDA_ERROR_ILLEGAL_ADDRESS, "stack overflow");
  const Frame frame{&callee, call, next, registerStack.size(),
                    alignUp(local.size(), kFrameAlignment)};
  local.resize(frame.firstByte + callee.frameBytes, std::byte{kPoison});
  if (call) {
    copyVariables(local.data() + frame.firstByte, callee.parameters,
                  local.data() + frames.back().firstByte, call->arguments);
  }
  frames.push_back(frame);
  registerStack.insert(registerStack.end(), callee.registers.begin(), callee.registers.end());
  registers = registerStack.data() + frame.firstRegister;
  next = callee.code.data();
  for (const Binding& binding : callee.bindings) {
    registers[binding.slot] = valueOf(binding, *this);
  }
}

void Thread::leave() {
  const Frame frame = frames.back();
  if (!frame.call) {
    state = Exited;
    return;
  }
  frames.pop_back();
  copyVariables(local.data() + frames.back().firstByte, frame.call->results,
                local.data() + frame.firstByte, frame.function->results);
  local.resize(frames.back().firstByte + function().frameBytes);
  registerStack.resize(frame.firstRegister);
  registers = registerStack.data() + frames.back().firstRegister;
  next = frame.resume;
}

void run(Launch& launch) {
  uint64_t remaining = volume(launch.grid);
  std::vector<Block> blocks(launch.cooperative ? remaining : 1);
  while (remaining > 0) {
    for (Block& block : blocks) {
      start(block, launch, --remaining);
    }
    runTogether(blocks);
  }
}

} // namespace mock::ptx
