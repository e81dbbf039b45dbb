#include "passes/thread_loops.h"

#include "ir/cpu_kernels.h"
#include "ir/edit.h"

#include <algorithm>
#include <cstddef>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::BlockFrame;
using runtime::Wait;

/// In instructions. An address that is computed again is seen to be linear in the thread's index,
/// which is worth more than they cost.
constexpr int kMostRecomputed = 48;
/// Keeps one thread's items of different arrays out of one set of the cache.
constexpr std::int64_t kPadding = 64;
constexpr int kReciprocalBits = 24;

Type storedType(Type type) {
  return type == Type::I1 ? Type::I32 : type;
}

const char* describe(Wait wait) {
  if (wait >= Wait::WarpSync) {
    return "warp operation";
  }
  return wait == Wait::GridBarrier ? "grid barrier" : "barrier";
}

class BlockEmitter {
public:
  BlockEmitter(Builder& b, const Function& kernel, const Regions& regions, BlockSetting setting)
      : b_(b), fn_(b.fn), kernel_(kernel), regions_(regions), setting_(std::move(setting)),
        cost_(kernel.values.size(), kMostRecomputed + 1), done_(fn_.addBlock()) {}

  std::int64_t run() {
    for (std::size_t i = 0; i < kernel_.params().size(); ++i) {
      uniform_.set(kernel_.params()[i], setting_.arguments[i]);
    }
    describeRows();
    chooseKeptValues();
    if (regions_.isLockstep()) {
      emitLockstep();
    } else {
      emitScheduled();
    }
    b_.block = done_;
    return keptBytes_;
  }

private:
  // ---- Values

  [[nodiscard]] bool isStartParam(ValueId id) const {
    return kernel_[id].op == Op::Param && regions_.isStart(kernel_[id].block);
  }

  /// An operation that a thread has run once cannot fail the second time.
  void measure(ValueId id) {
    const Instr& instr = kernel_[id];
    if (instr.op != Op::Index && (has(instr.op, MayRaise | Reads | Writes | Effect | Costly))) {
      return;
    }
    int cost = 1;
    for (std::size_t i = 0; i < (instr.op == Op::Index ? 2 : instr.args.size()); ++i) {
      cost += regions_.isUniform(instr.args[i]) ? 0 : cost_[instr.args[i]];
    }
    cost_[id] = std::min(cost, kMostRecomputed + 1);
  }

  void chooseKeptValues() {
    for (int number = 0; number < std::ssize(regions_.all()); ++number) {
      forEachIn(regions_.all()[number], [&](ValueId id) {
        measure(id);
        for (const ValueId arg : kernel_[id].args) {
          if (!regions_.isUniform(arg) && cost_[arg] > kMostRecomputed && !keptAt_.contains(arg) &&
              (regions_.regionOf(kernel_[arg].block) != number || isStartParam(arg))) {
            keptAt_[arg] = keptBytes_;
            keptBytes_ += (itemBytes(arg) * runtime::kMostBlockThreads) + kPadding;
          }
        }
      });
    }
  }

  template <typename Visitor>
  void forEachIn(const Region& region, Visitor visit) const {
    for (const BlockId block : region.blocks) {
      std::ranges::for_each(kernel_.blocks[block].instrs, visit);
    }
  }

  [[nodiscard]] std::int64_t itemBytes(ValueId id) const {
    return bitWidth(storedType(kernel_[id].type)) / 8;
  }

  ValueId ownItem(Builder& b, ValueId base, std::int64_t array, std::int64_t bytes) {
    const ValueId first = b.offset(base, b.i64(array), b.i64(1));
    return b.offset(first, setting_.at(Register::Thread), b.i64(bytes));
  }

  ValueId ownPlace(Builder& b) {
    return ownItem(b, setting_.at(Register::Frame), offsetof(BlockFrame, place), 4);
  }

  void setPlace(Builder& b, std::int64_t place) {
    const ValueId address = ownPlace(b);
    b.emit(Op::Store, Type::Void, {b.zero(Type::Ref), address, fn_.constant(Type::I32, place)});
  }

  void keep(Builder& b, ValueId id, ValueId value) {
    if (const auto array = keptAt_.find(id); array != keptAt_.end()) {
      const ValueId address = ownItem(b, setting_.kept, array->second, itemBytes(id));
      const ValueId item =
          b.typeOf(value) == Type::I1 ? b.convert(Op::ZExt, value, Type::I32) : value;
      b.emit(Op::Store, Type::Void, {b.zero(Type::Ref), address, item});
    }
  }

