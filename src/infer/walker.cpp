// Blocks are visited in reverse post-order, so all the paths into one are known when it is reached,
// and a branch on a constant is simply never followed.
//
// A loop is first walked with the types that its variables have on entry. If the back edge brings
// more general ones, that IR is abandoned and the loop is walked again. An error may only be the
// fault of types that are still too narrow (`x = None` before the loop), so it just ends its path,
// and counts only if it comes from a walk that is kept.
#include "infer/walker.h"

#include "infer/convert.h"
#include "infer/exceptions.h"
#include "infer/frame.h"
#include "infer/grids.h"
#include "infer/guards.h"
#include "infer/iteration.h"
#include "infer/lists.h"
#include "infer/merge.h"
#include "infer/object_blocks.h"
#include "infer/operators.h"
#include "infer/promotion.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using frontend::Opcode;

/// Deeper than this, the library's recursion is not going to end.
constexpr int kMaxLibraryDepth = 200;

/// A path that waits for its target block to be visited.
struct Edge {
  /// The target of a `return`.
  static constexpr int kExit = -1;

  int target = kExit;
  ir::BlockId block = ir::kNone;
  Frame frame;
  /// The bytecode offset that it leaves from.
  int offset = 0;
  /// Orders edges by when they were made.
  int serial = 0;
};

/// Two classes differ in type only here, which needs saying.
const char* joinHint(const Type& first, const Type& second, const char* otherwise) {
  const auto bothHold = [&](Kind kind) {
    return containsKind(first, kind) && containsKind(second, kind);
  };
  return bothHold(Kind::Object) ? "classes must be known when compiling: use each in its own branch"
                                : otherwise;
}

class Walker {
public:
  Walker(Emitter& e, Activation activation)
      : e_(e), activation_(std::move(activation)), code_(*activation_.code), flow_(code_.flow),
        graph_(flow_.graph()), unbound_{makeType(Kind::Unbound), {}}, trailStart_(e.trail.size()),
        guards_(e, code_,
                [this](int handler, Frame frame) { addEdge(handler, std::move(frame)); }) {
    e_.trail.insert(e_.trail.end(), {reinterpret_cast<std::intptr_t>(&code_), 0});
    activation_.trailLength = std::ssize(e_.trail) - 1;
  }
  Walker(const Walker&) = delete;
  Walker& operator=(const Walker&) = delete;
  ~Walker() { e_.trail.resize(trailStart_); }

  std::optional<Value> run(const Values& arguments, const ResultRule& rule) {
    std::optional<Value> result;
    guarded([&] {
      moveTo(0);
      if (!graph_.isReducible()) {
        throw TypingFailure("a loop in this function has two entries");
      }
      Frame frame = makeFrame(e_, activation_, arguments);
      addEdge(0, std::move(frame));
    });
    walkRegion(-1, graph_.order());
    if (!failure_) {
      guarded([&] { result = mergeReturns(rule); });
    }
    if (failure_) {
      throw TypingFailure(*failure_);
    }
    return result;
  }

private:
  /// After its code, a walk's part of the trail has its offset, and then for each unrolled loop
  /// around that, the iteration.
  static constexpr std::size_t kOffsetInTrail = 1;

  /// A loop of a nest that stands for one loop of the bytecode.
  struct OuterLoop {
    ir::BlockId header;
    ir::ValueId index;
  };

  /// Runs one path's work, which an error or a dead end cuts short.
  void guarded(const auto& work) {
    const std::uint16_t fastMath = e_.b.fastMath;
    const int libraryDepth = e_.libraryDepth;
    try {
      work();
    } catch (const DeadEnd&) { // NOLINT(bugprone-empty-catch): other paths go on
    } catch (TypingFailure& failure) {
      if (!failure_) {
        failure_ = locate(std::move(failure));
      }
    }
    e_.b.fastMath = fastMath;
    e_.libraryDepth = libraryDepth;
  }

  /// Library frames are left out: their errors are reported at the user's call.
  [[nodiscard]] TypingFailure locate(TypingFailure failure) const {
    if (const Specialization* specialization = activation_.specialization) {
      if (failure.locations.empty()) {
        failure.function = code_.name + "(" + nameOf(specialization->arguments) + ")";
      }
      failure.locations.push_back(e_.b.location);
    }
    return failure;
  }

