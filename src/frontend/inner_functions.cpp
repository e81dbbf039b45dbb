#include "frontend/inner_functions.h"

#include <optional>
#include <span>
#include <utility>

namespace mulga::frontend {
namespace {

using enum Opcode;
using Code = std::span<Instruction>;

/// By how much the stack grows. Empty for what is no part of a simple expression.
std::optional<int> stackGrowth(const Instruction& instruction) {
  switch (instruction.opcode) {
  case Nop:
  case LoadAttribute:
  case Unary: return 0;
  case PushNull:
  case LoadConstant:
  case LoadInteger:
  case LoadGlobal:
  case LoadVariable:
  case PeekVariable: return 1;
  case Binary:
  case LoadItem: return -1;
  case BuildSlice:
  case BuildTuple:
  case BuildList: return 1 - instruction.arg;
  case Call: return -1 - instruction.arg;
  default: return std::nullopt;
  }
}

/// The end of the code that pushes its last item. Empty unless that is a simple expression.
Code lastExpression(Code code) {
  int pushed = 0;
  for (std::size_t count = 1; count <= code.size(); ++count) {
    const auto growth = stackGrowth(code[code.size() - count]);
    if (!growth) {
      break;
    }
    if (pushed += * growth; pushed == 1) {
      return code.last(count);
    }
  }
  return {};
}

Code withoutLastExpression(Code code) {
  return code.first(code.size() - lastExpression(code).size());
}

/// From 3.13 on, the variables to capture are loaded as if they were read.
void peekAtCaptures(Code captures) {
  for (Instruction& instruction : captures) {
    instruction.opcode = instruction.opcode == LoadVariable ? PeekVariable : instruction.opcode;
  }
}

/// They mean nothing to compiled code, and may be what it cannot evaluate, such as `list[int]`.
void dropAnnotations(Code annotations) {
  for (Instruction& instruction : annotations) {
    instruction.opcode = &instruction == &annotations.back() ? LoadNone : Nop;
  }
}

void buildTupleInPlaceOf(Code code, const LastDict& dict) {
  Opcode opcode = BuildTuple;
  for (Instruction& instruction : code) {
    if (instruction.offset == dict.offset) {
      instruction.opcode = std::exchange(opcode, Nop);
      instruction.arg = dict.hasConstantKeys ? dict.count + 1 : 2 * dict.count;
    }
  }
}

} // namespace

std::vector<FunctionPart> rewriteFunctionParts(std::vector<Instruction>& code, int flags,
                                               const LastDict& dict) {
  std::vector<FunctionPart> parts;
  Code rest = withoutLastExpression(code);
  if ((flags & HasCaptures) != 0) {
    peekAtCaptures(lastExpression(rest));
    rest = withoutLastExpression(rest);
    parts.push_back(FunctionPart::Captures);
  }
  if ((flags & HasAnnotations) != 0) {
    dropAnnotations(lastExpression(rest));
  }
  if ((flags & (HasAnnotations | HasAnnotator)) != 0) {
    parts.push_back(FunctionPart::Annotations);
  }
  if ((flags & HasKeywordDefaults) != 0) {
    buildTupleInPlaceOf(rest, dict);
    parts.push_back(dict.hasConstantKeys ? FunctionPart::KeywordValues
                                         : FunctionPart::KeywordPairs);
  }
  if ((flags & HasDefaults) != 0) {
    parts.push_back(FunctionPart::Defaults);
  }
  return parts;
}

} // namespace mulga::frontend
