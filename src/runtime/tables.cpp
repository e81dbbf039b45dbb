#include "runtime/tables.h"

#include "runtime/memory.h"
#include "runtime/os.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ranges>
#include <utility>

using namespace mulga::runtime;

namespace {

constexpr std::int64_t kLeastCapacity = 8;
/// A slot must hold any position.
constexpr std::int64_t kMostCapacity = std::int64_t{1} << 31;
/// Up to here a table grows fourfold, which halves the work of moving its entries, and its index
/// stays a quarter full, which spares most probes a mispredicted branch.
constexpr std::int64_t kSmallCapacity = 1 << 15;
constexpr std::size_t kHugePageBytes = 4 << 20;
constexpr std::int64_t kPrefetchDistance = 16;

/// The index of every table that has no entries yet. It is never written.
constinit std::uint32_t noSlots = 0;

// Keys

std::int64_t findHashed(const Table& table, std::uint64_t hash, const char* shape, const Word* key);

std::uint64_t integerOf(char kind, Word word) {
  return kind == '8' ? word : word & ((Word{1} << (8 * (kind - '0'))) - 1);
}

double floatOf(char kind, Word word) {
  switch (kind) {
  case 'e': return static_cast<double>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(word)));
  case 'f': return std::bit_cast<float>(static_cast<std::uint32_t>(word));
  default: return std::bit_cast<double>(word);
  }
}

bool isFloatKind(char kind) {
  return kind == 'd' || kind == 'e' || kind == 'f';
}

bool isEnd(const char* shape) {
  return *shape == '\0' || *shape == '}';
}

const char* nextLeaf(const char* shape) {
  int depth = 0;
  do {
    depth += (*shape == '{' ? 1 : 0) - (*shape == '}' ? 1 : 0);
    ++shape;
  } while (depth > 0);
  return shape;
}

/// The leaves of a string. Equal ones may differ in the bytes that each character takes.
struct Characters {
  const void* owner;
  const unsigned char* data;
  std::size_t length;
  std::size_t width;

  [[nodiscard]] std::uint64_t operator[](std::size_t position) const {
    switch (width) {
    case 1: return data[position];
    case 2: return reinterpret_cast<const std::uint16_t*>(data)[position];
    default: return reinterpret_cast<const std::uint32_t*>(data)[position];
    }
  }
};

Characters charactersOf(const Word* leaves) {
  return {nullptr, reinterpret_cast<const unsigned char*>(leaves[1]), leaves[2], leaves[3]};
}

