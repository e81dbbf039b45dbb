// Computes a temporary array's elements where they are read, so that it need not exist.
//
//     t = a * b; r = t + c       becomes       r = a * b + c, as one sweep
//
// Consumers are settled before their producers, so a value that two operands of one expression
// share is computed once. `x[m]` is a sweep with a mask and a packed output; what consumes it is
// moved under that mask, and `z[m] = f(z[m])` then has no packed operand left.
#include "passes/sweep_algebra.h"
#include "passes/sweep_flow.h"

#include <algorithm>
#include <ranges>

namespace mulga::passes {
namespace {

using namespace ir;

/// In instructions for each element. A temporary costs about this much beyond its reads, once it no
/// longer fits in the cache, so doing as much again is no loss.
constexpr int kMostRepeatedWork = 48;
constexpr int kCostOfStream = 4;
/// A producer that is broadcast is computed again along each new axis.
constexpr int kMostBroadcastWork = 6;

/// Each round allows what those before it did.
enum class Round : std::uint8_t { Plain, Masked, Repeated };

/// Loops that each compute an element must agree on it, or a mask could select more than was
/// counted.
FunctionPtr withoutFastMath(const Function& kernel) {
  auto strict = std::make_shared<Function>(kernel);
  for (Instr& instr : strict->values) {
    instr.flags &= ~kFastMath;
  }
  return strict;
}

class ProducerInliner {
public:
  ProducerInliner(SweepFlow& flow, ValueId id, Round round)
      : flow_(flow), fn_(flow.fn), id_(id), round_(round), producer_(decode(fn_[id])),
        output_(producer_.operands[0]), cost_(costOf(producer_)) {}

  bool run() {
    const auto observers = isProducer() ? flow_.observersOf(id_, output_) : std::nullopt;
    if (!observers || observers->empty() || !isWorthwhile(*observers)) {
      return false;
    }
    if (observers->size() > 1) {
      producer_.kernel = withoutFastMath(*producer_.kernel);
    }
    std::vector<Sweep> fused;
    for (const ValueId consumer : *observers) {
      auto sweep = fuseInto(decode(fn_[consumer]));
      if (!sweep || !sweep->fitsRuntime() || hidesOverlap(*sweep)) {
        return false;
      }
      fused.push_back(std::move(*sweep));
    }
    for (std::size_t i = 0; i < fused.size(); ++i) {
      flow_.replace((*observers)[i], fused[i]);
    }
    flow_.remove(id_);
    flow_.noteUnwritten(output_.owner);
    return true;
  }

private:
  [[nodiscard]] bool isProducer() const {
    const auto isOutput = [](const SweepOperand& operand) { return isWritten(operand.role); };
    const auto packed = std::ranges::count(producer_.operands, true, &SweepOperand::isPacked);
    const bool selects =
        round_ >= Round::Masked && output_.isPacked && packed == 1 && plainMaskOf(producer_);
    return output_.role == Role::Write && output_.isDense && !cost_.hasEffects &&
           std::ranges::count_if(producer_.operands, isOutput) == 1 &&
           (producer_.mask ? selects : !producer_.isOrdered);
  }

  /// Of two operands that overlap, the runtime copies one, which it cannot do if both are tables.
  /// Packed operands become tables.
  [[nodiscard]] bool hidesOverlap(const Sweep& sweep) const {
    auto tables = sweep.operands | std::views::filter([](const SweepOperand& operand) {
                    return operand.isPacked || isTable(operand.role);
                  });
    return std::ranges::any_of(tables, [&](const SweepOperand& output) {
      return isWritten(output.role) && std::ranges::any_of(tables, [&](const SweepOperand& input) {
               const bool coincide = output.isPacked && input.isPacked && output.isSameView(input);
               return !isWritten(input.role) && !coincide &&
                      flow_.buffers.mayAlias(output.owner, input.owner);
             });
    });
  }

  [[nodiscard]] bool readsOutput(const SweepOperand& operand) const {
    return operand.hasMemory() && operand.owner == output_.owner && operand.role != Role::Write;
  }

  [[nodiscard]] bool isWorthwhile(const Values& consumers) const {
    std::int64_t reads = 0;
    for (const ValueId consumer : consumers) {
      if (fn_[consumer].op != Op::Sweep || !flow_.canPostpone(id_, producer_, consumer) ||
          (cost_.mayRaise && !canRaiseLater(consumer))) {
        return false;
      }
      reads += std::ranges::count_if(decode(fn_[consumer]).operands,
                                     [&](const SweepOperand& read) { return readsOutput(read); });
    }
    return reads == 1 || (round_ == Round::Repeated && !cost_.mayRaise &&
                          (reads - 1) * workOfElement() <= kMostRepeatedWork);
  }

  /// An input that is broadcast stays in the cache.
  [[nodiscard]] int workOfElement() const {
    int work = cost_.instructions;
    for (const SweepOperand& input : producer_.operands | std::views::drop(1)) {
      work += input.hasMemory() && !isBroadcast(producer_, input) ? kCostOfStream : 0;
    }
    return work;
  }

  [[nodiscard]] bool isBroadcast(const Sweep& sweep, const SweepOperand& operand) const {
    for (int axis = 0; axis < sweep.rank() && !operand.isPacked && !isTable(operand.role); ++axis) {
      if (fn_.intValue(sweep.extents[axis]) != 1 &&
          (fn_.intValue(operand.shape[axis]) == 1 || fn_.intValue(operand.strides[axis]) == 0)) {
        return true;
      }
    }
    return false;
  }

