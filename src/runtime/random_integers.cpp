#include "runtime/random_integers.h"

namespace mulga::runtime::sample {
namespace {

/// Calls `use` with a function that draws words, so that its loop need not ask where they are from.
template <typename Use>
std::uint64_t withWords(RandomSource source, Use use) {
  if (Twister* twister = source.rewoundTwister()) {
    return use([twister]() -> std::uint64_t { return twister->nextWord(); });
  }
  return use([source]() -> std::uint64_t {
    return static_cast<std::uint32_t>(source.uniform() * 0x1p32);
  });
}

/// The low word comes first, and a partial word gives its high bits.
std::uint64_t takeBits(auto word, std::int64_t count) {
  if (count <= 32) {
    return word() >> (32 - count);
  }
  const std::uint64_t low = word();
  return (word() >> (64 - count) << 32) | low;
}

[[gnu::noinline]] std::uint64_t rejectAsPython(RandomSource source, std::uint64_t last,
                                               std::int64_t zeros) {
  return withWords(source, [=](auto word) {
    // CPython draws as many bits as the number of choices has, which is 65 for the full range.
    const bool isFull = last == UINT64_MAX;
    while (true) {
      const std::uint64_t value = takeBits(word, isFull ? 64 : 64 - zeros);
      if (isFull ? takeBits(word, 1) == 0 : value <= last) {
        return value;
      }
    }
  });
}

[[gnu::noinline]] std::uint64_t rejectAsNumPy(RandomSource source, std::uint64_t last,
                                              std::int64_t zeros) {
  return withWords(source, [=](auto word) {
    while (true) {
      const std::uint64_t high = last > UINT32_MAX ? word() << 32 : 0;
      if (const std::uint64_t value = (high | word()) & (UINT64_MAX >> zeros); value <= last) {
        return value;
      }
    }
  });
}

/// The usual case: one of the next two words, cut to size, is at most `last`. Up to half of all
/// words are rejected, so choosing between two without a branch saves most mispredictions.
template <typename Cut>
[[gnu::always_inline]] inline bool tryTwoWords(RandomSource source, std::uint64_t last, Cut cut,
                                               std::uint64_t& value) {
  ThreadState& state = *source.context->state;
  ThreadStream& stream = state.streams[source.stream];
  const RandomCursor& cursor = source.context->random[source.stream];
  const auto words = stream.twister.readyWords();
  if (state.chunkStreams[source.stream] || stream.origin == ThreadStream::Origin::None ||
      cursor.next != cursor.end || words.size() < 2) [[unlikely]] {
    return false;
  }
  const std::uint64_t first = cut(words[0]);
  const std::uint64_t isRejected = first > last ? 1 : 0;
  value = cut(words[isRejected]);
  if (value > last) [[unlikely]] {
    return false;
  }
  stream.twister.skip(1 + isRejected);
  return true;
}

} // namespace

std::uint64_t bits(RandomSource source, std::int64_t count) {
  return count == 0 ? 0 : withWords(source, [count](auto word) { return takeBits(word, count); });
}

std::uint64_t pythonUpTo(RandomSource source, std::uint64_t last, std::int64_t zeros) {
  const auto cut = [zeros](std::uint32_t word) { return word >> (zeros - 32); };
  std::uint64_t value = 0;
  const bool isDone = last < UINT32_MAX && tryTwoWords(source, last, cut, value);
  return isDone ? value : rejectAsPython(source, last, zeros);
}

std::uint64_t numpyUpTo(RandomSource source, std::uint64_t last, std::int64_t zeros) {
  if (last == 0) {
    return 0;
  }
  const auto cut = [zeros](std::uint32_t word) { return word & (UINT64_MAX >> zeros); };
  std::uint64_t value = 0;
  const bool isDone = last <= UINT32_MAX && tryTwoWords(source, last, cut, value);
  return isDone ? value : rejectAsNumPy(source, last, zeros);
}

} // namespace mulga::runtime::sample
