// A cell holds counts of its own: a `retain` goes ahead of each store of a reference, and a
// `release` after the load of the one that it replaces. Those go with the cell, and the last pass
// then counts the references like any others.
#include "ir/edit.h"
#include "ir/regions.h"
#include "ir/ssa.h"
#include "passes/passes.h"
#include "runtime/cells.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

using Users = std::vector<Values>;

bool isRuntimeCall(const Instr& instr, std::string_view name) {
  return instr.op == Op::Runtime && instr.detail->name == name;
}

class Promotion {
public:
  Promotion(Function& fn, const Users& users, const Regions& regions, ValueId cell)
      : fn_(fn), users_(users), regions_(regions), cell_(cell) {}

  /// Whether it is only loaded from and stored to, at constant offsets.
  bool isPossible() {
    for (const ValueId user : users_[cell_]) {
      if (fn_[user].op == Op::Data && !follow(user, 0)) {
        return false;
      }
    }
    return std::ranges::all_of(users_[cell_], [&](ValueId user) {
      const Instr& instr = fn_[user];
      return dropped_.contains(user) ||
             (offsets_.contains(user) && (instr.op == Op::Load || instr.args[2] != cell_));
    });
  }

  void run() {
    dropped_.insert(cell_);
    for (auto& [offset, slot] : slots_) {
      slot.variable = fn_.addValue({.op = Op::Param, .type = slot.type});
      fn_[slot.variable].detail = name_;
      definitions_[slot.variable];
    }
    for (BlockId block = 0; block < std::ssize(fn_.blocks); ++block) {
      rewrite(block);
    }
    for (Block& block : fn_.blocks) {
      std::erase_if(block.instrs, [&](ValueId id) { return dropped_.contains(id); });
    }
    redefine(fn_, definitions_);
  }

private:
  struct Slot {
    Type type = Type::Void;
    /// Stands for what the slot holds at the start of a block.
    ValueId variable = kNone;
  };

  bool follow(ValueId pointer, std::int64_t offset) {
    dropped_.insert(pointer);
    name_ = name_ ? name_ : fn_[pointer].detail;
    return std::ranges::all_of(users_[pointer], [&](ValueId user) {
      const Instr& instr = fn_[user];
      if (instr.op == Op::Offset) {
        const auto index = fn_.intValue(instr.args[1]);
        const auto stride = fn_.intValue(instr.args[2]);
        return index && stride && follow(user, offset + (*index * *stride));
      }
      if (isRuntimeCall(instr, "mulga_cell_start")) {
        dropped_.insert(user);
        return true;
      }
      return (instr.op == Op::Load || instr.op == Op::Store) && note(user, pointer, offset);
    });
  }

  bool note(ValueId access, ValueId pointer, std::int64_t offset) {
    const Instr& instr = fn_[access];
    const bool stores = instr.op == Op::Store;
    // A handler would only see the values from before its region.
    if (instr.args[0] != cell_ ||
        (stores && (instr.args[2] == pointer || regions_.of(access) != regions_.of(cell_)))) {
      return false;
    }
    offsets_[access] = offset;
    const Type type = stores ? fn_[instr.args[2]].type : instr.type;
    return slots_.try_emplace(offset, type).first->second.type == type;
  }

  void makeCopy(ValueId id, ValueId source) {
    const ValueId always = fn_.constant(Type::I1, 1);
    fn_[id] = {.op = Op::Select,
               .type = fn_[id].type,
               .block = fn_[id].block,
               .args = {always, source, source}};
  }

  /// What stays in the call needs no proxy.
  void dropCount(ValueId reference, ValueId previous) {
    if (previous != kNone && fn_[previous].op == Op::Retain && fn_[previous].args[0] == reference) {
      dropped_.insert(previous);
    }
    if (isRuntimeCall(fn_[reference], "mulga_adopt")) {
      const Instr& bits = fn_[fn_[reference].args[0]];
      if (bits.op == Op::Bitcast) {
        makeCopy(reference, bits.args[0]);
      }
    }
  }

  void rewrite(BlockId block) {
    ValueId previous = kNone;
    for (const ValueId id : fn_.blocks[block].instrs) {
      if (id == cell_) {
        for (const auto& [offset, slot] : slots_) {
          definitions_[slot.variable][block] = fn_.constant(slot.type, 0);
        }
      } else if (fn_[id].op == Op::Release && offsets_.contains(fn_[id].args[0])) {
        dropped_.insert(id);
      } else if (const auto access = offsets_.find(id); access != offsets_.end()) {
        const Slot& slot = slots_[access->second];
        Definitions& definitions = definitions_[slot.variable];
        if (fn_[id].op == Op::Load) {
          makeCopy(id, definitions.contains(block) ? definitions[block] : slot.variable);
        } else {
          definitions[block] = fn_[id].args[2];
          dropped_.insert(id);
          dropCount(fn_[id].args[2], slot.type == Type::Ref ? previous : kNone);
        }
      }
      previous = id;
    }
  }

  Function& fn_;
  const Users& users_;
  const Regions& regions_;
  ValueId cell_;
  DetailPtr name_;
  /// Of each load and store.
  std::map<ValueId, std::int64_t> offsets_;
  std::map<std::int64_t, Slot> slots_;
  std::set<ValueId> dropped_;
  std::map<ValueId, Definitions> definitions_;
};

bool isCell(const Instr& instr) {
  return instr.op == Op::Allocate && instr.imm == runtime::kZeroedCell;
}

/// Promotes the cells that it can, and returns whether there were any.
bool promoteSome(Function& fn) {
  Users users(fn.values.size());
  Values cells;
  forEachInstr(fn, [&](ValueId id) {
    for (const ValueId arg : fn[id].args) {
      users[arg].push_back(id);
    }
    if (isCell(fn[id])) {
      cells.push_back(id);
    }
  });
  const Graph graph(fn);
  const Regions regions(fn, graph);
  // All are judged first, since a cell that is stored in another gets new uses when that goes.
  std::vector<Promotion> possible;
  for (const ValueId cell : cells) {
    if (Promotion promotion(fn, users, regions, cell); promotion.isPossible()) {
      possible.push_back(std::move(promotion));
    }
  }
  std::ranges::for_each(possible, &Promotion::run);
  return !possible.empty();
}

} // namespace

void promoteCells(Function& fn) {
  while (std::ranges::any_of(fn.values, isCell) && promoteSome(fn)) {
    simplify(fn);
  }
}

} // namespace mulga::passes
