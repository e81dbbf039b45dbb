#include "passes/privatize.h"

#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/passes.h"
#include "passes/reductions.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

/// The groups must not depend on the number of threads, or the result would. Each costs a copy.
constexpr std::int64_t kMostGroups = 16;
constexpr std::int64_t kMostPrivateBytes = std::int64_t{1} << 28;
/// Keeps two groups' elements out of one cache line.
constexpr std::int64_t kLineBytes = 64;

struct BufferReduction {
  ValueId buffer = kNone;
  Op combine = Op::Const;
  Type element = Type::Void;
  /// Its loads and stores in the loop.
  Values accesses;

  // The groups' buffers, once allocated.
  ValueId privateOwner = kNone;
  ValueId privateStride = kNone;
};

class Matcher {
public:
  Matcher(const Function& fn, std::span<const BlockId> region, ValueId buffer)
      : fn_(fn), region_(region), result_{.buffer = buffer}, uses_(fn.values.size()) {
    forEachInstr(fn, [&](ValueId id) {
      std::ranges::for_each(fn[id].args, [&](ValueId arg) { ++uses_[arg]; });
    });
  }

  std::optional<BufferReduction> run() {
    const Instr& allocation = fn_[result_.buffer];
    const bool isNew = allocation.op == Op::Allocate || allocation.op == Op::Reuse;
    if (!isNew || std::ranges::count(region_, allocation.block) > 0) {
      return std::nullopt;
    }
    const std::set<ValueId> aliases = findAliases();
    ValueId pendingLoad = kNone;
    for (const BlockId block : region_) {
      for (const ValueId id : fn_.blocks[block].instrs) {
        const bool touches =
            std::ranges::any_of(fn_[id].args, [&](ValueId arg) { return aliases.contains(arg); });
        if ((touches && !accept(id, pendingLoad)) ||
            (pendingLoad != kNone && has(fn_[id].op, Terminates))) {
          return std::nullopt;
        }
      }
    }
    return result_;
  }

private:
  /// The references that may be this buffer.
  [[nodiscard]] std::set<ValueId> findAliases() const {
    std::set<ValueId> aliases = {result_.buffer};
    for (std::size_t count = 0; count != aliases.size();) {
      count = aliases.size();
      forEachInstr(fn_, [&](ValueId id) {
        const Instr& instr = fn_[id];
        for (std::size_t i = 0; i < instr.args.size(); ++i) {
          if (aliases.contains(instr.args[i]) && instr.op == Op::Jump) {
            aliases.insert(fn_.blocks[fn_.blocks[instr.block].successors[0]].params[i]);
          } else if (aliases.contains(instr.args[i]) &&
                     (instr.type == Type::Ref || instr.op == Op::Call)) {
            aliases.insert(id);
          }
        }
      });
    }
    return aliases;
  }

  /// Accesses must come in pairs: a load, and then the store that updates that element.
  bool accept(ValueId id, ValueId& pendingLoad) {
    const Instr& access = fn_[id];
    const Op expected = pendingLoad == kNone ? Op::Load : Op::Store;
    if (access.op != expected || access.args[0] != result_.buffer ||
        !startsAtData(access.args[1])) {
      return false;
    }
    result_.accesses.push_back(id);
    const ValueId load = std::exchange(pendingLoad, access.op == Op::Load ? id : kNone);
    return access.op == Op::Load ||
           (fn_[load].args[1] == access.args[1] && isUpdate(access.args[2], load));
  }

  [[nodiscard]] bool startsAtData(ValueId address) const {
    return fn_[address].op == Op::Offset ? startsAtData(fn_[address].args[0])
                                         : fn_[address].op == Op::Data;
  }

  /// Looks through the widening before an operation, or the narrowing after it.
  [[nodiscard]] ValueId uncast(ValueId value) const {
    const Op op = fn_[value].op;
    const bool isCast = op == Op::SExt || op == Op::ZExt || op == Op::Trunc || op == Op::FCast;
    return isCast && uses_[value] == 1 ? fn_[value].args[0] : value;
  }

