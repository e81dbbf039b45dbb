// The hash tables of dicts and sets.
//
// A table is a list of *entries* in the order of their insertion, and an index into it. An entry is
// the key's hash, the key's leaves, and for a dict the value's. A removed entry is all zeros until
// the list is next packed. The index is probed linearly, and is never more than half full.
#pragma once

#include "runtime/lists.h"

#include <cstdint>
#include <string_view>

namespace mulga::runtime {

/// Compiled code reads these fields by offset.
struct Table {
  List entries;
  /// 0, or an entry's position plus one, with the entry's hash in the bits that `mask` leaves free.
  std::uint32_t* slots;
  std::int64_t mask;
  /// How many entries have not been removed.
  std::int64_t size;

  [[nodiscard]] Word* at(std::int64_t position) const {
    return reinterpret_cast<Word*>(entries.at(position));
  }
};

/// A key's *shape* has a character for each of its leaves, which says how that is compared:
///   1 2 4 8   an integer of so many bytes      e f d   a float of 2, 4 or 8 bytes
///   s         the first leaf of a string       .       a later one
/// A frozenset's one leaf is `{`, the shape of its keys, and `}`.
constexpr bool isNumberShape(std::string_view shape) {
  return shape.find_first_of("s{") == std::string_view::npos;
}

// passes/lookups.cpp computes the same hash inline.
constexpr std::uint64_t kHashFactor = 0x9e3779b97f4a7c15;
constexpr int kHalfWordBits = 32;

constexpr std::uint64_t mixHash(std::uint64_t hash, std::uint64_t bits) {
  const std::uint64_t product = (hash ^ bits) * kHashFactor;
  return product ^ (product >> kHalfWordBits);
}

/// Never 0, which marks a removed entry. The high half chooses the first slot.
constexpr std::uint64_t finishHash(std::uint64_t hash) {
  return (hash * kHashFactor) | 1;
}

} // namespace mulga::runtime

// `key` points to a word for each leaf. Those that add give the new entry's position, or -1 if
// there is no memory. The key must be absent, and the caller fills in the entry after its hash.
extern "C" {
/// Makes an empty table of a new buffer. The last two are as for a list.
void mulga_table_start(mulga::runtime::Context* context, mulga::runtime::Table* table,
                       std::int64_t entryBytes, std::uint64_t references);
/// The position of the key's entry, or -1.
std::int64_t mulga_table_find(mulga::runtime::Context* context, const mulga::runtime::Table* table,
                              const char* shape, const mulga::runtime::Word* key);
std::int64_t mulga_table_add(mulga::runtime::Context* context, mulga::runtime::Table* table,
                             const char* shape, const mulga::runtime::Word* key);
std::int64_t mulga_table_add_hashed(mulga::runtime::Context* context, mulga::runtime::Table* table,
                                    std::uint64_t hash);
/// The entry must not have been removed. Afterwards the list's last entry has not been, either.
void mulga_table_remove(mulga::runtime::Context* context, mulga::runtime::Table* table,
                        std::int64_t position);
void mulga_table_clear(mulga::runtime::Context* context, mulga::runtime::Table* table);
/// Fills an empty table from one with the same type of entries. Gives 0 if there is no memory.
std::int64_t mulga_table_copy(mulga::runtime::Context* context, mulga::runtime::Table* table,
                              const mulga::runtime::Table* source);
}
