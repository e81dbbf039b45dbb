#include "passes/borrows.h"

#include "ir/graph.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

namespace mulga::passes {
namespace {

using namespace ir;

bool keepsCounts(const std::string& runtimeFunction) {
  const auto startsWith = [&](const char* prefix) { return runtimeFunction.starts_with(prefix); };
  return std::ranges::any_of(std::array{"mulga_list_", "mulga_table_", "mulga_random_",
                                        "mulga_text_", "mulga_adopt"},
                             startsWith) &&
         !runtimeFunction.ends_with("_remove") && !runtimeFunction.ends_with("_clear");
}

/// Whether a container may give up a count here. Storing over an item comes with a `release`.
bool mayDropCount(const Instr& instr) {
  switch (instr.op) {
  case Op::Runtime: return !keepsCounts(instr.detail->name);
  case Op::Allocate:
  case Op::Scratch:
  case Op::KeepAlive:
  case Op::Retain:
  case Op::Random:
  case Op::Poll: return false;
  default: return has(instr.op, Effect);
  }
}

bool canTakeBorrowed(const Instr& user) {
  const bool passesOn = has(user.op, Terminates) || user.type == Type::Ref;
  return user.op == Op::Load || user.op == Op::Release || (!passesOn && !mayDropCount(user));
}

/// Whether a count may be dropped on some path from the load to one of its users.
bool mayBeDropped(const Function& fn, const Graph& graph, ValueId load, const Values& users) {
  std::set<BlockId> seen;
  Values pending = users;
  while (!pending.empty()) {
    const Values& instrs = fn.blocks[fn[pending.back()].block].instrs;
    const auto start = std::ranges::find(std::views::reverse(instrs), pending.back()) + 1;
    pending.pop_back();
    const auto stop = std::find_if(start, instrs.rend(),
                                   [&](ValueId id) { return id == load || mayDropCount(fn[id]); });
    if (stop != instrs.rend() && *stop != load) {
      return true;
    }
    if (stop != instrs.rend()) {
      continue;
    }
    for (const BlockId predecessor : graph.predecessors(fn[instrs[0]].block)) {
      if (seen.insert(predecessor).second) {
        pending.push_back(fn.blocks[predecessor].instrs.back());
      }
    }
  }
  return false;
}

ValueId keepAliveAfter(Function& fn, ValueId user, ValueId owner) {
  const BlockId block = fn[user].block;
  const ValueId keep = fn.addValue({.op = Op::KeepAlive, .block = block, .args = {owner}});
  Values& instrs = fn.blocks[block].instrs;
  instrs.insert(std::ranges::find(instrs, user) + 1, keep);
  return keep;
}

} // namespace

std::set<ValueId> borrowLoadedReferences(Function& fn) {
  const Graph graph(fn);
  Values loads;
  std::map<ValueId, Values> users;
  for (const BlockId block : graph.order()) {
    for (const ValueId id : fn.blocks[block].instrs) {
      if (fn[id].op == Op::Load && fn[id].type == Type::Ref) {
        loads.push_back(id);
      }
      for (const ValueId arg : fn[id].args) {
        if (fn[arg].op == Op::Load && fn[arg].type == Type::Ref) {
          users[arg].push_back(id);
        }
      }
    }
  }
  std::set<ValueId> borrowed;
  // Backward, since keeping an inner container alive is a use of it.
  for (const ValueId load : std::views::reverse(loads)) {
    const Values own = users[load];
    if (!std::ranges::all_of(own, [&](ValueId user) { return canTakeBorrowed(fn[user]); }) ||
        mayBeDropped(fn, graph, load, own)) {
      continue;
    }
    borrowed.insert(load);
    const ValueId container = fn[load].args[0];
    for (const ValueId user : own) {
      users[container].push_back(keepAliveAfter(fn, user, container));
    }
  }
  return borrowed;
}

} // namespace mulga::passes
