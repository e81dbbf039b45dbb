#include "passes/borrows.h"

namespace mulga::passes {
namespace {

using namespace ir;

bool onlyAccesses(const Instr& instr) {
  return instr.op == Op::Load || instr.op == Op::Store || instr.op == Op::Data ||
         instr.op == Op::KeepAlive;
}

/// The position of the last of the reference's uses, if they all are accesses that come in its
/// block before any effect.
std::optional<std::size_t> lastAccess(const Function& fn, const Values& instrs, std::size_t load,
                                      int uses) {
  for (std::size_t position = load + 1; position < instrs.size(); ++position) {
    const Instr& instr = fn[instrs[position]];
    if (has(instr.op, Effect) && instr.op != Op::KeepAlive) {
      break;
    }
    if (!instr.args.empty() && instr.args[0] == instrs[load] && onlyAccesses(instr) &&
        --uses == 0) {
      return position;
    }
  }
  return std::nullopt;
}

} // namespace

std::set<ValueId> borrowLoadedReferences(Function& fn) {
  std::vector<int> uses(fn.values.size());
  forEachInstr(fn, [&](ValueId id) {
    for (const ValueId arg : fn[id].args) {
      ++uses[arg];
    }
  });
  std::set<ValueId> borrowed;
  for (BlockId block = 0; block < std::ssize(fn.blocks); ++block) {
    Values& instrs = fn.blocks[block].instrs;
    // Backward, since keeping an inner list alive is a use of it.
    for (std::size_t position = instrs.size(); position-- > 0;) {
      const ValueId id = instrs[position];
      if (fn[id].op != Op::Load || fn[id].type != Type::Ref) {
        continue;
      }
      if (const auto last = lastAccess(fn, instrs, position, uses[id])) {
        const ValueId list = fn[id].args[0];
        const ValueId keep = fn.addValue({.op = Op::KeepAlive, .block = block, .args = {list}});
        instrs.insert(instrs.begin() + static_cast<std::ptrdiff_t>(*last) + 1, keep);
        ++uses[list];
        borrowed.insert(id);
      }
    }
  }
  return borrowed;
}

} // namespace mulga::passes
