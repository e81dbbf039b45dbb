#include "passes/fields.h"

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/loops.h"
#include "passes/passes.h"
#include "passes/simplify.h"

#include <algorithm>
#include <map>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

using Tags = std::set<std::int64_t>;
/// Among the tags of what is stored: any field may be.
constexpr std::int64_t kAnyField = -1;

bool isFieldAccess(const Instr& instr) {
  return (instr.op == Op::Load || instr.op == Op::Store) && instr.imm != 0;
}

bool accessesFields(const Function& fn) {
  return std::ranges::any_of(fn.values, isFieldAccess);
}

void addStoredTags(const Instr& instr, const std::vector<Tags>& byFunction, Tags& tags) {
  switch (instr.op) {
  case Op::Store: tags.insert(instr.imm); break;
  // These two are never given an instance. Coroutines and callbacks come as other operations.
  case Op::Runtime:
  case Op::Atomic: break;
  case Op::Launch:
  case Op::Call:
  case Op::Parallel:
    if (instr.op != Op::Launch || instr.imm != 0) {
      tags.insert(byFunction[instr.imm].begin(), byFunction[instr.imm].end());
    }
    break;
  default:
    if (has(instr.op, Writes)) {
      tags.insert(kAnyField);
    }
  }
}

/// What each function may store, with all that it calls.
std::vector<Tags> findStoredTags(const Module& module) {
  std::vector<Tags> byFunction(module.functions.size());
  for (std::vector<Tags> before; before != byFunction;) {
    before = byFunction;
    for (std::size_t i = 0; i < byFunction.size(); ++i) {
      const Function& fn = module.functions[i];
      forEachInstr(fn, [&](ValueId id) { addStoredTags(fn[id], before, byFunction[i]); });
    }
  }
  return byFunction;
}

class Hoister {
public:
  Hoister(Function& fn, const std::vector<Tags>& byFunction)
      : fn_(fn), graph_(fn), stored_(graph_.loops().size()) {
    for (std::size_t loop = 0; loop < stored_.size(); ++loop) {
      forEachInstr(fn, graph_.loops()[loop],
                   [&](ValueId id) { addStoredTags(fn[id], byFunction, stored_[loop]); });
    }
  }

  bool run() {
    bool changed = false;
    for (const BlockId block : graph_.order()) {
      for (const ValueId id : Values(fn_.blocks[block].instrs)) {
        if (!isFieldAccess(fn_[id])) {
          continue;
        }
        if (const int loop = outermostUnchangingLoop(fn_[id]); loop >= 0) {
          hoist(id, edgesOf(graph_, loop).preheader);
          changed = true;
        } else {
          accessedIn_.emplace(fn_[id].args[0], block);
        }
      }
    }
    return changed;
  }

private:
  /// A store counts itself, so it has none.
  [[nodiscard]] int outermostUnchangingLoop(const Instr& access) const {
    int outermost = -1;
    for (int loop = graph_.loopOf(access.block); loop >= 0; loop = graph_.loops()[loop].parent) {
      if (stored_[loop].contains(access.imm) || stored_[loop].contains(kAnyField) ||
          !isInvariant(access.args[0], loop) || !isInvariant(access.args[1], loop)) {
        break;
      }
      outermost = loop;
    }
    return outermost;
  }

  [[nodiscard]] bool isAddressArithmetic(ValueId id) const {
    return fn_[id].op == Op::Offset || fn_[id].op == Op::Data;
  }

  [[nodiscard]] bool isInvariant(ValueId id, int loop) const {
    if (isAddressArithmetic(id)) {
      return std::ranges::all_of(fn_[id].args, [&](ValueId arg) { return isInvariant(arg, loop); });
    }
    return !graph_.isInLoop(fn_[id].block, loop);
  }

  ValueId recompute(Builder& b, ValueId address) {
    if (!isAddressArithmetic(address)) {
      return address;
    }
    Instr copy = fn_[address];
    copy.args[0] = recompute(b, copy.args[0]);
    return b.emit(std::move(copy));
  }

  [[nodiscard]] bool isKnownToExist(ValueId owner, BlockId block) const {
    const auto [first, last] = accessedIn_.equal_range(owner);
    return std::any_of(first, last,
                       [&](const auto& access) { return graph_.dominates(access.second, block); });
  }

  void hoist(ValueId load, BlockId preheader) {
    std::erase(fn_.blocks[fn_[load].block].instrs, load);
    const ValueId owner = fn_[load].args[0];
    Builder b(fn_, preheader);
    ValueId address = recompute(b, fn_[load].args[1]);
    if (!isKnownToExist(owner, preheader)) {
      // The loop may test for None first. Ahead of it, None's fields read as zeros.
      const ValueId bits = b.convert(Op::Bitcast, b.convert(Op::Data, owner, Type::Ptr), Type::I64);
      const ValueId exists = b.binary(Op::Ne, bits, b.i64(0));
      address = b.select(exists, address, b.emit(Op::Blob, Type::Ptr, {}, 0, zeros_));
    }
    fn_[load].args[1] = address;
    fn_[load].block = preheader;
    Values& instrs = fn_.blocks[preheader].instrs;
    instrs.insert(instrs.end() - 1, load);
  }

  static std::shared_ptr<BlobDetail> makeZeros() {
    auto blob = std::make_shared<BlobDetail>();
    blob->bytes.assign(sizeof(std::int64_t), '\0');
    return blob;
  }

  Function& fn_;
  Graph graph_;
  /// By loop.
  std::vector<Tags> stored_;
  /// The blocks that use each instance's fields, and so show that it is not None.
  std::multimap<ValueId, BlockId> accessedIn_;
  DetailPtr zeros_ = makeZeros();
};

} // namespace

void hoistFieldLoads(Module& module) {
  if (std::ranges::none_of(module.functions, accessesFields)) {
    return;
  }
  const std::vector<Tags> stored = findStoredTags(module);
  for (Function& fn : module.functions) {
    if (Hoister(fn, stored).run()) {
      hoistInvariants(fn);
      simplify(fn);
    }
  }
}

} // namespace mulga::passes
