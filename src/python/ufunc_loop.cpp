#include "python/ufunc_loop.h"

#include "python/bindings.h"
#include "python/errors.h"
#include "python/structs.h"
#include "runtime/interrupt.h"
#include "runtime/memory.h"
#include "runtime/parallel.h"

#include <alloca.h>

#include <algorithm>
#include <cfenv>
#include <chrono>

namespace mulga::python {
namespace {

using runtime::Status;
using runtime::Word;

constexpr std::size_t kMostOperands = 64;
constexpr int kWarningFlags = FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID;

/// NumPy gives a loop addresses and no arrays, but compiled code asks arrays' owners whether they
/// overlap. These arrays of one byte stand in: operands that may overlap get the same one.
std::array<Word, kMostOperands> standInOwners;

struct Extent {
  std::uintptr_t start;
  std::uintptr_t end;

  void stretch(npy_intp length, npy_intp step) {
    const npy_intp reach = std::max<npy_intp>(length - 1, 0) * step;
    (reach < 0 ? start : end) += reach;
  }
  [[nodiscard]] bool overlaps(const Extent& other) const {
    return start < other.end && other.start < end;
  }
};

/// Runs the work with the GIL, on a thread that may not have it. No guard object: taking the GIL
/// may end a daemon thread by unwinding.
void withGil(const auto& work) {
  const PyGILState_STATE state = PyGILState_Ensure();
  work();
  PyGILState_Release(state);
}

/// The operands may be NumPy's temporary buffers, so an exception must not keep views of them.
void detachFromOperands() {
  nb::python_error error;
  try {
    packageAttribute("mulga._ufuncs.loops", "copy_views")(error.value());
    error.restore();
  } catch (nb::python_error& failure) {
    failure.restore();
  }
}

} // namespace

/// One call from NumPy.
class UfuncLoop::Run {
public:
  // NOLINTNEXTLINE(*-member-init): the arrays are filled as far as there are operands
  Run(UfuncLoop& loop, char** data, const npy_intp* sizes, const npy_intp* steps)
      : loop_(loop), operands_(loop.operands_), data_(data), count_(sizes[0]), sizes_(sizes + 1),
        steps_(steps) {
    const npy_intp* next = steps + operands_.size();
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      coreSteps_[i] = next;
      next += operands_[i].core.size();
    }
    groupOverlapping();
  }

