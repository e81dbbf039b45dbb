// The resume function is the body with a return for each yield, and a way in to what follows each.
// The state holds the number of the next way in, the arguments, the return value, and a slot for
// each value that is live across a yield. Such a value is stored where it is made, and loaded on
// the way in; in between it is in a register.
//
// A loop must have one entry. So the way in to the middle of one leads through a new header, which
// tests whether it is being resumed:
//
//     header(i):  ...              guard(i, resumes):  branch resumes, way in, header
//       yield                        ...
//       jump header(i + 1)           jump guard(i + 1, false)
#include "infer/splitting.h"

#include "infer/cells.h"
#include "infer/coroutines.h"
#include "ir/edit.h"
#include "ir/loops.h"
#include "ir/ssa.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace mulga::infer {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

/// The state's first slots. The arguments follow, and then the saved values.
enum Slot : std::uint8_t { kPhase, kReturnValue, kFirstArgument };

// The phases, beside the numbers of the yields, which count from 1.
constexpr std::int64_t kNotStarted = 0;
constexpr std::int64_t kEnded = -1;
constexpr std::int64_t kJustReturned = -2;
/// An exception leaves it so.
constexpr std::int64_t kRunning = -3;

/// A type with this one leaf, whose references are known to be counted.
TypeRef wordType(ir::Type leaf) {
  return std::make_shared<const Type>(Type{.kind = Kind::Cell, .leaves = {leaf}});
}

struct YieldPoint {
  BlockId block;
  BlockId next;
  std::set<ValueId> live;
};

class Splitter {
public:
  Splitter(Emitter& start, const ir::Function& body, const Type& generator)
      : start_(start), body_(body), graph_(body), generator_(generator),
        coroutine_(static_cast<const Coroutine&>(*generator.object)),
        holdsYield_(graph_.loops().size()) {
    findYields();
    findLiveValues();
    layOut();
  }

  void run() {
    emitStart();
    emitResume();
    emitOutcome();
    emitClose();
  }

private:
  // Analysis

  void findYields() {
    forEachInstr(body_, [&](ValueId id) {
      if (isYield(body_[id])) {
        const BlockId block = body_[id].block;
        yieldBefore_[body_.blocks[block].successors[0]] = yields_.size();
        yields_.push_back({.block = block, .next = body_.blocks[block].successors[0]});
        for (int loop = graph_.loopOf(block); loop >= 0; loop = graph_.loops()[loop].parent) {
          holdsYield_[loop] = true;
        }
      }
    });
  }

  void findLiveValues() {
    std::map<ValueId, std::vector<BlockId>> users;
    forEachInstr(body_, [&](ValueId id) {
      for (const ValueId arg : body_[id].args) {
        if (body_[arg].op != Op::Const && body_[arg].block != body_[id].block) {
          users[arg].push_back(body_[id].block);
        }
      }
    });
    for (auto& [value, pending] : users) {
      std::vector<bool> isSeen(body_.blocks.size());
      isSeen[body_[value].block] = true;
      while (!pending.empty()) {
        const BlockId block = pending.back();
        pending.pop_back();
        if (isSeen[block]) {
          continue;
        }
        isSeen[block] = true;
        if (const auto yield = yieldBefore_.find(block); yield != yieldBefore_.end()) {
          yields_[yield->second].live.insert(value);
        }
        std::ranges::copy(graph_.predecessors(block), std::back_inserter(pending));
      }
    }
  }

  [[nodiscard]] bool isArgument(ValueId value) const {
    return body_[value].op == Op::Param && body_[value].block == 0;
  }

  void layOut() {
    layout_ = {scalarType(Scalar::Int64), generator_.items[kReturned]};
    std::ranges::copy(coroutine_.arguments, std::back_inserter(layout_));
    for (const YieldPoint& yield : yields_) {
      for (const ValueId value : yield.live) {
        if (!isArgument(value) && slots_.emplace(value, layout_.size()).second) {
          layout_.push_back(wordType(body_[value].type));
        }
      }
    }
  }

  /// A store in a loop that has no yield would slow it down.
  [[nodiscard]] bool isStoredAtYields(ValueId value) const {
    const int loop = graph_.loopOf(body_[value].block);
    return loop >= 0 && !holdsYield_[loop];
  }

  /// Whether the loop is still one when each yield is a return.
  [[nodiscard]] bool needsGuard(int loop) const {
    for (int inner = loop + 1; inner < std::ssize(graph_.loops()); ++inner) {
      if (graph_.loops()[inner].parent == loop && holdsYield_[inner] && needsGuard(inner)) {
        return true;
      }
    }
    const ir::Loop& blocks = graph_.loops()[loop];
    std::set<BlockId> reached = {blocks.header};
    for (const BlockId block : blocks.blocks) {
      if (reached.contains(block) && !yieldBefore_.contains(block)) {
        const auto& successors = body_.blocks[block].successors;
        if (std::ranges::count(successors, blocks.header) > 0) {
          return true;
        }
        reached.insert(successors.begin(), successors.end());
      }
    }
    return false;
  }

  // The small functions