template <typename Integer>
std::uint64_t read(const unsigned char* bytes) {
  Integer value = 0;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

/// Up to 8 bytes as a little-endian number, without a loop or a read beyond them.
std::uint64_t packBytes(const unsigned char* bytes, std::size_t count) {
  if (count >= 4) {
    return read<std::uint32_t>(bytes) | read<std::uint32_t>(bytes + count - 4) << (8 * (count - 4));
  }
  const auto at = [&](std::size_t i) { return std::uint64_t{bytes[i]} << (8 * i); };
  return at(0) | at(count / 2) | at(count - 1);
}

std::uint64_t hashOfText(const Word* leaves) {
  const Characters text = charactersOf(leaves);
  std::uint64_t hash = text.length;
  for (std::size_t start = 0; start < text.length; start += sizeof(Word)) {
    const std::size_t count = std::min(text.length - start, sizeof(Word));
    std::uint64_t bits = text.width == 1 ? packBytes(text.data + start, count) : 0;
    for (std::size_t i = 0; text.width != 1 && i < count; ++i) {
      const std::uint64_t code = text[start + i];
      bits += (code & UINT8_MAX) << (8 * i);
      hash = code > UINT8_MAX ? mixHash(hash, code) : hash;
    }
    hash = mixHash(hash * kHashFactor, bits);
  }
  return hash;
}

bool areSameTexts(const Word* first, const Word* second) {
  const Characters a = charactersOf(first);
  const Characters b = charactersOf(second);
  if (a.length != b.length || a.length == 0) {
    return a.length == b.length;
  }
  if (const std::size_t bytes = a.length * a.width; a.width == b.width) {
    return bytes <= sizeof(Word) ? packBytes(a.data, bytes) == packBytes(b.data, bytes)
                                 : std::memcmp(a.data, b.data, bytes) == 0;
  }
  return std::ranges::all_of(std::views::iota(std::size_t{0}, a.length),
                             [&](std::size_t i) { return a[i] == b[i]; });
}

/// A null one is the content of an optional that is None.
std::uint64_t hashOfSet(const Table* set) {
  std::uint64_t sum = 0;
  for (std::int64_t i = 0; set != nullptr && i < set->entries.length; ++i) {
    sum += mixHash(0, *set->at(i));
  }
  return sum;
}

bool areSameSets(const char* shape, const Table* a, const Table* b) {
  if (a == b || a == nullptr || b == nullptr || a->size != b->size) {
    return a == b;
  }
  for (std::int64_t i = 0; i < a->entries.length; ++i) {
    if (*a->at(i) != 0 && findHashed(*b, *a->at(i), shape, a->at(i) + 1) < 0) {
      return false;
    }
  }
  return true;
}

/// A NaN equals no key, so its hash is free. `salt` keeps many from crowding into one place.
std::uint64_t hashOf(const char* shape, const Word* key, std::uint64_t salt) {
  std::uint64_t hash = 0;
  for (; !isEnd(shape); shape = nextLeaf(shape), ++key) {
    if (*shape == 's') {
      hash = mixHash(hash, hashOfText(key));
    } else if (*shape == '{') {
      hash = mixHash(hash, hashOfSet(reinterpret_cast<const Table*>(*key)));
    } else if (isFloatKind(*shape)) {
      const double x = floatOf(*shape, *key) + 0.0;
      hash = mixHash(hash, std::isnan(x) ? salt : __builtin_bswap64(std::bit_cast<Word>(x)));
    } else if (*shape != '.') {
      hash = mixHash(hash, integerOf(*shape, *key));
    }
  }
  return finishHash(hash);
}

bool areSameLeaves(const char* shape, const Word* a, const Word* b) {
  switch (*shape) {
  case 's': return areSameTexts(a, b);
  case '.': return true;
  case '{':
    return areSameSets(shape + 1, reinterpret_cast<const Table*>(*a),
                       reinterpret_cast<const Table*>(*b));
  default:
    return isFloatKind(*shape) ? floatOf(*shape, *a) == floatOf(*shape, *b)
                               : integerOf(*shape, *a) == integerOf(*shape, *b);
  }
}

bool areSameKeys(const char* shape, const Word* a, const Word* b) {
  for (; !isEnd(shape); shape = nextLeaf(shape)) {
    if (!areSameLeaves(shape, a++, b++)) {
      return false;
    }
  }
  return true;
}

// The index

std::int64_t firstSlot(const Table& table, std::uint64_t hash) {
  return static_cast<std::int64_t>(hash >> kHalfWordBits) & table.mask;
}

std::int64_t nextSlot(const Table& table, std::int64_t slot) {
  return (slot + 1) & table.mask;
}

std::uint32_t tagOf(const Table& table, std::uint64_t hash) {
  return static_cast<std::uint32_t>(hash & ~table.mask);
}

std::int64_t positionIn(const Table& table, std::int64_t slot) {
  return (table.slots[slot] & table.mask) - 1;
}

std::int64_t probe(const Table& table, std::uint64_t hash, const auto& isKey) {
  const std::uint32_t tag = tagOf(table, hash);
  for (auto slot = firstSlot(table, hash); table.slots[slot] != 0; slot = nextSlot(table, slot)) {
    const std::int64_t position = positionIn(table, slot);
    if (tagOf(table, table.slots[slot]) == tag && isKey(table.at(position) + 1)) {
      return position;
    }
  }
  return -1;
}

[[gnu::noinline]] std::int64_t findHashed(const Table& table, std::uint64_t hash, const char* shape,
                                          const Word* key) {
  return probe(table, hash, [&](const Word* other) { return areSameKeys(shape, other, key); });
}

void index(const Table& table, std::uint64_t hash, std::int64_t position) {
  std::int64_t slot = firstSlot(table, hash);
  while (table.slots[slot] != 0) {
    slot = nextSlot(table, slot);
  }
  table.slots[slot] = tagOf(table, hash) | static_cast<std::uint32_t>(position + 1);
}

/// Moves back the later slots of the run that could not be found across a gap.
void unindex(const Table& table, std::int64_t position) {
  std::int64_t gap = firstSlot(table, *table.at(position));
  while (positionIn(table, gap) != position) {
    gap = nextSlot(table, gap);
  }
  for (auto slot = nextSlot(table, gap); table.slots[slot] != 0; slot = nextSlot(table, slot)) {
    const std::int64_t first = firstSlot(table, *table.at(positionIn(table, slot)));
    if (((slot - first) & table.mask) >= ((slot - gap) & table.mask)) {
      table.slots[gap] = table.slots[slot];
      gap = slot;
    }
  }
  table.slots[gap] = 0;
}

void freeSlots(const Table& table) {
  if (table.slots != &noSlots) {
    std::free(table.slots);
  }
}

// The entries

void forEachReference(const Table& table, const Word* entry, void (*visit)(void*)) {
  for (std::uint64_t bits = table.entries.references; bits != 0; bits &= bits - 1) {
    visit(reinterpret_cast<void*>(entry[std::countr_zero(bits)]));
  }
}

void forAllReferences(const Table& table, void (*visit)(void*)) {
  for (std::int64_t i = 0; table.entries.references != 0 && i < table.entries.length; ++i) {
    forEachReference(table, table.at(i), visit);
  }
}

void destroy(void* owner) {
  const auto& table = *static_cast<Table*>(owner);
  forAllReferences(table, mulga_release);
  std::free(table.entries.items);
  freeSlots(table);
}

void pack(Table& table) {
  List& entries = table.entries;
  std::int64_t kept = 0;
  for (std::int64_t i = 0; table.size < entries.length && i < entries.length; ++i) {
    if (*table.at(i) != 0) {
      std::memmove(entries.at(kept++), entries.at(i), entries.itemBytes);
    }
  }
  entries.length = table.size;
}

/// Packs the entries and indexes them anew. The capacity is a power of two, no less than before.
bool rebuild(Table& table, std::int64_t capacity) {
  List& entries = table.entries;
  const std::int64_t slotCount = capacity * (capacity <= kSmallCapacity ? 4 : 2);
  auto* slots = static_cast<std::uint32_t*>(
      capacity <= kMostCapacity ? std::calloc(slotCount, sizeof(std::uint32_t)) : nullptr);
  void* items =
      slots != nullptr ? std::realloc(entries.items, capacity * entries.itemBytes) : slots;
  if (items == nullptr) {
    std::free(slots);
    return false;
  }
  freeSlots(table);
  entries.items = static_cast<std::byte*>(items);
  entries.capacity = capacity;
  table.slots = slots;
  table.mask = slotCount - 1;
  if (slotCount * sizeof(std::uint32_t) >= kHugePageBytes) {
    adviseHugePages(slots, slotCount * sizeof(std::uint32_t));
  }
  pack(table);
  for (std::int64_t i = 0; i < entries.length; ++i) {
    const std::uint64_t later = *table.at(std::min(i + kPrefetchDistance, entries.length - 1));
    __builtin_prefetch(&slots[firstSlot(table, later)]);
    index(table, *table.at(i), i);
  }
  return true;
}

[[gnu::noinline]] bool makeRoom(Table& table) {
  const std::int64_t capacity = table.entries.capacity;
  const std::int64_t grown = capacity * (capacity <= kSmallCapacity ? 4 : 2);
  return rebuild(table, std::max(2 * table.size > capacity ? grown : capacity, kLeastCapacity));
}

} // namespace

