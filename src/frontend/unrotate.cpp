#include "frontend/unrotate.h"

#include "ir/graph.h"

#include <optional>
#include <ranges>
#include <set>

namespace mulga::frontend {
namespace {

using enum Opcode;

/// Longer tests stay as they are, which is just as right.
constexpr int kLongestTest = 200;

struct StackUse {
  int pops;
  int pushes;
};

/// Empty for an instruction that is no part of a simple test or `return`.
std::optional<StackUse> stackUseOf(const Instruction& instruction) {
  switch (instruction.opcode) {
  case PushNull:
  case LoadConstant:
  case LoadInteger:
  case LoadNone:
  case LoadGlobal:
  case LoadVariable: return StackUse{0, 1};
  case LoadAttribute:
  case Unary:
  case Not:
  case ToBool: return StackUse{1, 1};
  case Binary:
  case Is:
  case Contains:
  case LoadItem: return StackUse{2, 1};
  case BuildSlice:
  case BuildTuple: return StackUse{instruction.arg, 1};
  case Call: return StackUse{instruction.arg + 2, 1};
  case Copy: return StackUse{instruction.arg, instruction.arg + 1};
  case Swap: return StackUse{instruction.arg, instruction.arg};
  case Pop:
  case Return: return StackUse{1, 0};
  default: return std::nullopt;
  }
}

bool isConditional(const Instruction& instruction) {
  return instruction.opcode == JumpIfTrue || instruction.opcode == JumpIfFalse;
}

/// Shows that two places do the same from there on, without touching what is already on the stack.
class Comparison {
public:
  explicit Comparison(const std::vector<Instruction>& code) : code_(code) {}

  bool agree(int first, int second, int depth = 0) {
    first = skipJumps(first);
    second = skipJumps(second);
    if (first == second || !assumed_.emplace(first, second).second) {
      return true;
    }
    const Instruction& a = code_[first];
    const Instruction& b = code_[second];
    if (std::ssize(assumed_) > kLongestTest) {
      return false;
    }
    if (isConditional(a) && isConditional(b)) {
      return depth > 0 && agree(successor(first, true), successor(second, true), depth - 1) &&
             agree(successor(first, false), successor(second, false), depth - 1);
    }
    if (a.opcode != b.opcode || a.arg != b.arg || a.handler != b.handler) {
      return false;
    }
    const auto use = stackUseOf(a);
    return use && use->pops <= depth &&
           (a.opcode == Return || agree(first + 1, second + 1, depth - use->pops + use->pushes));
  }

private:
  [[nodiscard]] int skipJumps(int index) const {
    for (int hops = 0;
         hops < kLongestTest && (code_[index].opcode == Nop || code_[index].opcode == Jump);
         ++hops) {
      index = code_[index].opcode == Jump ? code_[index].arg : index + 1;
    }
    return index;
  }

  [[nodiscard]] int successor(int index, bool outcome) const {
    return (code_[index].opcode == JumpIfTrue) == outcome ? code_[index].arg : index + 1;
  }

  const std::vector<Instruction>& code_;
  std::set<std::pair<int, int>> assumed_;
};

/// The nearest earlier instruction that computes something, or -1.
int previousStep(const std::vector<Instruction>& code, int index) {
  do {
    --index;
  } while (index >= 0 &&
           (code[index].opcode == Nop || code[index].opcode == Jump || isConditional(code[index])));
  return index;
}

ir::Graph graphOf(const std::vector<Instruction>& code) {
  std::vector<std::vector<int>> successors(code.size());
  for (int index = 0; index < std::ssize(code); ++index) {
    if (fallsThrough(code[index].opcode)) {
      successors[index].push_back(index + 1);
    }
    if (isJump(code[index].opcode)) {
      successors[index].push_back(code[index].arg);
    }
    if (code[index].handler.target >= 0) {
      successors[index].push_back(code[index].handler.target);
    }
  }
  return ir::Graph(successors);
}

void unrotate(std::vector<Instruction>& code, const ir::Graph& graph, int backJump) {
  const int body = code[backJump].arg;
  std::vector<std::pair<int, int>> candidates;
  for (int top = previousStep(code, body), bottom = previousStep(code, backJump);
       top >= 0 && bottom >= body && std::ssize(candidates) < kLongestTest &&
       stackUseOf(code[top]) && code[top].opcode == code[bottom].opcode &&
       code[top].arg == code[bottom].arg;
       top = previousStep(code, top), bottom = previousStep(code, bottom)) {
    candidates.emplace_back(top, bottom);
  }
  for (const auto& [top, bottom] : std::views::reverse(candidates)) {
    // A jump to a part of the test that can be skipped would give the loop a second entry.
    if (graph.isReachable(top) && graph.dominates(top, bottom) &&
        Comparison(code).agree(top, bottom)) {
      code[bottom].opcode = Jump;
      code[bottom].arg = top;
      return;
    }
  }
}

} // namespace

void unrotateLoops(std::vector<Instruction>& code) {
  // Made on first need. New edges only go back to dominators, so what it says of those stays true.
  std::optional<ir::Graph> graph;
  for (int index = 0; index < std::ssize(code); ++index) {
    if (isJump(code[index].opcode) && code[index].arg <= index &&
        code[code[index].arg].opcode != ForIterator) {
      if (!graph) {
        graph = graphOf(code);
      }
      unrotate(code, *graph, index);
    }
  }
}

} // namespace mulga::frontend
