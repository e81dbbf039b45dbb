#include "address_space.h"

#include "error.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace mock {
namespace {

constexpr uint64_t kReservedBytes = uint64_t{1} << 40;
constexpr uint64_t kAlignment = 256;
constexpr uint64_t kGap = 4096;
// The rest of a huge allocation costs nothing until it is used.
constexpr uint64_t kMostPoisoned = 4 << 20;

void* mapPages(uint64_t size, int protection) {
  void* start = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY, "the host is out of address space");
  return start;
}

std::shared_ptr<std::byte> newStorage(uint64_t size) {
  void* start = mapPages(size, PROT_READ | PROT_WRITE);
  std::memset(start, kPoison, std::min(size, kMostPoisoned));
  return {static_cast<std::byte*>(start), [size](std::byte* bytes) { munmap(bytes, size); }};
}

} // namespace

uint64_t AddressSpace::newDeviceAddress(uint64_t size) {
  if (reserved_ == 0) {
    reserved_ = next_ = reinterpret_cast<uint64_t>(mapPages(kReservedBytes, PROT_NONE));
  }
  const uint64_t address = (next_ + kGap + kAlignment - 1) / kAlignment * kAlignment;
  require(isDeviceAddress(address + size), CUDA_ERROR_OUT_OF_MEMORY, "no device address is left");
  next_ = address + size;
  return address;
}

Allocation& AddressSpace::allocate(Allocation::Kind kind, int device, uint64_t size) {
  std::shared_ptr<std::byte> storage = newStorage(size);
  Allocation made{kind, device, 0, size, storage.get(), 0, storage};
  made.address = made.onDevice() ? newDeviceAddress(size) : reinterpret_cast<uint64_t>(made.bytes);
  return allocations_[made.address] = made;
}

void AddressSpace::registerHost(int device, void* start, uint64_t size) {
  const auto host = reinterpret_cast<uint64_t>(start);
  const uint64_t skew = host % kAlignment;
  const uint64_t alias = newDeviceAddress(size + skew) + skew;
  auto* bytes = static_cast<std::byte*>(start);
  allocations_[host] = {Allocation::Registered, device, host, size, bytes, alias};
  allocations_[alias] = {Allocation::RegisteredAlias, device, alias, size, bytes, host};
}

void AddressSpace::release(uint64_t address) {
  if (const Allocation* found = find(address)) {
    allocations_.erase(uint64_t{found->alias});
    allocations_.erase(address);
  }
}

void AddressSpace::releaseAll(int device) {
  std::erase_if(allocations_, [&](const auto& entry) { return entry.second.device == device; });
}

const Allocation* AddressSpace::find(uint64_t address) const {
  auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) {
    return nullptr;
  }
  const Allocation& found = std::prev(after)->second;
  return found.holds(address, 1) ? &found : nullptr;
}

bool AddressSpace::overlaps(uint64_t start, uint64_t size) const {
  auto next = allocations_.lower_bound(start);
  return find(start) || (next != allocations_.end() && next->first - start < size);
}

bool AddressSpace::isDeviceAddress(uint64_t address) const {
  return reserved_ != 0 && address - reserved_ < kReservedBytes;
}

uint64_t AddressSpace::bytesUsed(int device) const {
  uint64_t total = 0;
  for (const auto& [address, allocation] : allocations_) {
    total += allocation.device == device && !allocation.onHost() ? allocation.size : 0;
  }
  return total;
}

} // namespace mock
