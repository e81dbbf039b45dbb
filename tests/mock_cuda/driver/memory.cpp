// Allocation and copying. Each copy waits as little as the driver's documentation promises.

#include "driver/state.h"

#include <cstring>

using namespace mock;

namespace {

uint64_t addressOf(const void* pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

uint64_t allocate(Allocation::Kind kind, uint64_t size) {
  const int device = currentContext().device;
  require(size > 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
  require(size <= kDeviceBytes - driver().memory.bytesUsed(device), CUDA_ERROR_OUT_OF_MEMORY, "");
  return driver().memory.allocate(kind, device, size).address;
}

/// Waits for the device first, as the real driver does.
void release(uint64_t address, Allocation::Kind kind, CUresult otherwise) {
  currentContext();
  const Allocation* found = driver().memory.find(address);
  const bool isManaged = found && kind == Allocation::Device && found->kind == Allocation::Managed;
  require(found && found->address == address && (found->kind == kind || isManaged), otherwise,
          "no allocation of this kind starts there");
  finishAll(driver().contexts[found->device]);
  driver().memory.release(address);
}

/// One side of a copy. It holds on to the memory, which another context may free meanwhile.
struct Range {
  std::byte* bytes;
  bool pageable = false;
  std::shared_ptr<std::byte> storage;
};

Range deviceRange(uint64_t address, size_t size) {
  const Allocation* found = driver().memory.find(address);
  if (!found || !found->holds(address, size) || found->kind == Allocation::Registered) {
    fail(CUDA_ERROR_INVALID_VALUE, std::to_string(size) + " bytes at " + hex(address) +
                                       " are not within a device allocation");
  }
  return {found->at(address), false, found->storage};
}

Range hostRange(const void* pointer, size_t size) {
  const uint64_t address = addressOf(pointer);
  require(address != 0 && !driver().memory.isDeviceAddress(address), CUDA_ERROR_INVALID_VALUE,
          "the host's side of the copy is not host memory");
  const Allocation* found = driver().memory.find(address);
  require(!found || found->holds(address, size), CUDA_ERROR_INVALID_VALUE,
          "the copy runs past the end of pinned or managed memory");
  return {reinterpret_cast<std::byte*>(address), !found, found ? found->storage : nullptr};
}

TaskPtr enqueueCopy(Stream& stream, const Range& to, const Range& from, size_t size) {
  return enqueue(stream, [=] { std::memmove(to.bytes, from.bytes, size); });
}

/// Pageable memory is read at once, into a staging buffer.
void copyToDevice(CUdeviceptr to, const void* from, size_t size, CUstream handle, bool waits) {
  Stream& stream = streamFor(handle);
  if (size == 0) {
    return;
  }
  const Range target = deviceRange(to, size);
  const Range source = hostRange(from, size);
  if (!source.pageable) {
    const TaskPtr copy = enqueueCopy(stream, target, source, size);
    finish(waits ? copy : nullptr);
    return;
  }
  finish(waits ? enqueue(stream, nullptr) : nullptr);
  enqueue(stream, [target, staged = std::vector(source.bytes, source.bytes + size)] {
    std::memcpy(target.bytes, staged.data(), staged.size());
  });
}

void copyToHost(void* to, CUdeviceptr from, size_t size, CUstream handle, bool waits) {
  Stream& stream = streamFor(handle);
  if (size != 0) {
    const Range target = hostRange(to, size);
    const TaskPtr copy = enqueueCopy(stream, target, deviceRange(from, size), size);
    finish(waits || target.pageable ? copy : nullptr);
  }
}

void copyWithin(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream handle) {
  Stream& stream = streamFor(handle);
  if (size != 0) {
    require(to - from >= size && from - to >= size, CUDA_ERROR_INVALID_VALUE,
            "the two sides overlap, which is undefined");
    enqueueCopy(stream, deviceRange(to, size), deviceRange(from, size), size);
  }
}

void fill(CUdeviceptr to, unsigned char value, size_t size, CUstream handle) {
  Stream& stream = streamFor(handle);
  if (size != 0) {
    enqueue(stream,
            [=, target = deviceRange(to, size)] { std::memset(target.bytes, value, size); });
  }
}

const Allocation& knownAllocation(uint64_t address, CUresult otherwise) {
  const Allocation* found = driver().memory.find(address);
  require(found != nullptr, otherwise, "");
  return *found;
}

uint64_t onDevice(const Allocation& found, uint64_t address) {
  return found.kind == Allocation::Registered ? found.alias + (address - found.address) : address;
}

void getAttribute(void* data, CUpointer_attribute attribute, uint64_t address) {
  const Allocation& found = knownAllocation(address, CUDA_ERROR_INVALID_VALUE);
  const auto give = [&]<class T>(T value) { output(static_cast<T*>(data)) = value; };
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT: return give(&driver().contexts[found.device]);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return give(found.onHost() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(onDevice(found, address));
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    require(!found.onDevice(), CUDA_ERROR_INVALID_VALUE, "");
    return give(found.at(address));
  case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(unsigned{found.kind == Allocation::Managed});
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(found.device);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(found.address);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(found.size);
  default: fail(CUDA_ERROR_NOT_SUPPORTED, "the mock lacks this attribute");
  }
}

} // namespace

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return driverCall(__func__, [&] {
    output(free) = kDeviceBytes - driver().memory.bytesUsed(currentContext().device);
    output(total) = kDeviceBytes;
  });
}

CUresult cuMemAlloc(CUdeviceptr* dptr, size_t bytesize) {
  return driverCall(__func__, [&] { output(dptr) = allocate(Allocation::Device, bytesize); });
}

CUresult cuMemAllocManaged(CUdeviceptr* dptr, size_t bytesize, unsigned int flags) {
  return driverCall(__func__, [&] {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, CUDA_ERROR_INVALID_VALUE,
            "unknown flags");
    output(dptr) = allocate(Allocation::Managed, bytesize);
  });
}