  void moveTo(int offset) {
    offset_ = offset;
    e_.trail[trailStart_ + kOffsetInTrail] = offset;
    if (activation_.specialization != nullptr) {
      e_.b.location = std::make_shared<ir::Location>(
          ir::Location{.code = activation_.code, .offset = offset, .caller = activation_.caller});
    }
  }

  std::string onLine(int offset) {
    return " on line " + std::to_string(e_.host.lineOf(code_, offset));
  }

  // Edges

  void addEdge(int target, Frame frame) {
    guards_.uncover();
    if (guards_.staysInParallelLoop(target)) {
      walkBlock(target, std::move(frame));
      return;
    }
    guards_.leaveFor(target);
    if (target != Edge::kExit) {
      // A dead variable may have any type on each path.
      for (int variable = 0; variable < std::ssize(frame.assignedAt); ++variable) {
        if (!flow_.block(target).live.contains(variable) &&
            !frame.slots[variable].is(Kind::Shared)) {
          frame.slots[variable] = unbound_;
        }
      }
      // So may what is about to be popped, as it is where a pattern has failed to match.
      for (int depth = 1, index = flow_.block(target).begin;
           flow_.instruction(index).opcode == Opcode::Pop; ++depth, ++index) {
        frame.top(depth) = unbound_;
      }
    }
    edges_.push_back({target, e_.b.block, std::move(frame), offset_, nextSerial_++});
  }

  std::vector<Edge> takeEdges(int target) {
    std::vector<Edge> taken;
    for (Edge& edge : edges_) {
      if (edge.target == target) {
        taken.push_back(std::move(edge));
      }
    }
    std::erase_if(edges_, [&](const Edge& edge) { return edge.target == target; });
    return taken;
  }

  [[noreturn]] void refuseJoin(std::size_t slot, const Type& first, const Frame& firstFrame,
                               const Edge& edge) {
    const Type& second = *edge.frame.slots[slot].type;
    const std::string other = nameOf(second);
    if (slot >= firstFrame.assignedAt.size()) {
      moveTo(edge.offset);
      throw TypingFailure("this expression may be either " + nameOf(first) + " or " + other,
                          joinHint(first, second, "make both cases the same type"));
    }
    const int offset = edge.frame.assignedAt[slot];
    moveTo(offset);
    throw TypingFailure(
        "'" + code_.variables[slot] + "' is " + nameOf(first) +
            onLine(firstFrame.assignedAt[slot]) + " but " + other + onLine(offset),
        joinHint(first, second, "give it one type on every path, or use two variables"));
  }

  /// Widens `types`, which describe `frame`, to hold what the edges bring. Returns whether it did.
  bool widen(Types& types, Frame& frame, const std::vector<Edge>& edges) {
    bool changed = false;
    for (const Edge& edge : edges) {
      for (std::size_t slot = 0; slot < types.size(); ++slot) {
        const TypeRef joined = join(types[slot], edge.frame.slots[slot].type);
        if (!joined) {
          refuseJoin(slot, *types[slot], frame, edge);
        }
        if (types[slot]->is(Kind::Unbound) || types[slot]->is(Kind::None)) {
          if (slot < frame.assignedAt.size()) {
            frame.assignedAt[slot] = edge.frame.assignedAt[slot];
          }
        }
        if (!equal(*joined, *types[slot])) {
          types[slot] = joined;
          changed = true;
        }
      }
    }
    return changed;
  }

  static std::vector<Path> pathsOf(std::vector<Edge> edges) {
    std::vector<Path> paths;
    paths.reserve(edges.size());
    for (Edge& edge : edges) {
      paths.push_back({.block = edge.block, .values = std::move(edge.frame.slots)});
    }
    return paths;
  }

  /// Merges the edges into a block, and leaves the builder there. Empty if there are none.
  std::optional<Frame> enter(int block) {
    std::vector<Edge> edges = takeEdges(block);
    if (edges.empty()) {
      return std::nullopt;
    }
    if (edges.size() == 1) {
      e_.b.block = edges[0].block;
      return std::move(edges[0].frame);
    }
    std::optional<Frame> merged;
    guarded([&] {
      Frame frame{.assignedAt = edges[0].frame.assignedAt};
      Types types = typesOf(edges[0].frame.slots);
      widen(types, frame, edges);
      frame.slots = mergePaths(e_, pathsOf(std::move(edges)), types);
      merged = std::move(frame);
    });
    return merged;
  }

