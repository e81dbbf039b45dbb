#include "passes/lane_profit.h"

#include "ir/lane_shapes.h"
#include "ir/math_functions.h"
#include "passes/profit.h"
#include "passes/reductions.h"

#include <algorithm>
#include <bit>

namespace mulga::passes {
namespace {

using namespace ir;

/// Compile time grows with it, and so do the spills.
constexpr std::size_t kMostInstructions = 2000;
/// What waiting for a float operation costs.
constexpr double kStall = 4;

/// Estimates the instructions that a group of iterations takes, one by one and in lanes.
class CostModel {
public:
  CostModel(const Function& fn, const Graph& graph, const CountedLoop& loop)
      : fn_(fn), graph_(graph), loop_(loop), shapes_(fn, graph, loop) {}

  [[nodiscard]] bool isProfitable() const {
    constexpr double kMargin = 1.4;
    double plain = 0;
    double lanes = 0;
    for (const BlockId block : graph_.loops()[loop_.loop].blocks) {
      double scalar = 0;
      double vector = 0;
      for (const ValueId id : fn_.blocks[block].instrs) {
        scalar += scalarCost(fn_[id]);
        vector += vectorCost(id);
      }
      const double weight = weightOf(block);
      plain += weight * kLanes * (scalar + stallOf(block)) * shareOf(block);
      lanes += weight * (vector + stallInLanesOf(block));
    }
    return lanes * kMargin < plain;
  }

private:
  [[nodiscard]] double weightOf(BlockId block) const {
    constexpr double kTrips = 16;
    double weight = 1;
    for (int loop = graph_.loopOf(block); loop != loop_.loop; loop = graph_.loops()[loop].parent) {
      weight *= kTrips;
    }
    return weight;
  }

  [[nodiscard]] bool carriesFloats(int loop) const {
    const Values& params = fn_.blocks[graph_.loops()[loop].header].params;
    const Values& next = fn_.terminator(edgesOf(graph_, loop).latch).args;
    return std::ranges::any_of(next, [&](ValueId value) {
      return isFloat(fn_[value].type) && (fn_[value].flags & AllowReassociate) == 0 &&
             !params.empty();
    });
  }

  /// One iteration of a chain of float operations waits for the last.
  [[nodiscard]] double stallOf(BlockId block) const {
    return graph_.isHeader(block) && block != loop_.header && carriesFloats(graph_.loopOf(block))
               ? kStall
               : 0;
  }

  /// LLVM spreads a sum that it may reorder over several vectors. In lanes it stays one chain.
  [[nodiscard]] double stallInLanesOf(BlockId block) const {
    const int loop = graph_.loopOf(block);
    const auto holdsFloat = [&](ValueId param) { return isFloat(fn_[param].type); };
    const bool isFreeSum =
        block != loop_.header && graph_.loops()[loop].isInnermost && graph_.isHeader(block) &&
        std::ranges::any_of(fn_.blocks[block].params, holdsFloat) && isVectorizable(loop);
    return isFreeSum ? 2 * kStall : 0;
  }

  /// What part of the block's cost the plain loop pays: lanes run it if any of them needs it, and
  /// LLVM may vectorise it.
  [[nodiscard]] double shareOf(BlockId block) const {
    constexpr double kBranchShare = 0.7;
    constexpr double kVectorShare = 0.25;
    const int loop = graph_.loopOf(block);
    if (graph_.loops()[loop].isInnermost && isVectorizable(loop)) {
      return kVectorShare;
    }
    return shapes_.isPartial(block) || shapes_.isDivergent(loop) ? kBranchShare : 1;
  }

  [[nodiscard]] bool isVectorizable(int loop) const {
    const auto counted = matchCountedLoop(fn_, graph_, loop);
    bool stops = false;
    forEachInstr(fn_, graph_.loops()[loop],
                 [&](ValueId id) { stops = stops || has(fn_[id].op, MayRaise | Effect); });
    return counted && !stops && exitsOf(fn_, graph_, loop).size() == 1 && !carriesFloats(loop) &&
           mayGainFromVectors(fn_, graph_, *counted);
  }

  static bool isDivision(Op op) { return op >= Op::SDiv && op <= Op::FloorMod; }

  [[nodiscard]] double scalarCost(const Instr& instr) const {
    if (instr.op == Op::Math && mathFunctions()[instr.imm].kind != MathKind::Instruction) {
      return 50;
    }
    if (instr.op == Op::FDiv ||
        (instr.op == Op::Math && mathFunctions()[instr.imm].name == "sqrt")) {
      return 10;
    }
    if (isDivision(instr.op)) {
      return fn_.intValue(instr.args[1]) ? 3 : 20;
    }
    return instr.op == Op::Offset || instr.op == Op::Jump || instr.op == Op::Extent ? 0 : 1;
  }

