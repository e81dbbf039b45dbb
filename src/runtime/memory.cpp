#include "runtime/memory.h"

#include "runtime/adoption.h"
#include "runtime/os.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <type_traits>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace mulga::runtime {
namespace {

// Under AddressSanitizer, any use of a freed buffer, or of the bytes after a live one, must show.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kKeepsSmallSpares = false;
constexpr auto poison = __asan_poison_memory_region;
constexpr auto unpoison = __asan_unpoison_memory_region;
#else
constexpr bool kKeepsSmallSpares = true;
void poison(const void* /*start*/, std::size_t /*bytes*/) {}
void unpoison(const void* /*start*/, std::size_t /*bytes*/) {}
#endif

constexpr std::size_t kAlignment = 64;
/// Buffers up to this size are recycled by the thread that frees them.
constexpr std::size_t kMaxSmallBytes = 1024;
/// Class `c` holds `c * kAlignment` bytes.
constexpr std::size_t kSizeClasses = kMaxSmallBytes / kAlignment + 1;

/// Bounds what a thread holds back to about 170 KiB.
constexpr std::size_t kMaxSparePerClass = kKeepsSmallSpares ? 16 : 0;
constexpr std::size_t kMaxLargeSpares = 16;
/// Beyond this, `calloc` maps pages that cost nothing until they are touched.
constexpr std::size_t kMaxClearedBytes = 32 << 20;
/// NumPy's threshold.
constexpr std::size_t kHugePageBytes = 4 << 20;

/// Lies just before the data.
struct alignas(kAlignment) Header {
  std::byte hostSpace[kHostSpaceBytes];
  std::atomic<std::int64_t> count;
  /// What `malloc` returned.
  void* block;
  std::size_t bytes;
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
constinit std::atomic<std::int64_t> largeBytes{0};
constinit std::atomic<std::int64_t> mostLargeBytes{0};
constinit std::atomic<std::int64_t> largeBytesAtReset{0};
constinit std::atomic<std::int64_t> largeMallocs{0};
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

std::size_t sizeClassOf(std::size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment;
}

/// `malloc` maps large blocks at one offset in their pages, so the same elements of several arrays
/// compete for one set of each cache. Staggering them makes `a + b` up to a tenth faster.
std::size_t nextStagger(std::size_t bytes) {
  constexpr std::size_t kLeastMappedBytes = 128 << 10;
  constexpr std::size_t kPlaces = 4;
  constexpr std::size_t kStep = 1024;
  static constinit std::atomic<std::size_t> count{0};
  return bytes < kLeastMappedBytes ? 0 : count++ % kPlaces * kStep;
}

/// Aligns by hand, because only `calloc` knows which fresh pages need no clearing.
Header* newBlock(std::size_t bytes, bool zeroed) {
  const std::size_t stagger = nextStagger(bytes);
  const std::size_t total = bytes + sizeof(Header) + kAlignment - 1 + stagger;
  void* block = zeroed ? std::calloc(total, 1) : std::malloc(total);
  if (!block) {
    return nullptr;
  }
  if (bytes >= kHugePageBytes) {
    adviseHugePages(block, total);
  }
  const std::size_t padding = (-reinterpret_cast<std::uintptr_t>(block) % kAlignment) + stagger;
  const std::size_t used = padding + sizeof(Header) + bytes;
  poison(static_cast<char*>(block) + used, total - used);
  return new (static_cast<char*>(block) + padding) Header{{}, {0}, block, bytes, {}};
}

void freeLarge(Header* header) {
  largeBytes -= static_cast<std::int64_t>(header->bytes);
  std::free(header->block);
}

/// The large buffers that one thread keeps during its `RecyclingScope`s. Fresh ones would come with
/// page faults, which cost as much as a pass over the array.
class Recycler {
public:
  void open() { ++depth_; }

  void close() {
    if (--depth_ == 0 && (count_ > 0 || mostHeld_ > 0 || held_ < 0)) {
      while (count_ > 0) {
        evictOldest();
      }
      held_ = mostHeld_ = 0;
    }
  }

  Header* take(std::size_t bytes, bool zeroed) {
    for (std::size_t i = count_; i-- > 0 && !(zeroed && bytes > kMaxClearedBytes);) {
      if (spares_[i]->bytes == bytes) {
        Header* header = remove(i);
        unpoison(&header->count, sizeof(header->count));
        unpoison(header + 1, bytes);
        std::memset(header->hostSpace, 0, kHostSpaceBytes);
        std::memset(static_cast<void*>(header + 1), 0, zeroed ? bytes : 0);
        return header;
      }
    }
    const auto size = static_cast<std::int64_t>(bytes);
    while (count_ > 0 && size > mostHeld_ - held_) {
      evictOldest();
    }
    Header* header = newBlock(bytes, zeroed);
    if (header) {
      held_ += depth_ > 0 ? size : 0;
      mostHeld_ = std::max(mostHeld_, held_);
      ++largeMallocs;
      const std::int64_t total = largeBytes += size;
      for (std::int64_t most = mostLargeBytes.load(); most < total;) {
        most = mostLargeBytes.compare_exchange_weak(most, total) ? total : most;
      }
    }
    return header;
  }

