#include "passes/speculate.h"

#include "ir/regions.h"
#include "passes/profit.h"
#include "passes/simplify.h"
#include "passes/strips.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// Long enough to hide the set-up of a vector loop, and short enough that what is saved for undoing
/// stays in the first-level cache.
constexpr std::int64_t kStripLength = 512;
constexpr int kMostStores = 8;

class Candidate {
public:
  Candidate(const Function& fn, const Graph& graph, const CountedLoop& loop,
            const std::set<ValueId>& relaxed)
      : fn_(fn), graph_(graph), loop_(loop), relaxed_(relaxed) {}

  bool isSuitable() {
    bool isSafe = exitsOf(fn_, graph_, loop_.loop).size() == 1;
    forEachInstr(fn_, graph_.loops()[loop_.loop],
                 [&](ValueId id) { isSafe = isSafe && isSafeToRunAhead(id); });
    return isSafe && checks_ > 0 && stores_ <= kMostStores &&
           mayGainFromVectors(fn_, graph_, loop_);
  }

private:
  [[nodiscard]] bool varies(ValueId value) const {
    return graph_.isInLoop(fn_[value].block, loop_.loop);
  }

  /// Whether the value changes by the same amount in each iteration.
  [[nodiscard]] bool isAffine(ValueId value) const {
    if (!varies(value) || value == loop_.index) {
      return true;
    }
    const Instr& instr = fn_[value];
    const auto affine = [&](ValueId arg) { return isAffine(arg); };
    switch (instr.op) {
    case Op::Index:
    case Op::WrapIndex:
      return relaxed_.contains(value) && isAffine(instr.args[0]) && !varies(instr.args[1]);
    case Op::Add:
    case Op::Sub: return std::ranges::all_of(instr.args, affine);
    case Op::Mul:
      return std::ranges::all_of(instr.args, affine) &&
             !(varies(instr.args[0]) && varies(instr.args[1]));
    case Op::Offset:
      return isAffine(instr.args[0]) && isAffine(instr.args[1]) && !varies(instr.args[2]);
    case Op::RangeItem:
      return isAffine(instr.args[0]) && !varies(instr.args[1]) && !varies(instr.args[2]) &&
             !varies(instr.args[3]);
    default: return false;
    }
  }

  /// Whether no proof about an index can rest on the condition.
  [[nodiscard]] bool isAboutData(ValueId condition) const {
    const Instr& test = fn_[condition];
    if (test.op == Op::And || test.op == Op::Or || test.op == Op::Xor) {
      return isAboutData(test.args[0]) && isAboutData(test.args[1]);
    }
    return test.op == Op::Const || test.op == Op::Ne || infoOf(test.op).operands == "FF";
  }

  [[nodiscard]] bool variesThroughout(ValueId condition) const {
    const Instr& test = fn_[condition];
    if (test.op == Op::And || test.op == Op::Or || test.op == Op::Xor) {
      return variesThroughout(test.args[0]) && variesThroughout(test.args[1]);
    }
    return test.op == Op::Const || varies(condition);
  }

  /// Saving a store's old values reads all that the strip could write, which must then be in range.
  [[nodiscard]] bool coversValidRange(const Instr& store) const {
    if (graph_.dominates(store.block, loop_.latch)) {
      return true;
    }
    for (BlockId block = store.block; block != loop_.body; block = graph_.dominator(block)) {
      const Instr& edge = fn_.terminator(graph_.dominator(block));
      const bool isGuard = edge.op == Op::Branch && graph_.predecessors(block).size() == 1;
      if (isGuard && !(variesThroughout(edge.args[0]) && isAboutData(edge.args[0]))) {
        return false;
      }
    }
    return (store.flags & Checked) != 0;
  }

  bool isSafeToRunAhead(ValueId id) {
    const Instr& instr = fn_[id];
    if (relaxed_.contains(id)) {
      return true;
    }
    switch (instr.op) {
    case Op::Check: ++checks_; return isAboutData(instr.args[0]);
    case Op::Store: ++stores_; return isAffine(instr.args[1]) && coversValidRange(instr);
    case Op::Load: return isAffine(instr.args[1]);
    case Op::RangeItem:
    case Op::Jump:
    case Op::Branch: return true;
    default: return isSpeculatable(fn_, instr);
    }
  }

  const Function& fn_;
  const Graph& graph_;
  const CountedLoop& loop_;
  const std::set<ValueId>& relaxed_;
  int checks_ = 0;
  int stores_ = 0;
};

class Speculation {
public:
  Speculation(Function& fn, const CountedLoop& strip)
      : fn_(fn), strip_(strip), graph_(fn), loop_(graph_.loopOf(strip.header)) {}

  void run(const std::vector<Relaxation>& relaxations, ValueId canRunFast) {
    const BlockId checked = addCheckedCopy(fn_, graph_, loop_);
    for (const Relaxation& relaxation : relaxations) {
      apply(fn_, relaxation);
    }
    Values first = fn_.terminator(strip_.preheader).args;
    Builder b(fn_, strip_.preheader);
    const auto [fast, slow] = b.branch(canRunFast, true);
    Builder(fn_, slow).jump(checked);

    b.block = fast;
    saveStores(b);
    first.push_back(b.boolean(true));
    b.jump(strip_.header, std::move(first));
    const ValueId allPassed = gatherChecks();

    b.block = fn_.blocks[strip_.header].successors[1];
    const Values results = fn_.terminator(b.block).args;
    const auto [passed, failed] = b.branch(allPassed, true);
    Builder(fn_, passed).jump(strip_.exit, results);
    b.block = failed;

    for (const Saved& saved : saved_) {
      copy(b, saved.first, saved.stride, saved.buffer, saved.size, saved.size);
    }
    b.jump(checked);
  }

private:
  struct Saved {
    ValueId address;
    ValueId first;
    ValueId stride;
    ValueId size;
    ValueId buffer;
  };