void mulga_table_start(Context* /*context*/, Table* table, std::int64_t entryBytes,
                       std::uint64_t references) {
  *table = {.entries = {.itemBytes = entryBytes, .references = references}, .slots = &noSlots};
  setDestructor(table, destroy);
}

std::int64_t mulga_table_find(Context* /*context*/, const Table* table, const char* shape,
                              const Word* key) {
  // The commonest key that comes here, which is worth not walking the shape for.
  if (shape[0] == 's' && shape[sizeof(Characters) / sizeof(Word)] == '\0') {
    return probe(*table, finishHash(mixHash(0, hashOfText(key))),
                 [&](const Word* other) { return areSameTexts(other, key); });
  }
  return findHashed(*table, hashOf(shape, key, 0), shape, key);
}

std::int64_t mulga_table_add(Context* context, Table* table, const char* shape, const Word* key) {
  return mulga_table_add_hashed(context, table, hashOf(shape, key, table->entries.length));
}

std::int64_t mulga_table_add_hashed(Context* /*context*/, Table* table, std::uint64_t hash) {
  List& entries = table->entries;
  if (entries.length == entries.capacity && !makeRoom(*table)) {
    return -1;
  }
  const std::int64_t position = entries.length++;
  ++table->size;
  // Should the caller fail before it has filled the entry, that holds no stray reference.
  for (std::uint64_t bits = entries.references; bits != 0; bits &= bits - 1) {
    table->at(position)[std::countr_zero(bits)] = 0;
  }
  *table->at(position) = hash;
  index(*table, hash, position);
  return position;
}

void mulga_table_remove(Context* /*context*/, Table* table, std::int64_t position) {
  unindex(*table, position);
  --table->size;
  // Letting go of a host's object may run any code, so the table is made whole first.
  std::array<Word, 64> removed;
  Word* entry = table->at(position);
  for (std::size_t i = 0; i < table->entries.itemBytes / sizeof(Word); ++i) {
    removed[i] = std::exchange(entry[i], 0);
  }
  while (table->entries.length > 0 && *table->at(table->entries.length - 1) == 0) {
    --table->entries.length;
  }
  forEachReference(*table, removed.data(), mulga_release);
}

void mulga_table_clear(Context* context, Table* table) {
  Table old = *table;
  mulga_table_start(context, table, old.entries.itemBytes, old.entries.references);
  destroy(&old);
}

std::int64_t mulga_table_copy(Context* /*context*/, Table* table, const Table* source) {
  if (source->size == 0) {
    return 1;
  }
  if (!rebuild(*table, source->entries.capacity)) {
    return 0;
  }
  std::copy_n(source->slots, source->mask + 1, table->slots);
  std::copy(source->entries.items, source->entries.at(source->entries.length),
            table->entries.items);
  table->entries.length = source->entries.length;
  table->size = source->size;
  forAllReferences(*table, mulga_retain);
  return 1;
}
