// Before and after, for a generator with one yield:
//
//     state = start(a)                       header(total):   jump body(a)
//     header(total):                           ...
//       found, x = resume(state)               yield point:   jump inside
//       branch found, inside, exit             return point:  jump exit
//     inside:  jump header(total + x)        inside:  jump again(total + x)
//                                            again(total):    jump what follows the yield
//
// `total` and `x` then have several definitions, which `redefine` threads through the loops.
#include "infer/grafting.h"

#include "infer/coroutines.h"
#include "ir/edit.h"
#include "ir/loops.h"
#include "ir/ssa.h"

#include <algorithm>
#include <numeric>

namespace mulga::infer {
namespace {

using namespace ir;
using ir::Values;

const ResumeFunction* resumedBy(const Instr& instr) {
  return instr.op == Op::Call ? dynamic_cast<const ResumeFunction*>(instr.detail.get()) : nullptr;
}

Values usersOf(const Function& fn, ValueId value) {
  Values users;
  forEachInstr(fn, [&](ValueId id) {
    if (std::ranges::count(fn[id].args, value) > 0) {
      users.push_back(id);
    }
  });
  return users;
}

LocationPtr resumedFrom(const LocationPtr& location, const LocationPtr& call) {
  if (!location || !call) {
    return location ? location : call;
  }
  return std::make_shared<Location>(
      Location{location->code, location->offset, resumedFrom(location->caller, call)});
}

class Graft {
public:
  Graft(Function& fn, ValueId resume)
      : fn_(fn), resume_(resume), state_(fn[resume].args[0]), block_(fn[resume].block),
        callee_(fn[resume].detail), results_(usersOf(fn, resume)) {}

  bool run() {
    const ResumeFunction& callee = *resumedBy(fn_[resume_]);
    if (!callee.body || fn_[state_].op != Op::Result || usersOf(fn_, state_).size() != 1) {
      return false;
    }
    start_ = fn_[state_].args[0];
    if (fn_[start_].detail.get() != callee.start) {
      return false;
    }
    const Graph graph(fn_);
    const int loop = graph.loopOf(block_);
    const int outer = graph.loopOf(fn_[start_].block);
    if (loop == outer) {
      graftOnce(*callee.body);
    } else if (loop >= 0 && graph.loops()[loop].parent == outer && isPlainLoop(graph, loop) &&
               std::ranges::count_if(callee.body->values, isYield) == 1) {
      graftLoop(*callee.body, edgesOf(graph, loop).latch);
    } else {
      return false;
    }
    redefine(fn_, definitions_);
    compact(fn_);
    return true;
  }

private:
  /// Whether its header only resumes the generator, and leaves the loop if that has ended.
  [[nodiscard]] bool isPlainLoop(const Graph& graph, int loop) const {
    const Block& header = fn_.blocks[block_];
    const Instr& last = fn_.terminator(block_);
    return graph.isHeader(block_) && header.instrs.size() == results_.size() + 2 &&
           last.op == Op::Branch && last.args[0] == results_[0] &&
           !graph.isInLoop(header.successors[1], loop);
  }

  void remove(ValueId id) { std::erase(fn_.blocks[fn_[id].block].instrs, id); }

  /// Replaces the two calls by a jump to a copy of the body. Returns the blocks that follow yields.
  std::vector<BlockId> insert(const Function& body, BlockId ifFound, BlockId ifEnded) {
    std::vector<BlockId> blocks(body.blocks.size());
    std::iota(blocks.begin(), blocks.end(), 0);
    Copy copy;
    copyBlocks(body, blocks, fn_, copy);
    std::vector<BlockId> continuations;
    for (const BlockId original : blocks) {
      const BlockId block = copy.blocks[original];
      Values results;
      for (const ValueId id : Values(fn_.blocks[block].instrs)) {
        if (isYield(fn_[id])) {
          results = fn_[id].args;
          results.insert(results.begin(), fn_.constant(ir::Type::I1, 1));
          remove(id);
        } else if (has(fn_[id].op, MayRaise)) {
          fn_[id].location = resumedFrom(fn_[id].location, fn_[resume_].location);
        }
      }
      if (!results.empty()) {
        continuations.push_back(fn_.blocks[block].successors[0]);
        leave(block, ifFound, results);
      } else if (fn_.terminator(block).op == Op::Return) {
        leave(block, ifEnded, {});
      }
    }
    for (const ValueId id : results_) {
      definitions_.try_emplace(id);
      remove(id);
    }
    for (const ValueId id : {resume_, state_, start_}) {
      remove(id);
    }
    // Not by a jump, which would hide that a generator among them has only one use.
    ValueMap arguments;
    const Values params = std::exchange(fn_.blocks[copy.blocks[0]].params, {});
    for (std::size_t i = 0; i < params.size(); ++i) {
      arguments.set(params[i], fn_[start_].args[i]);
    }
    replaceUses(fn_, arguments);
    for (auto& [id, definitions] : definitions_) {
      for (auto& [block, value] : definitions) {
        value = arguments(value);
      }
    }
    Builder(fn_, block_).jump(copy.blocks[0]);
    return continuations;
  }

  /// Without results, they are zeros.
  void leave(BlockId block, BlockId target, const Values& results) {
    for (const ValueId id : results_) {
      const ValueId zero = fn_.constant(fn_[id].type, 0);
      definitions_[id][block] = results.empty() ? zero : results[fn_[id].imm];
    }
    Builder(fn_, block).jump(target);
  }

  void graftOnce(const Function& body) {
    const Values& instrs = fn_.blocks[block_].instrs;
    const std::size_t end = std::ranges::find(instrs, results_.back()) - instrs.begin() + 1;
    const BlockId after = splitBlock(fn_, block_, end);
    insert(body, after, after);
  }

  void graftLoop(const Function& body, BlockId latch) {
    const std::vector<BlockId> successors = fn_.blocks[block_].successors;
    const BlockId continuation = insert(body, successors[0], successors[1])[0];
    const BlockId again = fn_.addBlock();
    for (const ValueId param : Values(fn_.blocks[block_].params)) {
      const ValueId twin = fn_.addParam(again, fn_[param].type);
      definitions_[param] = {{block_, param}, {again, twin}};
    }
    fn_.blocks[latch].successors = {again};
    fn_.blocks[block_].hints = 0;
    Builder(fn_, again).jump(continuation);
  }

  Function& fn_;
  ValueId resume_;
  ValueId state_;
  ValueId start_ = kNone;
  BlockId block_;
  /// Keeps the body alive while its call goes.
  DetailPtr callee_;
  Values results_;
  std::map<ValueId, Definitions> definitions_;
};

} // namespace

void graftGenerators(Function& fn) {
  // A graft renumbers the values, and may let a generator that was its argument be grafted too.
  for (ValueId id = 0; id < std::ssize(fn.values); ++id) {
    if (resumedBy(fn[id]) != nullptr && Graft(fn, id).run()) {
      id = -1;
    }
  }
}

} // namespace mulga::infer