  void run() {
    overload_ = loop_.overloadFor(loop_.isGeneral_ ? generalVariant() : elementwiseVariant());
    if (overload_ == nullptr) {
      return;
    }
    runtime::Context& context = runtime::currentContext();
    const void* outerProgram = std::exchange(context.program, &overload_->program);
    const int oldFlags = std::fetestexcept(kWarningFlags);
    const Status status = execute(context);
    context.program = outerProgram;
    // NumPy would warn of these, though vector code also sets them for values that it discards.
    if (const int newFlags = std::fetestexcept(kWarningFlags) & ~oldFlags) {
      std::feclearexcept(newFlags);
    }
    if (status != runtime::kOk) {
      withGil([&] {
        raiseFromStatus(overload_->program, context, status);
        detachFromOperands();
      });
    }
    if (runtime::hasUnsettledAdoptions) {
      withGil(settleAdoptions);
    }
  }

private:
  void groupOverlapping() {
    std::array<Extent, kMostOperands> extents; // NOLINT(*-member-init)
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const auto start = reinterpret_cast<std::uintptr_t>(data_[i]);
      extents[i] = {.start = start, .end = start + operands_[i].itemSize};
      extents[i].stretch(count_, steps_[i]);
      for (std::size_t axis = 0; axis < operands_[i].core.size(); ++axis) {
        extents[i].stretch(sizes_[operands_[i].core[axis]], coreSteps_[i][axis]);
      }
      groups_[i] = static_cast<std::uint8_t>(i);
      for (std::size_t earlier = 0; earlier < i; ++earlier) {
        if (extents[i].overlaps(extents[earlier])) {
          const std::uint8_t joined = groups_[earlier];
          std::replace(groups_.data(), groups_.data() + i, joined, groups_[i]);
        }
      }
    }
  }

  /// Whether an iteration may read or write what an earlier one wrote, as in `accumulate`.
  [[nodiscard]] bool isOrdered() const {
    for (std::size_t out = 0; out < operands_.size() && count_ > 1; ++out) {
      for (std::size_t i = 0; i < operands_.size() && operands_[out].isWritten; ++i) {
        const bool isInStep = data_[i] == data_[out] && steps_[i] == steps_[out];
        if (steps_[out] == 0 || (groups_[i] == groups_[out] && !isInStep)) {
          return true;
        }
      }
    }
    return false;
  }

  [[nodiscard]] std::string_view elementwiseVariant() const {
    // `at` makes a call for each element, with no steps. A sweep's set-up would dwarf that.
    if (!isOrdered()) {
      return steps_[operands_.size() - 1] == 0 ? "ordered" : "map";
    }
    const bool isFold = operands_.size() == 3 && data_[0] == data_[2] && steps_[0] == 0 &&
                        steps_[2] == 0 && groups_[1] != groups_[2];
    return isFold ? "fold" : "ordered";
  }

  /// A letter for each operand: 'C' if all of it is contiguous, 'R' if each core is, and else 'A'.
  /// Only an output is ever called 'C', since that is all that lanes need, and more variants would
  /// mean more compiling.
  std::string_view generalVariant() {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const std::vector<int>& core = operands_[i].core;
      npy_intp denseStep = operands_[i].itemSize;
      bool isDense = true;
      for (auto axis = std::ssize(core) - 1; axis >= 0; --axis) {
        const npy_intp length = sizes_[core[axis]];
        isDense = isDense && (length <= 1 || coreSteps_[i][axis] == denseStep);
        denseStep *= length;
      }
      const bool isWhole = operands_[i].isWritten && (count_ == 1 || steps_[i] == denseStep);
      letters_[i] = isDense ? (isWhole ? 'C' : 'R') : 'A';
    }
    return {letters_.data(), operands_.size()};
  }

  /// The compiled function takes a tuple of arrays, whose first axis is the loop's.
  Status runPart(runtime::Context& context, npy_intp begin, npy_intp end) const {
    const infer::Type& arrays = *overload_->arguments[0];
    auto* words = static_cast<Word*>(alloca(arrays.leaves.size() * sizeof(Word)));
    Word* next = words;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      *next++ = standInOwners[groups_[i]];
      *next++ = reinterpret_cast<Word>(data_[i] + (begin * steps_[i]));
      *next++ = end - begin;
      for (const int dimension : operands_[i].core) {
        *next++ = sizes_[dimension];
      }
      if (arrays.items[i]->layout == infer::Layout::Any) {
        *next++ = steps_[i];
        next = std::copy_n(coreSteps_[i], operands_[i].core.size(), next);
      }
    }
    return overload_->entry(&context, words, nullptr, 0, 0);
  }

  static Status runChunk(runtime::Context* context, const Word* run, Word* /*results*/,
                         std::int64_t begin, std::int64_t end) {
    return reinterpret_cast<const Run*>(run)->runPart(*context, begin, end);
  }

  Status runOnThreads(runtime::Context& context) const {
    constexpr std::int64_t kBothStreams = 3;
    runtime::ParallelLoop loop{.body = runChunk,
                               .arguments = reinterpret_cast<const Word*>(this),
                               .end = count_,
                               .cost = runtime::kUnknownCost,
                               .streams = overload_->drawsRandom ? kBothStreams : 0};
    // A few cheap elements are not worth waking a thread for, so time the first. Random streams
    // follow the chunks, which must then not depend on a clock.
    if (!loop_.isGeneral_ && !overload_->drawsRandom) {
      constexpr std::int64_t kCallNanoseconds = 200;
      constexpr std::int64_t kInstructionsPerNanosecond = 4;
      constexpr std::int64_t kLeastCost = 8;
      const auto start = std::chrono::steady_clock::now();
      if (const Status status = runPart(context, 0, 1); status != runtime::kOk) {
        return status;
      }
      const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
      loop.begin = 1;
      loop.cost =
          std::max((taken.count() - kCallNanoseconds) * kInstructionsPerNanosecond, kLeastCost);
    }
    return mulga_parallel(&context, &loop);
  }

  Status execute(runtime::Context& context) const {
    const bool usesThreads = loop_.isParallel_ && count_ > 1 && !isOrdered();
    const runtime::InterruptScope interruptible(context);
    const runtime::RecyclingScope recycling;
    // NumPy keeps the GIL for a short loop, but a worker may need it to print.
    const bool releasesGil = (usesThreads || overload_->releasesGil) && PyGILState_Check() != 0;
    PyThreadState* thread = releasesGil ? PyEval_SaveThread() : nullptr;
    const Status status = usesThreads ? runOnThreads(context) : runPart(context, 0, count_);
    if (releasesGil) {
      PyEval_RestoreThread(thread);
    }
    return status;
  }

  UfuncLoop& loop_;
  const std::vector<Operand>& operands_;
  char** data_;
  npy_intp count_;
  const npy_intp* sizes_;
  const npy_intp* steps_;
  const Overload* overload_ = nullptr;
  std::array<const npy_intp*, kMostOperands> coreSteps_;
  std::array<std::uint8_t, kMostOperands> groups_;
  std::array<char, kMostOperands> letters_;
};

