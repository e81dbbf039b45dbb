// Starting the driver; devices and their contexts.

#include "driver/state.h"

#include <cstdio>
#include <cstring>

// cuda.h renames this to a version that drivers before 11.4 lack. Newer ones export both.
#ifdef cuDeviceGetUuid
#undef cuDeviceGetUuid
extern "C" [[gnu::visibility("default")]] CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice dev);
#endif

using namespace mock;

namespace {

struct ErrorText {
  CUresult code;
  const char* name;
  const char* description;
};

#define ERROR_TEXT(code, description) {code, #code, description}
constexpr ErrorText kErrorTexts[] = {
    ERROR_TEXT(CUDA_SUCCESS, "no error"),
    ERROR_TEXT(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    ERROR_TEXT(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    ERROR_TEXT(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
    ERROR_TEXT(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR_TEXT(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
    ERROR_TEXT(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
    ERROR_TEXT(CUDA_ERROR_INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR_TEXT(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is from an unsupported toolchain"),
    ERROR_TEXT(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    ERROR_TEXT(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
    ERROR_TEXT(CUDA_ERROR_NOT_READY, "device not ready"),
    ERROR_TEXT(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR_TEXT(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    ERROR_TEXT(CUDA_ERROR_LAUNCH_TIMEOUT, "the launch timed out and was terminated"),
    ERROR_TEXT(CUDA_ERROR_CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR_TEXT(CUDA_ERROR_ASSERT, "device-side assert triggered"),
    ERROR_TEXT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "the memory is already mapped"),
    ERROR_TEXT(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "the memory is not registered"),
    ERROR_TEXT(CUDA_ERROR_ILLEGAL_INSTRUCTION, "an illegal instruction was encountered"),
    ERROR_TEXT(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned address"),
    ERROR_TEXT(CUDA_ERROR_INVALID_ADDRESS_SPACE, "operation not supported on this address space"),
    ERROR_TEXT(CUDA_ERROR_INVALID_PC, "invalid program counter"),
    ERROR_TEXT(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure"),
    ERROR_TEXT(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks in cooperative launch"),
    ERROR_TEXT(CUDA_ERROR_NOT_PERMITTED, "operation not permitted"),
    ERROR_TEXT(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
};
#undef ERROR_TEXT

CUresult findText(CUresult code, const char* ErrorText::* field, const char** result) {
  for (const ErrorText& text : kErrorTexts) {
    if (text.code == code) {
      *result = text.*field;
      return CUDA_SUCCESS;
    }
  }
  *result = nullptr;
  return CUDA_ERROR_INVALID_VALUE;
}

Context& primaryContext(CUdevice device) {
  checkDevice(device);
  Context& context = driver().contexts[device];
  context.device = device;
  return context;
}

Context* contextFor(CUcontext handle) {
  for (auto& [device, context] : driver().contexts) {
    if (handle == reinterpret_cast<CUcontext>(&context)) {
      return &context;
    }
  }
  fail(CUDA_ERROR_INVALID_CONTEXT, "the handle is not a context");
}

void destroyResources(Context& context) {
  context.fault = CUDA_ERROR_CONTEXT_IS_DESTROYED; // drops the work that is queued
  try {
    finishAll(context);
  } catch (const Error&) {
    context.fault = CUDA_SUCCESS;
  }
  driver().memory.releaseAll(context.device);
  driver().streams.removeAll(context);
  driver().events.removeAll(context);
  driver().modules.removeAll(context);
  driver().kernels.removeAll(context);
  driver().links.removeAll(context);
}

} // namespace

int mock::deviceAttribute(CUdevice_attribute attribute) {
  const int capability = driver().capability;
  const int sharedOptIn = (capability < 70 ? 48 : capability < 80 ? 64 : 99) * 1024;
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 1024;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 0x7FFFFFFF;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 * 1024;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return sharedOptIn;
  case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65536;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
  case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: return 32;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return 16;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 4;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return capability / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return capability % 10;
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 1 << 20;
  case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
  case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
  case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
  case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return 1;
  default:
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, CUDA_ERROR_INVALID_VALUE,
            "there is no such attribute");
    return 0;
  }
}

CUresult cuInit(unsigned int Flags) {
  try {
    require(Flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    initialize();
    return CUDA_SUCCESS;
  } catch (const Error& error) {
    report(__func__, error);
    return error.code;
  }
}

CUresult cuDriverGetVersion(int* driverVersion) {
  *driverVersion = driver().version;
  return CUDA_SUCCESS;
}

/// NVRTC asks any loaded driver for its cache this way, and crashes if the function is missing.
CUresult cuGetExportTable(const void** ppExportTable, const CUuuid* /*pExportTableId*/) {
  *ppExportTable = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetErrorName(CUresult error, const char** pStr) {
  return findText(error, &ErrorText::name, pStr);
}

CUresult cuGetErrorString(CUresult error, const char** pStr) {
  return findText(error, &ErrorText::description, pStr);
}

CUresult cuDeviceGetCount(int* count) {
  return driverCall(__func__, [&] { output(count) = driver().deviceCount; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driverCall(__func__, [&] { output(device) = primaryContext(ordinal).device; });
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
  return driverCall(__func__, [&] {
    checkDevice(dev);
    std::snprintf(&output(name), len, "Mock GPU %d", dev);
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice dev) {
  return driverCall(__func__, [&] {
    checkDevice(dev);
    std::memset(output(uuid).bytes, 0x11 * (dev + 1), sizeof uuid->bytes);
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice dev) {
  return cuDeviceGetUuid(uuid, dev);
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice dev) {
  return driverCall(__func__, [&] {
    checkDevice(dev);
    output(bytes) = kDeviceBytes;
  });
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  return driverCall(__func__, [&] {
    checkDevice(dev);
    output(pi) = deviceAttribute(attrib);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
  return driverCall(__func__, [&] {
    Context& context = primaryContext(dev);
    output(pctx) = reinterpret_cast<CUcontext>(&context);
    ++context.retained;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  return driverCall(__func__, [&] {
    Context& context = primaryContext(dev);
    require(context.retained > 0, CUDA_ERROR_INVALID_CONTEXT, "more releases than retains");
    if (--context.retained == 0) {
      destroyResources(context);
    }
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
  return driverCall(__func__, [&] { destroyResources(primaryContext(dev)); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned int* flags, int* active) {
  return driverCall(__func__, [&] {
    output(flags) = 0;
    output(active) = primaryContext(dev).retained > 0;
  });
}

CUresult cuCtxGetCurrent(CUcontext* pctx) {
  return driverCall(__func__, [&] {
    output(pctx) =
        contextStack().empty() ? nullptr : reinterpret_cast<CUcontext>(contextStack().back());
  });
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  return driverCall(__func__, [&] {
    Context* context = ctx ? contextFor(ctx) : nullptr;
    if (!contextStack().empty()) {
      contextStack().pop_back();
    }
    if (context) {
      contextStack().push_back(context);
    }
  });
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
  return driverCall(__func__, [&] { contextStack().push_back(contextFor(ctx)); });
}

CUresult cuCtxPopCurrent(CUcontext* pctx) {
  return driverCall(__func__, [&] {
    require(!contextStack().empty(), CUDA_ERROR_INVALID_CONTEXT, "this thread has no context");
    if (pctx) {
      *pctx = reinterpret_cast<CUcontext>(contextStack().back());
    }
    contextStack().pop_back();
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return driverCall(__func__, [&] { output(device) = currentContext().device; });
}

CUresult cuCtxSynchronize() {
  return driverCall(__func__, [] { finishAll(currentContext()); });
}