CUresult cuMemFree(CUdeviceptr dptr) {
  return driverCall(__func__, [&] {
    if (dptr != 0) {
      release(dptr, Allocation::Device, CUDA_ERROR_INVALID_VALUE);
    }
  });
}

CUresult cuMemHostAlloc(void** pp, size_t bytesize, unsigned int Flags) {
  return driverCall(__func__, [&] {
    require(Flags < 8, CUDA_ERROR_INVALID_VALUE, "unknown flags");
    output(pp) = reinterpret_cast<void*>(allocate(Allocation::Pinned, bytesize));
  });
}

CUresult cuMemFreeHost(void* p) {
  return driverCall(__func__,
                    [&] { release(addressOf(p), Allocation::Pinned, CUDA_ERROR_INVALID_VALUE); });
}

CUresult cuMemHostRegister(void* p, size_t bytesize, unsigned int Flags) {
  return driverCall(__func__, [&] {
    const int device = currentContext().device;
    require(p && bytesize > 0 && Flags < 16, CUDA_ERROR_INVALID_VALUE,
            "a null pointer, a size of 0 or unknown flags");
    require(!driver().memory.overlaps(addressOf(p), bytesize),
            CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "");
    driver().memory.registerHost(device, p, bytesize);
  });
}

CUresult cuMemHostUnregister(void* p) {
  return driverCall(__func__, [&] {
    release(addressOf(p), Allocation::Registered, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* pdptr, void* p, unsigned int Flags) {
  return driverCall(__func__, [&] {
    currentContext();
    const Allocation& found = knownAllocation(addressOf(p), CUDA_ERROR_INVALID_VALUE);
    require(Flags == 0 && found.onHost(), CUDA_ERROR_INVALID_VALUE,
            "the flags must be 0, and the memory pinned");
    output(pdptr) = onDevice(found, addressOf(p));
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* pbase, size_t* psize, CUdeviceptr dptr) {
  return driverCall(__func__, [&] {
    currentContext();
    const Allocation& found = knownAllocation(dptr, CUDA_ERROR_NOT_FOUND);
    if (pbase) {
      *pbase = found.address;
    }
    if (psize) {
      *psize = found.size;
    }
  });
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr ptr) {
  return driverCall(__func__, [&] { getAttribute(data, attribute, ptr); });
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void* srcHost, size_t ByteCount) {
  return driverCall(__func__, [&] { copyToDevice(dstDevice, srcHost, ByteCount, nullptr, true); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void* srcHost, size_t ByteCount,
                           CUstream hStream) {
  return driverCall(__func__, [&] { copyToDevice(dstDevice, srcHost, ByteCount, hStream, false); });
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
  return driverCall(__func__, [&] { copyToHost(dstHost, srcDevice, ByteCount, nullptr, true); });
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
  return driverCall(__func__, [&] { copyToHost(dstHost, srcDevice, ByteCount, hStream, false); });
}

CUresult cuMemcpyDtoD(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount) {
  return driverCall(__func__, [&] { copyWithin(dstDevice, srcDevice, ByteCount, nullptr); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
  return driverCall(__func__, [&] { copyWithin(dstDevice, srcDevice, ByteCount, hStream); });
}

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N) {
  return driverCall(__func__, [&] { fill(dstDevice, uc, N, nullptr); });
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
  return driverCall(__func__, [&] { fill(dstDevice, uc, N, hStream); });
}
