// The state of a running kernel.
#pragma once

#include "ptx/program.h"

#include <span>

namespace mock::ptx {

constexpr uint32_t kWarpSize = 32;

struct Launch {
  const Function* kernel;
  Dim3 grid;
  Dim3 block;
  uint32_t dynamicSharedBytes;
  bool cooperative;
  std::vector<std::byte> parameters;
  int device;
  const AddressSpace* memory;
};

/// Runs a kernel to its end. Throws an Error that names the thread and the line at a fault.
void run(Launch& launch);

struct Block;

struct Thread {
  enum State : uint8_t { Running, Paused, AtBarrier, AtWarpOperation, AtActiveMask, Exited };

  struct Frame {
    const Function* function;
    const Call* call;
    const Instruction* resume;
    size_t firstRegister;
    size_t firstByte;
  };

  Word* registers; // of the innermost call
  const Instruction* next;
  State state;
  bool hasYielded; // before the compare-and-swap that comes next
  uint32_t index;  // in the block
  Block* block;
  const Allocation* lastUsed;
  std::vector<Frame> frames;
  std::vector<Word> registerStack;
  std::vector<std::byte> local;

  uint32_t lane() const { return index % kWarpSize; }
  Dim3 position() const;
  const Function& function() const { return *frames.back().function; }
  /// The instruction that it is executing, or waiting at.
  const Instruction& current() const { return next[-1]; }
  Word input(size_t i) const { return registers[current().in[i]]; }

  /// Begins a call. A null `call` begins the kernel.
  void enter(const Function& callee, const Call* call);
  void leave();
  /// The bytes at an address. Faults if they are out of bounds, misaligned or not writable.
  std::byte* access(Space space, Word address, uint32_t size, bool writes);
};

struct Block {
  Launch* launch;
  Dim3 position;
  std::vector<Thread> threads;
  std::vector<std::byte> shared;
};

/// Complete the collective operations at which all that take part have arrived.
void releaseWarp(std::span<Thread> warp);
void releaseBarrier(std::span<Thread> block);

/// Runs vprintf or __assertfail.
void callBuiltIn(const Call& call, Thread& thread);

} // namespace mock::ptx
