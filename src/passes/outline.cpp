#include "passes/outline.h"

#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/passes.h"
#include "passes/random_calls.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;

/// Matches `runtime::kUnknownCost`.
constexpr std::int64_t kUnknownCost = 0;
constexpr std::int64_t kCostOfSlowOperation = 20;

/// The random streams that the blocks may draw from or seed, as bits.
std::int64_t streamsUsed(const Module& module, const Function& fn, std::span<const BlockId> blocks,
                         std::set<std::int64_t>& visited) {
  std::int64_t streams = 0;
  for (const BlockId block : blocks) {
    for (const ValueId id : fn.blocks[block].instrs) {
      const Instr& instr = fn[id];
      if (instr.op == Op::Random) {
        streams |= std::int64_t{1} << instr.imm;
      } else if (callsRandomRuntime(instr)) {
        streams |= std::int64_t{1} << fn.intValue(instr.args[0]).value_or(0);
      } else if ((instr.op == Op::Call || instr.op == Op::Parallel ||
                  (instr.op == Op::Launch && instr.imm != 0)) &&
                 visited.insert(instr.imm).second) {
        const Function& callee = module.functions[instr.imm];
        streams |= streamsUsed(module, callee, Graph(callee).order(), visited);
      }
    }
  }
  return streams;
}

std::int64_t costOfIteration(const Function& fn, const Graph& graph, int loop) {
  std::int64_t cost = 0;
  bool isKnown = graph.loops()[loop].isInnermost;
  forEachInstr(fn, graph.loops()[loop], [&](ValueId id) {
    const Op op = fn[id].op;
    isKnown = isKnown && (!has(op, Effect) || op == Op::Random);
    cost += has(op, Costly | Effect) ? kCostOfSlowOperation : 1;
  });
  return isKnown ? cost : kUnknownCost;
}

ValueId combine(Builder& b, const Reduction& reduction, ValueId running, ValueId next) {
  if (reduction.combine != Op::FLt) {
    return b.binary(reduction.combine, running, next);
  }
  const ValueId isBetter =
      reduction.isMaximum ? b.binary(Op::FLt, running, next) : b.binary(Op::FLt, next, running);
  return b.select(isBetter, next, running);
}

class Outliner {
public:
  Outliner(Function& fn, const Graph& graph, const CountedLoop& loop,
           const std::vector<Reduction>& reductions)
      : fn_(fn), graph_(graph), loop_(loop), reductions_(reductions),
        region_(regionOf(graph, loop)), entry_(body_, body_.addBlock()) {}

  Function makeBody() {
    body_.name = fn_.name;
    body_.linkage = Linkage::ParallelBody;
    const ValueId chunkBegin = body_.addParam(0, Type::I64);
    const ValueId chunkEnd = body_.addParam(0, Type::I64);
    importOperands();
    // A chunk lies within the whole range. Saying so keeps what is known about the index.
    Values first = fn_.blocks[loop_.header].params;
    first[loop_.position] = entry_.binary(Op::SMax, chunkBegin, import(loop_.begin));
    const ValueId end = entry_.binary(Op::SMin, chunkEnd, import(loop_.end));
    for (const Reduction& reduction : reductions_) {
      first[positionOf(reduction)] = startingValue(reduction);
    }

    const BlockId exit = copy_.blocks[loop_.exit] = body_.addBlock();
    copyBlocks(fn_, region_, body_, copy_);
    const BlockId header = copy_.blocks[loop_.header];
    body_[body_.blocks[header].instrs[0]].args[1] = end;
    entry_.jump(header, std::move(first));
    for (Block& block : body_.blocks) {
      block.hints &= ~ParallelLoop;
    }
    Builder(body_, exit).terminate(Op::Return, collectResults());
    return std::move(body_);
  }

  void replaceLoop(std::int64_t bodyIndex, std::int64_t streams) {
    Builder b(fn_, loop_.preheader);
    b.location = fn_.terminator(loop_.header).location;
    Values operands = {loop_.begin, loop_.end, b.i64(costOfIteration(fn_, graph_, loop_.loop)),
                       b.i64(streams)};
    operands.insert(operands.end(), captures_.begin(), captures_.end());
    auto detail = std::make_shared<ParallelDetail>();
    detail->reductions = reductions_;
    const ValueId chunks = b.emit(Op::Parallel, Type::I64, std::move(operands), bodyIndex, detail);
    const ValueId zero = b.i64(0);
    fn_.terminator(loop_.preheader).args[loop_.position] = zero;
    fn_[fn_.blocks[loop_.header].instrs[0]].args[1] = reductions_.empty() ? loop_.index : chunks;
    fn_.blocks[loop_.header].hints = ShortLoop | ScalarLoop;

    b.block = fn_.addBlock();
    fn_.blocks[loop_.header].successors[0] = b.block;
    Values next = fn_.blocks[loop_.header].params;
    next[loop_.position] = b.increment(loop_.index);
    for (int i = 0; i < std::ssize(reductions_); ++i) {
      const Reduction& reduction = reductions_[i];
      const ValueId partial =
          b.emit(Op::Partial, b.typeOf(reduction.param), {chunks, loop_.index}, i);
      next[positionOf(reduction)] = combine(b, reduction, reduction.param, partial);
    }
    b.jump(loop_.header, std::move(next));
  }

