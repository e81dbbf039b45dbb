// Kernels' attributes, occupancy and launches.

#include "driver/state.h"
#include "ptx/machine.h"

#include <algorithm>
#include <cstring>

using namespace mock;

namespace {

Kernel& kernelFor(CUfunction handle) {
  return driver().kernels.inContext(handle, currentContext());
}

int attributeOf(const Kernel& kernel, CUfunction_attribute attribute) {
  const ptx::Function& function = *kernel.function;
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return static_cast<int>(function.maxThreads);
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(function.staticSharedBytes);
  case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return kernel.constantBytes;
  case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(function.frameBytes);
  case CU_FUNC_ATTRIBUTE_NUM_REGS: return kernel.registers;
  case CU_FUNC_ATTRIBUTE_PTX_VERSION: return kernel.target;
  case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return driver().capability;
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return kernel.maxDynamicShared;
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return kernel.carveout;
  default: fail(CUDA_ERROR_INVALID_VALUE, "the mock lacks this attribute");
  }
}

void setAttribute(Kernel& kernel, CUfunction_attribute attribute, int value) {
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    const int most = deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                     static_cast<int>(kernel.function->staticSharedBytes);
    require(value >= 0 && value <= most, CUDA_ERROR_INVALID_VALUE,
            "more shared memory than the device has");
    kernel.maxDynamicShared = value;
  } else {
    require(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 &&
                value <= 100,
            CUDA_ERROR_INVALID_VALUE, "the attribute can't be set to this");
    kernel.carveout = value;
  }
}

int blocksPerMultiprocessor(const Kernel& kernel, int threads, size_t dynamicShared) {
  require(threads > 0, CUDA_ERROR_INVALID_VALUE, "the block is empty");
  if (threads > static_cast<int>(kernel.function->maxThreads) ||
      dynamicShared > static_cast<size_t>(kernel.maxDynamicShared)) {
    return 0;
  }
  const int shared =
      std::max(static_cast<int>(kernel.function->staticSharedBytes + dynamicShared), 1);
  return std::min(
      {deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
       deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) /
           static_cast<int>(ptx::alignUp(threads, ptx::kWarpSize)),
       deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / shared});
}

int blocksThatFit(const Kernel& kernel, int threads, size_t dynamicShared) {
  return blocksPerMultiprocessor(kernel, threads, dynamicShared) *
         deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

void checkSizes(const ptx::Dim3& sizes, CUdevice_attribute limitOfX, const char* reason) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto limit =
        static_cast<uint32_t>(deviceAttribute(static_cast<CUdevice_attribute>(limitOfX + axis)));
    require(sizes[axis] > 0 && sizes[axis] <= limit, CUDA_ERROR_INVALID_VALUE, reason);
  }
}

void checkShape(const Kernel& kernel, const ptx::Launch& launch) {
  checkSizes(launch.grid, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, "the grid is outside the limits");
  checkSizes(launch.block, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, "the block is outside the limits");
  const uint32_t threads = launch.block[0] * launch.block[1] * launch.block[2];
  const ptx::Dim3& required = kernel.function->requiredBlock;
  require(threads <= kernel.function->maxThreads && (required[0] == 0 || required == launch.block),
          CUDA_ERROR_INVALID_VALUE, "the kernel does not allow a block of this size");
  require(launch.dynamicSharedBytes <= static_cast<uint32_t>(kernel.maxDynamicShared),
          CUDA_ERROR_INVALID_VALUE, "too much shared memory: above 48 KB, a kernel must opt in");
  const uint64_t blocks = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  require(!launch.cooperative ||
              blocks <= static_cast<uint64_t>(blocksThatFit(kernel, static_cast<int>(threads),
                                                            launch.dynamicSharedBytes)),
          CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "the blocks can't all be resident");
}

