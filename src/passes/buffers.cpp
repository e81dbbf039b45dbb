#include "passes/buffers.h"

#include "ir/sweep.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

/// Whether the operand is a reference that only says whose memory the next one points into.
bool isOwnerOfAddress(const Function& fn, const Instr& instr, std::size_t position) {
  switch (instr.op) {
  case Op::Data:
  case Op::Overlaps: return true;
  case Op::Load:
  case Op::Store:
  case Op::Atomic: return position == 0;
  case Op::Sweep:
  case Op::Launch:
    return position + 1 < instr.args.size() && fn[instr.args[position + 1]].type == Type::Ptr;
  default: return false;
  }
}

} // namespace

Buffers::Buffers(const Function& fn) : graph(fn), fn_(fn) {
  findEscapes();
}

void Buffers::findEscapes() {
  forEachInstr(fn_, [&](ValueId id) {
    const Instr& instr = fn_[id];
    for (std::size_t i = 0; i < instr.args.size(); ++i) {
      const bool isDonor = instr.op == Op::Reuse;
      if (fn_[instr.args[i]].type == Type::Ref && !isOwnerOfAddress(fn_, instr, i) && !isDonor) {
        escapes_[instr.args[i]].push_back(id);
      }
    }
  });
}

bool Buffers::isNew(ValueId owner) const {
  return fn_[owner].op == Op::Allocate || fn_[owner].op == Op::Reuse;
}

bool Buffers::isOwned(ValueId owner) const {
  return originsOf(owner) != Origins{kBorrowed};
}

bool Buffers::isLocal(ValueId owner) const {
  return !originsOf(owner).contains(kBorrowed) && !originsOf(owner).contains(kUnknown);
}

const Values& Buffers::escapesOf(ValueId owner) const {
  static const Values none;
  const auto found = escapes_.find(owner);
  return found != escapes_.end() ? found->second : none;
}

bool Buffers::isPrivate(ValueId owner) const {
  return isNew(owner) && escapesOf(owner).empty();
}

const Buffers::Origins& Buffers::originsOf(ValueId owner) const {
  const auto [entry, isFirstTime] = origins_.try_emplace(owner);
  if (isFirstTime) {
    std::set<ValueId> seen;
    collectOrigins(owner, entry->second, seen);
  }
  return entry->second;
}

void Buffers::collectOrigins(ValueId owner, Origins& origins, std::set<ValueId>& seen) const {
  if (!seen.insert(owner).second) {
    return;
  }
  const Instr& source = fn_[owner];
  if (source.op == Op::Const || (source.op == Op::Param && source.block == 0)) {
    origins.insert(kBorrowed);
  } else if (source.op == Op::Select) {
    collectOrigins(source.args[1], origins, seen);
    collectOrigins(source.args[2], origins, seen);
  } else if (source.op == Op::Param) {
    const Values& params = fn_.blocks[source.block].params;
    const auto position = std::ranges::find(params, owner) - params.begin();
    for (const BlockId predecessor : graph.predecessors(source.block)) {
      collectOrigins(fn_.terminator(predecessor).args[position], origins, seen);
    }
  } else {
    origins.insert(isNew(owner) ? owner : kUnknown);
  }
}

bool Buffers::mayAlias(ValueId first, ValueId second) const {
  if (first == second) {
    return true;
  }
  const auto isYounger = [&](ValueId buffer, ValueId other) {
    return isNew(buffer) && (isNew(other) || isPrivate(buffer) || precedes(other, buffer));
  };
  if (isYounger(first, second) || isYounger(second, first)) {
    return false;
  }
  const Origins& own = originsOf(first);
  const Origins& theirs = originsOf(second);
  return own.contains(kUnknown) || theirs.contains(kUnknown) ||
         std::ranges::any_of(own, [&](ValueId origin) { return theirs.contains(origin); });
}

bool Buffers::namesAllItTouches(const Instr& instr) const {
  if (instr.op == Op::Sweep) {
    for (std::size_t i = 0; i < instr.args.size(); ++i) {
      const Instr& arg = fn_[instr.args[i]];
      if (arg.type == Type::Ref && arg.op != Op::Const && !isOwnerOfAddress(fn_, instr, i)) {
        return false;
      }
    }
    return true;
  }
  return instr.op == Op::Load || instr.op == Op::Store || instr.op == Op::Runtime;
}

