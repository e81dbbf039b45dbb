// Finding the stretches of a mask that select anything.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace mulga::runtime {

/// Whether any of `Bytes` bytes, a multiple of 8, is set.
template <std::int64_t Bytes>
bool isAnySet(const char* mask) {
  std::uint64_t bits = 0;
  for (std::int64_t offset = 0; offset < Bytes; offset += sizeof bits) {
    std::uint64_t word = 0;
    std::memcpy(&word, mask + offset, sizeof word);
    bits |= word;
  }
  return bits != 0;
}

/// The first position in `[start, end)` that is set, or else `end`.
inline std::int64_t nextSet(const char* mask, std::int64_t start, std::int64_t end) {
  constexpr std::int64_t kStep = 32;
  while (start + kStep <= end && !isAnySet<kStep>(mask + start)) {
    start += kStep;
  }
  for (std::uint64_t word = 0; start + 8 <= end; start += 8) {
    std::memcpy(&word, mask + start, sizeof word);
    if (word != 0) {
      return start + (__builtin_ctzll(word) / 8);
    }
  }
  return std::find_if(mask + start, mask + end, [](char byte) { return byte != 0; }) - mask;
}

/// Just after the last position that is set before a gap of at least `Gap`, or else `end`. The one
/// at `start` is set.
template <std::int64_t Gap>
std::int64_t nextGap(const char* mask, std::int64_t start, std::int64_t end) {
  std::int64_t position = start + 1;
  while (position + Gap <= end && isAnySet<Gap>(mask + position)) {
    position += Gap;
  }
  if (position + Gap > end) {
    return end;
  }
  while (mask[position - 1] == 0) {
    --position;
  }
  return position;
}

} // namespace mulga::runtime
