// Chooses for each sweep one of three forms:
//
//   a few elements of a constant shape    straight-line code
//   in a kernel, a reduction of a prange  plain loops, which later passes can see into
//     loop, or a short fill in a loop
//   anything else                         one vectorised loop that the runtime drives
#include "ir/edit.h"
#include "ir/kernel_options.h"
#include "passes/buffers.h"
#include "passes/link.h"
#include "passes/offload.h"
#include "passes/outline.h"
#include "passes/passes.h"
#include "passes/sweep_forms.h"
#include "passes/sweep_launch.h"
#include "passes/sweep_loops.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// A 4 x 4 matrix, or the products in that of two 3 x 3 ones.
constexpr std::int64_t kMostUnrolledElements = 32;
constexpr std::int64_t kMostUnrolledWork = 600;

/// What must be found out before the graph changes.
struct Surroundings {
  ValueId id = kNone;
  /// The pairs of owners, among the sweep's, that may be one buffer.
  std::set<std::pair<ValueId, ValueId>> aliases;
  bool isHot = false;
  bool isReductionOfPrange = false;
  /// The function made the first output, and no other thread can have it.
  bool ownsOutput = false;
  /// It is in a `prange` loop that may go to a GPU, where there is no runtime.
  bool isInDeviceLoop = false;
};

struct Setting {
  bool isKernel = false;
  bool hasDeviceLoops = false;
  bool argumentsAreApart = false;
};

bool isInvariant(const Function& fn, const Graph& graph, int loop, ValueId value) {
  const auto holds = [&](ValueId arg) { return isInvariant(fn, graph, loop, arg); };
  return !graph.isInLoop(fn[value].block, loop) ||
         (isPure(fn[value].op) && std::ranges::all_of(fn[value].args, holds));
}

/// Whether all iterations of a `prange` loop around it write the same elements of a local array.
bool isSharedInPrange(const Function& fn, const Buffers& buffers, ValueId id,
                      const SweepOperand& out) {
  const Graph& graph = buffers.graph;
  for (int loop = graph.loopOf(fn[id].block); loop >= 0; loop = graph.loops()[loop].parent) {
    if ((fn.blocks[graph.loops()[loop].header].hints & ParallelLoop) != 0 &&
        out.role == Role::Write && buffers.isNew(out.owner) &&
        isInvariant(fn, graph, loop, out.data)) {
      return true;
    }
  }
  return false;
}

Surroundings survey(const Function& fn, const Buffers& buffers, ValueId id) {
  const Sweep sweep = decode(fn[id]);
  Surroundings found{.id = id,
                     .isHot =
                         fn.linkage != Linkage::Entry || buffers.graph.loopOf(fn[id].block) >= 0,
                     .isReductionOfPrange = isSharedInPrange(fn, buffers, id, sweep.operands[0])};
  const auto isParallelLoop = [](const Block& block) { return (block.hints & ParallelLoop) != 0; };
  found.ownsOutput = sweep.operands[0].hasMemory() && buffers.isLocal(sweep.operands[0].owner) &&
                     std::ranges::count(sweep.operands, Role::Write, &SweepOperand::role) == 1 &&
                     std::ranges::none_of(fn.blocks, isParallelLoop);
  for (const SweepOperand& output : sweep.operands) {
    for (const SweepOperand& input : sweep.operands) {
      if (isWritten(output.role) && output.hasMemory() && input.hasMemory() &&
          buffers.mayAlias(output.owner, input.owner)) {
        found.aliases.emplace(output.owner, input.owner);
      }
    }
  }
  return found;
}

void noteDeviceLoop(const Function& fn, const Graph& graph, bool argumentsAreApart,
                    Surroundings& place) {
  const auto isArgument = [&](ValueId owner) { return std::ranges::count(fn.params(), owner) > 0; };
  place.isInDeviceLoop = isInParallelLoop(fn, graph, fn[place.id].block);
  std::erase_if(place.aliases, [&](const auto& pair) {
    return place.isInDeviceLoop && argumentsAreApart && pair.first != pair.second &&
           isArgument(pair.first) && isArgument(pair.second);
  });
}

