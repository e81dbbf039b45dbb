#include "passes/memory_sources.h"

#include <algorithm>

namespace mulga::passes {

using namespace ir;

MemorySources::MemorySources(const Function& fn, const std::vector<bool>& isMovable)
    : fn_(fn), isMovable_(isMovable), graph_(fn) {
  // A list is allocated as an array is, and then set up by the runtime.
  forEachInstr(fn, [&](ValueId id) {
    if (fn[id].op == Op::Runtime && fn[id].detail->name.starts_with("mulga_list")) {
      lists_.merge(of(fn[id].args[0]));
    }
  });
}

std::set<ValueId> MemorySources::of(ValueId value) const {
  std::set<ValueId> found;
  if (fn_[value].type == Type::Ptr || fn_[value].type == Type::Ref) {
    std::set<ValueId> seen;
    collect(value, found, seen);
  }
  return found;
}

void MemorySources::collect(ValueId value, std::set<ValueId>& found,
                            std::set<ValueId>& seen) const {
  const Instr& instr = fn_[value];
  if (instr.op == Op::Const || !seen.insert(value).second) {
    return;
  }
  if (instr.op == Op::Offset || instr.op == Op::Data) {
    collect(instr.args[0], found, seen);
  } else if (instr.op == Op::Select) {
    collect(instr.args[1], found, seen);
    collect(instr.args[2], found, seen);
  } else if (instr.op == Op::Param && instr.block != 0) {
    const Values& params = fn_.blocks[instr.block].params;
    const auto position = std::ranges::find(params, value) - params.begin();
    for (const BlockId predecessor : graph_.predecessors(instr.block)) {
      collect(fn_.terminator(predecessor).args[position], found, seen);
    }
  } else {
    found.insert(value);
  }
}

int MemorySources::parameterOf(ValueId source) const {
  const auto found = std::ranges::find(fn_.params(), source);
  return found != fn_.params().end() ? static_cast<int>(found - fn_.params().begin()) : -1;
}

bool MemorySources::isArray(ValueId source) const {
  return (fn_[source].op == Op::Allocate || fn_[source].op == Op::Reuse) &&
         !lists_.contains(source);
}

bool MemorySources::canMove(ValueId pointer) const {
  return std::ranges::all_of(of(pointer), [&](ValueId source) {
    const int parameter = parameterOf(source);
    return parameter >= 0 ? fn_[source].type == Type::Ptr && isMovable_[parameter]
                          : isArray(source) || fn_[source].op == Op::Blob;
  });
}

} // namespace mulga::passes
