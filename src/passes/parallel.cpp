// Decides whether a `prange` loop gives the same result on threads. What cannot be judged here, a
// store at an index that is computed from the iteration, is the user's promise.
#include "passes/outline.h"
#include "passes/passes.h"

#include <algorithm>
#include <variant>

namespace mulga::passes {
namespace {

using namespace ir;

std::string quotedName(const Instr& instr, const std::string& fallback) {
  return instr.detail && !instr.detail->name.empty() ? "'" + instr.detail->name + "'" : fallback;
}

/// Whether a function stores into memory that it did not allocate itself.
bool writesMemory(const Module& module, std::int64_t function, std::vector<bool>& visited) {
  if (visited[function]) {
    return false;
  }
  visited[function] = true;
  const Function& fn = module.functions[function];
  bool writes = false;
  forEachInstr(fn, [&](ValueId id) {
    const Instr& instr = fn[id];
    writes = writes || (instr.op == Op::Store && fn[instr.args[0]].op != Op::Allocate) ||
             ((instr.op == Op::Call || instr.op == Op::Parallel) &&
              writesMemory(module, instr.imm, visited));
  });
  return writes;
}

class Analysis {
public:
  Analysis(const Module& module, const Function& fn, const Graph& graph, const CountedLoop& loop)
      : module_(module), fn_(fn), graph_(graph), loop_(loop), region_(regionOf(graph, loop)),
        isPerIteration_(fn.values.size()) {}

  /// The reductions, or the reason why the loop must stay serial.
  std::variant<std::vector<Reduction>, std::string> run() {
    if (leavesEarly()) {
      return "it can be left early, by `break` or `return`";
    }
    std::vector<Reduction> reductions;
    for (const ValueId param : fn_.blocks[loop_.header].params) {
      if (param == loop_.index) {
        continue;
      }
      auto reduction = matchReduction(fn_, loop_, region_, param);
      if (!reduction) {
        return quotedName(fn_[param], "a variable") + " is carried from one iteration to the next, "
                                                      "or out of the loop, and is no reduction";
      }
      reductions.push_back(std::move(*reduction));
    }
    findPerIterationValues();
    if (const auto name = findSharedWrite()) {
      return "different iterations write the same elements of " + *name;
    }
    return reductions;
  }

private:
  [[nodiscard]] bool leavesEarly() const {
    return std::any_of(region_.begin() + 1, region_.end(), [&](BlockId block) {
      const auto isOutside = [&](BlockId target) {
        return target != loop_.header && !graph_.dominates(loop_.body, target);
      };
      return fn_.terminator(block).op == Op::Return ||
             std::ranges::any_of(fn_.blocks[block].successors, isOutside);
    });
  }

  /// Marks what may differ between iterations because it is computed from the index.
  void findPerIterationValues() {
    isPerIteration_[loop_.index] = true;
    for (bool changed = true; changed;) {
      changed = false;
      const auto mark = [&](ValueId id) {
        changed = changed || !isPerIteration_[id];
        isPerIteration_[id] = true;
      };
      for (const BlockId block : region_) {
        for (const ValueId id : fn_.blocks[block].instrs) {
          const Instr& instr = fn_[id];
          if (instr.op == Op::ThreadId || instr.op == Op::Allocate || instr.op == Op::Random ||
              (instr.op == Op::Result && instr.type == Type::Ptr)) {
            mark(id);
          }
          for (std::size_t i = 0; i < instr.args.size(); ++i) {
            if (isPerIteration_[instr.args[i]]) {
              mark(instr.op == Op::Jump ? fn_.blocks[fn_.blocks[block].successors[0]].params[i]
                                        : id);
            }
          }
        }
      }
    }
  }

  [[nodiscard]] std::string nameOfArray(ValueId address) const {
    while (!fn_[address].detail &&
           (fn_[address].op == Op::Offset || fn_[address].op == Op::Bitcast)) {
      address = fn_[address].args[0];
    }
    return quotedName(fn_[address], "an array");
  }

  /// The address that an instruction writes, if it is the same in every iteration.
  [[nodiscard]] ValueId sharedTarget(ValueId id) const {
    const Instr& instr = fn_[id];
    const bool isBulkCopy = instr.op == Op::Runtime && instr.detail->name == "mulga_copy_bytes";
    if (instr.op == Op::Store || isBulkCopy) {
      const ValueId address = instr.args[isBulkCopy ? 0 : 1];
      return isPerIteration_[address] ? kNone : address;
    }
    std::vector<bool> visited(module_.functions.size());
    if (instr.op == Op::Call && !isPerIteration_[id] && writesMemory(module_, instr.imm, visited)) {
      const auto array =
          std::ranges::find(instr.args, Type::Ptr, [&](ValueId arg) { return fn_[arg].type; });
      return array != instr.args.end() ? *array : kNone;
    }
    return kNone;
  }

  [[nodiscard]] std::optional<std::string> findSharedWrite() const {
    for (const BlockId block : region_) {
      for (const ValueId id : fn_.blocks[block].instrs) {
        if (const ValueId address = sharedTarget(id); address != kNone) {
          return nameOfArray(address);
        }
      }
    }
    return std::nullopt;
  }

  const Module& module_;
  const Function& fn_;
  const Graph& graph_;
  const CountedLoop& loop_;
  std::vector<BlockId> region_;
  std::vector<bool> isPerIteration_;
};

/// Deals with the first loop that is still marked. Returns false if there is none.
bool parallelizeNext(Module& module, std::size_t function) {
  Function& fn = module.functions[function];
  const auto isMarked = [](const Block& block) { return (block.hints & ParallelLoop) != 0; };
  const auto marked = std::ranges::find_if(fn.blocks, isMarked);
  if (marked == fn.blocks.end()) {
    return false;
  }
  marked->hints &= ~ParallelLoop;
  const auto header = static_cast<BlockId>(marked - fn.blocks.begin());
  const Graph graph(fn);
  const auto loop =
      graph.isHeader(header) ? matchCountedLoop(fn, graph, graph.loopOf(header)) : std::nullopt;
  if (!loop) {
    return true;
  }
  const auto outcome = Analysis(module, fn, graph, *loop).run();
  if (const auto* reason = std::get_if<std::string>(&outcome)) {
    module.warnings.push_back(
        {"this prange loop runs on one thread: " + *reason, fn.terminator(header).location});
  } else {
    outlineLoop(module, function, graph, *loop, std::get<std::vector<Reduction>>(outcome));
  }
  return true;
}

} // namespace

void parallelizeLoops(Module& module) {
  for (std::size_t function = 0; function < module.functions.size(); ++function) {
    while (parallelizeNext(module, function)) {
    }
  }
}

} // namespace mulga::passes
