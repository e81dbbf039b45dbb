#include "ir/graph.h"

#include "ir/function.h"

#include <algorithm>
#include <ranges>

namespace mulga::ir {
namespace {

std::vector<std::vector<int>> successorsOf(const Function& fn) {
  std::vector<std::vector<int>> successors;
  successors.reserve(fn.blocks.size());
  for (const Block& block : fn.blocks) {
    successors.push_back(block.successors);
  }
  return successors;
}

} // namespace

Graph::Graph(const Function& fn) : Graph(successorsOf(fn)) {}

Graph::Graph(const std::vector<std::vector<int>>& successors)
    : position_(successors.size(), -1), predecessors_(successors.size()),
      dominator_(successors.size(), -1), treeStart_(successors.size(), 0),
      treeSize_(successors.size(), 1), loopOf_(successors.size(), -1) {
  findOrder(successors);
  for (const int node : order_) {
    for (const int successor : successors[node]) {
      predecessors_[successor].push_back(node);
    }
  }
  findDominators();
  numberDominatorTree();
  findLoops();
}

void Graph::findOrder(const std::vector<std::vector<int>>& successors) {
  // Successors are visited last to first, which puts the first one earliest in the order.
  std::vector<bool> seen(successors.size());
  std::vector<std::pair<int, std::size_t>> stack = {{0, successors[0].size()}};
  seen[0] = true;
  while (!stack.empty()) {
    auto& [node, remaining] = stack.back();
    if (remaining == 0) {
      order_.push_back(node);
      stack.pop_back();
    } else if (const int next = successors[node][--remaining]; !seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, successors[next].size());
    }
  }
  std::ranges::reverse(order_);
  for (int i = 0; i < static_cast<int>(order_.size()); ++i) {
    position_[order_[i]] = i;
  }
}

// Cooper, Harvey and Kennedy's iteration.
void Graph::findDominators() {
  const auto commonDominator = [&](int a, int b) {
    while (a != b) {
      int& deeper = position_[a] > position_[b] ? a : b;
      deeper = dominator_[deeper];
    }
    return a;
  };
  dominator_[0] = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (const int node : order_ | std::views::drop(1)) {
      int common = -1;
      for (const int predecessor : predecessors_[node]) {
        if (dominator_[predecessor] >= 0) {
          common = common < 0 ? predecessor : commonDominator(common, predecessor);
        }
      }
      changed = changed || dominator_[node] != common;
      dominator_[node] = common;
    }
  }
}

void Graph::numberDominatorTree() {
  for (std::size_t i = order_.size() - 1; i > 0; --i) {
    treeSize_[dominator_[order_[i]]] += treeSize_[order_[i]];
  }
  std::vector<int> nextFree(dominator_.size(), 1);
  for (const int node : order_ | std::views::drop(1)) {
    treeStart_[node] = nextFree[dominator_[node]];
    nextFree[dominator_[node]] += treeSize_[node];
    nextFree[node] = treeStart_[node] + 1;
  }
}

bool Graph::dominates(int above, int below) const {
  return treeStart_[above] <= treeStart_[below] &&
         treeStart_[below] < treeStart_[above] + treeSize_[above];
}

void Graph::findLoops() {
  for (const int node : order_) {
    std::vector<int> latches;
    for (const int predecessor : predecessors_[node]) {
      if (dominates(node, predecessor)) {
        latches.push_back(predecessor);
      } else if (position_[predecessor] > position_[node]) {
        isReducible_ = false;
      }
    }
    if (!latches.empty()) {
      addLoop(node, std::move(latches));
    }
  }
}

void Graph::addLoop(int header, std::vector<int> pending) {
  const int index = static_cast<int>(loops_.size());
  Loop loop{.header = header, .parent = loopOf_[header], .blocks = {header}};
  if (loop.parent >= 0) {
    loops_[loop.parent].isInnermost = false;
  }
  loopOf_[header] = index;
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    if (loopOf_[node] != index) {
      loopOf_[node] = index;
      loop.blocks.push_back(node);
      pending.insert(pending.end(), predecessors_[node].begin(), predecessors_[node].end());
    }
  }
  std::ranges::sort(loop.blocks, {}, [&](int node) { return position_[node]; });
  loops_.push_back(std::move(loop));
}

bool Graph::isHeader(int node) const {
  return loopOf_[node] >= 0 && loops_[loopOf_[node]].header == node;
}

bool Graph::isInLoop(int node, int loop) const {
  int inner = node < 0 || node >= static_cast<int>(loopOf_.size()) ? -1 : loopOf_[node];
  while (inner > loop) {
    inner = loops_[inner].parent;
  }
  return inner == loop;
}

} // namespace mulga::ir
