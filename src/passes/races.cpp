#include "passes/races.h"
#include "ir/table_calls.h"
#include "passes/random_calls.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

/// A function, and which of its parameters differ between iterations.
using Visit = std::pair<std::int64_t, Values>;

Values writtenAddresses(const Instr& instr) {
  Values addresses;
  for (const std::size_t owner : writtenOwners(instr)) {
    addresses.push_back(instr.args[owner + 1]);
  }
  return addresses;
}

/// A field's store has a tag: see fields.h.
bool isElementStore(const Instr& instr) {
  return instr.op == Op::Store && instr.imm == 0;
}

class RaceFinder {
public:
  RaceFinder(const Module& module, const Function& fn, std::span<const BlockId> blocks,
             std::set<Visit>& visited)
      : module_(module), fn_(fn), blocks_(blocks), visited_(visited),
        isPerIteration_(fn.values.size()) {}

  std::vector<SharedWrite> run(const Values& perIteration) {
    std::ranges::for_each(perIteration, [&](ValueId id) { mark(id); });
    do {
      changed_ = false;
      forEach([&](ValueId id) { propagate(id); });
    } while (changed_);
    std::vector<SharedWrite> found;
    forEach([&](ValueId id) {
      if (auto name = sharedTarget(fn_[id])) {
        found.push_back({std::move(*name), isElementStore(fn_[id]) ? fn_[id].args[0] : kNone});
      }
    });
    return found;
  }

private:
  void forEach(const auto& visit) const {
    for (const BlockId block : blocks_) {
      std::ranges::for_each(fn_.blocks[block].instrs, visit);
    }
  }

  void mark(ValueId id) {
    changed_ = changed_ || !isPerIteration_[id];
    isPerIteration_[id] = true;
  }

  /// Marks what may differ between iterations because it is computed from something that does.
  void propagate(ValueId id) {
    const Instr& instr = fn_[id];
    if (instr.op == Op::ThreadId || instr.op == Op::Allocate || instr.op == Op::Reuse ||
        instr.op == Op::Scratch || instr.op == Op::Random || callsRandomRuntime(instr) ||
        (instr.op == Op::Result && instr.type == Type::Ptr)) {
      mark(id);
    }
    for (std::size_t i = 0; i < instr.args.size(); ++i) {
      // Where a range stops says how many items there are, not which.
      if (isPerIteration_[instr.args[i]] && (instr.op != Op::RangeItem || i != 2)) {
        mark(instr.op == Op::Jump ? fn_.blocks[fn_.blocks[instr.block].successors[0]].params[i]
                                  : id);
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

  /// Whether the reference is to something that this iteration made.
  [[nodiscard]] bool isPrivate(ValueId reference) const {
    const Instr& instr = fn_[reference];
    if (instr.op == Op::Result) {
      const Instr& call = fn_[instr.args[0]];
      return std::ranges::count(blocks_, call.block) > 0 &&
             std::ranges::all_of(call.args, [&](ValueId arg) {
               return fn_[arg].type != Type::Ref || isPrivate(arg);
             });
    }
    return isPerIteration_[reference] &&
           (instr.op == Op::Allocate || (instr.op == Op::Param && instr.block == 0));
  }

  /// Whether this iteration made the instance, or took it from a container at a computed index.
  [[nodiscard]] bool isOwnInstance(ValueId owner) const {
    return isPrivate(owner) ||
           (fn_[owner].op == Op::Load && fn_[owner].imm == 0 && isPerIteration_[owner]);
  }

  std::optional<std::string> sharedTarget(const Instr& instr) {
    // Two threads that resize one list would corrupt it, so a computed index is no promise here.
    if (instr.op == Op::Runtime && instr.detail->name.starts_with("mulga_list_") &&
        !isPrivate(instr.args[0])) {
      return quotedName(fn_[instr.args[1]], "a list");
    }
    if (instr.op == Op::Runtime && instr.detail->name.starts_with("mulga_table_") &&
        instr.detail->name != kFindKey && !isPrivate(instr.args[0])) {
      return quotedName(fn_[instr.args[1]], "a dict or a set");
    }
    if (instr.op == Op::Store && !isElementStore(instr) && !isOwnInstance(instr.args[0])) {
      return "an object's fields";
    }
    for (const ValueId address : writtenAddresses(instr)) {
      if (!isPerIteration_[address]) {
        return nameOfArray(address);
      }
    }
    return instr.op == Op::Call || instr.op == Op::Parallel ? searchCallee(instr) : std::nullopt;
  }

  std::optional<std::string> searchCallee(const Instr& call) {
    const Function& callee = module_.functions[call.imm];
    Values perIteration;
    for (std::size_t i = 0; i < callee.params().size(); ++i) {
      // A parallel loop has two more operands, after its bounds, than its body has parameters.
      const ValueId arg = call.args[call.op == Op::Parallel && i >= 2 ? i + 2 : i];
      if (fn_[arg].type == Type::Ref ? isPrivate(arg) : isPerIteration_[arg]) {
        perIteration.push_back(callee.params()[i]);
      }
    }
    if (!visited_.emplace(call.imm, perIteration).second) {
      return std::nullopt;
    }
    const Graph graph(callee);
    const auto found = RaceFinder(module_, callee, graph.order(), visited_).run(perIteration);
    return found.empty() ? std::nullopt : std::optional(found[0].name);
  }

  const Module& module_;
  const Function& fn_;
  std::span<const BlockId> blocks_;
  std::set<Visit>& visited_;
  std::vector<bool> isPerIteration_;
  bool changed_ = false;
};

} // namespace

std::vector<SharedWrite> findSharedWrites(const Module& module, const Function& fn,
                                          std::span<const BlockId> blocks, ValueId index) {
  std::set<Visit> visited;
  return RaceFinder(module, fn, blocks, visited).run({index});
}

std::string quotedName(const Instr& instr, const std::string& fallback) {
  return instr.detail && !instr.detail->name.empty() ? "'" + instr.detail->name + "'" : fallback;
}

} // namespace mulga::passes
