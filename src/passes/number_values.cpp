#include "ir/edit.h"
#include "ir/fold.h"
#include "passes/simplify.h"

#include <unordered_map>

namespace mulga::passes {
namespace {

using namespace ir;

class ValueNumbering {
public:
  explicit ValueNumbering(Function& fn) : fn_(fn), graph_(fn), epochAtEnd_(fn.blocks.size()) {}

  bool run() {
    for (const BlockId block : graph_.order()) {
      visitBlock(block);
    }
    return changed_;
  }

private:
  struct Entry {
    ValueId value;
    int epoch;
  };
  struct Known {
    BlockId from;
    bool value;
  };

  void visitBlock(BlockId block) {
    block_ = block;
    const std::vector<int>& predecessors = graph_.predecessors(block);
    epoch_ = predecessors.size() == 1 ? epochAtEnd_[predecessors[0]] : ++lastEpoch_;
    if (predecessors.size() == 1 && fn_.terminator(predecessors[0]).op == Op::Branch) {
      learn(fn_.terminator(predecessors[0]).args[0],
            fn_.blocks[predecessors[0]].successors[0] == block);
    }
    Values kept;
    for (const ValueId id : fn_.blocks[block].instrs) {
      if (visit(id)) {
        kept.push_back(id);
      } else {
        changed_ = true;
      }
    }
    fn_.blocks[block].instrs = std::move(kept);
    epochAtEnd_[block] = epoch_;
  }

  /// Records a condition's value from here on.
  void learn(ValueId condition, bool value) {
    known_.insert({condition, {block_, value}});
    const Instr& test = fn_[condition];
    if (test.op == (value ? Op::And : Op::Or)) {
      learn(test.args[0], value);
      learn(test.args[1], value);
    }
  }

  ValueId ifKnown(ValueId condition) {
    const auto [first, last] = known_.equal_range(condition);
    for (auto entry = first; entry != last; ++entry) {
      if (graph_.dominates(entry->second.from, block_)) {
        changed_ = true;
        return fn_.constant(Type::I1, entry->second.value ? 1 : 0);
      }
    }
    return condition;
  }

  /// Returns whether the instruction stays.
  bool visit(ValueId id) {
    Instr instr = std::move(fn_[id]);
    for (ValueId& arg : instr.args) {
      arg = replacements_(arg);
    }
    if (instr.op == Op::Check || instr.op == Op::Branch || instr.op == Op::Select) {
      instr.args[0] = ifKnown(instr.args[0]);
    }
    ValueId replacement = fold(fn_, instr);
    fn_[id] = std::move(instr);
    if (fn_[id].op == Op::Check) {
      learn(fn_[id].args[0], true);
      return fn_.intValue(fn_[id].args[0]) != 1;
    }
    // By the time of its landing, a region may have written anything.
    if (has(fn_[id].op, Writes) || fn_[id].op == Op::Try) {
      epoch_ = ++lastEpoch_;
    }
    // The thread changes on entering a `prange` loop.
    if (replacement == kNone && !has(fn_[id].op, Writes | Effect | Terminates) &&
        fn_[id].op != Op::ThreadId) {
      replacement = findEqual(id);
    }
    if (replacement != kNone) {
      // The variable's name, for warnings.
      if (fn_[id].op == Op::Data && fn_[replacement].op == Op::Data && !fn_[replacement].detail) {
        fn_[replacement].detail = fn_[id].detail;
      }
      replacements_.set(id, replacement);
    }
    return replacement == kNone;
  }

  /// Gives an earlier value that equals this one, or else remembers it.
  ValueId findEqual(ValueId id) {
    const Instr& instr = fn_[id];
    const int epoch = has(instr.op, Reads) ? epoch_ : 0;
    std::size_t hash = static_cast<std::size_t>(instr.op) + (31 * (instr.imm + epoch));
    for (const ValueId arg : instr.args) {
      hash = (hash * 1000003) + arg;
    }
    hash += instr.op == Op::Blob ? std::hash<const Detail*>()(instr.detail.get()) : 0;
    const auto [first, last] = table_.equal_range(hash);
    for (auto entry = first; entry != last; ++entry) {
      const Instr& other = fn_[entry->second.value];
      if (other.op == instr.op && other.type == instr.type && other.flags == instr.flags &&
          other.imm == instr.imm && other.args == instr.args && entry->second.epoch == epoch &&
          (instr.op != Op::Blob || other.detail == instr.detail) &&
          graph_.dominates(other.block, block_)) {
        return entry->second.value;
      }
    }
    table_.insert({hash, {id, epoch}});
    return kNone;
  }

  Function& fn_;
  Graph graph_;
  ValueMap replacements_;
  std::unordered_multimap<std::size_t, Entry> table_;
  std::unordered_multimap<ValueId, Known> known_;
  BlockId block_ = 0;
  /// Two loads see the same memory if they are in the same epoch.
  int epoch_ = 0;
  int lastEpoch_ = 0;
  std::vector<int> epochAtEnd_;
  bool changed_ = false;
};

} // namespace

bool numberValues(Function& fn) {
  return ValueNumbering(fn).run();
}

} // namespace mulga::passes