  void give(Header* header) {
    if (depth_ == 0) {
      freeLarge(header);
      return;
    }
    if (count_ == spares_.size()) {
      evictOldest();
    }
    poison(&header->count, sizeof(header->count));
    poison(header + 1, header->bytes);
    spares_[count_++] = header;
  }

private:
  Header* remove(std::size_t position) {
    Header* header = spares_[position];
    std::copy(&spares_[position] + 1, spares_.data() + count_--, &spares_[position]);
    return header;
  }

  void evictOldest() {
    held_ -= static_cast<std::int64_t>(spares_[0]->bytes);
    freeLarge(remove(0));
  }

  int depth_ = 0;
  std::size_t count_ = 0;
  std::array<Header*, kMaxLargeSpares> spares_{};
  /// The bytes taken from `malloc`, less those given back, since the outermost scope began.
  std::int64_t held_ = 0;
  std::int64_t mostHeld_ = 0;
};

constinit thread_local Recycler recycler;

Header* takeBlock(Heap& heap, std::size_t bytes, bool zeroed) {
  if (bytes > kMaxSmallBytes) {
    return recycler.take(bytes, zeroed);
  }
  const std::size_t sizeClass = sizeClassOf(bytes);
  if (!heap.spare[sizeClass].first) {
    return newBlock(kKeepsSmallSpares ? sizeClass * kAlignment : bytes, zeroed);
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

/// For debugging: a freed buffer that is read gives nonsense.
const bool overwritesFreed = std::getenv("_MULGA_POISON") != nullptr;

[[gnu::noinline]] void overwrite(Header* header) {
  constexpr int kPoison = 0xDB;
  std::memset(static_cast<void*>(header + 1), kPoison, std::min(header->bytes, kMaxSmallBytes));
}

void freeBlock(Header* header) {
  if (overwritesFreed) [[unlikely]] {
    overwrite(header);
  }
  Heap* heap = currentHeap();
  if (heap) {
    heap->freed.increment();
  } else {
    ++strayFrees;
  }
  const std::size_t sizeClass = sizeClassOf(header->bytes);
  if (header->bytes > kMaxSmallBytes) {
    recycler.give(header);
  } else if (heap && heap->spare[sizeClass].length < kMaxSparePerClass) {
    pushSpare(heap->spare[sizeClass], header);
  } else {
    std::free(header->block);
  }
}

Header* headerOf(void* owner) {
  return static_cast<Header*>(owner) - 1;
}

Span (*spanOfHostObject)(void*) = nullptr;

Span spanOf(void* owner) {
  owner = borrowedFormOf(owner);
  const auto address = reinterpret_cast<std::uintptr_t>(owner);
  if (isCounted(owner)) {
    return {address, address + headerOf(owner)->bytes};
  }
  return owner ? spanOfHostObject(static_cast<char*>(owner) - kBorrowedOwnerBit) : Span{};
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

void setSpanOfHostObject(Span (*spanOf)(void*)) {
  spanOfHostObject = spanOf;
}

auto destructorOf(void* owner) -> void (*)(void*) {
  return headerOf(owner)->destroy;
}

std::int64_t liveBuffers() {
  const std::int64_t freed = sumOverHeaps(&Heap::freed) + strayFrees.load();
  return totalBuffers() - freed;
}

std::int64_t totalBuffers() {
  return sumOverHeaps(&Heap::made);
}

std::int64_t freshLargeBuffers() {
  return largeMallocs.load();
}

std::int64_t peakBytes() {
  return mostLargeBytes.load() - largeBytesAtReset.load();
}

void resetPeakBytes() {
  largeBytesAtReset = mostLargeBytes = largeBytes.load();
}

RecyclingScope::RecyclingScope() {
  recycler.open();
}

RecyclingScope::~RecyclingScope() {
  recycler.close();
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
  header->bytes = static_cast<std::size_t>(bytes);
  heap->made.increment();
  return header + 1;
}

std::int64_t mulga_may_overlap(void* first, void* second) {
  const Span own = spanOf(first);
  const Span other = spanOf(second);
  return own[0] < other[1] && other[0] < own[1] ? 1 : 0;
}

void* mulga_reuse(std::int64_t bytes, void* owner, const void* data) {
  if (owner == data && isCounted(owner)) {
    Header* header = headerOf(owner);
    if (header->bytes == static_cast<std::size_t>(bytes) &&
        header->count.load(std::memory_order_acquire) == 1) {
      header->count.store(2, std::memory_order_relaxed);
      return owner;
    }
  }
  return mulga_allocate(bytes, 0);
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
