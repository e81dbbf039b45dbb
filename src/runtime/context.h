// The per-thread state that every compiled function receives as its first argument.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace mulga::runtime {

/// One machine value: an integer, a pointer, or a float's bits, in the low bytes.
using Word = std::uint64_t;

/// What compiled code returns. A positive status `n` means that the program's site `n - 1` raised,
/// with its operands in `Context::payload`.
using Status = std::int32_t;
constexpr Status kOk = 0;
/// A host hook failed. `payload[0]` owns the host's exception.
constexpr Status kHostError = -1;
/// Another chunk of the parallel loop failed. Never reaches the host.
constexpr Status kCancelled = -2;

constexpr int kPayloadWords = 32;
constexpr int kTraceDepth = 16;

enum class Stream : std::uint8_t { Python, NumPy };

/// Uniform doubles in [0, 1) that are ready to be handed out. Compiled code takes `*next++`, after
/// calling `mulga_random_refill` if `next == end`.
struct RandomCursor {
  const double* next = nullptr;
  const double* end = nullptr;
};

/// The state that only the runtime reads.
struct ThreadState;

/// Compiled code reads the fields by offset, so this stays a standard-layout type.
struct Context {
  /// Set by other threads to make compiled code call `mulga_poll`.
  std::atomic<std::int32_t> attention{0};
  /// The number of calls in `trace`. The host resets it when it takes an error.
  std::int32_t traceLength = 0;
  /// This thread's number in the parallel loop that it is running, else 0.
  std::int64_t threadId = 0;
  /// A recursive function raises when its frame lies below this address.
  std::uintptr_t stackLimit = 0;
  std::array<RandomCursor, 2> random{};
  /// The host's record of the running program, which gives sites their meaning.
  const void* program = nullptr;
  std::array<Word, kPayloadWords> payload{};
  /// The sites of the calls that the pending error has passed through, innermost first.
  std::array<std::int32_t, kTraceDepth> trace{};
  ThreadState* state = nullptr;
  /// That of the pending error, on its way to a handler.
  Status status = kOk;
};

/// The signature of a program's entry point and of a parallel loop's body. A body runs the
/// iterations `[begin, end)`; an entry point ignores them.
using Entry = Status (*)(Context* context, const Word* arguments, Word* results, std::int64_t begin,
                         std::int64_t end);

/// The calling thread's context, made on first use and freed when the thread ends.
Context& currentContext();

/// What compiled code asks of the host about exceptions. A *caught* one is a counted buffer.
enum class ErrorTask : std::uint8_t {
  /// Gives the pending error as a caught one, or null with an error still pending.
  Catch,
  /// Gives a caught exception for the one that the site describes, or null if there is no memory.
  Make,
  /// Whether a caught exception is an instance of the site's class, or of one in its tuple.
  IsInstance,
  /// Whether its class is just that one.
  HasClass,
  /// The address of its leaves, if it was raised as a value of the site's type. Else null.
  Leaves,
  /// Its `str` or its `repr`, as a counted buffer of code points after their number, or null.
  Str,
  Repr,
};

/// What the runtime needs from the program that embeds it. Any thread may call these.
struct HostHooks {
  /// Runs pending signal handlers. Only called on the main thread.
  Status (*checkSignals)(Context* context) = nullptr;
  /// Prints `operands` as the site of `context->program` describes.
  Status (*print)(Context* context, std::int32_t site, const Word* operands) = nullptr;
  /// Frees what the payload owns of an error that lost to another thread's.
  /// Called on the thread that started the parallel loop.
  void (*discardError)(const void* program, Status status, const Word* payload) = nullptr;
  Word (*errorTask)(Context* context, ErrorTask task, std::int32_t site,
                    const Word* operands) = nullptr;
};

void setHostHooks(const HostHooks& hooks);
const HostHooks& hostHooks();

} // namespace mulga::runtime

extern "C" {
/// Adds a call's site to the pending error's trace, if there is room.
void mulga_trace(mulga::runtime::Context* context, std::int32_t site);
mulga::runtime::Word mulga_error_task(mulga::runtime::Context* context, std::int32_t task,
                                      std::int32_t site, const mulga::runtime::Word* operands);
mulga::runtime::Status mulga_print(mulga::runtime::Context* context, std::int32_t site,
                                   const mulga::runtime::Word* operands);
}