  [[nodiscard]] double accessCost(const Instr& access) const {
    const Type type = access.op == Op::Load ? access.type : fn_[access.args[2]].type;
    const LaneShape address = shapes_.at(access.args[1], access.block);
    if (address.isUniform()) {
      return 1;
    }
    const bool isContiguous = address.step == bitWidth(type) / 8;
    return isContiguous ? 3 : (address.step ? 2 : 3) * kLanes;
  }

  [[nodiscard]] double vectorCost(ValueId id) const {
    const Instr& instr = fn_[id];
    const double scalar = scalarCost(instr);
    if (instr.op == Op::Load || instr.op == Op::Store) {
      return accessCost(instr);
    }
    const auto isLinear = [&](ValueId arg) {
      return shapes_.at(arg, instr.block).step.has_value();
    };
    if (instr.type == Type::Void ? std::ranges::all_of(instr.args, isLinear) : isLinear(id)) {
      return scalar;
    }
    const auto isWide = [&](ValueId value) { return fn_[value].type == Type::I64; };
    const bool converts =
        instr.op >= Op::SIToF && instr.op <= Op::FToUI && (isWide(id) || isWide(instr.args[0]));
    const bool isByPowerOfTwo =
        isDivision(instr.op) &&
        std::has_single_bit(static_cast<std::uint64_t>(fn_.intValue(instr.args[1]).value_or(0)));
    const bool isScalarCall =
        instr.op == Op::Math && mathFunctions()[instr.imm].kind == MathKind::Scalar;
    if (converts || isScalarCall || (isDivision(instr.op) && !isByPowerOfTwo) ||
        has(instr.op, Effect)) {
      return kLanes * (scalar + 2);
    }
    if (instr.op == Op::Branch) {
      return 6;
    }
    return instr.op == Op::Mul && isWide(id) ? 8 : 2 * scalar;
  }

  const Function& fn_;
  const Graph& graph_;
  const CountedLoop& loop_;
  LaneShapes shapes_;
};

bool canWiden(const Function& fn, const Loop& loop, bool isThreads) {
  std::size_t count = 0;
  bool isPlain = true;
  forEachInstr(fn, loop, [&](ValueId id) {
    const Instr& instr = fn[id];
    const bool isKnown = !has(instr.op, Effect) || (isThreads && instr.op == Op::Atomic);
    const bool movesReference = instr.op == Op::Store && fn[instr.args[2]].type == Type::Ref;
    isPlain = isPlain && isKnown && !movesReference && instr.type != Type::Ref &&
              instr.op != Op::ThreadId && instr.op != Op::StackRoom && instr.op != Op::Partial &&
              instr.op != Op::Overlaps;
    ++count;
  });
  const auto takesReference = [&](BlockId block) {
    return std::ranges::any_of(fn.blocks[block].params,
                               [&](ValueId param) { return fn[param].type == Type::Ref; });
  };
  return isPlain && count <= kMostInstructions && std::ranges::none_of(loop.blocks, takesReference);
}

bool carriesOnlySums(const Function& fn, const Graph& graph, const CountedLoop& loop) {
  return std::ranges::all_of(fn.blocks[loop.header].params, [&](ValueId param) {
    if (param == loop.index) {
      return true;
    }
    const auto sum = matchReduction(fn, loop, graph.loops()[loop.loop].blocks, param);
    const auto mayReorder = [&](ValueId step) { return (fn[step].flags & AllowReassociate) != 0; };
    return sum && (sum->combine == Op::Add ||
                   (sum->combine == Op::FAdd && std::ranges::all_of(sum->steps, mayReorder)));
  });
}

} // namespace

bool isInLanes(const Function& fn, const Graph& graph, int loop) {
  return loop >= 0 && ((fn.blocks[graph.loops()[loop].header].hints & LaneLoop) != 0 ||
                       isInLanes(fn, graph, graph.loops()[loop].parent));
}

bool mayGainFromLanes(const Function& fn, const Graph& graph, int loop) {
  const Loop& blocks = graph.loops()[loop];
  const std::uint8_t hints = fn.blocks[blocks.header].hints;
  const bool isThreads = (hints & ThreadLoop) != 0;
  const auto counted = (isThreads || !blocks.isInnermost) && (hints & (Cold | ParallelLoop)) == 0
                           ? matchCountedLoop(fn, graph, loop)
                           : std::nullopt;
  return counted && constantTripCount(fn, *counted).value_or(kLanes) >= kLanes &&
         exitsOf(fn, graph, loop).size() == 1 && canWiden(fn, blocks, isThreads) &&
         carriesOnlySums(fn, graph, *counted) && CostModel(fn, graph, *counted).isProfitable();
}

} // namespace mulga::passes
