// Reference-counted buffers for array data.
//
// An array's *owner* is one pointer, of three kinds:
//   null            constant data that lives as long as the program;
//   low bit set     a host object, borrowed for the length of the call, and never counted;
//   anything else   the data pointer that `mulga_allocate` returned.
#pragma once

#include "runtime/context.h"

#include <cstddef>
#include <cstdint>

namespace mulga::runtime {

constexpr std::uintptr_t kBorrowedOwnerBit = 1;

inline bool isCounted(const void* owner) {
  return owner != nullptr && (reinterpret_cast<std::uintptr_t>(owner) & kBorrowedOwnerBit) == 0;
}

/// Every buffer has this many spare bytes, 16-byte aligned, for the host. Handing an array to
/// Python builds its base object there, which saves a second allocation.
constexpr std::size_t kHostSpaceBytes = 32;

/// The host's bytes of a counted buffer. They start as zeros.
void* hostSpace(void* owner);
void* ownerOfHostSpace(void* space);

/// Has `destroy` called with the owner of a counted buffer, when its last count goes.
void setDestructor(void* owner, void (*destroy)(void*));
auto destructorOf(void* owner) -> void (*)(void*);

/// The addresses that a host object's data spans, from the first to just after the last.
using Span = std::array<std::uintptr_t, 2>;
/// Any thread may call the function, while the object is borrowed.
void setSpanOfHostObject(Span (*spanOf)(void* object));

/// The number of counted buffers that exist, for leak tests.
std::int64_t liveBuffers();
/// The number of counted buffers ever made.
std::int64_t totalBuffers();
/// How many of those were too large for a thread's own lists and came from `malloc`.
std::int64_t freshLargeBuffers();
/// The most bytes that large buffers, spare ones included, have held beyond those at the last
/// reset.
std::int64_t peakBytes();
void resetPeakBytes();

/// While one of these lives, its thread keeps the large buffers that it frees for its next
/// allocations, as far as that doesn't raise the most memory that it has held. May nest.
class RecyclingScope {
public:
  RecyclingScope();
  RecyclingScope(const RecyclingScope&) = delete;
  RecyclingScope& operator=(const RecyclingScope&) = delete;
  ~RecyclingScope();
};

} // namespace mulga::runtime

extern "C" {
/// Returns 64-byte aligned data with a count of one, or null if there is no memory.
void* mulga_allocate(std::int64_t bytes, std::int64_t zeroed);
/// Whether the memory of two owners, of any kind, may have a byte in common.
std::int64_t mulga_may_overlap(void* first, void* second);
/// The owner with one more count, if it is the only reference to a buffer of that size whose data
/// is `data`. Otherwise as `mulga_allocate`.
void* mulga_reuse(std::int64_t bytes, void* owner, const void* data);
/// These two take any kind of owner, on any thread.
void mulga_retain(void* owner);
void mulga_release(void* owner);
/// `memmove`. Does nothing unless `count` is positive.
void mulga_copy_bytes(mulga::runtime::Context* context, void* to, const void* source,
                      std::int64_t count);
/// Copies `count` items of `size` bytes, each a stride after the last.
void mulga_copy_strided(mulga::runtime::Context* context, char* to, std::int64_t toStride,
                        const char* source, std::int64_t sourceStride, std::int64_t count,
                        std::int64_t size);
}
