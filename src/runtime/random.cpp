#include "runtime/random.h"

#include "runtime/os.h"
#include "runtime/random_source.h"
#include "runtime/thread_state.h"

#include <bit>

namespace mulga::runtime {
namespace {

using Origin = ThreadStream::Origin;

constexpr std::size_t kEntropyWords = 8;

bool hasStream(std::int64_t streams, std::size_t stream) {
  return (streams >> stream & 1) != 0;
}

void seedTwister(Twister& twister, Stream stream, std::uint64_t seed) {
  const std::uint32_t words[] = {static_cast<std::uint32_t>(seed),
                                 static_cast<std::uint32_t>(seed >> 32)};
  if (stream == Stream::NumPy) {
    twister.seed(words[0]);
  } else {
    twister.seed(std::span(words, words[1] != 0 ? 2 : 1));
  }
}

std::span<const double> nextBatch(ChunkStream& stream) {
  return stream.seeded ? stream.seeded->nextBatch() : stream.generator.nextBatch();
}

/// Forked workers must not all draw the same numbers, unless the program asked for those numbers.
void forgetEntropy() {
  Context* context = existingContext();
  for (std::size_t stream = 0; context && stream < kStreamCount; ++stream) {
    if (Origin& origin = context->state->streams[stream].origin; origin == Origin::Entropy) {
      origin = Origin::None;
      context->state->streams[stream].spareNormal.reset();
      context->random[stream] = {};
    }
  }
}

[[maybe_unused]] const int forkHandlers = pthread_atfork(nullptr, nullptr, forgetEntropy);

} // namespace

void ThreadStream::seedFromEntropy() {
  std::array<std::uint32_t, kEntropyWords> key;
  fillWithEntropy(key);
  twister.seed(key);
  origin = Origin::Entropy;
}

StreamKeys drawStreamKeys(Context& context, std::int64_t streams) {
  StreamKeys keys{};
  for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
    if (hasStream(streams, stream)) {
      const RandomSource source{&context, static_cast<std::int64_t>(stream)};
      keys[stream] = std::bit_cast<std::uint64_t>(source.uniform());
    }
  }
  return keys;
}

ChunkRandomScope::ChunkRandomScope(Context& context, std::int64_t streams, const StreamKeys& keys)
    : context_(context), streams_(streams), keys_(keys), outerCursors_(context.random),
      outerStreams_(context.state->chunkStreams) {}

ChunkRandomScope::~ChunkRandomScope() {
  for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
    if (hasStream(streams_, stream)) {
      context_.random[stream] = outerCursors_[stream];
      context_.state->chunkStreams[stream] = outerStreams_[stream];
    }
  }
}

void ChunkRandomScope::restartStreams(std::int64_t chunk) {
  for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
    if (hasStream(streams_, stream)) {
      chunkStreams_[stream].seeded.reset();
      chunkStreams_[stream].spareNormal.reset();
      chunkStreams_[stream].generator.seed(keys_[stream], static_cast<std::uint64_t>(chunk));
      context_.state->chunkStreams[stream] = &chunkStreams_[stream];
      context_.random[stream] = {};
    }
  }
}

} // namespace mulga::runtime

using namespace mulga::runtime;

void mulga_random_refill(Context* context, std::int64_t stream) {
  ChunkStream* chunk = context->state->chunkStreams[stream];
  const auto batch =
      chunk ? nextBatch(*chunk) : context->state->streams[stream].seeded().nextBatch();
  context->random[stream] = {batch.data(), batch.data() + batch.size()};
}

void mulga_random_seed(Context* context, std::int64_t stream, std::int64_t seed) {
  Twister* twister = nullptr;
  if (ChunkStream* chunk = context->state->chunkStreams[stream]) {
    if (!chunk->seeded) {
      chunk->seeded = std::make_unique<Twister>();
    }
    twister = chunk->seeded.get();
  } else {
    context->state->streams[stream].origin = Origin::Seed;
    twister = &context->state->streams[stream].twister;
  }
  seedTwister(*twister, static_cast<Stream>(stream), static_cast<std::uint64_t>(seed));
  RandomSource{context, stream}.spareNormal().reset();
  context->random[stream] = {};
}