  /// Computes an affine value for another index, ahead of the loop.
  ValueId evaluateAt(Builder& b, ValueId value, ValueId index) {
    if (value == strip_.index) {
      return index;
    }
    if (!graph_.isInLoop(fn_[value].block, loop_)) {
      return value;
    }
    Instr instr = fn_[value];
    for (ValueId& arg : instr.args) {
      arg = evaluateAt(b, arg, index);
    }
    instr.flags = 0;
    return b.emit(std::move(instr));
  }

  void copy(Builder& b, ValueId to, ValueId toStride, ValueId from, ValueId fromStride,
            ValueId size) const {
    b.emit(Op::Runtime, Type::Void, {to, toStride, from, fromStride, count_, size}, 0,
           std::make_shared<Detail>("mulga_copy_strided"));
  }

  /// A strip is only replayed to raise, and then nobody sees a buffer that this function allocated.
  /// So unless the loop itself reads the buffer, its old contents don't matter. A handler may.
  [[nodiscard]] bool isDisposable(ValueId owner) const {
    bool isRead = false;
    forEachInstr(fn_, graph_.loops()[loop_], [&](ValueId id) {
      if (fn_[id].op == Op::Load) {
        const Instr& source = fn_[fn_[id].args[0]];
        const bool isArgument = source.op == Op::Param && source.block == 0;
        isRead = isRead || fn_[id].args[0] == owner ||
                 (source.op != Op::Allocate && source.op != Op::Const && !isArgument);
      }
    });
    return fn_[owner].op == Op::Allocate && !isRead && !catchesErrors(fn_);
  }

  void saveStores(Builder& b) {
    const ValueId runs = b.binary(Op::SLt, strip_.begin, strip_.end);
    count_ = b.select(runs, b.sub(strip_.end, strip_.begin), b.i64(0));
    forEachInstr(fn_, graph_.loops()[loop_], [&](ValueId id) {
      if (fn_[id].op != Op::Store || isDisposable(fn_[id].args[0]) ||
          std::ranges::count(saved_, fn_[id].args[1], &Saved::address) > 0) {
        return;
      }
      const std::int64_t size = bitWidth(fn_[fn_[id].args[2]].type) / 8;
      Saved saved{.address = fn_[id].args[1], .size = b.i64(size)};
      saved.first = evaluateAt(b, saved.address, strip_.begin);
      const ValueId second = evaluateAt(b, saved.address, b.add(strip_.begin, b.i64(1)));
      const ValueId from = b.convert(Op::Bitcast, saved.first, Type::I64);
      saved.stride = b.sub(b.convert(Op::Bitcast, second, Type::I64), from);
      saved.buffer = b.emit(Op::Scratch, Type::Ptr, {}, size * kStripLength);
      copy(b, saved.buffer, saved.size, saved.first, saved.stride, saved.size);
      saved_.push_back(saved);
    });
  }

  /// Threads a flag through the loop that each check is folded into. Returns its final value.
  ValueId gatherChecks() {
    std::unordered_map<BlockId, ValueId> atEnd;
    for (const BlockId block : graph_.loops()[loop_].blocks) {
      const std::vector<int>& predecessors = graph_.predecessors(block);
      const bool merges = predecessors.size() > 1;
      ValueId passed = merges ? fn_.addParam(block, Type::I1) : atEnd.at(predecessors[0]);
      for (const ValueId id : fn_.blocks[block].instrs) {
        if (Instr& check = fn_[id]; check.op == Op::Check) {
          check = {
              .op = Op::And, .type = Type::I1, .block = block, .args = {passed, check.args[0]}};
          passed = id;
        }
      }
      atEnd[block] = passed;
      const std::vector<BlockId>& successors = fn_.blocks[block].successors;
      if (successors.size() == 1 && graph_.predecessors(successors[0]).size() > 1) {
        fn_.terminator(block).args.push_back(passed);
      }
    }
    return atEnd.at(strip_.header);
  }

  Function& fn_;
  CountedLoop strip_;
  Graph graph_;
  int loop_;
  ValueId count_ = kNone;
  std::vector<Saved> saved_;
};

} // namespace

bool canSpeculate(const Function& fn, const Graph& graph, const CountedLoop& loop,
                  const std::set<ValueId>& relaxed) {
  return Candidate(fn, graph, loop, relaxed).isSuitable();
}

void speculate(Function& fn, const CountedLoop& loop, const std::vector<Relaxation>& relaxations,
               ValueId canRunFast) {
  Speculation(fn, cutIntoStrips(fn, loop, kStripLength)).run(relaxations, canRunFast);
}

BlockId addCheckedCopy(Function& fn, const Graph& graph, int loop) {
  const Copy copy = duplicateLoop(fn, graph, loop);
  for (const BlockId block : graph.loops()[loop].blocks) {
    if (graph.isHeader(block)) {
      fn.blocks[copy.blocks.at(block)].hints |= Cold;
    }
  }
  const BlockId entry = fn.addBlock();

  Builder(fn, entry).jump(copy.blocks.at(graph.loops()[loop].header),
                          fn.terminator(edgesOf(graph, loop).preheader).args);
  return entry;
}

} // namespace mulga::passes