void readBuffer(std::vector<std::byte>& bytes, void** extra) {
  const void* buffer = nullptr;
  const size_t* size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = extra[1];
    } else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      size = static_cast<const size_t*>(extra[1]);
    }
  }
  require(buffer && size && *size == bytes.size(), CUDA_ERROR_INVALID_VALUE,
          "the buffer is not the size of the kernel's parameters");
  std::memcpy(bytes.data(), buffer, *size);
}

std::vector<std::byte> readParameters(const ptx::Function& function, void** each, void** extra) {
  std::vector<std::byte> bytes(function.parameterBytes, std::byte{kPoison});
  require(!each || !extra, CUDA_ERROR_INVALID_VALUE, "the parameters are given twice");
  if (extra) {
    readBuffer(bytes, extra);
    return bytes;
  }
  for (const ptx::Variable& parameter : function.parameters) {
    require(each && *each, CUDA_ERROR_INVALID_VALUE, "a parameter is missing");
    std::memcpy(bytes.data() + parameter.address, *each++, parameter.size);
  }
  return bytes;
}

void start(CUfunction handle, ptx::Launch launch, CUstream stream, void** each, void** extra) {
  const Kernel& kernel = kernelFor(handle);
  checkShape(kernel, launch);
  launch.kernel = kernel.function;
  launch.parameters = readParameters(*kernel.function, each, extra);
  launch.device = kernel.context->device;
  launch.memory = &driver().memory;
  enqueue(streamFor(stream), [launch]() mutable { ptx::run(launch); });
}

} // namespace

CUresult cuFuncGetAttribute(int* pi, CUfunction_attribute attrib, CUfunction hfunc) {
  return driverCall(__func__, [&] { output(pi) = attributeOf(kernelFor(hfunc), attrib); });
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  return driverCall(__func__, [&] { setAttribute(kernelFor(hfunc), attrib, value); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize) {
  return driverCall(__func__, [&] {
    output(numBlocks) = blocksPerMultiprocessor(kernelFor(func), blockSize, dynamicSMemSize);
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* minGridSize, int* blockSize, CUfunction func,
                                          CUoccupancyB2DSize blockSizeToDynamicSMemSize,
                                          size_t dynamicSMemSize, int blockSizeLimit) {
  return driverCall(__func__, [&] {
    require(!blockSizeToDynamicSMemSize, CUDA_ERROR_NOT_SUPPORTED, "the mock takes no callback");
    const Kernel& kernel = kernelFor(func);
    const int most = static_cast<int>(kernel.function->maxThreads);
    const int threads = blockSizeLimit > 0 ? std::min(blockSizeLimit, most) : most;
    output(minGridSize) = blocksThatFit(kernel, threads, dynamicSMemSize);
    output(blockSize) = *minGridSize > 0 ? threads : 0;
  });
}

CUresult cuLaunchKernel(CUfunction f, unsigned int gridDimX, unsigned int gridDimY,
                        unsigned int gridDimZ, unsigned int blockDimX, unsigned int blockDimY,
                        unsigned int blockDimZ, unsigned int sharedMemBytes, CUstream hStream,
                        void** kernelParams, void** extra) {
  const ptx::Launch launch{.grid = {gridDimX, gridDimY, gridDimZ},
                           .block = {blockDimX, blockDimY, blockDimZ},
                           .dynamicSharedBytes = sharedMemBytes};
  return driverCall(__func__, [&] { start(f, launch, hStream, kernelParams, extra); });
}

CUresult cuLaunchCooperativeKernel(CUfunction f, unsigned int gridDimX, unsigned int gridDimY,
                                   unsigned int gridDimZ, unsigned int blockDimX,
                                   unsigned int blockDimY, unsigned int blockDimZ,
                                   unsigned int sharedMemBytes, CUstream hStream,
                                   void** kernelParams) {
  const ptx::Launch launch{.grid = {gridDimX, gridDimY, gridDimZ},
                           .block = {blockDimX, blockDimY, blockDimZ},
                           .dynamicSharedBytes = sharedMemBytes,
                           .cooperative = true};
  return driverCall(__func__, [&] { start(f, launch, hStream, kernelParams, nullptr); });
}