class SweepLowering {
public:
  SweepLowering(Function& fn, const Surroundings& place, bool isKernel)
      : fn_(fn), place_(place), isKernel_(isKernel), sweep_(decode(fn[place.id])),
        b_(fn, fn[place.id].block) {
    b_.location = fn[place.id].location;
  }

  /// Returns the values of the totals.
  Values run(std::vector<Function>& tiles, std::size_t firstTile) {
    const Values& instrs = fn_.blocks[b_.block].instrs;
    const BlockId after =
        splitBlock(fn_, b_.block, std::ranges::find(instrs, place_.id) - instrs.begin() + 1);
    fn_.blocks[b_.block].instrs.pop_back();

    spellOutPacking(b_, sweep_);
    replaceMaskBySelection(fn_, sweep_, place_.ownsOutput);
    simplifyAxes(b_, sweep_);
    std::vector<bool> isInFrame;
    isInFrame.reserve(sweep_.operands.size());
    for (const SweepOperand& operand : sweep_.operands) {
      isInFrame.push_back(!operand.hasMemory());
    }
    const std::vector<SweepOperand> totals = storeTotals(b_, sweep_);
    findOverlaps(isInFrame);
    if (canUnroll() && !isReduction()) {
      emitUnrolled(b_, sweep_);
    } else {
      forEachVariant(0, [&] { wantsPlainLoops() ? emitPlainLoops() : launch(tiles, firstTile); });
    }

    Values results;
    for (const SweepOperand& total : totals) {
      std::ranges::copy(loadParts(b_, total, total.owner, total.data), std::back_inserter(results));
    }
    b_.jump(after);
    return results;
  }

private:
  void findOverlaps(const std::vector<bool>& isInFrame) {
    const std::vector<SweepOperand>& operands = sweep_.operands;
    for (std::size_t out = 0; out < operands.size(); ++out) {
      for (std::size_t in = 0; in < operands.size(); ++in) {
        const bool coincide = (operands[out].role == Role::Write ||
                               (operands[out].role == Role::Update && !sweep_.isOrdered)) &&
                              operands[in].role == Role::Read &&
                              operands[out].isSameView(operands[in]);
        if (!isInFrame[out] && !isInFrame[in] && isWritten(operands[out].role) &&
            !isWritten(operands[in].role) && !coincide &&
            place_.aliases.contains({operands[out].owner, operands[in].owner})) {
          overlaps_.emplace_back(out, in);
        }
      }
    }
  }

  [[nodiscard]] bool needsRuntime() const { return sweep_.has(Role::Search) || sweep_.hasRolls(); }

  [[nodiscard]] bool canUnroll() const {
    std::int64_t elements = 1;
    for (const ValueId extent : sweep_.extents) {
      elements *= std::min(fn_.intValue(extent).value_or(kMaxExtent), kMostUnrolledElements + 1);
      elements = std::min(elements, kMostUnrolledElements + 1);
    }
    const std::int64_t work = costOf(sweep_).instructions + std::ssize(sweep_.operands);
    // Only the stores of plain outputs wait for all the loads.
    const auto isStoredEarly = [&](const auto& pair) {
      return sweep_.operands[pair.first].role != Role::Write;
    };
    return elements <= kMostUnrolledElements && elements * work <= kMostUnrolledWork &&
           !sweep_.mask && !needsRuntime() && std::ranges::none_of(overlaps_, isStoredEarly);
  }

