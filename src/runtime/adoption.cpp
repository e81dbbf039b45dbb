#include "runtime/adoption.h"

#include "runtime/memory.h"

#include <pthread.h>

#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace mulga::runtime {

constinit std::atomic<bool> hasUnsettledAdoptions{false};

namespace {

struct Unsettled {
  /// By borrowed owner, so that a loop that stores one array again and again makes one proxy. Each
  /// has a count.
  std::unordered_map<std::uintptr_t, void*> proxies;
  std::vector<std::uintptr_t> dead;
};

constinit std::mutex mutex;

/// Never destroyed: other threads may still be running when the process exits.
Unsettled* const unsettled = [] {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return new Unsettled;
}();

std::uintptr_t& borrowedOwnerIn(void* proxy) {
  return *static_cast<std::uintptr_t*>(proxy);
}

void* objectOf(std::uintptr_t borrowed) {
  return reinterpret_cast<void*>(borrowed & ~kBorrowedOwnerBit);
}

void destroyProxy(void* proxy) {
  const std::scoped_lock lock(mutex);
  unsettled->dead.push_back(borrowedOwnerIn(proxy));
  hasUnsettledAdoptions = true;
}

Unsettled takeUnsettled() {
  const std::scoped_lock lock(mutex);
  hasUnsettledAdoptions = false;
  return std::exchange(*unsettled, {});
}

} // namespace

void settleAdoptions(void (*hold)(void*), void (*drop)(void*)) {
  while (hasUnsettledAdoptions) {
    const Unsettled taken = takeUnsettled();
    for (const auto& [borrowed, proxy] : taken.proxies) {
      hold(objectOf(borrowed));
      mulga_release(proxy);
    }
    // Last, because dropping an object may run any code, this function included.
    for (const std::uintptr_t borrowed : taken.dead) {
      drop(objectOf(borrowed));
    }
  }
}

void* borrowedFormOf(void* owner) {
  const bool isProxy = isCounted(owner) && destructorOf(owner) == destroyProxy;
  return isProxy ? reinterpret_cast<void*>(borrowedOwnerIn(owner)) : owner;
}

} // namespace mulga::runtime

using namespace mulga::runtime;

void* mulga_adopt(Context* /*context*/, std::uintptr_t borrowed) {
  const std::scoped_lock lock(mutex);
  auto known = unsettled->proxies.find(borrowed);
  if (known == unsettled->proxies.end()) {
    void* proxy = mulga_allocate(sizeof(borrowed), 0);
    if (proxy == nullptr) {
      return nullptr;
    }
    borrowedOwnerIn(proxy) = borrowed;
    setDestructor(proxy, destroyProxy);
    known = unsettled->proxies.emplace(borrowed, proxy).first;
    hasUnsettledAdoptions = true;
  }
  mulga_retain(known->second);
  return known->second;
}
