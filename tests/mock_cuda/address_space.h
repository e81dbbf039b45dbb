#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace mock {

/// Fills memory and registers that nothing has written.
constexpr uint8_t kPoison = 0xCD;

struct Allocation {
  enum Kind {
    Device,
    Variable, // of a module
    Constant, // of a module
    Managed,
    Pinned,
    Registered,      // the user's memory, at the host's address, which kernels can't use
    RegisteredAlias, // the same memory, at the device's address
  };

  Kind kind;
  int device;
  uint64_t address;
  uint64_t size;
  std::byte* bytes;
  uint64_t alias = 0; // the other address of registered memory
  std::shared_ptr<std::byte> storage;

  bool holds(uint64_t start, uint64_t count) const {
    return start - address <= size && count <= size - (start - address);
  }
  std::byte* at(uint64_t start) const { return bytes + (start - address); }
  bool onDevice() const { return kind == Device || kind == Variable || kind == Constant; }
  bool onHost() const { return !onDevice() && kind != Managed; }
};

/// The unified address space. A device address lies in pages that the host can't touch, and is
/// never given out twice; the bytes are kept elsewhere.
class AddressSpace {
public:
  Allocation& allocate(Allocation::Kind kind, int device, uint64_t size);
  void registerHost(int device, void* start, uint64_t size);
  void release(uint64_t address);
  void releaseAll(int device);

  /// The allocation that holds the address, or null.
  const Allocation* find(uint64_t address) const;
  bool overlaps(uint64_t start, uint64_t size) const;
  bool isDeviceAddress(uint64_t address) const;
  uint64_t bytesUsed(int device) const;

private:
  uint64_t newDeviceAddress(uint64_t size);

  std::map<uint64_t, Allocation> allocations_;
  uint64_t reserved_ = 0;
  uint64_t next_ = 0;
};

} // namespace mock
