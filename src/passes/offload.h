// Moves the sweeps and `prange` loops of a host function to a GPU.
//
// The entry point stays host code, in which each of them becomes a step (runtime/device_steps.h)
// that launches a kernel. What cannot move stays as it is, and works on the same memory.
#pragma once

#include "ir/function.h"

namespace mulga::passes {

struct OffloadedKernel {
  ir::Module module;
  /// Where the kernel's sites start among the host module's.
  std::int32_t firstSite = 0;
};

/// Who reads or writes the memory that a parameter of the entry point leads to.
struct MemoryUse {
  bool onDevice = false;
  bool onHost = false;
};

struct Offload {
  // What the caller knows.
  /// For each parameter, whether the caller can put its memory on the device.
  std::vector<bool> isMovable;
  bool argumentsAreApart = true;

  // What the passes give.
  std::vector<OffloadedKernel> kernels;
  std::vector<MemoryUse> parameters;
};

/// As `optimize` for the host, with the passes below among the others.
void optimizeWithOffload(ir::Module& module, Offload& offload);

/// Needs: fused. Declines a sweep that is in a `prange` loop, is tiny, stores at places of its own
/// choice, packs, must run on one thread, or needs the runtime.
void offloadSweeps(ir::Module& module, Offload& offload);

/// As `lowerSweeps`, but those in `prange` loops become plain loops unless arrays may overlap.
void lowerSweepsBesideDevice(ir::Module& module, bool argumentsAreApart);

/// Needs: loops outlined. Declines, with a warning, a loop whose body a GPU cannot run.
void offloadLoops(ir::Module& module, Offload& offload);

/// Takes the buffers that kernels use from the device, and has the host wait for the device before
/// it touches their memory. Nothing may move a load or a store afterwards.
void placeBuffers(ir::Module& module, Offload& offload);

} // namespace mulga::passes
