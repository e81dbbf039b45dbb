#include "frontend/flow.h"

#include <ranges>

namespace mulga::frontend {

bool VariableSet::insertAll(const VariableSet& other, const VariableSet* except) {
  bool changed = false;
  for (std::size_t i = 0; i < words_.size(); ++i) {
    const std::uint64_t added = other.words_[i] & ~(except != nullptr ? except->words_[i] : 0);
    changed = changed || (added & ~words_[i]) != 0;
    words_[i] |= added;
  }
  return changed;
}

Flow::Flow(std::vector<Instruction> instructions, int variableCount)
    : instructions_(std::move(instructions)), successors_(findBlocks()), graph_(successors_) {
  findLifetimes(variableCount);
  for (const ir::Loop& loop : graph_.loops()) {
    VariableSet& assigned = assignedInLoop_.emplace_back(variableCount);
    for (const int block : loop.blocks) {
      assigned.insertAll(blocks_[block].assigned);
    }
  }
}

std::vector<std::vector<int>> Flow::findBlocks() {
  const int count = static_cast<int>(instructions_.size());
  std::vector<bool> startsBlock(count + 1);
  startsBlock[0] = true;
  for (int i = 0; i < count; ++i) {
    const Opcode opcode = instructions_[i].opcode;
    if (isJump(opcode)) {
      startsBlock[instructions_[i].arg] = true;
    }
    if (const Handler& handler = instructions_[i].handler; handler.target >= 0) {
      startsBlock[handler.target] = true;
    }
    const bool changesHandler =
        i + 1 < count && instructions_[i + 1].handler != instructions_[i].handler;
    if (isJump(opcode) || !fallsThrough(opcode) || changesHandler) {
      startsBlock[i + 1] = true;
    }
  }
  for (int i = 0; i < count; ++i) {
    if (startsBlock[i]) {
      blocks_.push_back({.begin = i});
    }
    blocks_.back().end = i + 1;
    blockOf_.push_back(static_cast<int>(blocks_.size()) - 1);
  }

  std::vector<std::vector<int>> successors;
  for (const BasicBlock& block : blocks_) {
    const Instruction& last = instructions_[block.end - 1];
    std::vector<int>& targets = successors.emplace_back();
    // What the compiler would refuse may be in a block that is left to the interpreter.
    if (fallsThrough(last.opcode) ||
        (last.opcode == Opcode::Unsupported && last.handler.target >= 0)) {
      targets.push_back(blockOf_[block.end]);
    }
    if (isJump(last.opcode)) {
      targets.push_back(blockOf_[last.arg]);
    }
    if (last.handler.target >= 0) {
      targets.push_back(blockOf_[last.handler.target]);
    }
  }
  return successors;
}

void Flow::findLifetimes(int variableCount) {
  for (BasicBlock& block : blocks_) {
    block.live = VariableSet(variableCount);
    block.assigned = VariableSet(variableCount);
    for (int i = block.begin; i < block.end; ++i) {
      const Opcode opcode = instructions_[i].opcode;
      const int variable = instructions_[i].arg;
      // `del` reads too: it raises if the variable is unbound.
      const bool reads = opcode == Opcode::LoadVariable || opcode == Opcode::PeekVariable ||
                         opcode == Opcode::DeleteVariable;
      if (reads && !block.assigned.contains(variable)) {
        block.live.insert(variable);
      }
      if (opcode == Opcode::StoreVariable || opcode == Opcode::DeleteVariable) {
        block.assigned.insert(variable);
      }
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const int node : std::views::reverse(graph_.order())) {
      BasicBlock& block = blocks_[node];
      for (const int successor : successors_[node]) {
        changed = block.live.insertAll(blocks_[successor].live, &block.assigned) || changed;
      }
      // An error may come before any of the block's assignments.
      if (const int handler = handlerOf(node).target; handler >= 0) {
        changed = block.live.insertAll(blocks_[blockOf_[handler]].live) || changed;
      }
    }
  }
}

} // namespace mulga::frontend