  [[nodiscard]] const std::vector<BlockId>& region() const { return region_; }

private:
  [[nodiscard]] std::size_t positionOf(const Reduction& reduction) const {
    const Values& params = fn_.blocks[loop_.header].params;
    return std::ranges::find(params, reduction.param) - params.begin();
  }

  void importOperands() {
    for (const BlockId block : region_) {
      for (const ValueId id : fn_.blocks[block].instrs) {
        for (const ValueId arg : fn_[id].args) {
          const BlockId home = fn_[arg].block;
          if (home != kNone && home != loop_.header && !graph_.dominates(loop_.body, home)) {
            import(arg);
          }
        }
      }
    }
  }

  /// Gives the body a value from outside. Cheap integer arithmetic is done again instead of passed,
  /// so that the body's passes can still see through it.
  ValueId import(ValueId value) {
    Instr instr = fn_[value];
    if (instr.op == Op::Const) {
      return body_.constant(instr.type, instr.imm);
    }
    if (copy_.values.contains(value)) {
      return copy_.values(value);
    }
    ValueId inside = kNone;
    if (isPure(instr.op) && (instr.type == Type::I64 || instr.op == Op::Blob) &&
        depth_ < kDeepestRepeated) {
      ++depth_;
      for (ValueId& arg : instr.args) {
        arg = import(arg);
      }
      --depth_;
      inside = entry_.emit(std::move(instr));
    } else {
      captures_.push_back(value);
      inside = body_.addParam(0, instr.type);
    }
    copy_.values.set(value, inside);
    return inside;
  }

  ValueId startingValue(const Reduction& reduction) {
    if (hasIdentity(reduction.combine)) {
      return identityOf(body_, reduction.combine, fn_[reduction.param].type);
    }
    // For a minimum or a maximum, it does no harm to count the first value in every chunk.
    return import(fn_.terminator(loop_.preheader).args[positionOf(reduction)]);
  }

  Values collectResults() {
    Values results;
    for (const Reduction& reduction : reductions_) {
      results.push_back(copy_.values(reduction.param));
      body_.results.push_back(fn_[reduction.param].type);
      // Chunks already change the order of a sum, so vectors may as well.
      for (const ValueId step : reduction.steps) {
        Instr& instr = body_[copy_.values(step)];
        instr.flags = instr.op == Op::FAdd || instr.op == Op::FSub ? instr.flags | AllowReassociate
                                                                   : instr.flags;
      }
    }
    return results;
  }

  static constexpr int kDeepestRepeated = 6;

  Function& fn_;
  const Graph& graph_;
  const CountedLoop& loop_;
  const std::vector<Reduction>& reductions_;
  std::vector<BlockId> region_;
  Function body_;
  Builder entry_;
  Copy copy_;
  Values captures_;
  int depth_ = 0;
};

} // namespace

bool isInParallelLoop(const Function& fn, const Graph& graph, BlockId block) {
  // Paths that raise are outside the loop, but go with its body.
  return std::ranges::any_of(graph.loops(), [&](const Loop& loop) {
    const Block& header = fn.blocks[loop.header];
    return (header.hints & ParallelLoop) != 0 && graph.dominates(header.successors[0], block);
  });
}

std::vector<BlockId> regionOf(const Graph& graph, const CountedLoop& loop) {
  std::vector<BlockId> region = {loop.header};
  std::ranges::copy_if(graph.order(), std::back_inserter(region),
                       [&](BlockId block) { return graph.dominates(loop.body, block); });
  return region;
}

void outlineLoop(Module& module, std::size_t function, const Graph& graph, const CountedLoop& loop,
                 const std::vector<Reduction>& reductions) {
  Function& fn = module.functions[function];
  Outliner outliner(fn, graph, loop, reductions);
  std::set<std::int64_t> visited;
  const std::int64_t streams = streamsUsed(module, fn, outliner.region(), visited);
  Function body = outliner.makeBody();
  outliner.replaceLoop(std::ssize(module.functions), streams);
  simplify(fn);
  simplify(body);
  module.functions.push_back(std::move(body));
}

} // namespace mulga::passes
