#include "infer/guards.h"

#include "infer/exceptions.h"
#include "infer/statements.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using frontend::Handler;
using frontend::Opcode;

/// The blocks on the way to a `raise` are walked once for each path, so there must be few.
constexpr int kLongestWayToRaise = 8;

bool isSame(const Value& a, const Value& b) {
  return a.leaves == b.leaves && equal(*a.type, *b.type);
}

bool yields(const frontend::Flow& flow, int loop) {
  return std::ranges::any_of(flow.graph().loops()[loop].blocks, [&](int block) {
    for (int i = flow.block(block).begin; i < flow.block(block).end; ++i) {
      if (flow.instruction(i).opcode == Opcode::Yield) {
        return true;
      }
    }
    return false;
  });
}

} // namespace

Handler Guards::handlerOf(int block, const Frame& frame) const {
  Handler handler = flow_.handlerOf(block);
  // A context that does nothing needs no handler. That of a `with` statement is covered by one that
  // only tidies the stack, and that by the next one out.
  while (handler.target >= 0) {
    const frontend::Instruction& exit = flow_.instruction(handler.target + 1);
    constexpr int kPushedByHandler = 3;
    if (exit.opcode != Opcode::ExitContext ||
        !isIdleContext(
            frame.slots[code_.variables.size() + handler.depth + kPushedByHandler - exit.arg])) {
      break;
    }
    handler = flow_.instruction(exit.handler.target).handler;
  }
  return handler;
}

bool Guards::looksTheSame(const Region& region, const Frame& frame) const {
  const frontend::VariableSet& live = flow_.block(flow_.blockOf(region.handler.target)).live;
  const auto variables = std::ssize(code_.variables);
  for (int slot = 0; slot < std::ssize(region.frame.slots); ++slot) {
    if ((slot >= variables || live.contains(slot)) &&
        !isSame(region.frame.slots[slot], frame.slots[slot])) {
      return false;
    }
  }
  return true;
}

bool Guards::mayRaise(const Region& region) const {
  const ir::Function& fn = e_.b.fn;
  for (ir::ValueId id = region.firstValue; id < std::ssize(fn.values); ++id) {
    // A loop of the library, or of a function that is inlined, may get a poll.
    const bool loops = fn[id].op == ir::Op::Jump && !fn.blocks[fn[id].block].successors.empty() &&
                       fn.blocks[fn[id].block].successors[0] <= fn[id].block;
    if (loops || has(fn[id].op, ir::MayRaise)) {
      return true;
    }
  }
  return false;
}

/// The jump at the entry becomes the branch of a `try`, should the region get a landing.
Guards::Region Guards::open(const Handler& handler, const Frame& frame) {
  Region region{.handler = handler, .frame = frame, .entry = e_.b.block, .location = e_.b.location};
  region.frame.slots.resize(code_.variables.size() + handler.depth);
  const ir::BlockId body = e_.b.fn.addBlock();
  e_.b.jump(body);
  e_.b.block = body;
  region.firstValue = static_cast<ir::ValueId>(e_.b.fn.values.size());
  return region;
}

void Guards::addLanding(Region region, bool isAnchor) {
  ir::Builder& b = e_.b;
  const ir::BlockId after = std::exchange(b.block, region.entry);
  const ir::LocationPtr location = std::exchange(b.location, region.location);
  const ir::BlockId body = b.fn.blocks[region.entry].successors[0];
  b.terminate(ir::Op::Branch, {b.emit(ir::Op::Try, ir::Type::I1, {}, isAnchor ? 1 : 0)});
  b.block = b.fn.addBlock();
  b.fn.blocks[region.entry].successors = {body, b.block};

  Value error = catchError(e_, region.frame, region.firstValue);
  // A comprehension's handler drops what was on top, which is its iterator at first, then its
  // result.
  if (flow_.instruction(region.handler.target).opcode == Opcode::Swap) {
    region.frame.top() = noneValue();
  }
  if (region.handler.hasOffset) {
    region.frame.push(noneValue());
  }
  region.frame.push(std::move(error));
  land_(flow_.blockOf(region.handler.target), std::move(region.frame));
  b.block = after;
  b.location = location;
}

