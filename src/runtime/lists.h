// Lists. One is a counted buffer that holds a `List`, so its owner is also its address.
#pragma once

#include "runtime/context.h"

#include <cstddef>

namespace mulga::runtime {

/// Compiled code reads and writes the first three fields, by offset.
struct List {
  std::int64_t length;
  std::int64_t capacity;
  /// An item takes a word for each of its leaves, but a lone leaf only its own size.
  std::byte* items;
  std::int64_t itemBytes;
  /// A bit for each word of an item that is a counted reference.
  std::uint64_t references;

  [[nodiscard]] std::byte* at(std::int64_t position) const {
    return items + (position * itemBytes);
  }
};

} // namespace mulga::runtime

// Positions must be in range. Those that allocate give 0 if there is no memory.
extern "C" {
/// Makes an empty list of a new buffer.
void mulga_list_start(mulga::runtime::Context* context, mulga::runtime::List* list,
                      std::int64_t itemBytes, std::uint64_t references);
/// Makes room for `count` more items.
std::int64_t mulga_list_reserve(mulga::runtime::Context* context, mulga::runtime::List* list,
                                std::int64_t count);
/// Removes `count` items, each a positive `step` after the last.
void mulga_list_remove(mulga::runtime::Context* context, mulga::runtime::List* list,
                       std::int64_t start, std::int64_t step, std::int64_t count);
/// Drops the last item of a list that holds no references.
void mulga_list_shorten(mulga::runtime::Context* context, mulga::runtime::List* list);
/// Moves the last `count` items to `position`, ahead of those that were there.
void mulga_list_move_tail(mulga::runtime::Context* context, mulga::runtime::List* list,
                          std::int64_t position, std::int64_t count);
void mulga_list_reverse(mulga::runtime::Context* context, mulga::runtime::List* list);
/// Puts item `order[i]` at `i`. Each position must occur once.
std::int64_t mulga_list_permute(mulga::runtime::Context* context, mulga::runtime::List* list,
                                const std::int64_t* order);
/// Sorts a list of int64 or of float64. Declines with 0 if it holds NaN or -0.0, where the order of
/// equal items shows.
std::int64_t mulga_list_sort(mulga::runtime::Context* context, mulga::runtime::List* list,
                             std::int64_t isFloat);
}