bool Buffers::mayWrite(ValueId instr, ValueId owner) const {
  const Instr& access = fn_[instr];
  if (!has(access.op, Writes)) {
    return false;
  }
  if (!namesAllItTouches(access) && !isPrivate(owner)) {
    return true;
  }
  return std::ranges::any_of(writtenOwners(access), [&](std::size_t position) {
    return mayAlias(access.args[position], owner);
  });
}

bool Buffers::mayTouch(ValueId instr, ValueId owner) const {
  const Instr& access = fn_[instr];
  if (has(access.op, Reads | Writes) && !namesAllItTouches(access) && !isPrivate(owner)) {
    return true;
  }
  return access.op != Op::Data && std::ranges::any_of(access.args, [&](ValueId arg) {
           return fn_[arg].type == Type::Ref && mayAlias(arg, owner);
         });
}

std::size_t Buffers::positionOf(ValueId instr) const {
  const Values& instrs = fn_.blocks[fn_[instr].block].instrs;
  return std::ranges::find(instrs, instr) - instrs.begin();
}

bool Buffers::precedes(ValueId first, ValueId second) const {
  if (fn_[first].op == Op::Const) {
    return true;
  }
  if (fn_[first].block != fn_[second].block) {
    return graph.dominates(fn_[first].block, fn_[second].block);
  }
  return fn_[first].op == Op::Param || positionOf(first) < positionOf(second);
}

Values Buffers::between(ValueId first, ValueId second) const {
  Values found;
  std::vector<BlockId> pending = {fn_[second].block};
  std::set<BlockId> seen = {fn_[second].block};
  while (!pending.empty()) {
    const BlockId block = pending.back();
    pending.pop_back();
    const Values& instrs = fn_.blocks[block].instrs;
    const std::size_t begin = block == fn_[first].block ? positionOf(first) + 1 : 0;
    const std::size_t end = block == fn_[second].block ? positionOf(second) : instrs.size();
    for (std::size_t i = begin; i < end; ++i) {
      found.push_back(instrs[i]);
    }
    for (const BlockId predecessor : graph.predecessors(block)) {
      if (block != fn_[first].block && seen.insert(predecessor).second) {
        pending.push_back(predecessor);
      }
    }
  }
  return found;
}

Values Buffers::usesAfter(ValueId start, ValueId owner,
                          const std::function<bool(ValueId)>& isLast) const {
  Values uses;
  std::vector<bool> isSeen(fn_.blocks.size());
  std::vector<std::pair<BlockId, std::size_t>> pending = {
      {fn_[start].block, positionOf(start) + 1}};
  const auto scan = [&](BlockId block, std::size_t from) {
    const Values& instrs = fn_.blocks[block].instrs;
    for (std::size_t i = from; i < instrs.size() && instrs[i] != owner; ++i) {
      const Instr& instr = fn_[instrs[i]];
      if (instr.op != Op::Data && std::ranges::find(instr.args, owner) != instr.args.end()) {
        if (std::ranges::find(uses, instrs[i]) == uses.end()) {
          uses.push_back(instrs[i]);
        }
        if (isLast(instrs[i])) {
          return false;
        }
      }
      if (i + 1 == instrs.size()) {
        return true;
      }
    }
    return false;
  };
  while (!pending.empty()) {
    const auto [block, from] = pending.back();
    pending.pop_back();
    if (!scan(block, from)) {
      continue;
    }
    for (const BlockId next : fn_.blocks[block].successors) {
      const bool redefines = fn_[owner].op == Op::Param && fn_[owner].block == next;
      if (!redefines && !isSeen[next]) {
        isSeen[next] = true;
        pending.emplace_back(next, 0);
      }
    }
  }
  return uses;
}

bool fitsOnStack(const Function& fn, ValueId owner) {
  // A 5 x 5 matrix. Recursive functions pay for these bytes in every frame.
  constexpr std::int64_t kMostBytes = 256;
  const auto bytes = fn[owner].op == Op::Allocate ? fn.intValue(fn[owner].args[0]) : std::nullopt;
  return bytes && *bytes >= 0 && *bytes <= kMostBytes;
}

} // namespace mulga::passes