  /// A value from an earlier region is loaded or computed where the thread enters this one.
  ValueId valueOf(ValueId id) {
    const Instr& instr = kernel_[id];
    if (regions_.isUniform(id)) {
      return instr.op == Op::Const ? fn_.constant(instr.type, instr.imm) : uniform_(id);
    }
    if (own_.contains(id)) {
      return own_(id);
    }
    Builder top(fn_, top_);
    ValueId value = kNone;
    if (const auto array = keptAt_.find(id); array != keptAt_.end()) {
      const ValueId address = ownItem(top, setting_.kept, array->second, itemBytes(id));
      value = top.emit(Op::Load, storedType(instr.type), {top.zero(Type::Ref), address});
      value = instr.type == Type::I1 ? top.binary(Op::Ne, value, top.zero(Type::I32)) : value;
    } else if (instr.op == Op::Index) {
      value = copy(
          top, {.op = Op::WrapIndex, .type = Type::I64, .args = {instr.args[0], instr.args[1]}});
    } else {
      value = copy(top, instr);
    }
    own_.set(id, value);
    return value;
  }

  Values valuesOf(Values ids) {
    std::ranges::transform(ids, ids.begin(), [&](ValueId id) { return valueOf(id); });
    return ids;
  }

  ValueId copy(Builder& b, Instr instr) {
    const bool widensRegister = instr.op == Op::SExt && kernel_[instr.args[0]].op == Op::GpuIndex;
    if (instr.op == Op::GpuIndex || widensRegister) {
      const std::int64_t name = widensRegister ? kernel_[instr.args[0]].imm : instr.imm;
      return b.convert(Op::Trunc, setting_.registers[name], instr.type);
    }
    instr.args = valuesOf(std::move(instr.args));
    return b.emit(std::move(instr));
  }

  /// This is ahead of the region's tests of divisors.
  void emitUniformValues(const Region& region) {
    forEachIn(region, [&](ValueId id) {
      if (!regions_.isUniform(id)) {
        return;
      }
      Instr instr = kernel_[id];
      if (isPure(instr.op) || instr.op == Op::RangeItem) {
        uniform_.set(id, copy(b_, std::move(instr)));
        return;
      }
      instr.args = valuesOf(std::move(instr.args));
      ValueId& divisor = instr.args.back();
      divisor = b_.binary(Op::UMax, divisor, fn_.constant(b_.typeOf(divisor), 1));
      instr.imm = 0;
      uniform_.set(id, b_.emit(std::move(instr)));
    });
  }

  // ---- One region, for each thread

  /// Lanes would share the stack's memory, and gain nothing around calls. Without atomics, threads
  /// that touch one element are in a race, whose outcome is anyone's guess.
  [[nodiscard]] std::uint8_t hintsFor(const Region& region) const {
    std::uint8_t hints = BoundedLoop | ThreadLoop | Independent;
    forEachIn(region, [&](ValueId id) {
      if (const Op op = kernel_[id].op; has(op, Effect)) {
        hints &= op == Op::Atomic || op == Op::Fence ? BoundedLoop | ThreadLoop : 0;
      }
    });
    return hints;
  }

  /// Splits a row's number into `threadIdx.y` and `.z` by a product, which is exact for so few
  /// rows. The limits never apply, but tell later passes the ranges.
  void placeRow(ValueId row) {
    const auto limit = [&](ValueId index, ValueId size) {
      return b_.binary(Op::SMax, b_.binary(Op::SMin, index, b_.sub(size, b_.i64(1))), b_.i64(0));
    };
    const ValueId height = setting_.at(Register::BlockDimX, 1);
    const ValueId z = b_.binary(Op::LShr, b_.mul(row, reciprocal_), b_.i64(kReciprocalBits));
    setting_.at(Register::ThreadZ) = limit(z, setting_.at(Register::BlockDimX, 2));
    setting_.at(Register::ThreadY) = limit(b_.sub(row, b_.mul(z, height)), height);
    setting_.at(Register::SiteRow) = b_.add(shapeBits_, row);
  }

  /// The x axis is innermost, since neighbouring threads usually touch neighbouring elements.
  void loopOverThreads(const Region& region) {
    const BlockId rows = b_.loop(rowCount_, [&](ValueId row) {
      placeRow(row);
      const ValueId first = b_.mul(row, setting_.at(Register::BlockDimX));
      const BlockId header = b_.loop(setting_.rowLength, [&](ValueId index) {
        setting_.at(Register::ThreadX) = index;
        setting_.at(Register::SiteX) = index;
        setting_.at(Register::Thread) = b_.add(first, index);
        emitThread(region);
      });
      fn_.blocks[header].hints |= hintsFor(region);
    });
    fn_.blocks[rows].hints |= BoundedLoop;
  }

