#include "runtime/memory.h"

#include "runtime/os.h"

#include <cstdlib>
#include <cstring>
#include <new>
#include <type_traits>

namespace mulga::runtime {
namespace {

constexpr std::size_t kAlignment = 64;
/// Buffers up to this size are recycled by the thread that frees them.
constexpr std::size_t kMaxSmallBytes = 1024;
/// Class `c` holds `c * kAlignment` bytes.
constexpr std::size_t kSizeClasses = kMaxSmallBytes / kAlignment + 1;
constexpr std::size_t kLargeClass = kSizeClasses;
/// Bounds what a thread holds back to about 170 KiB.
constexpr std::size_t kMaxSparePerClass = 16;
/// NumPy's threshold.
constexpr std::size_t kHugePageBytes = 4 << 20;

/// Lies just before the data.
struct alignas(kAlignment) Header {
  std::byte hostSpace[kHostSpaceBytes];
  std::atomic<std::int64_t> count;
  /// What `malloc` returned.
  void* block;
  std::size_t sizeClass;
  union {
    Header* nextSpare;
    /// While the buffer is in use.
    void (*destroy)(void*);
  };
};
static_assert(sizeof(Header) == kAlignment);

/// Written by one thread and read by any, so it needs no locked instruction.
class Counter {
public:
  void increment() { value_.store(get() + 1, std::memory_order_relaxed); }
  [[nodiscard]] std::int64_t get() const { return value_.load(std::memory_order_relaxed); }

private:
  std::atomic<std::int64_t> value_{0};
};

struct SpareList {
  Header* first = nullptr;
  std::size_t length = 0;
};

/// One thread's spare buffers and statistics. A heap is never freed, but passes to a later thread.
/// So the list of heaps only grows, and needs no lock that a fork could leave held.
struct alignas(kCacheLineBytes) Heap {
  Counter made;
  Counter freed;
  std::array<SpareList, kSizeClasses> spare;
  std::atomic<bool> taken{true};
  Heap* next = nullptr;
};

constinit std::atomic<Heap*> allHeaps{nullptr};
constinit thread_local Heap* threadHeap = nullptr;
/// Frees by threads that could not get a heap.
constinit std::atomic<std::int64_t> strayFrees{0};

Header* popSpare(SpareList& list) {
  Header* header = list.first;
  list.first = header->nextSpare;
  --list.length;
  return header;
}

void pushSpare(SpareList& list, Header* header) {
  header->nextSpare = list.first;
  list.first = header;
  ++list.length;
}

void giveUpHeap(void* pointer) {
  auto* heap = static_cast<Heap*>(pointer);
  for (SpareList& list : heap->spare) {
    while (list.first) {
      std::free(popSpare(list)->block);
    }
  }
  threadHeap = nullptr;
  heap->taken.store(false);
}

constinit ThreadExitHook giveUpAtThreadExit(giveUpHeap);

Heap* findOrMakeHeap() {
  for (Heap* heap = allHeaps.load(); heap; heap = heap->next) {
    if (!heap->taken.load() && !heap->taken.exchange(true)) {
      return heap;
    }
  }
  Heap* heap = new (std::nothrow) Heap;
  if (heap) {
    while (!allHeaps.compare_exchange_weak(heap->next, heap)) {
    }
  }
  return heap;
}

[[gnu::noinline]] Heap* takeHeap() {
  threadHeap = findOrMakeHeap();
  giveUpAtThreadExit.arm(threadHeap);
  return threadHeap;
}

Heap* currentHeap() {
  Heap* heap = threadHeap;
  return heap ? heap : takeHeap();
}

/// Aligns by hand, because only `calloc` knows which fresh pages need no clearing.
Header* newBlock(std::size_t bytes, std::size_t sizeClass, bool zeroed) {
  const std::size_t total = bytes + sizeof(Header) + kAlignment - 1;
  void* block = zeroed ? std::calloc(total, 1) : std::malloc(total);
  if (!block) {
    return nullptr;
  }
  if (bytes >= kHugePageBytes) {
    adviseHugePages(block, total);
  }
  const std::size_t padding = -reinterpret_cast<std::uintptr_t>(block) % kAlignment;
  return new (static_cast<char*>(block) + padding) Header{{}, {0}, block, sizeClass, {}};
}

Header* takeBlock(Heap& heap, std::size_t bytes, bool zeroed) {
  if (bytes > kMaxSmallBytes) {
    return newBlock(bytes, kLargeClass, zeroed);
  }
  const std::size_t sizeClass = (bytes + kAlignment - 1) / kAlignment;
  if (!heap.spare[sizeClass].first) {
    return newBlock(sizeClass * kAlignment, sizeClass, zeroed);
  }
  Header* header = popSpare(heap.spare[sizeClass]);
  std::memset(header->hostSpace, 0, kHostSpaceBytes);
  if (zeroed) {
    // Whole lines are plain stores. GCC expands a short variable length to a slow `rep stos`.
    for (std::size_t line = 1; line <= sizeClass; ++line) {
      std::memset(static_cast<void*>(header + line), 0, kAlignment);
    }
  }
  return header;
}

void freeBlock(Header* header) {
  Heap* heap = currentHeap();
  if (!heap) {
    ++strayFrees;
    std::free(header->block);
    return;
  }
  heap->freed.increment();
  const std::size_t sizeClass = header->sizeClass;
  if (sizeClass != kLargeClass && heap->spare[sizeClass].length < kMaxSparePerClass) {
    pushSpare(heap->spare[sizeClass], header);
  } else {
    std::free(header->block);
  }
}

bool isCounted(void* owner) {
  return owner && (reinterpret_cast<std::uintptr_t>(owner) & kBorrowedOwnerBit) == 0;
}

Header* headerOf(void* owner) {
  return static_cast<Header*>(owner) - 1;
}

std::int64_t sumOverHeaps(Counter Heap::* counter) {
  std::int64_t sum = 0;
  for (const Heap* heap = allHeaps.load(); heap; heap = heap->next) {
    sum += (heap->*counter).get();
  }
  return sum;
}

} // namespace

void* hostSpace(void* owner) {
  return headerOf(owner)->hostSpace;
}

void* ownerOfHostSpace(void* space) {
  return static_cast<Header*>(space) + 1;
}

void setDestructor(void* owner, void (*destroy)(void*)) {
  headerOf(owner)->destroy = destroy;
}

std::int64_t liveBuffers() {
  const std::int64_t freed = sumOverHeaps(&Heap::freed) + strayFrees.load();
  return totalBuffers() - freed;
}

std::int64_t totalBuffers() {
  return sumOverHeaps(&Heap::made);
}

} // namespace mulga::runtime