void Guards::cover(int block, const Frame& frame) {
  if (flow_.handlerOf(block).target < 0) {
    return;
  }
  // Only instructions that cannot raise, and that tidy the stack, reach below a handler's depth.
  if (frame.slots.size() < code_.variables.size() + flow_.handlerOf(block).depth) {
    uncover();
    return;
  }
  if (current_ && looksTheSame(*current_, frame)) {
    return;
  }
  uncover();
  const Handler handler = handlerOf(block, frame);
  const bool isCovered =
      !loops_.empty() && loops_.back().isEnough && loops_.back().handler == handler;
  if (handler.target >= 0 && !isCovered) {
    current_ = open(handler, frame);
  }
}

void Guards::uncover(bool isAlive) {
  std::optional<Region> region = std::exchange(current_, std::nullopt);
  if (region && mayRaise(*region)) {
    if (isAlive) {
      e_.b.emit(ir::Op::EndTry, ir::Type::Void, {});
    }
    addLanding(std::move(*region));
  }
}

bool Guards::openLoop(int loop, const Frame& frame, bool isParallel) {
  const Handler handler = handlerOf(flow_.graph().loops()[loop].header, frame);
  if (handler.target < 0 || yields(flow_, loop)) {
    return false;
  }
  if (!loops_.empty() && loops_.back().isEnough && loops_.back().handler == handler) {
    return false;
  }
  const frontend::VariableSet& live = flow_.block(flow_.blockOf(handler.target)).live;
  bool changesWhatIsSeen = false;
  for (int variable = 0; variable < std::ssize(code_.variables); ++variable) {
    changesWhatIsSeen |= live.contains(variable) && flow_.assignedInLoop(loop).contains(variable);
  }
  loops_.push_back({open(handler, frame), loop, isParallel || !changesWhatIsSeen, isParallel});
  return true;
}

void Guards::closeLoop() {
  Region region = std::move(loops_.back());
  loops_.pop_back();
  addLanding(std::move(region));
}

void Guards::anchor(int loop, const Frame& frame) {
  if (!loops_.empty() && loops_.back().loop == loop && !loops_.back().isEnough) {
    Region region = open(loops_.back().handler, frame);
    e_.b.emit(ir::Op::EndTry, ir::Type::Void, {});
    addLanding(std::move(region), true);
  }
}

void Guards::leaveFor(int target) {
  for (const LoopRegion& region : loops_) {
    if (!flow_.graph().isInLoop(target, region.loop)) {
      e_.b.emit(ir::Op::EndTry, ir::Type::Void, {});
    }
  }
}

bool Guards::onlyRaises(int block, int depth) const {
  const Opcode last = flow_.instruction(flow_.block(block).end - 1).opcode;
  if (depth > kLongestWayToRaise || last == Opcode::Return || flow_.graph().isHeader(block)) {
    return false;
  }
  const int outer = flow_.blockOf(loops_.back().handler.target);
  return flow_.handlerOf(block).target >= 0 && block != outer &&
         std::ranges::all_of(flow_.successors(block), [&](int next) {
           return next == outer || onlyRaises(next, depth + 1);
         });
}

bool Guards::staysInParallelLoop(int target) const {
  if (loops_.empty() || !loops_.back().isParallel || target < 0) {
    return false;
  }
  const int loop = loops_.back().loop;
  const int header = flow_.graph().loops()[loop].header;
  const int after = flow_.blockOf(flow_.instruction(flow_.block(header).begin).arg);
  return target != after && !flow_.graph().isInLoop(target, loop) && onlyRaises(target, 0);
}

} // namespace mulga::infer
