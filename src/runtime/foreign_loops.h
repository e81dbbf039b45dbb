// Runs the inner loops of NumPy's ufuncs, which is how compiled code reaches BLAS, LAPACK and FFT.
//
// Code holds no addresses, so it names a loop by a key. The host registers the loop under that key
// while the caller is typed, which happens in every process, also on a hit of the disk cache.
#pragma once

#include "runtime/context.h"

#include <cstdint>

namespace mulga::runtime {

/// NumPy's `PyUFuncGenericFunction`. `sizes` has the number of items and then the core dimensions.
/// `steps` has each operand's stride between items, and then its strides along its core axes.
using LoopFunction = void (*)(char** operands, const std::int64_t* sizes, const std::int64_t* steps,
                              void* data);

/// Computes one item of a loop faster than NumPy would, or returns false. It takes only the core
/// parts of `sizes` and `steps`.
using Shortcut = bool (*)(char* const* operands, const std::int64_t* sizes,
                          const std::int64_t* steps);

struct ForeignLoop {
  LoopFunction function = nullptr;
  void* data = nullptr;
  Shortcut shortcut = nullptr;
  /// Lets the calling thread keep an exception. It comes before each run of the loop.
  void (*prepare)() = nullptr;
  /// Whether the loop left an exception with the host, which this sets aside.
  bool (*takeError)() = nullptr;
};

/// Returns false if the key belongs to another loop, or the table is full. Callers take turns.
bool registerLoop(std::int64_t key, const ForeignLoop& loop);
/// The key must be registered. Takes no lock.
const ForeignLoop& findLoop(std::int64_t key);

/// The bits of the result of running a loop.
enum LoopOutcome : std::uint8_t {
  kLoopOk = 0,
  /// It raised the floating-point flag "invalid", which is how LAPACK's loops report failure.
  kLoopInvalid = 1,
  /// It set an exception. NumPy's loops over numbers only do so when memory runs out.
  kLoopRaised = 2,
};

} // namespace mulga::runtime

extern "C" {
/// Runs a loop over a batch of items, and returns a `LoopOutcome`. `plan` holds: the numbers of
/// operands, of batch axes, of core dimensions and of core strides; the batch's shape; each
/// operand's strides along it; the core dimensions; the core strides. Spare operands are not used.
std::int64_t mulga_run_loop(mulga::runtime::Context* context, std::int64_t key,
                            const std::int64_t* plan, char* first, char* second, char* third,
                            char* fourth, char* fifth, char* sixth, char* seventh);
/// `mulga_run_loop` for one item of an elementwise loop. Each operand has two words of `cells`.
/// It does not report `kLoopInvalid`.
std::int64_t mulga_run_loop_once(mulga::runtime::Context* context, std::int64_t key,
                                 mulga::runtime::Word* cells, std::int64_t count);
/// `mulga_run_loop` for one item of a loop of `np.matmul`, without the cost of a plan.
std::int64_t mulga_matmul(mulga::runtime::Context* context, std::int64_t key, char* a, char* b,
                          char* product, std::int64_t rows, std::int64_t depth,
                          std::int64_t columns, std::int64_t aRowStep, std::int64_t aColumnStep,
                          std::int64_t bRowStep, std::int64_t bColumnStep,
                          std::int64_t productRowStep, std::int64_t productColumnStep);
}