  /// A loop treats an accumulator that stays along a row quite differently from one that moves. If
  /// only a run-time axis says which it is, this calls `emit` in a branch for each.
  void forEachVariant(std::size_t first, const std::function<void()>& emit) {
    const int last = sweep_.rank() - 1;
    const auto open =
        std::find_if(sweep_.operands.begin() + static_cast<std::ptrdiff_t>(first),
                     sweep_.operands.end(), [&](const SweepOperand& operand) {
                       return (operand.role == Role::Fold || operand.role == Role::Update) &&
                              !isUniform(fn_, operand, last) &&
                              !isSameExtent(fn_, operand.shape[last], sweep_.extents[last]);
                     });
    if (open == sweep_.operands.end()) {
      emit();
      return;
    }
    const ValueId own = open->shape[last];
    const auto [stays, moves] = b_.branch(b_.binary(Op::Eq, own, b_.i64(1)));
    const BlockId after = fn_.addBlock();
    for (const BlockId block : {stays, moves}) {
      b_.block = block;
      open->shape[last] = block == stays ? b_.i64(1) : sweep_.extents[last];
      forEachVariant(open - sweep_.operands.begin() + 1, emit);
      b_.jump(after);
    }
    open->shape[last] = own;
    b_.block = after;
  }

  [[nodiscard]] bool isHotRowCopy() const {
    return place_.isHot && sweep_.rank() == 1 && isPlainCopy(sweep_) && !sweep_.isParallel &&
           !needsRuntime();
  }

  /// The parallel pass must see each element's store follow its load.
  [[nodiscard]] bool isReduction() const { return place_.isReductionOfPrange && overlaps_.empty(); }

  [[nodiscard]] bool wantsPlainLoops() const {
    if (needsRuntime()) {
      return false;
    }
    const bool isFill = isHotRowCopy() && sweep_.operands.size() == 1;
    return isKernel_ || isFill || isReduction() || (place_.isInDeviceLoop && overlaps_.empty());
  }

  ValueId emitIsContiguous(int axis) {
    ValueId holds = b_.boolean(true);
    for (const SweepOperand& operand : sweep_.operands) {
      if (operand.hasMemory() && !isUniform(fn_, operand, axis)) {
        const ValueId step = stepAlong(b_, sweep_, operand, axis);
        holds = b_.binary(Op::And, holds, b_.binary(Op::Eq, step, b_.i64(operand.element.bytes())));
      }
    }
    return holds;
  }

  void branch(ValueId condition, const auto& ifTrue, const auto& ifFalse) {
    if (const auto known = fn_.intValue(condition)) {
      *known != 0 ? ifTrue() : ifFalse();
      return;
    }
    const auto [trueBlock, falseBlock] = b_.branch(condition, true);
    const BlockId after = fn_.addBlock();
    b_.block = trueBlock;
    ifTrue();
    b_.jump(after);
    b_.block = falseBlock;
    ifFalse();
    b_.jump(after);
    b_.block = after;
  }

  void launch(std::vector<Function>& tiles, std::size_t firstTile) {
    const auto viaRuntime = [&] {
      emitLaunch(b_, sweep_, overlaps_, place_.isHot, tiles, firstTile);
    };
    if (!isHotRowCopy() || isUniform(fn_, sweep_.operands[1], 0)) {
      viaRuntime();
      return;
    }
    const auto moveBytes = [&] {
      const SweepOperand& to = sweep_.operands[0];
      const SweepOperand& from = sweep_.operands[1];
      const ValueId bytes = b_.mul(sweep_.extents[0], b_.i64(to.element.bytes()));
      b_.emit(Op::Runtime, Type::Void, {to.owner, to.data, from.owner, from.data, bytes}, 1,
              std::make_shared<Detail>("mulga_copy_bytes"));
    };
    branch(emitIsContiguous(0), moveBytes, viaRuntime);
  }

