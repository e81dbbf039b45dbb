#include "runtime/cells.h"

#include "runtime/memory.h"

#include <span>
#include <vector>

using namespace mulga::runtime;

namespace {

/// Beyond this, a chain of cells is freed by a loop, as recursion would overflow the stack.
constexpr int kDeepestRecursion = 32;

constinit thread_local int depth = 0;
constinit thread_local std::vector<void*>* postponed = nullptr;

void releaseWithoutRecursion(std::span<void*> references) {
  if (postponed != nullptr) {
    postponed->insert(postponed->end(), references.begin(), references.end());
    return;
  }
  std::vector<void*> pending(references.begin(), references.end());
  postponed = &pending;
  while (!pending.empty()) {
    void* owner = pending.back();
    pending.pop_back();
    mulga_release(owner);
  }
  postponed = nullptr;
}

void destroy(void* owner) {
  const std::span references(static_cast<void**>(owner) + 1, *static_cast<Word*>(owner));
  if (depth == kDeepestRecursion) {
    releaseWithoutRecursion(references);
    return;
  }
  ++depth;
  for (void* reference : references) {
    mulga_release(reference);
  }
  --depth;
}

} // namespace

void mulga_cell_start(Context* /*context*/, Word* cell, std::int64_t references) {
  *cell = references;
  setDestructor(cell, destroy);
}
