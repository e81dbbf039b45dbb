// Order, dominators and loops of a control-flow graph, be it bytecode's or the IR's.
#pragma once

#include <vector>

namespace mulga::ir {

struct Function;

struct Loop {
  int header = -1;
  /// The enclosing loop's index, or -1.
  int parent = -1;
  bool isInnermost = true;
  /// In reverse post-order, so the header is first. Inner loops' blocks are included.
  std::vector<int> blocks;
};

/// A snapshot: build another after changing the edges. Node 0 is the entry, and nodes that it
/// cannot reach are left out.
class Graph {
public:
  explicit Graph(const std::vector<std::vector<int>>& successors);
  explicit Graph(const Function& fn);

  /// Reverse post-order, in which a node comes after all that dominate it.
  [[nodiscard]] const std::vector<int>& order() const { return order_; }
  [[nodiscard]] int position(int node) const { return position_[node]; }
  [[nodiscard]] bool isReachable(int node) const { return position_[node] >= 0; }
  [[nodiscard]] const std::vector<int>& predecessors(int node) const { return predecessors_[node]; }
  /// The entry is its own.
  [[nodiscard]] int dominator(int node) const { return dominator_[node]; }
  [[nodiscard]] bool dominates(int above, int below) const;

  /// Natural loops, each before those inside it.
  [[nodiscard]] const std::vector<Loop>& loops() const { return loops_; }
  /// The index of the innermost loop that holds the node, or -1.
  [[nodiscard]] int loopOf(int node) const { return loopOf_[node]; }
  [[nodiscard]] bool isHeader(int node) const;
  /// Every node is in loop -1, and node -1 is in no other.
  [[nodiscard]] bool isInLoop(int node, int loop) const;
  /// Whether every cycle is entered through one header.
  [[nodiscard]] bool isReducible() const { return isReducible_; }

private:
  void findOrder(const std::vector<std::vector<int>>& successors);
  void findDominators();
  void numberDominatorTree();
  void findLoops();
  void addLoop(int header, std::vector<int> pending);

  std::vector<int> order_;
  std::vector<int> position_;
  std::vector<std::vector<int>> predecessors_;
  std::vector<int> dominator_;
  /// A node's subtree of the dominator tree is numbered `[treeStart_, treeStart_ + treeSize_)`.
  std::vector<int> treeStart_;
  std::vector<int> treeSize_;
  std::vector<Loop> loops_;
  std::vector<int> loopOf_;
  bool isReducible_ = true;
};

} // namespace mulga::ir