  std::optional<Value> mergeReturns(const ResultRule& rule) {
    std::vector<Edge> edges = takeEdges(Edge::kExit);
    if (edges.empty()) {
      return std::nullopt;
    }
    TypeRef type = rule.atLeast;
    for (const Edge& edge : edges) {
      moveTo(edge.offset);
      TypeRef returned = edge.frame.slots[0].type;
      const bool fits = !rule.declared || conversionCost(*returned, *rule.declared);
      if (rule.declared && fits) {
        returned = refineDeclared(returned, rule.declared);
      }
      const TypeRef joined = type ? join(type, returned) : returned;
      if (!fits || !joined) {
        refuseReturn(*returned, *type, rule, edges[0].offset);
      }
      type = joined;
    }
    return mergePaths(e_, pathsOf(std::move(edges)), {type})[0];
  }

  [[noreturn]] void refuseReturn(const Type& returned, const Type& expected, const ResultRule& rule,
                                 int firstOffset) {
    if (rule.declared) {
      throw TypingFailure("this returns " + nameOf(returned) + ", but the signature declares " +
                              nameOf(expected),
                          "change the value or the signature");
    }
    throw TypingFailure("this returns " + nameOf(returned) + ", but the function returns " +
                            nameOf(expected) + onLine(firstOffset),
                        joinHint(returned, expected, "return the same type on every path"));
  }

  // Blocks

  /// Visits the blocks of a loop, less its header, or those of the function.
  void walkRegion(int loop, const std::vector<int>& blocks) {
    for (const int block : blocks) {
      const int inner = graph_.loopOf(block);
      if (graph_.isHeader(block)) {
        if (graph_.loops()[inner].parent == loop) {
          walkLoop(inner);
        }
      } else if (inner == loop) {
        if (std::optional<Frame> frame = enter(block)) {
          walkBlock(block, std::move(*frame));
        }
      }
    }
  }

  void walkBlock(int block, Frame frame) {
    guarded([&] {
      for (int index = flow_.block(block).begin; index < flow_.block(block).end; ++index) {
        const frontend::Instruction& instruction = flow_.instruction(index);
        if (instruction.opcode == Opcode::Nop) {
          continue;
        }
        moveTo(instruction.offset);
        // A generator is left at a yield, and entered there again.
        instruction.opcode == Opcode::Yield ? guards_.uncover() : guards_.cover(block, frame);
        if (frontend::isJump(instruction.opcode) || instruction.opcode == Opcode::Return) {
          leave(instruction, block, std::move(frame));
          return;
        }
        if (instruction.opcode == Opcode::CheckContext && isObjectMode(frame.top())) {
          const int exit = interpretBlock(e_, activation_, frame, instruction.offset);
          addEdge(exit, std::move(frame));
          return;
        }
        execute(e_, activation_, frame, instruction);
      }
      addEdge(block + 1, std::move(frame));
    });
    guards_.uncover(false);
  }

  /// Calls each function on the path that the condition selects, if it can.
  void branch(ir::ValueId condition, const auto& ifTrue, const auto& ifFalse) {
    guards_.uncover();
    if (const auto known = e_.b.fn.intValue(condition)) {
      *known != 0 ? ifTrue() : ifFalse();
      return;
    }
    const auto [trueBlock, falseBlock] = e_.b.branch(condition);
    e_.b.block = falseBlock;
    ifFalse();
    e_.b.block = trueBlock;
    ifTrue();
  }