  bool isUpdate(ValueId stored, ValueId load) {
    const ValueId step = uncast(stored);
    const Instr& instr = fn_[step];
    const Type element = fn_[load].type;
    if (instr.args.size() != 2 || uses_[step] != 1 || uses_[load] != 1 ||
        fn_[stored].type != element || bitWidth(instr.type) < bitWidth(element)) {
      return false;
    }
    const bool readsElement =
        uncast(instr.args[0]) == load || (has(instr.op, Commutes) && uncast(instr.args[1]) == load);
    Op combine = instr.op == Op::Sub ? Op::Add : instr.op;
    combine = combine == Op::FSub ? Op::FAdd : combine;
    const bool agrees =
        result_.element == Type::Void || (result_.combine == combine && result_.element == element);
    result_.combine = combine;
    result_.element = element;
    return readsElement && agrees && hasIdentity(combine);
  }

  const Function& fn_;
  std::span<const BlockId> region_;
  BufferReduction result_;
  std::vector<int> uses_;
};

class Privatizer {
public:
  Privatizer(Function& fn, const CountedLoop& loop, std::vector<BufferReduction> reductions)
      : fn_(fn), loop_(loop), reductions_(std::move(reductions)), b_(fn, loop.preheader) {
    b_.location = fn.terminator(loop.header).location;
  }

  void run(const Graph& graph) {
    const Values first = fn_.terminator(loop_.preheader).args;
    const Values carried = fn_.blocks[loop_.header].params;
    const BlockId outer = fn_.addBlock();
    fn_.blocks[outer].hints = ParallelLoop;
    ValueMap afterLoop;
    for (const ValueId param : carried) {
      afterLoop.set(param, fn_.addParam(outer, fn_[param].type));
    }
    for (const BlockId block : graph.order()) {
      if (!graph.dominates(loop_.body, block) && block != loop_.header) {
        std::ranges::for_each(fn_.blocks[block].instrs,
                              [&](ValueId id) { fn_[id].args = afterLoop(fn_[id].args); });
      }
    }

    allocate();
    b_.jump(outer, withIndex(first, b_.i64(0)));
    b_.block = outer;
    const ValueId group = afterLoop(loop_.index);
    const auto [inside, done] = b_.branch(b_.binary(Op::SLt, group, groups_));
    b_.block = inside;
    startGroup(group, afterLoop(carried));
    b_.block = fn_.addBlock();
    fn_.blocks[loop_.header].successors[1] = b_.block;
    b_.jump(outer, withIndex(carried, b_.increment(group)));
    b_.block = done;
    std::ranges::for_each(reductions_,
                          [&](const BufferReduction& reduction) { combineGroups(reduction); });
    b_.jump(loop_.exit);
  }

private:
  [[nodiscard]] Values withIndex(Values values, ValueId index) const {
    values[loop_.position] = index;
    return values;
  }

  ValueId bytesOf(const BufferReduction& reduction) { return fn_[reduction.buffer].args[0]; }

  void allocate() {
    trips_ = b_.emit(Op::RangeLength, Type::I64, {loop_.begin, loop_.end, b_.i64(1)});
    groups_ = b_.binary(Op::UMin, trips_, b_.i64(kMostGroups));
    for (BufferReduction& reduction : reductions_) {
      reduction.privateStride =
          b_.add(b_.binary(Op::Or, bytesOf(reduction), b_.i64(kLineBytes - 1)), b_.i64(1));
      groups_ = b_.binary(Op::UMin, groups_,
                          b_.binary(Op::UDiv, b_.i64(kMostPrivateBytes), reduction.privateStride));
    }
    groups_ = b_.binary(Op::UMax, groups_, b_.i64(1));
    for (BufferReduction& reduction : reductions_) {
      reduction.privateOwner =
          b_.emit(Op::Allocate, Type::Ref, {b_.mul(groups_, reduction.privateStride)}, 0,
                  fn_[reduction.buffer].detail);
    }
  }

