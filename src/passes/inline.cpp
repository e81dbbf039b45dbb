#include "passes/inline.h"

#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/passes.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace mulga::passes {
namespace {

using namespace ir;

/// In values. Enough for a helper with a loop or two, whose checks can then be hoisted out of the
/// caller's loop, but not so many that each copy costs milliseconds in LLVM.
constexpr std::size_t kSmallFunction = 250;
/// A function that has grown this large takes no more copies.
constexpr std::size_t kLargeFunction = 10000;
/// A recursive function this small is mostly call overhead, so it is unrolled once into itself.
constexpr std::size_t kTinyFunction = 40;

Values callsIn(const Function& fn) {
  Values calls;
  forEachInstr(fn, [&](ValueId id) {
    if (fn[id].op == Op::Call) {
      calls.push_back(id);
    }
  });
  return calls;
}

std::vector<std::vector<int>> callGraph(const Module& module) {
  std::vector<std::vector<int>> callees;
  for (const Function& fn : module.functions) {
    std::vector<int>& targets = callees.emplace_back();
    for (const ValueId call : callsIn(fn)) {
      targets.push_back(static_cast<int>(fn[call].imm));
    }
  }
  return callees;
}

void dropUncalled(Module& module) {
  const Graph graph(callGraph(module));
  std::vector<Function> kept;
  for (const int index : graph.order()) {
    Function& fn = kept.emplace_back(std::move(module.functions[index]));
    for (const ValueId call : callsIn(fn)) {
      fn[call].imm = graph.position(static_cast<int>(fn[call].imm));
    }
  }
  module.functions = std::move(kept);
}

class Inliner {
public:
  Inliner(Module& module, bool inlinesEverything)
      : module_(module), inlinesEverything_(inlinesEverything), callees_(callGraph(module)),
        graph_(callees_), isRecursive_(callees_.size()) {
    // Every cycle has an edge that goes back in the order, and its target stays a function.
    for (const int caller : graph_.order()) {
      for (const int callee : callees_[caller]) {
        if (graph_.position(callee) <= graph_.position(caller)) {
          isRecursive_[callee] = true;
        }
      }
    }
  }

  void run() {
    for (const int index : std::views::reverse(graph_.order())) {
      inlineInto(index);
    }
    dropUncalled(module_);
  }

private:
  [[nodiscard]] bool shouldInline(const Function& caller, int index) const {
    const Function& callee = module_.functions[index];
    if (isRecursive_[index]) {
      return false;
    }
    if (inlinesEverything_ || callee.isAlwaysInlined || caller.linkage == Linkage::Entry) {
      return true;
    }
    return graph_.predecessors(index).size() == 1 ||
           (callee.values.size() <= kSmallFunction && caller.values.size() <= kLargeFunction);
  }

  void inlineInto(int index) {
    Function& caller = module_.functions[index];
    const bool unrolls = isRecursive_[index] && caller.values.size() <= kTinyFunction;
    const Function original = unrolls ? caller : Function();
    const Values calls = callsIn(caller);
    // Last to first, so that splitting a block only moves what is already done.
    for (const ValueId call : std::views::reverse(calls)) {
      const int callee = static_cast<int>(caller[call].imm);
      if (callee == index && unrolls) {
        inlineCall(caller, call, original);
      } else if (shouldInline(caller, callee)) {
        inlineCall(caller, call, module_.functions[callee]);
      }
    }
    if (!calls.empty()) {
      compact(caller);
    }
  }

  Module& module_;
  bool inlinesEverything_;
  std::vector<std::vector<int>> callees_;
  Graph graph_;
  std::vector<bool> isRecursive_;
};

} // namespace

LocationPtr calledFrom(const LocationPtr& location, const LocationPtr& call) {
  if (!location || !call) {
    return location ? location : call;
  }
  return std::make_shared<Location>(
      Location{location->code, location->offset, calledFrom(location->caller, call)});
}

void inlineCall(Function& caller, ValueId call, const Function& callee) {
  const Instr site = caller[call];
  const Values& instrs = caller.blocks[site.block].instrs;
  const BlockId after =
      splitBlock(caller, site.block, std::ranges::find(instrs, call) - instrs.begin() + 1);
  caller.blocks[site.block].instrs.pop_back();

  // The projections of the call become the parameters of the block after it.
  for (const Type type : callee.results) {
    caller.addParam(after, type);
  }
  Block& continuation = caller.blocks[after];
  std::erase_if(continuation.instrs, [&](ValueId id) {
    Instr& result = caller[id];
    if (result.op != Op::Result || result.args[0] != call) {
      return false;
    }
    continuation.params[result.imm] = id;
    result = {.op = Op::Param, .type = result.type, .block = after};
    return true;
  });

  std::vector<BlockId> blocks(callee.blocks.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  Copy copy;
  copyBlocks(callee, blocks, caller, copy);
  for (const BlockId original : blocks) {
    const BlockId block = copy.blocks[original];
    for (const ValueId id : caller.blocks[block].instrs) {
      if (has(caller[id].op, MayRaise)) {
        caller[id].location = calledFrom(caller[id].location, site.location);
      }
    }
    if (caller.terminator(block).op == Op::Return) {
      Builder(caller, block).jump(after, caller.terminator(block).args);
    }
  }
  Builder(caller, site.block).jump(copy.blocks[0], site.args);
}

void inlineCalls(Module& module, bool inlinesEverything) {
  Inliner(module, inlinesEverything).run();
}

} // namespace mulga::passes