  void requireApart(const SweepOperand& output, const SweepOperand& input) {
    const auto bounds = [&](const SweepOperand& operand) {
      const SweepOperand table =
          isTable(operand.role) ? operand : tableOf(b_, operand, Role::ReadTable);
      const ValueId low = b_.convert(Op::Bitcast, table.data, Type::I64);
      return std::pair(low, b_.add(low, table.shape[0]));
    };
    const auto [writtenLow, writtenHigh] = bounds(output);
    const auto [readLow, readHigh] = bounds(input);
    const ValueId isBelow = b_.binary(Op::SLe, writtenHigh, readLow);
    const auto checkClosely = [&] {
      b_.emit(Op::Check, Type::Void, {emitIsSameOrInterleaved(output, input)}, kTrapsOnGpu,
              sweep_.noCopy);
    };
    branch(
        b_.binary(Op::Or, isBelow, b_.binary(Op::SLe, readHigh, writtenLow)), [] {}, checkClosely);
  }

  /// Whether two rows with one step are the same elements, or share none, as two columns do.
  ValueId emitIsSameOrInterleaved(const SweepOperand& output, const SweepOperand& input) {
    if (sweep_.rank() != 1 || output.role != Role::Write || input.role != Role::Read ||
        output.isPacked || input.isPacked || !input.shifts.empty()) {
      return b_.boolean(false);
    }
    const auto magnitude = [&](ValueId x) { return b_.binary(Op::SMax, x, b_.sub(b_.i64(0), x)); };
    const auto both = [&](ValueId x, ValueId y) { return b_.binary(Op::And, x, y); };
    const ValueId step = stepAlong(b_, sweep_, output, 0);
    const ValueId period = magnitude(step);
    const ValueId size = b_.i64(std::max(output.element.bytes(), input.element.bytes()));
    const ValueId distance = magnitude(b_.sub(b_.convert(Op::Bitcast, output.data, Type::I64),
                                              b_.convert(Op::Bitcast, input.data, Type::I64)));
    const ValueId phase = b_.binary(Op::URem, distance, b_.binary(Op::UMax, period, b_.i64(1)));
    const ValueId isBetween =
        both(b_.binary(Op::SLe, size, phase), b_.binary(Op::SLe, b_.add(phase, size), period));
    const ValueId isInStep = both(b_.binary(Op::Eq, step, stepAlong(b_, sweep_, input, 0)),
                                  b_.binary(Op::SLe, size, period));
    return both(isInStep, b_.binary(Op::Or, b_.binary(Op::Eq, distance, b_.i64(0)), isBetween));
  }

  void emitPlainLoops() {
    const int last = sweep_.rank() - 1;
    const auto emitNest = [&](bool isContiguous) {
      Row row{.length = sweep_.extents[last], .captures = sweep_.captures};
      row.hints = costOf(sweep_).hasEffects ? 0 : Independent;
      for (const SweepOperand& operand : sweep_.operands) {
        const ValueId step = isContiguous && operand.hasMemory()
                                 ? b_.i64(operand.element.bytes())
                                 : stepAlong(b_, sweep_, operand, last);
        row.owners.push_back(operand.owner);
        row.addresses.push_back(operand.data);
        row.steps.push_back(isUniform(fn_, operand, last) ? kNone : step);
      }
      emitOuterLoops(0, row);
    };
    const auto emitUnlessEmpty = [&] {
      for (const auto& [output, input] : overlaps_) {
        requireApart(sweep_.operands[output], sweep_.operands[input]);
      }
      branch(
          isKernel_ || place_.isInDeviceLoop ? b_.boolean(false) : emitIsContiguous(last),
          [&] { emitNest(true); }, [&] { emitNest(false); });
    };
    branch(b_.binary(Op::SLt, b_.i64(0), sweep_.extents[last]), emitUnlessEmpty, [] {});
  }

  void emitOuterLoops(int axis, const Row& first) {
    if (axis == sweep_.rank() - 1) {
      emitRow(b_, sweep_, first);
      return;
    }
    b_.loop(sweep_.extents[axis], [&](ValueId index) {
      Row row = first;
      for (std::size_t i = 0; i < row.addresses.size(); ++i) {
        const ValueId step = stepAlong(b_, sweep_, sweep_.operands[i], axis);
        row.addresses[i] = advance(b_, row.addresses[i], index, step);
      }
      emitOuterLoops(axis + 1, row);
    });
  }

