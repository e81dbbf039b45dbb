#include "runtime/lists.h"

#include "runtime/memory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>

using namespace mulga::runtime;

namespace {

/// The passes assume that no length is greater.
constexpr std::int64_t kMostItems = std::int64_t{1} << 48;
constexpr std::int64_t kLeastCapacity = 4;
/// A short list doubles, since moving it costs far more than its spare room.
constexpr std::int64_t kDoublingCapacity = 1024;
/// A tail up to this size is set aside, so that the rest moves as one block.
constexpr std::size_t kMostAsideBytes = 512;

/// Never 0, which `malloc` may answer with null.
std::size_t bytesFor(const List& list, std::int64_t count) {
  return std::max<std::size_t>(count * list.itemBytes, 1);
}

void releaseItems(const List& list, std::int64_t start, std::int64_t step, std::int64_t count) {
  for (std::uint64_t bits = list.references; bits != 0; bits &= bits - 1) {
    for (std::int64_t i = 0; i < count; ++i) {
      mulga_release(reinterpret_cast<void**>(list.at(start + (i * step)))[std::countr_zero(bits)]);
    }
  }
}

void destroy(void* owner) {
  const auto& list = *static_cast<List*>(owner);
  releaseItems(list, 0, 1, list.length);
  std::free(list.items);
}

} // namespace

void mulga_list_start(Context* /*context*/, List* list, std::int64_t itemBytes,
                      std::uint64_t references) {
  *list = {.itemBytes = itemBytes, .references = references};
  setDestructor(list, destroy);
}

std::int64_t mulga_list_reserve(Context* /*context*/, List* list, std::int64_t count) {
  if (count <= list->capacity - list->length) {
    return 1;
  }
  if (count > kMostItems - list->length) {
    return 0;
  }
  const std::int64_t spare = list->capacity / (list->capacity < kDoublingCapacity ? 1 : 2);
  const std::int64_t grown = std::min(list->capacity + spare, kMostItems);
  const std::int64_t capacity = std::max({list->length + count, grown, kLeastCapacity});
  void* items = std::realloc(list->items, bytesFor(*list, capacity));
  if (items == nullptr) {
    return 0;
  }
  list->items = static_cast<std::byte*>(items);
  list->capacity = capacity;
  return 1;
}

void mulga_list_remove(Context* /*context*/, List* list, std::int64_t start, std::int64_t step,
                       std::int64_t count) {
  releaseItems(*list, start, step, count);
  std::byte* gap = list->at(start);
  for (std::int64_t i = step == 1 ? std::max<std::int64_t>(count - 1, 0) : 0; i < count; ++i) {
    const std::int64_t removed = start + (i * step);
    const std::int64_t next = i + 1 < count ? removed + step : list->length;
    gap = std::copy(list->at(removed + 1), list->at(next), gap);
  }
  list->length -= count;
}

void mulga_list_shorten(Context* /*context*/, List* list) {
  --list->length;
}

void mulga_list_move_tail(Context* /*context*/, List* list, std::int64_t position,
                          std::int64_t count) {
  std::array<std::byte, kMostAsideBytes> aside;
  std::byte* first = list->at(position);
  std::byte* tail = list->at(list->length - count);
  std::byte* end = list->at(list->length);
  if (end - tail > std::ssize(aside)) {
    std::rotate(first, tail, end);
    return;
  }
  std::byte* asideEnd = std::copy(tail, end, aside.data());
  std::copy_backward(first, tail, end);
  std::copy(aside.data(), asideEnd, first);
}

void mulga_list_reverse(Context* /*context*/, List* list) {
  for (std::int64_t low = 0, high = list->length - 1; low < high; ++low, --high) {
    std::swap_ranges(list->at(low), list->at(low + 1), list->at(high));
  }
}

std::int64_t mulga_list_permute(Context* /*context*/, List* list, const std::int64_t* order) {
  auto* items = static_cast<std::byte*>(std::malloc(bytesFor(*list, list->length)));
  if (items == nullptr) {
    return 0;
  }
  for (std::int64_t i = 0; i < list->length; ++i) {
    std::copy_n(list->at(order[i]), list->itemBytes, items + (i * list->itemBytes));
  }
  std::free(list->items);
  list->items = items;
  list->capacity = list->length;
  return 1;
}

std::int64_t mulga_list_sort(Context* /*context*/, List* list, std::int64_t isFloat) {
  if (isFloat == 0) {
    auto* integers = reinterpret_cast<std::int64_t*>(list->items);
    std::sort(integers, integers + list->length);
    return 1;
  }
  auto* floats = reinterpret_cast<double*>(list->items);
  const auto isAwkward = [](double x) { return std::isnan(x) || (x == 0 && std::signbit(x)); };
  if (std::any_of(floats, floats + list->length, isAwkward)) {
    return 0;
  }
  std::sort(floats, floats + list->length);
  return 1;
}
