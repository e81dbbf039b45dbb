// A reference is either borrowed, because it can only be an argument, null or briefly a list's
// item, or owned. An owned one holds exactly one count while it is live, and gives it up to a
// block's parameter, to the caller, or by a `release` after its last use. Views share their base's
// reference, so they cost nothing.
#include "ir/edit.h"
#include "ir/regions.h"
#include "passes/borrows.h"
#include "passes/passes.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;
using ValueSet = std::set<ValueId>;

class Counter {
public:
  Counter(Function& fn, ValueSet borrowed)
      : fn_(fn), borrowed_(std::move(borrowed)), graph_(fn), regions_(fn, graph_),
        liveIn_(fn.blocks.size()) {}

  void run() {
    findOwned();
    findLive();
    for (const BlockId block : graph_.order()) {
      rewrite(block);
    }
    compact(fn_);
  }

private:
  void findOwned() {
    for (std::size_t count = -1; count != owned_.size();) {
      count = owned_.size();
      forEachInstr(fn_, [&](ValueId id) {
        const Instr& instr = fn_[id];
        if (instr.type == Type::Ref && instr.op != Op::Select && !borrowed_.contains(id)) {
          owned_.insert(id);
        }
        for (std::size_t i = 0; i < instr.args.size(); ++i) {
          if (owned_.contains(instr.args[i]) && (instr.op == Op::Jump || instr.op == Op::Select)) {
            owned_.insert(instr.op == Op::Select ? id : targetOf(instr).params[i]);
          }
        }
      });
    }
  }

  [[nodiscard]] const Block& targetOf(const Instr& jump) const {
    return fn_.blocks[fn_.blocks[jump.block].successors[0]];
  }

  /// What its handler needs, should the instruction raise.
  [[nodiscard]] const ValueSet& liveAtLanding(ValueId id) const {
    const BlockId landing = regions_.landingOf(id);
    static const ValueSet none;
    return landing != kNone ? liveIn_[landing] : none;
  }

  /// What is live after the block's terminator, not counting what it passes on.
  [[nodiscard]] ValueSet liveOut(BlockId block) const {
    ValueSet live = liveAtLanding(fn_.blocks[block].instrs.back());
    for (const BlockId successor : fn_.blocks[block].successors) {
      live.insert(liveIn_[successor].begin(), liveIn_[successor].end());
    }
    return live;
  }

  void findLive() {
    for (bool changed = !owned_.empty(); changed;) {
      changed = false;
      for (const BlockId block : std::views::reverse(graph_.order())) {
        ValueSet live = liveOut(block);
        for (const ValueId id : std::views::reverse(fn_.blocks[block].instrs)) {
          live.erase(id);
          live.insert(liveAtLanding(id).begin(), liveAtLanding(id).end());
          std::ranges::copy_if(fn_[id].args, std::inserter(live, live.end()),
                               [&](ValueId arg) { return owned_.contains(arg); });
        }
        for (const ValueId param : fn_.blocks[block].params) {
          live.erase(param);
        }
        changed = changed || live != liveIn_[block];
        liveIn_[block] = std::move(live);
      }
    }
  }

  /// The block is rebuilt from its end, so this puts the instruction before those added so far.
  void prepend(Op op, ValueId reference) {
    reversed_.push_back(fn_.addValue({.op = op, .block = block_, .args = {reference}}));
  }

  /// Gives each reference that the terminator hands on a count of its own.
  void handOver(const Instr& last, ValueSet& live) {
    for (std::size_t i = 0; i < last.args.size(); ++i) {
      const ValueId arg = last.args[i];
      const bool isTaken = last.op != Op::Jump || owned_.contains(targetOf(last).params[i]);
      if (fn_[arg].type != Type::Ref || fn_[arg].op == Op::Const || !isTaken) {
        continue;
      }
      const bool isLastUse = owned_.contains(arg) && live.insert(arg).second;
      if (!isLastUse) {
        prepend(Op::Retain, arg);
      }
    }
  }

  void rewriteInstr(ValueId id, ValueSet& live) {
    if (owned_.contains(id) && live.erase(id) == 0) {
      prepend(Op::Release, id);
    }
    const ValueSet& kept = liveAtLanding(id);
    Values needed = fn_[id].args;
    needed.insert(needed.end(), kept.begin(), kept.end());
    for (const ValueId arg : needed) {
      if (owned_.contains(arg) && live.insert(arg).second) {
        prepend(Op::Release, arg);
      }
    }
    // These give a reference whose count belongs to another value, or to a list.
    if (owned_.contains(id) && (fn_[id].op == Op::Select || fn_[id].op == Op::Load)) {
      prepend(Op::Retain, id);
    }
    if (has(fn_[id].op, MayRaise)) {
      std::ranges::set_difference(live, kept, std::back_inserter(fn_[id].cleanup));
    }
    if (fn_[id].op != Op::KeepAlive) {
      reversed_.push_back(id);
    }
  }

  void rewrite(BlockId block) {
    block_ = block;
    const Values instrs = fn_.blocks[block].instrs;
    ValueSet live = liveOut(block);
    reversed_ = {instrs.back()};
    handOver(Instr(fn_[instrs.back()]), live);
    for (auto id = instrs.rbegin() + 1; id != instrs.rend(); ++id) {
      rewriteInstr(*id, live);
    }

    // What arrives but is not needed: an unused parameter, or what only a branch's other side uses.
    ValueSet arriving(fn_.blocks[block].params.begin(), fn_.blocks[block].params.end());
    // A landing is only reached from what raises, whose clean-up has seen to that.
    if (const std::vector<int>& from = graph_.predecessors(block);
        from.size() == 1 &&
        !(opensRegion(fn_, from[0]) && fn_.blocks[from[0]].successors[1] == block)) {
      arriving.merge(liveOut(from[0]));
    }
    for (const ValueId value : arriving) {
      if (owned_.contains(value) && !live.contains(value)) {
        prepend(Op::Release, value);
      }
    }
    fn_.blocks[block].instrs.assign(reversed_.rbegin(), reversed_.rend());
  }

  Function& fn_;
  ValueSet borrowed_;
  Graph graph_;
  Regions regions_;
  ValueSet owned_;
  std::vector<ValueSet> liveIn_;
  BlockId block_ = 0;
  Values reversed_;
};

} // namespace

void insertRefcounts(Function& fn) {
  // First, since it adds instructions that the counter's snapshot of the regions must have.
  ValueSet borrowed = borrowLoadedReferences(fn);
  Counter(fn, std::move(borrowed)).run();
}

} // namespace mulga::passes