  /// Begins a function whose one parameter is the state.
  Emitter begin(ir::Function& fn, const Types& results) {
    fn.clear();
    fn.results = makeType(Kind::Tuple, results)->leaves;
    Emitter e(start_.compilation, start_.options, fn);
    state_ = addParameter(e, 0, makeType(Kind::Cell));
    return e;
  }

  void setPhase(Emitter& e, std::int64_t phase) {
    storeCell(e, state_, layout_, kPhase, {layout_[kPhase], {e.b.i64(phase)}});
  }

  void emitStart() {
    Values arguments;
    for (const TypeRef& type : coroutine_.arguments) {
      arguments.push_back(addParameter(start_, 0, type));
    }
    const Value state = newCell(start_, layout_);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      storeCell(start_, state, layout_, kFirstArgument + i, arguments[i]);
    }
    start_.b.terminate(Op::Return, state.leaves);
  }

  void emitOutcome() {
    Emitter e = begin(*coroutine_.outcome, {layout_[kReturnValue]});
    const ValueId phase = loadCell(e, state_, layout_, kPhase).leaf();
    const ValueId hasValue = e.b.binary(Op::Eq, phase, e.b.i64(kJustReturned));
    Value value = loadCell(e, state_, layout_, kReturnValue);
    if (value.is(Kind::Optional)) {
      value.leaves[0] = e.b.binary(Op::And, hasValue, value.leaf());
    } else {
      e.check(hasValue, "TypeError", "the generator had already ended, so it has no return value");
    }
    e.b.terminate(Op::Return, value.leaves);
  }

  void emitClose() {
    Emitter e = begin(*coroutine_.close, {});
    setPhase(e, kEnded);
    e.b.terminate(Op::Return);
  }

  // The resume function

  void emitResume() {
    ir::Function& fn = *coroutine_.resume;
    Emitter e = begin(fn, {scalarType(Scalar::Bool), generator_.items[kYielded]});
    std::vector<BlockId> blocks(body_.blocks.size());
    std::iota(blocks.begin(), blocks.end(), 0);
    copyBlocks(body_, blocks, fn, copy_);
    disownItself(fn);
    saveValues(e);
    replaceExits(e);

    e.b.block = 0;
    phase_ = loadCell(e, state_, layout_, kPhase).leaf();
    setPhase(e, kRunning);
    route(e, -1, false);
    const auto [isNew, hasEnded] = e.b.branch(isPhase(e, kNotStarted));
    e.b.block = isNew;
    e.b.jump(copy_.blocks[0], loadArguments(e));
    e.b.block = hasEnded;
    if (coroutine_.isLibrary) {
      e.check(e.b.negate(isPhase(e, kRunning)), "RuntimeError",
              "a compiled iterator cannot go on after it has raised an exception");
    }
    setPhase(e, kEnded);
    returnNothing(e);
    redefine(fn, definitions_);
    compact(fn);
  }

  /// A function that owned itself would never be freed.
  static void disownItself(ir::Function& fn) {
    for (ir::Instr& instr : fn.values) {
      if (instr.detail.get() == &fn) {
        instr.detail = ir::DetailPtr(ir::DetailPtr(), &fn);
      }
    }
  }

  void save(Emitter& e, ValueId value, BlockId block) {
    const std::size_t slot = slots_.at(value);
    e.b.block = copy_.blocks[block];
    storeCell(e, state_, layout_, slot, {layout_[slot], {copy_.values(value)}});
  }

  void saveValues(Emitter& e) {
    for (const auto& [value, slot] : slots_) {
      if (!isStoredAtYields(value)) {
        save(e, value, body_[value].block);
      }
    }
    for (const YieldPoint& yield : yields_) {
      for (const ValueId value : yield.live) {
        if (isStoredAtYields(value)) {
          save(e, value, yield.block);
        }
      }
    }
  }

  static void returnNothing(Emitter& e) {
    ir::Values zeros;
    for (const ir::Type type : e.b.fn.results) {
      zeros.push_back(e.b.zero(type));
    }
    e.b.terminate(Op::Return, std::move(zeros));
  }

  void replaceExits(Emitter& e) {
    ir::Function& fn = e.b.fn;
    for (const BlockId block : graph_.order()) {
      if (body_.terminator(block).op == Op::Return) {
        e.b.block = copy_.blocks[block];
        const Value returned{layout_[kReturnValue], fn.terminator(e.b.block).args};
        fn.blocks[e.b.block].instrs.pop_back();
        storeCell(e, state_, layout_, kReturnValue, returned);
        setPhase(e, kJustReturned);
        returnNothing(e);
      }
    }
    for (std::int64_t i = 0; i < std::ssize(yields_); ++i) {
      e.b.block = copy_.blocks[yields_[i].block];
      ir::Values& instrs = fn.blocks[e.b.block].instrs;
      const auto mark = std::ranges::find_if(instrs, [&](ValueId id) { return isYield(fn[id]); });
      ir::Values results = fn[*mark].args;
      instrs.erase(mark);
      results.insert(results.begin(), e.b.boolean(true));
      setPhase(e, i + 1);
      e.b.terminate(Op::Return, std::move(results));
    }
  }

  ir::Values loadArguments(Emitter& e) {
    Values arguments;
    for (std::size_t i = 0; i < coroutine_.arguments.size(); ++i) {
      arguments.push_back(loadCell(e, state_, layout_, kFirstArgument + i));
    }
    return leavesOf(arguments);
  }

  ValueId isPhase(Emitter& e, std::int64_t phase) const {
    return e.b.binary(Op::Eq, phase_, e.b.i64(phase));
  }

  /// Goes on after a yield, with the values that it needs.
  void enter(Emitter& e, const YieldPoint& yield) {
    const ir::Values arguments = loadArguments(e);
    const ir::Values& params = body_.params();
    for (const ValueId value : yield.live) {
      ir::Definitions& definitions = definitions_[copy_.values(value)];
      definitions[copy_.blocks[body_[value].block]] = copy_.values(value);
      definitions[e.b.block] = isArgument(value)
                                   ? arguments[std::ranges::find(params, value) - params.begin()]
                                   : loadCell(e, state_, layout_, slots_.at(value)).leaf();
    }
    e.b.jump(copy_.blocks[yield.next]);
  }

  /// Takes the way in to each yield of the loop. If the phase need not be one of them, the builder
  /// is left where it is none.
  void route(Emitter& e, int loop, bool isAmongThem) {
    const auto otherwise = [&](ValueId condition, const auto& take) {
      const auto [ifTrue, ifFalse] = e.b.branch(condition);
      e.b.block = ifTrue;
      take();
      e.b.block = ifFalse;
    };
    for (int inner = loop + 1; inner < std::ssize(graph_.loops()); ++inner) {
      if (graph_.loops()[inner].parent != loop || !holdsYield_[inner]) {
        continue;
      }
      if (needsGuard(inner)) {
        otherwise(isInLoop(e, inner), [&] { guard(e, inner); });
      } else {
        route(e, inner, false);
      }
    }
    for (std::int64_t i = 0; i < std::ssize(yields_); ++i) {
      if (graph_.loopOf(yields_[i].block) == loop) {
        otherwise(isPhase(e, i + 1), [&] { enter(e, yields_[i]); });
      }
    }
    if (isAmongThem) {
      e.b.terminate(Op::Unreachable);
    }
  }

  ValueId isInLoop(Emitter& e, int loop) const {
    ValueId any = e.b.boolean(false);
    for (std::int64_t i = 0; i < std::ssize(yields_); ++i) {
      if (graph_.isInLoop(yields_[i].block, loop)) {
        any = e.b.binary(Op::Or, any, isPhase(e, i + 1));
      }
    }
    return any;
  }

  /// Gives the loop its new header, and goes there to resume.
  void guard(Emitter& e, int loop) {
    ir::Function& fn = e.b.fn;
    const BlockId header = copy_.blocks[graph_.loops()[loop].header];
    const BlockId preheader = fn.addBlock();
    const BlockId guard = fn.addBlock();
    ir::Values resuming;
    for (const ValueId param : ir::Values(fn.blocks[header].params)) {
      resuming.push_back(e.b.zero(fn[param].type));
    }
    resuming.push_back(e.b.boolean(true));
    for (const ValueId value : resuming) {
      fn.addParam(preheader, fn[value].type);
      fn.addParam(guard, fn[value].type);
    }
    e.b.jump(preheader, resuming);
    const auto redirect = [&](BlockId from, BlockId to) {
      const ValueId isResuming = e.b.boolean(false);
      fn.terminator(copy_.blocks[from]).args.push_back(isResuming);
      fn.blocks[copy_.blocks[from]].successors = {to};
    };
    redirect(edgesOf(graph_, loop).preheader, preheader);
    redirect(edgesOf(graph_, loop).latch, guard);
    e.b.block = preheader;
    e.b.jump(guard, fn.blocks[preheader].params);

    e.b.block = guard;
    ir::Values carried = fn.blocks[guard].params;
    const auto [resumes, iterates] = e.b.branch(carried.back());
    carried.pop_back();
    e.b.block = iterates;
    e.b.jump(header, std::move(carried));
    e.b.block = resumes;
    route(e, loop, true);
  }

  Emitter& start_;
  const ir::Function& body_;
  ir::Graph graph_;
  const Type& generator_;
  const Coroutine& coroutine_;

  // These are in terms of the body.
  std::vector<YieldPoint> yields_;
  /// By the block that follows it, a yield's position.
  std::map<BlockId, std::size_t> yieldBefore_;
  std::vector<bool> holdsYield_;
  std::map<ValueId, std::size_t> slots_;
  Types layout_;

  // These are in terms of the function that is being emitted.
  ir::Copy copy_;
  Value state_;
  ValueId phase_ = ir::kNone;
  std::map<ValueId, ir::Definitions> definitions_;
};

} // namespace

void splitGenerator(Emitter& start, const ir::Function& body, const Type& generator) {
  Splitter(start, body, generator).run();
}

} // namespace mulga::infer