UfuncLoop::UfuncLoop(std::vector<Operand> operands, bool isGeneral, bool isParallel)
    : operands_(std::move(operands)), isGeneral_(isGeneral), isParallel_(isParallel) {
  if (operands_.size() > kMostOperands) {
    throw nb::value_error("a ufunc can have at most 64 operands");
  }
}

void UfuncLoop::call(char** data, const npy_intp* sizes, const npy_intp* steps, void* loop) {
  // NumPy only looks for an exception once it has made all its calls.
  if (sizes[0] > 0 && !hasPendingError()) {
    Run(*static_cast<UfuncLoop*>(loop), data, sizes, steps).run();
  }
}

const Overload* UfuncLoop::overloadFor(std::string_view name) {
  for (const Variant* known = newest_.load(); known != nullptr; known = known->next) {
    if (known->name == name) {
      return known->overload;
    }
  }
  // Compiling computes with floats too.
  std::fexcept_t flags{};
  std::fegetexceptflag(&flags, kWarningFlags);
  const Overload* overload = nullptr;
  withGil([&] { overload = compile(name); });
  std::fesetexceptflag(&flags, kWarningFlags);
  return overload;
}

const Overload* UfuncLoop::compile(std::string_view name) {
  try {
    const nb::object dispatcher = nb::find(*this).attr("compile_variant")(name);
    const Overload* overload = requireDispatcher(dispatcher).overloads.at(0).get();
    variants_.push_back(std::make_unique<Variant>(std::string(name), overload, newest_.load()));
    newest_.store(variants_.back().get());
    return overload;
  } catch (const std::exception&) {
    setPythonError(nb::none());
    return nullptr;
  }
}

bool hasPendingError() {
  const PyThreadState* thread = PyGILState_GetThisThreadState();
#if PY_VERSION_HEX >= 0x030C0000
  return thread != nullptr && thread->current_exception != nullptr;
#else
  return thread != nullptr && thread->curexc_type != nullptr;
#endif
}

void prepareUfuncLoops() {
  const npy_intp length = 1;
  for (Word& owner : standInOwners) {
    PyObject* array = checked(PyArray_ZEROS(1, &length, NPY_UINT8, 0)).release().ptr();
    owner = reinterpret_cast<Word>(array) | runtime::kBorrowedOwnerBit;
  }
}

} // namespace mulga::python