  void leave(const frontend::Instruction& instruction, int block, Frame frame) {
    const int next = block + 1;
    if (instruction.opcode == Opcode::Return) {
      if (activation_.specialization != nullptr && !activation_.isInlined) {
        requireInMemory(*frame.top().type);
      }
      addEdge(Edge::kExit, {.slots = {frame.pop()}});
      return;
    }
    const int target = flow_.blockOf(instruction.arg);
    if (instruction.opcode == Opcode::Jump) {
      addEdge(target, std::move(frame));
    } else if (instruction.opcode == Opcode::ForIterator) {
      const auto advance = [&] {
        guards_.cover(block, frame);
        frame.push(takeNext(e_, frame.top()));
        addEdge(next, std::move(frame));
      };
      branch(hasNext(e_, frame.top()), advance, [&] { finishLoop(block, frame); });
    } else if (instruction.opcode == Opcode::JumpUnlessCaught) {
      const Value classes = frame.pop();
      const auto handle = [&] {
        frame.top() = asInstance(frame.top(), classes);
        addEdge(next, frame);
      };
      branch(isInstance(e_, frame.top(), classes), handle, [&] { addEdge(target, frame); });
    } else {
      const ir::ValueId condition = truth(e_, frame.pop());
      const bool jumpsIfTrue = instruction.opcode == Opcode::JumpIfTrue;
      branch(
          condition, [&] { addEdge(jumpsIfTrue ? target : next, frame); },
          [&] { addEdge(jumpsIfTrue ? next : target, frame); });
    }
  }

  // Loops

  [[nodiscard]] bool isForLoop(int loop) const {
    const int header = graph_.loops()[loop].header;
    return flow_.instruction(flow_.block(header).begin).opcode == Opcode::ForIterator;
  }

  /// Goes on with the loop around this one in its nest, or else after the `for` statement.
  void finishLoop(int header, Frame frame) {
    if (const auto outer = outerLoops_.find(header); outer != outerLoops_.end()) {
      frame.top().leaves[0] = e_.b.increment(outer->second.index);
      jumpToHeader(graph_.loopOf(header), outer->second.header, frame.slots);
      return;
    }
    frame.pop();
    addEdge(flow_.blockOf(flow_.instruction(flow_.block(header).end - 1).arg), std::move(frame));
  }

  void walkBody(int loop, Frame frame) {
    const ir::Loop& blocks = graph_.loops()[loop];
    walkBlock(blocks.header, std::move(frame));
    walkRegion(loop, blocks.blocks);
  }

  void walkLoop(int loop) {
    const int header = graph_.loops()[loop].header;
    std::optional<Frame> entry = enter(header);
    if (entry && isForLoop(loop) && needsUnrolling(*entry->top().type)) {
      outerLoops_.erase(header);
      for (e_.trail.push_back(0); entry; entry = enter(header), ++e_.trail.back()) {
        walkBody(loop, std::move(*entry));
      }
      e_.trail.pop_back();
    } else if (entry) {
      const bool isParallel = isForLoop(loop) && entry->top().type->isParallel;
      const bool hasHandler = guards_.openLoop(loop, *entry, isParallel);
      guarded([&] { walkUntilStable(loop, *entry); });
      if (hasHandler) {
        guards_.closeLoop();
      }
    }
  }

  /// The leaves of a frame that a loop may change.
  template <typename Visitor>
  void forEachCarriedLeaf(int loop, Values& slots, Visitor&& visit) const {
    for (int variable = 0; variable < std::ssize(code_.variables); ++variable) {
      if (flow_.assignedInLoop(loop).contains(variable)) {
        for (ir::ValueId& leaf : slots[variable].leaves) {
          visit(leaf, code_.variables[variable]);
        }
      }
    }
    for (std::size_t i = 0; isForLoop(loop) && i < positionLeaves(*slots.back().type); ++i) {
      visit(slots.back().leaves[i], std::string());
    }
  }

  /// Ends the current block by jumping to the header with these values.
  void jumpToHeader(int loop, ir::BlockId header, Values& slots) {
    ir::Values arguments;
    forEachCarriedLeaf(loop, slots,
                       [&](ir::ValueId leaf, const auto&) { arguments.push_back(leaf); });
    e_.b.jump(header, std::move(arguments));
  }

  /// Continues in a new header, whose parameters replace the leaves that the loop carries.
  ir::BlockId openLoop(int loop, Frame& frame) {
    ir::Function& fn = e_.b.fn;
    const ir::BlockId header = fn.addBlock();
    jumpToHeader(loop, header, frame.slots);
    forEachCarriedLeaf(loop, frame.slots, [&](ir::ValueId& leaf, const std::string& name) {
      leaf = fn.addParam(header, fn[leaf].type);
      fn[leaf].detail = std::make_shared<ir::Detail>(name);
    });
    const bool isOutermost = !outerLoops_.contains(graph_.loops()[loop].header);
    if (isForLoop(loop) && frame.top().type->isParallel && isOutermost) {
      fn.blocks[header].hints |= ir::ParallelLoop;
    } else if (!isForLoop(loop) && activation_.specialization == nullptr) {
      fn.blocks[header].hints |= ir::ShortLoop;
    }
    e_.b.block = header;
    return header;
  }