  Function& fn_;
  const Surroundings& place_;
  bool isKernel_;
  Sweep sweep_;
  Builder b_;
  Overlaps overlaps_;
};

/// Spells out the operations on extents that only fusion needs to see whole.
bool lowerBroadcasts(Function& fn) {
  bool changed = false;
  for (BlockId block = 0; block < std::ssize(fn.blocks); ++block) {
    Builder b(fn, block);
    const Values instrs = std::exchange(fn.blocks[block].instrs, {});
    for (const ValueId id : instrs) {
      if (const Op op = fn[id].op; op == Op::Broadcast || op == Op::Broadcasts) {
        const ValueId first = fn[id].args[0];
        const ValueId second = fn[id].args[1];
        const ValueId isUnit = b.binary(Op::Eq, first, b.i64(1));
        const ValueId joined = b.select(isUnit, second, first);
        Values args = {joined};
        if (op == Op::Broadcasts) {
          args = {b.binary(Op::Eq, second, joined), b.binary(Op::Eq, second, b.i64(1))};
        }
        fn[id].op = op == Op::Broadcast ? Op::Extent : Op::Or;
        fn[id].args = std::move(args);
        changed = true;
      }
      fn.blocks[block].instrs.push_back(id);
    }
  }
  return changed;
}

std::vector<Function> lowerFunction(Function& fn, std::size_t firstTile, const Setting& setting) {
  std::vector<Surroundings> places;
  if (std::ranges::count(fn.values, Op::Sweep, &Instr::op) > 0) {
    const Buffers buffers(fn);
    forEachInstr(fn, [&](ValueId id) {
      if (fn[id].op == Op::Sweep) {
        places.push_back(survey(fn, buffers, id));
        if (setting.hasDeviceLoops && fn.linkage == Linkage::Entry) {
          noteDeviceLoop(fn, buffers.graph, setting.argumentsAreApart, places.back());
        }
      }
    });
  }
  std::vector<Function> tiles;
  std::unordered_map<ValueId, Values> totals;
  for (const Surroundings& place : places) {
    totals[place.id] = SweepLowering(fn, place, setting.isKernel).run(tiles, firstTile);
  }
  ValueMap replacements;
  for (Block& block : fn.blocks) {
    std::erase_if(block.instrs, [&](ValueId id) {
      const bool isTotal = fn[id].op == Op::Result && totals.contains(fn[id].args[0]);
      if (isTotal) {
        replacements.set(id, totals[fn[id].args[0]][fn[id].imm]);
      }
      return isTotal;
    });
  }
  replaceUses(fn, replacements);
  if (lowerBroadcasts(fn) || !places.empty()) {
    simplify(fn);
  }
  return tiles;
}

void lowerModule(Module& module, const Setting& setting) {
  // The calls of recursive functions that kernels make only come to light here.
  Linker linker(module);
  for (std::size_t index = 0; index < module.functions.size(); ++index) {
    std::vector<Function> tiles =
        lowerFunction(module.functions[index], module.functions.size(), setting);
    for (Function& tile : tiles) {
      simplify(tile);
      module.functions.push_back(std::move(tile));
    }
    const std::size_t firstCallee = module.functions.size();
    linker.linkCallsOf(index);
    for (std::size_t callee = firstCallee; callee < module.functions.size(); ++callee) {
      simplify(module.functions[callee]);
      fuseSweeps(module.functions[callee]);
    }
  }
}

} // namespace

void lowerSweeps(Module& module, bool isKernel) {
  lowerModule(module, {.isKernel = isKernel});
}

void lowerSweepsBesideDevice(Module& module, bool argumentsAreApart) {
  lowerModule(module, {.hasDeviceLoops = true, .argumentsAreApart = argumentsAreApart});
}

} // namespace mulga::passes