  /// Whether nobody could tell if the producer's exception came while the consumer runs.
  [[nodiscard]] bool canRaiseLater(ValueId consumer) const {
    Values passed = flow_.buffers.between(id_, consumer);
    passed.push_back(consumer);
    const auto isUnseen = [&](ValueId id) {
      const Instr& instr = fn_[id];
      const auto isLocal = [&](std::size_t owner) {
        return flow_.buffers.isNew(instr.args[owner]) &&
               std::ranges::all_of(flow_.buffers.escapesOf(instr.args[owner]), [&](ValueId escape) {
                 return flow_.buffers.precedes(consumer, escape) &&
                        fn_[instr.args[owner]].block == fn_[consumer].block;
               });
      };
      const bool isHarmless = !has(instr.op, Effect) || instr.op == Op::Allocate ||
                              instr.op == Op::Result ||
                              (instr.op == Op::Sweep && !costOf(decode(instr)).hasEffects);
      return isHarmless && std::ranges::all_of(writtenOwners(instr), isLocal);
    };
    return fn_[consumer].block == fn_[id_].block && std::ranges::all_of(passed, isUnseen);
  }

  std::optional<Sweep> fuseInto(Sweep consumer) {
    // The producer's own inputs may be in the same buffer, and then mean what it held before.
    std::vector<SweepOperand> reads;
    for (const SweepOperand& operand : consumer.operands) {
      if (readsOutput(operand)) {
        reads.push_back(operand);
      } else if (operand.hasMemory() && operand.owner == output_.owner &&
                 (!operand.isSameView(output_) || (consumer.mask && !operand.isPacked))) {
        return std::nullopt;
      }
    }
    const bool readsOwnBuffer = std::ranges::any_of(
        producer_.operands, [&](const SweepOperand& input) { return readsOutput(input); });
    if (reads.empty() || (readsOwnBuffer && reads.size() > 1)) {
      return std::nullopt;
    }
    if (producer_.mask && !consumer.mask) {
      if (!canGoUnderMask(consumer)) {
        return std::nullopt;
      }
      consumer = underMaskOf(fn_, consumer, producer_);
    }
    for (const SweepOperand& view : reads) {
      const auto read = std::ranges::find_if(consumer.operands, [&](const SweepOperand& operand) {
        return readsOutput(operand) && operand.isSameView(view);
      });
      const auto inputs = read != consumer.operands.end() && read->role == Role::Read
                              ? inputsFor(consumer, *read)
                              : std::nullopt;
      if (!inputs) {
        return std::nullopt;
      }
      const auto position = static_cast<int>(read - consumer.operands.begin());
      consumer = inlineProducer(fn_, consumer, position, producer_, 0, *inputs);
    }
    return consumer;
  }

  /// Whether the operand is, or will be, the same as what some sweep selects with a mask.
  [[nodiscard]] bool isSelection(const SweepOperand& read) const {
    return std::ranges::any_of(flow_.sweeps(), [&](ValueId id) {
      if (std::ranges::find(fn_[id].args, read.owner) == fn_[id].args.end()) {
        return false;
      }
      const SweepOperand written = decode(fn_[id]).operands[0];
      return written.isPacked && written.isSameView(read);
    });
  }

  /// A packed operand keeps a loop from being vectorised, which calls suffer from most.
  [[nodiscard]] bool losesVectors(const Sweep& sweep, bool countsOutputs) const {
    return costOf(sweep).callsLibrary &&
           std::ranges::any_of(sweep.operands, [&](const SweepOperand& operand) {
             return operand.role == Role::Read ? !isSelection(operand)
                                               : countsOutputs && operand.role == Role::Write;
           });
  }

  [[nodiscard]] bool canGoUnderMask(const Sweep& consumer) const {
    const auto fits = [&](const SweepOperand& operand) {
      return operand.role == Role::Read || operand.role == Role::Write || operand.isTotal() ||
             isTable(operand.role) ||
             (operand.role == Role::Fold && fn_.intValue(operand.shape[0]) == 1);
    };
    return consumer.rank() == 1 && isSameExtent(fn_, consumer.extents[0], output_.shape[0]) &&
           std::ranges::all_of(consumer.operands, fits) && !losesVectors(consumer, true);
  }

  std::optional<std::vector<SweepOperand>> inputsFor(const Sweep& consumer,
                                                     const SweepOperand& read) {
    if (producer_.mask) {
      const SweepOperand* mask = plainMaskOf(consumer);
      const bool isSameSelection = read.isPacked && read.isSameView(output_) && mask != nullptr &&
                                   mask->isSameView(*plainMaskOf(producer_)) &&
                                   consumer.extents == producer_.extents;
      return isSameSelection ? std::optional(producer_.operands) : std::nullopt;
    }
    if (read.isPacked && (round_ == Round::Plain || producer_.has(Role::Position) ||
                          losesVectors(producer_, false))) {
      return std::nullopt;
    }
    const bool repeats = isBroadcast(consumer, read);
    const bool skips = consumer.mask && !read.isPacked;
    if ((cost_.mayRaise && (repeats || skips)) ||
        (repeats && cost_.instructions > kMostBroadcastWork)) {
      return std::nullopt;
    }
    return alignInputs(fn_, producer_, output_, read);
  }

  SweepFlow& flow_;
  Function& fn_;
  ValueId id_;
  Round round_;
  Sweep producer_;
  const SweepOperand& output_;
  KernelCost cost_;
};

} // namespace

void inlineProducers(SweepFlow& flow) {
  // A count is only dropped once the selections that it sized are gone, and until then it is a
  // second consumer of its mask.
  for (const Round round : {Round::Plain, Round::Masked, Round::Masked, Round::Repeated}) {
    bool changed = false;
    const Values sweeps = flow.sweeps();
    for (const ValueId id : std::views::reverse(sweeps)) {
      changed |= ProducerInliner(flow, id, round).run();
    }
    if (changed) {
      flow.dropUnused();
    }
  }
}

} // namespace mulga::passes
