// The blocks, loops and variable lifetimes of a function's bytecode.
#pragma once

#include "frontend/bytecode.h"
#include "ir/graph.h"

namespace mulga::frontend {

class VariableSet {
public:
  VariableSet() = default;
  explicit VariableSet(int count) : words_((count + 63) / 64) {}

  [[nodiscard]] bool contains(int variable) const {
    return (words_[variable / 64] >> (variable % 64) & 1) != 0;
  }
  void insert(int variable) { words_[variable / 64] |= std::uint64_t{1} << (variable % 64); }
  /// Adds the members of `other` that are not in `except`. Returns whether any was new.
  bool insertAll(const VariableSet& other, const VariableSet* except = nullptr);

private:
  std::vector<std::uint64_t> words_;
};

struct BasicBlock {
  /// The instructions `[begin, end)`.
  int begin = 0;
  int end = 0;
  /// The variables that may be read before they are next assigned.
  VariableSet live;
  VariableSet assigned;
};

class Flow {
public:
  Flow(std::vector<Instruction> instructions, int variableCount);

  [[nodiscard]] const Instruction& instruction(int index) const { return instructions_[index]; }
  [[nodiscard]] const BasicBlock& block(int index) const { return blocks_[index]; }
  [[nodiscard]] int blockOf(int instruction) const { return blockOf_[instruction]; }
  /// All the instructions of a block have one handler, which is among its successors.
  [[nodiscard]] const Handler& handlerOf(int block) const {
    return instructions_[blocks_[block].begin].handler;
  }
  [[nodiscard]] const std::vector<int>& successors(int block) const { return successors_[block]; }
  [[nodiscard]] const ir::Graph& graph() const { return graph_; }
  [[nodiscard]] const VariableSet& assignedInLoop(int loop) const { return assignedInLoop_[loop]; }

private:
  /// Fills `blocks_` and `blockOf_`, and returns each block's successors.
  std::vector<std::vector<int>> findBlocks();
  void findLifetimes(int variableCount);

  std::vector<Instruction> instructions_;
  std::vector<BasicBlock> blocks_;
  std::vector<int> blockOf_;
  std::vector<std::vector<int>> successors_;
  ir::Graph graph_;
  std::vector<VariableSet> assignedInLoop_;
};

} // namespace mulga::frontend
