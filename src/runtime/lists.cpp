#include "runtime/lists.h"

#include "runtime/memory.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

using namespace mulga::runtime;

namespace {

/// The passes assume that no length is greater.
constexpr std::int64_t kMostItems = std::int64_t{1} << 48;
constexpr std::int64_t kLeastCapacity = 4;

Word* itemAt(const List& list, std::int64_t position) {
  return list.items + (position * list.itemWords);
}

/// Never 0, which `malloc` may answer with null.
std::size_t bytesFor(const List& list, std::int64_t count) {
  return std::max<std::size_t>(count * list.itemWords, 1) * sizeof(Word);
}

void releaseItems(const List& list, std::int64_t start, std::int64_t step, std::int64_t count) {
  for (std::uint64_t bits = list.references; bits != 0; bits &= bits - 1) {
    for (std::int64_t i = 0; i < count; ++i) {
      const Word owner = itemAt(list, start + (i * step))[std::countr_zero(bits)];
      mulga_release(reinterpret_cast<void*>(owner));
    }
  }
}

void destroy(void* owner) {
  const auto& list = *static_cast<List*>(owner);
  releaseItems(list, 0, 1, list.length);
  std::free(list.items);
}

} // namespace

void mulga_list_start(Context* /*context*/, List* list, std::int64_t itemWords,
                      std::uint64_t references) {
  *list = {.itemWords = itemWords, .references = references};
  setDestructor(list, destroy);
}

std::int64_t mulga_list_reserve(Context* /*context*/, List* list, std::int64_t count) {
  if (count <= list->capacity - list->length) {
    return 1;
  }
  if (count > kMostItems - list->length) {
    return 0;
  }
  const std::int64_t grown = std::min(list->capacity + (list->capacity / 2), kMostItems);
  const std::int64_t capacity = std::max({list->length + count, grown, kLeastCapacity});
  void* items = std::realloc(list->items, bytesFor(*list, capacity));
  if (items == nullptr) {
    return 0;
  }
  list->items = static_cast<Word*>(items);
  list->capacity = capacity;
  return 1;
}

void mulga_list_remove(Context* /*context*/, List* list, std::int64_t start, std::int64_t step,
                       std::int64_t count) {
  releaseItems(*list, start, step, count);
  Word* gap = itemAt(*list, start);
  for (std::int64_t i = step == 1 ? std::max<std::int64_t>(count - 1, 0) : 0; i < count; ++i) {
    const std::int64_t removed = start + (i * step);
    const std::int64_t next = i + 1 < count ? removed + step : list->length;
    gap = std::copy(itemAt(*list, removed + 1), itemAt(*list, next), gap);
  }
  list->length -= count;
}

void mulga_list_move_tail(Context* /*context*/, List* list, std::int64_t position,
                          std::int64_t count) {
  std::rotate(itemAt(*list, position), itemAt(*list, list->length - count),
              itemAt(*list, list->length));
}

void mulga_list_reverse(Context* /*context*/, List* list) {
  for (std::int64_t low = 0, high = list->length - 1; low < high; ++low, --high) {
    std::swap_ranges(itemAt(*list, low), itemAt(*list, low + 1), itemAt(*list, high));
  }
}

std::int64_t mulga_list_permute(Context* /*context*/, List* list, const std::int64_t* order) {
  auto* items = static_cast<Word*>(std::malloc(bytesFor(*list, list->length)));
  if (items == nullptr) {
    return 0;
  }
  for (std::int64_t i = 0; i < list->length; ++i) {
    std::copy_n(itemAt(*list, order[i]), list->itemWords, items + (i * list->itemWords));
  }
  std::free(list->items);
  list->items = items;
  list->capacity = list->length;
  return 1;
}

void mulga_list_sort(Context* /*context*/, List* list, std::int64_t isFloat) {
  Word* end = list->items + list->length;
  if (isFloat == 0) {
    std::sort(list->items, end, [](Word a, Word b) {
      return static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b);
    });
    return;
  }
  // NaN has no place in the order, which the standard's sort needs of every item.
  end = std::stable_partition(list->items, end,
                              [](Word x) { return !std::isnan(std::bit_cast<double>(x)); });
  std::stable_sort(list->items, end, [](Word a, Word b) {
    return std::bit_cast<double>(a) < std::bit_cast<double>(b);
  });
}