  /// For a loop over a grid: opens a loop for each axis but the last, and leaves one row to go.
  void openOuterLoops(int loop, Frame& frame) {
    const int block = graph_.loops()[loop].header;
    outerLoops_.erase(block);
    if (!isForLoop(loop) || frame.top().type->items.empty() || frame.top().is(Kind::Cursor)) {
      return;
    }
    const ir::Values extents = outerExtents(frame.top().item(0));
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const ir::BlockId header = openLoop(loop, frame);
      const ir::ValueId index = frame.top().leaf();
      const auto [inside, done] = e_.b.branch(e_.b.binary(ir::Op::SLt, index, extents[axis]));
      e_.b.block = done;
      finishLoop(block, frame);
      e_.b.block = inside;
      outerLoops_[block] = {header, index};
      frame.top() = makeIterator(e_, fixAxis(e_, frame.top().item(0), axis, index));
    }
  }

  /// Emits the loop from the block `start` on, and returns its header.
  ir::BlockId attemptLoop(int loop, ir::BlockId start, const Frame& entry, const Types& types) {
    Frame frame{.slots = mergePaths(e_, {{start, entry.slots}}, types),
                .assignedAt = entry.assignedAt};
    openOuterLoops(loop, frame);
    const ir::BlockId header = openLoop(loop, frame);
    walkBody(loop, std::move(frame));
    return header;
  }

  void walkUntilStable(int loop, Frame& entry) {
    const ir::BlockId before = e_.b.block;
    const int firstSerial = nextSerial_;
    const std::optional<TypingFailure> earlierFailure = failure_;
    const Types entryTypes = typesOf(entry.slots);
    // An inner loop starts from what it settled on last time, or nests would take exponential time.
    auto& [lastEntryTypes, types] = settled_[loop];
    if (!equal(lastEntryTypes, entryTypes)) {
      lastEntryTypes = types = entryTypes;
    }
    while (true) {
      const ir::BlockId start = e_.b.fn.addBlock();
      const ir::BlockId header = attemptLoop(loop, start, entry, types);
      std::vector<Edge> backEdges = takeEdges(graph_.loops()[loop].header);
      if (!widen(types, entry, backEdges)) {
        if (!backEdges.empty()) {
          Values slots = mergePaths(e_, pathsOf(std::move(backEdges)), types);
          guards_.anchor(loop, {.slots = slots, .assignedAt = entry.assignedAt});
          jumpToHeader(loop, header, slots);
        }
        e_.b.block = before;
        e_.b.jump(start);
        return;
      }
      std::erase_if(edges_, [&](const Edge& edge) { return edge.serial >= firstSerial; });
      failure_ = earlierFailure;
    }
  }

  Emitter& e_;
  Activation activation_;
  const Code& code_;
  const frontend::Flow& flow_;
  const ir::Graph& graph_;
  Value unbound_;
  std::size_t trailStart_;
  Guards guards_;
  /// By the header in the bytecode, the innermost loop that has been opened around it.
  std::map<int, OuterLoop> outerLoops_;
  std::vector<Edge> edges_;
  int nextSerial_ = 0;
  int offset_ = 0;
  /// The first error on a path that has not been abandoned.
  std::optional<TypingFailure> failure_;
  /// For each loop, its last entry types and the header types that they led to.
  std::map<int, std::pair<Types, Types>> settled_;
};

} // namespace

std::optional<Value> walk(Emitter& e, const Activation& activation, const Values& arguments,
                          const ResultRule& rule) {
  return Walker(e, activation).run(arguments, rule);
}

Value inlineFunction(Emitter& e, const Object& function, const CodePtr& code,
                     const Values& arguments) {
  if (++e.libraryDepth > kMaxLibraryDepth) {
    throw TypingFailure("this operation nests too deeply to compile", "use fewer items or axes");
  }
  const std::optional<Value> result = Walker(e, {function, code}).run(arguments, {});
  --e.libraryDepth;
  if (!result) {
    throw DeadEnd();
  }
  return *result;
}

} // namespace mulga::infer