  void describeRows() {
    const ValueId height = setting_.at(Register::BlockDimX, 1);
    const ValueId widthBits = b_.binary(Op::Shl, setting_.at(Register::BlockDimX), b_.i64(20));
    shapeBits_ = b_.add(widthBits, b_.binary(Op::Shl, height, b_.i64(32)));
    rowCount_ = b_.binary(Op::UMin, b_.mul(height, setting_.at(Register::BlockDimX, 2)),
                          b_.i64(runtime::kMostBlockThreads));
    reciprocal_ = b_.increment(b_.binary(Op::UDiv, b_.i64(1 << kReciprocalBits), height));
  }

  void skipIdleThread(BlockId next) {
    const ValueId address = ownPlace(b_);
    const ValueId place = b_.emit(Op::Load, Type::I32, {b_.zero(Type::Ref), address});
    const auto [runs, idles] =
        b_.branch(regions_.isLockstep()
                      ? b_.binary(Op::Ne, place, fn_.constant(Type::I32, runtime::kThreadReturned))
                      : b_.binary(Op::Eq, place, fn_.constant(Type::I32, runtime::kThreadRuns)));
    Builder(fn_, idles).jump(next);
    b_.block = runs;
  }

  void emitThread(const Region& region) {
    own_ = {};
    twins_.clear();
    const BlockId next = fn_.addBlock();
    if (mayHaveIdleThreads_) {
      skipIdleThread(next);
    }
    for (const BlockId block : region.blocks) {
      const BlockId twin = twins_[block] = fn_.addBlock();
      if (block != region.blocks[0]) {
        fn_.blocks[twin].hints = kernel_.blocks[block].hints & ~ParallelLoop;
        for (const ValueId param : kernel_.blocks[block].params) {
          own_.set(param, fn_.addParam(twin, kernel_[param].type));
        }
      }
    }
    top_ = b_.block;
    b_.jump(twins_[region.blocks[0]]);
    for (const BlockId block : region.blocks) {
      Builder b(fn_, twins_[block]);
      copyBody(b, block);
      copyTerminator(b, region, block, next);
    }
    b_.block = next;
  }

  void copyBody(Builder& b, BlockId block) {
    for (const ValueId id : kernel_.blocks[block].instrs) {
      if (!regions_.isUniform(id) && !has(kernel_[id].op, Terminates)) {
        own_.set(id, copy(b, kernel_[id]));
      }
    }
  }

  /// Stores wait for the region's end, to stay out of its loops.
  void keepResults(Builder& b, BlockId exit) {
    for (const auto& [id, array] : keptAt_) {
      const BlockId home = kernel_[id].block;
      if (regions_.regionOf(home) == regions_.regionOf(exit) && !isStartParam(id) &&
          regions_.graph().dominates(home, exit)) {
        keep(b, id, own_(id));
      }
    }
  }

  void copyTerminator(Builder& b, const Region& region, BlockId block, BlockId next) {
    const Instr& last = kernel_.terminator(block);
    const std::vector<BlockId>& successors = kernel_.blocks[block].successors;
    if (last.op == Op::Return) {
      if (!regions_.isLockstep() || !region.exits.empty()) {
        setPlace(b, runtime::kThreadReturned);
      }
      b.jump(next);
    } else if (!successors.empty() && regions_.isStart(successors[0])) {
      keepResults(b, block);
      const Values& params = kernel_.blocks[successors[0]].params;
      for (std::size_t i = 0; i < params.size(); ++i) {
        keep(b, params[i], valueOf(last.args[i]));
      }
      if (!regions_.isLockstep()) {
        setPlace(b, regions_.regionOf(successors[0]));
      }
      b.jump(next);
    } else {
      copy(b, last);
      for (const BlockId successor : successors) {
        fn_.blocks[b.block].successors.push_back(twins_.at(successor));
      }
    }
  }

  // ---- From region to region

  [[nodiscard]] bool hasWorkForThreads(const Region& region) const {
    const auto isKept = [&](ValueId id) { return keptAt_.contains(id); };
    bool hasWork = region.blocks.size() > 1;
    forEachIn(region, [&](ValueId id) {
      hasWork = hasWork || isKept(id) || has(kernel_[id].op, MayRaise | Writes | Effect);
    });
    return hasWork || std::ranges::any_of(region.exits, [&](BlockId exit) {
             return std::ranges::any_of(kernel_.blocks[kernel_.blocks[exit].successors[0]].params,
                                        isKept);
           });
  }

