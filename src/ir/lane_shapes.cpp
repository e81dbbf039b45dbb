// Everything starts as uniform as it could be, and is made less so until nothing changes.
#include "ir/lane_shapes.h"

#include <algorithm>
#include <set>

namespace mulga::ir {
namespace {

constexpr LaneShape kUniform{.step = 0};
constexpr LaneShape kVarying{};
/// A larger step is of no use, and could overflow.
constexpr std::int64_t kLargestStep = 1 << 20;

LaneShape sum(LaneShape a, LaneShape b) {
  return a.step && b.step ? LaneShape{*a.step + *b.step, a.isGuess || b.isGuess} : kVarying;
}

LaneShape scaled(LaneShape shape, std::optional<std::int64_t> factor) {
  if (shape.isUniform() || !shape.step || !factor || *factor > kLargestStep ||
      *factor < -kLargestStep) {
    return shape.isUniform() ? shape : kVarying;
  }
  return {*shape.step * *factor, shape.isGuess};
}

} // namespace

LaneShapes::LaneShapes(const Function& fn, const Graph& graph, const CountedLoop& loop)
    : fn_(fn), graph_(graph), loop_(loop), leaders_(fn.blocks.size(), kNone),
      isPartial_(fn.blocks.size()), isDivergent_(graph.loops().size()) {
  findLeaders();
  for (const ValueId param : fn.blocks[loop.header].params) {
    shapes_[param] = param == loop.index ? LaneShape{.step = 1} : kVarying;
  }
  do {
    changed_ = false;
    for (const BlockId block : graph.loops()[loop.loop].blocks) {
      if (block != loop.header) {
        visit(block);
      }
    }
  } while (changed_);
}

LaneShape LaneShapes::of(ValueId value) const {
  const auto found = shapes_.find(value);
  return found != shapes_.end() ? found->second : kUniform;
}

bool LaneShapes::isStaggered(ValueId value, BlockId block) const {
  if (!graph_.isInLoop(fn_[value].block, loop_.loop)) {
    return false;
  }
  for (int loop = graph_.loopOf(fn_[value].block); !graph_.isInLoop(block, loop);
       loop = graph_.loops()[loop].parent) {
    if (isDivergent_[loop]) {
      return true;
    }
  }
  return false;
}

LaneShape LaneShapes::at(ValueId value, BlockId block) const {
  return isStaggered(value, block) ? kVarying : of(value);
}

bool LaneShapes::hasVaryingBranch(BlockId block) const {
  const Instr& last = fn_.terminator(block);
  return block != loop_.header && last.op == Op::Branch && !at(last.args[0], block).isUniform();
}

/// Whether every path from one block of a loop gets to another before the iteration ends.
bool LaneShapes::isAlwaysReached(BlockId from, BlockId to) const {
  const int loop = graph_.loopOf(to);
  std::set<BlockId> seen = {from, to};
  for (std::vector<BlockId> pending = {from}; !pending.empty();) {
    const BlockId block = pending.back();
    pending.pop_back();
    for (const BlockId next : fn_.blocks[block].successors) {
      const bool ends = !graph_.isInLoop(next, loop) || next == graph_.loops()[loop].header;
      if (ends && block != loop_.header) {
        return false;
      }
      if (!ends && seen.insert(next).second) {
        pending.push_back(next);
      }
    }
  }
  return true;
}

void LaneShapes::findLeaders() {
  for (const BlockId block : graph_.loops()[loop_.loop].blocks) {
    leaders_[block] = block;
    if (graph_.isHeader(block)) {
      continue;
    }
    BlockId above = graph_.dominator(block);
    while (graph_.loopOf(above) != graph_.loopOf(block)) {
      above = graph_.dominator(above);
    }
    if (isAlwaysReached(above, block)) {
      leaders_[block] = leaders_[above];
    }
  }
}

/// Whether only some of the lanes that passed the header of `loop` reach the block's end together.
bool LaneShapes::isPartialWithin(BlockId block, int loop) const {
  for (int inner = graph_.loopOf(block); inner != loop; inner = graph_.loopOf(block)) {
    if (isPartial_[block] || isDivergent_[inner]) {
      return true;
    }
    block = edgesOf(graph_, inner).preheader;
  }
  return isPartial_[block];
}

/// Whether lanes may come to the block by different paths.
bool LaneShapes::lanesMeetAt(BlockId block) const {
  std::set<BlockId> seen = {block};
  for (std::vector<BlockId> pending = {block}; !pending.empty();) {
    const BlockId later = pending.back();
    pending.pop_back();
    for (const BlockId earlier : graph_.predecessors(later)) {
      if (hasVaryingBranch(earlier)) {
        return true;
      }
      if (earlier != graph_.dominator(block) && seen.insert(earlier).second) {
        pending.push_back(earlier);
      }
    }
  }
  return false;
}

void LaneShapes::update(ValueId value, LaneShape shape) {
  if (shape.step && std::abs(*shape.step) > kLargestStep) {
    shape = kVarying;
  }
  const auto [entry, isNew] = shapes_.try_emplace(value, shape);
  if (isNew || (entry->second != shape && entry->second != kVarying)) {
    entry->second = isNew ? shape : kVarying;
    changed_ = true;
  }
}

void LaneShapes::raise(std::vector<bool>& flags, int position, bool value) {
  changed_ = changed_ || (value && !flags[position]);
  flags[position] = flags[position] || value;
}

void LaneShapes::visit(BlockId block) {
  const int loop = graph_.loopOf(block);
  const std::vector<int>& predecessors = graph_.predecessors(block);
  const bool isHeader = graph_.isHeader(block);
  if (leaders_[block] != block) {
    raise(isPartial_, block, isPartial_[leaders_[block]]);
  } else if (!isHeader) {
    raise(isPartial_, block, std::ranges::any_of(predecessors, [&](BlockId from) {
            return hasVaryingBranch(from) || isPartialWithin(from, loop);
          }));
  }

  const Values& params = fn_.blocks[block].params;
  const bool meet = !params.empty() && !isHeader && predecessors.size() > 1 && lanesMeetAt(block);
  for (std::size_t i = 0; i < params.size(); ++i) {
    for (const BlockId from : predecessors) {
      // A back edge has nothing to say until its value has been visited.
      const ValueId incoming = fn_.terminator(from).args[i];
      if (shapes_.contains(incoming) || !graph_.isInLoop(fn_[incoming].block, loop_.loop)) {
        const LaneShape shape = at(incoming, from);
        update(params[i], meet || shape.isGuess ? kVarying : shape);
      }
    }
  }
  for (const ValueId id : fn_.blocks[block].instrs) {
    if (fn_[id].type != Type::Void) {
      update(id, shapeOfInstr(fn_[id]));
    }
  }
  for (const BlockId next : fn_.blocks[block].successors) {
    for (int left = loop; !graph_.isInLoop(next, left); left = graph_.loops()[left].parent) {
      raise(isDivergent_, left, hasVaryingBranch(block) || isPartialWithin(block, left));
    }
  }
}

LaneShape LaneShapes::shapeOfInstr(const Instr& instr) const {
  const auto isUniform = [&](ValueId arg) { return at(arg, instr.block).isUniform(); };
  if (has(instr.op, Effect)) {
    return kVarying;
  }
  return std::ranges::all_of(instr.args, isUniform) ? kUniform : shapeOfLinearOp(instr);
}

LaneShape LaneShapes::shapeOfLinearOp(const Instr& instr) const {
  const auto operand = [&](int i) { return at(instr.args[i], instr.block); };
  const auto product = [&](int i, int j) {
    return operand(j).isUniform() ? scaled(operand(i), fn_.intValue(instr.args[j])) : kVarying;
  };
  switch (instr.op) {
  case Op::Add: return sum(operand(0), operand(1));
  case Op::Sub: return sum(operand(0), scaled(operand(1), -1));
  case Op::Mul: return product(0, 1);
  case Op::Offset: return sum(operand(0), product(1, 2));
  case Op::RangeItem: return sum(operand(1), product(0, 3));
  case Op::Extent:
  case Op::Trunc: return instr.type != Type::I1 ? operand(0) : kVarying;
  case Op::SExt: {
    // A thread's index is far too small to wrap.
    const Instr& narrow = fn_[instr.args[0]];
    const bool isThreadIndex = narrow.op == Op::Trunc && narrow.type == Type::I32 &&
                               narrow.args[0] == loop_.index &&
                               (fn_.blocks[loop_.header].hints & ThreadLoop) != 0;
    return isThreadIndex ? operand(0) : kVarying;
  }
  case Op::Index:
  case Op::WrapIndex:
    return operand(0).step > 0 && operand(1).isUniform() ? LaneShape{operand(0).step, true}
                                                         : kVarying;
  default: return kVarying;
  }
}

} // namespace mulga::ir
