// What the samplers draw from.
#pragma once

#include "runtime/thread_state.h"

#include <type_traits>

namespace mulga::runtime {

/// One stream of the calling thread, or of the chunk that it is running. By value it travels in two
/// registers, so compiled code calls a sampler with the context and the stream as two arguments.
struct RandomSource {
  Context* context;
  std::int64_t stream;

  /// In [0, 1).
  double uniform() const {
    RandomCursor& cursor = context->random[stream];
    if (cursor.next == cursor.end) [[unlikely]] {
      mulga_random_refill(context, stream);
    }
    return *cursor.next++;
  }

  /// The twister, moved back to just after the last double that was used. Null in a chunk that has
  /// not seeded the stream.
  Twister* rewoundTwister() const {
    ChunkStream* chunk = context->state->chunkStreams[stream];
    Twister* twister = chunk ? chunk->seeded.get() : &context->state->streams[stream].seeded();
    if (RandomCursor& cursor = context->random[stream]; twister && cursor.next != cursor.end) {
      twister->giveBack(cursor.end - cursor.next);
      cursor = {};
    }
    return twister;
  }

  /// Normal deviates are made in pairs, and the second waits here.
  std::optional<double>& spareNormal() const {
    ChunkStream* chunk = context->state->chunkStreams[stream];
    return chunk ? chunk->spareNormal : context->state->streams[stream].spareNormal;
  }
};

static_assert(std::is_trivially_copyable_v<RandomSource> && sizeof(RandomSource) == 16);

} // namespace mulga::runtime
