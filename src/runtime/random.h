// The random streams of a thread, and of the chunks of a parallel loop.
#pragma once

#include "runtime/context.h"
#include "runtime/generators.h"

#include <memory>
#include <optional>

namespace mulga::runtime {

constexpr std::size_t kStreamCount = 2;

struct ThreadStream {
  enum class Origin : std::uint8_t { None, Entropy, Seed };

  /// The twister, seeded from the system if nothing has seeded it.
  Twister& seeded() {
    if (origin == Origin::None) [[unlikely]] {
      seedFromEntropy();
    }
    return twister;
  }
  void seedFromEntropy();

  Origin origin = Origin::None;
  std::optional<double> spareNormal;
  Twister twister;
};

struct ChunkStream {
  /// Set once the chunk seeds the stream itself. It then gets the numbers that serial code would.
  std::unique_ptr<Twister> seeded;
  std::optional<double> spareNormal;
  ChunkGenerator generator;
};

using StreamKeys = std::array<std::uint64_t, kStreamCount>;

/// Draws one number from each stream whose bit is set.
StreamKeys drawStreamKeys(Context& context, std::int64_t streams);

/// Sets a thread's chosen streams aside while it runs chunks of a loop.
class ChunkRandomScope {
public:
  ChunkRandomScope(Context& context, std::int64_t streams, const StreamKeys& keys);
  ~ChunkRandomScope();
  ChunkRandomScope(const ChunkRandomScope&) = delete;
  ChunkRandomScope& operator=(const ChunkRandomScope&) = delete;

  /// From here on, the streams depend only on the keys and `chunk`.
  void startChunk(std::int64_t chunk) {
    if (streams_ != 0) {
      restartStreams(chunk);
    }
  }

private:
  void restartStreams(std::int64_t chunk);

  Context& context_;
  std::int64_t streams_;
  StreamKeys keys_;
  std::array<RandomCursor, kStreamCount> outerCursors_;
  std::array<ChunkStream*, kStreamCount> outerStreams_;
  std::array<ChunkStream, kStreamCount> chunkStreams_;
};

} // namespace mulga::runtime

extern "C" {
/// Points `context->random[stream]` at a new batch, which is never empty.
void mulga_random_refill(mulga::runtime::Context* context, std::int64_t stream);
/// For `Stream::Python`, `seed` is the magnitude of Python's seed, read as unsigned. For
/// `Stream::NumPy`, its low 32 bits count.
void mulga_random_seed(mulga::runtime::Context* context, std::int64_t stream, std::int64_t seed);
}