  /// The blocks between the loops over threads repeat the kernel's own flow.
  void emitLockstep() {
    std::vector<BlockId> heads;
    for (const Region& region : regions_.all()) {
      heads.push_back(fn_.addBlock());
      for (const ValueId param : kernel_.blocks[region.blocks[0]].params) {
        if (regions_.isUniform(param) && region.blocks[0] != 0) {
          uniform_.set(param, fn_.addParam(heads.back(), kernel_[param].type));
        }
      }
    }
    const auto losesThreads = [](const Region& each) {
      return each.returns && !each.exits.empty();
    };
    b_.jump(heads[0]);
    for (const Region& region : regions_.all()) {
      b_.block = heads[regions_.regionOf(region.blocks[0])];
      const ValueId frame = setting_.at(Register::Frame);
      if (const Wait wait = region.cut.wait; wait > Wait::Barrier && wait != Wait::WarpSync) {
        callRuntime(b_, "mulga_block_meet", Type::Void, {frame, b_.i64(static_cast<int>(wait))});
      }
      emitUniformValues(region);
      if (hasWorkForThreads(region)) {
        loopOverThreads(region);
      }
      if (losesThreads(region)) {
        const ValueId lives = callRuntime(b_, "mulga_block_lives", Type::I64, {frame});
        const auto [some, none] = b_.branch(b_.binary(Op::Ne, lives, b_.i64(0)));
        Builder(fn_, none).jump(done_);
        b_.block = some;
      }
      emitWayOn(region, heads);
      mayHaveIdleThreads_ = std::ranges::any_of(regions_.all(), losesThreads);
    }
  }

  void emitWayOn(const Region& region, const std::vector<BlockId>& heads) {
    if (region.exits.empty()) {
      b_.jump(done_);
      return;
    }
    const Instr& last = kernel_.terminator(region.exits[0]);
    const std::vector<BlockId>& targets = kernel_.blocks[region.exits[0]].successors;
    if (last.op == Op::Branch) {
      const auto [ifTrue, ifFalse] = b_.branch(valueOf(last.args[0]));
      Builder(fn_, ifTrue).jump(heads[regions_.regionOf(targets[0])]);
      Builder(fn_, ifFalse).jump(heads[regions_.regionOf(targets[1])]);
      return;
    }
    Values args;
    for (std::size_t i = 0; i < last.args.size(); ++i) {
      if (regions_.isUniform(kernel_.blocks[targets[0]].params[i])) {
        args.push_back(valueOf(last.args[i]));
      }
    }
    b_.jump(heads[regions_.regionOf(targets[0])], std::move(args));
  }

  /// Each thread notes the region that it waits for, and the runtime chooses among them.
  void emitScheduled() {
    mayHaveIdleThreads_ = true;
    for (const Region& region : regions_.all()) {
      emitUniformValues(region);
    }
    const BlockId header = fn_.addBlock();
    const BlockId latch = fn_.addBlock();
    Builder(fn_, latch).jump(header);
    b_.jump(header);
    b_.block = header;
    const ValueId chosen =
        callRuntime(b_, "mulga_block_next", Type::I64, {setting_.at(Register::Frame)});
    for (int number = 0; number < std::ssize(regions_.all()); ++number) {
      const auto [isChosen, otherwise] = b_.branch(b_.binary(Op::Eq, chosen, b_.i64(number)));
      b_.block = isChosen;
      loopOverThreads(regions_.all()[number]);
      b_.jump(latch);
      b_.block = otherwise;
    }
    checkNotStuck(chosen);
    b_.jump(done_);
  }

  void checkNotStuck(ValueId chosen) {
    auto fault = std::make_shared<KernelFault>("stuck");
    for (const Region& region : regions_.all()) {
      fault->places.push_back({describe(region.cut.wait), region.cut.location});
    }
    const ValueId address =
        b_.offset(setting_.at(Register::Frame), b_.i64(offsetof(BlockFrame, fault)), b_.i64(1));
    const ValueId conflict = b_.emit(Op::Load, Type::I64, {b_.zero(Type::Ref), address});
    b_.check(b_.binary(Op::Ne, chosen, b_.i64(runtime::kBlockIsStuck)), threadSite(fault, 1),
             {conflict, b_.i64(0), shapeBits_, setting_.at(Register::SiteBlock)});
  }

  Builder& b_;
  Function& fn_;
  const Function& kernel_;
  const Regions& regions_;
  BlockSetting setting_;
  /// The instructions that computing each value again would take.
  std::vector<int> cost_;
  std::map<ValueId, std::int64_t> keptAt_;
  std::int64_t keptBytes_ = 0;
  ValueMap uniform_;
  BlockId done_;
  ValueId shapeBits_ = kNone;
  ValueId rowCount_ = kNone;
  ValueId reciprocal_ = kNone;
  bool mayHaveIdleThreads_ = false;

  // For the region that is being emitted.
  ValueMap own_;
  std::map<BlockId, BlockId> twins_;
  BlockId top_ = kNone;
};

} // namespace

std::int64_t emitBlock(Builder& b, const Function& kernel, const Regions& regions,
                       BlockSetting setting) {
  return BlockEmitter(b, kernel, regions, std::move(setting)).run();
}

} // namespace mulga::passes