  ValueId dataOf(const BufferReduction& reduction, ValueId group) {
    return b_.offset(b_.convert(Op::Data, reduction.privateOwner, Type::Ptr), group,
                     reduction.privateStride);
  }

  /// Calls `visit` with each element's address in each of the two memories.
  void forEachElement(const BufferReduction& reduction, ValueId privateData, const auto& visit) {
    const ValueId size = b_.i64(bitWidth(reduction.element) / 8);
    const ValueId data = b_.convert(Op::Data, reduction.buffer, Type::Ptr);
    b_.loop(b_.binary(Op::UDiv, bytesOf(reduction), size),
            [&](ValueId i) { visit(b_.offset(data, i, size), b_.offset(privateData, i, size)); });
  }

  ValueId startOf(ValueId group) {
    const ValueId extra = b_.binary(Op::UMin, group, b_.binary(Op::URem, trips_, groups_));
    return b_.add(loop_.begin, b_.add(b_.mul(group, b_.binary(Op::UDiv, trips_, groups_)), extra));
  }

  void startGroup(ValueId group, const Values& carried) {
    for (const BufferReduction& reduction : reductions_) {
      const ValueId data = dataOf(reduction, group);
      const ValueId identity = identityOf(fn_, reduction.combine, reduction.element);
      forEachElement(reduction, data, [&](ValueId, ValueId own) {
        b_.emit(Op::Store, Type::Void, {reduction.privateOwner, own, identity});
      });
      for (const ValueId access : reduction.accesses) {
        const ValueId address = rebase(fn_[access].args[1], data, access);
        fn_[access].args[0] = reduction.privateOwner;
        fn_[access].args[1] = address;
      }
    }
    // A share lies within the whole range. Saying so keeps what is known about the index.
    const ValueId end = b_.binary(Op::SMin, startOf(b_.increment(group)), loop_.end);
    fn_[fn_.blocks[loop_.header].instrs[0]].args[1] = end;
    b_.jump(loop_.header, withIndex(carried, b_.binary(Op::SMax, startOf(group), loop_.begin)));
  }

  /// Computes the address again from other data, just before its user.
  ValueId rebase(ValueId address, ValueId data, ValueId user) {
    Instr offset = fn_[address];
    if (offset.op != Op::Offset) {
      return data;
    }
    offset.args[0] = rebase(offset.args[0], data, user);
    offset.block = fn_[user].block;
    const ValueId moved = fn_.addValue(std::move(offset));
    Values& instrs = fn_.blocks[fn_[user].block].instrs;
    instrs.insert(std::ranges::find(instrs, user), moved);
    return moved;
  }

  void combineGroups(const BufferReduction& reduction) {
    b_.loop(groups_, [&](ValueId group) {
      forEachElement(reduction, dataOf(reduction, group), [&](ValueId shared, ValueId own) {
        const ValueId total = b_.emit(Op::Load, reduction.element, {reduction.buffer, shared});
        const ValueId part = b_.emit(Op::Load, reduction.element, {reduction.privateOwner, own});
        b_.emit(Op::Store, Type::Void,
                {reduction.buffer, shared, b_.binary(reduction.combine, total, part)});
      });
    });
  }

  Function& fn_;
  const CountedLoop& loop_;
  std::vector<BufferReduction> reductions_;
  Builder b_;
  ValueId trips_ = kNone;
  ValueId groups_ = kNone;
};

} // namespace

bool privatizeBuffers(Function& fn, const Graph& graph, const CountedLoop& loop,
                      std::span<const BlockId> region, const Values& buffers) {
  std::vector<BufferReduction> reductions;
  for (const ValueId buffer : buffers) {
    auto reduction = Matcher(fn, region, buffer).run();
    if (!reduction) {
      return false;
    }
    reductions.push_back(std::move(*reduction));
  }
  Privatizer(fn, loop, std::move(reductions)).run(graph);
  simplify(fn);
  return true;
}

} // namespace mulga::passes