using namespace mulga::runtime;

void* mulga_allocate(std::int64_t bytes, std::int64_t zeroed) {
  Heap* heap = currentHeap();
  if (bytes < 0 || !heap) {
    return nullptr;
  }
  Header* header = takeBlock(*heap, static_cast<std::size_t>(bytes), zeroed != 0);
  if (!header) {
    return nullptr;
  }
  header->count.store(1, std::memory_order_relaxed);
  header->destroy = nullptr;
  heap->made.increment();
  return header + 1;
}

void mulga_retain(void* owner) {
  // Atomic even at a count of one: the threads of a parallel loop share their caller's reference.
  if (isCounted(owner)) {
    headerOf(owner)->count.fetch_add(1, std::memory_order_relaxed);
  }
}

void mulga_release(void* owner) {
  if (!isCounted(owner)) {
    return;
  }
  Header* header = headerOf(owner);
  // Nobody can race with the holder of the last reference.
  if (header->count.load(std::memory_order_acquire) == 1 ||
      header->count.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    if (header->destroy) {
      header->destroy(owner);
    }
    freeBlock(header);
  }
}

void mulga_copy_bytes(Context*, void* to, const void* source, std::int64_t count) {
  if (count > 0) {
    std::memmove(to, source, static_cast<std::size_t>(count));
  }
}

void mulga_copy_strided(mulga::runtime::Context* /*context*/, char* to, std::int64_t toStride,
                        const char* source, std::int64_t sourceStride, std::int64_t count,
                        std::int64_t size) {
  // A constant size makes each copy one move.
  const auto copyEach = [&](auto bytes) {
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(to + (i * toStride), source + (i * sourceStride), bytes);
    }
  };
  if (count > 0 && toStride == size && sourceStride == size) {
    std::memcpy(to, source, count * size);
  } else if (size == 8) {
    copyEach(std::integral_constant<std::size_t, 8>());
  } else if (size == 4) {
    copyEach(std::integral_constant<std::size_t, 4>());
  } else {
    copyEach(size);
  }
}
