// The interpreter's state at one point of a function, and the instructions that only change it.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// One run through a function's bytecode.
struct Activation {
  Object function;
  CodePtr code;
  /// Null for inlined library code.
  Specialization* specialization = nullptr;
  /// Before Python 3.12 one has its own code, and its free variables follow its argument.
  bool isComprehension = false;
};

struct Frame {
  /// The variables, then the stack.
  Values slots;
  /// For each variable, the offset of an instruction that gave it its type.
  std::vector<int> assignedAt;

  void push(Value value) { slots.push_back(std::move(value)); }
  Value pop();
  /// In the order that they were pushed.
  Values pop(int count);
  /// Counting from 1.
  Value& top(int depth = 1) { return *(slots.end() - depth); }
};

Frame makeFrame(Emitter& e, const Activation& activation, const Values& arguments);

/// Executes an instruction that neither jumps nor returns.
void execute(Emitter& e, const Activation& activation, Frame& frame,
             const frontend::Instruction& instruction);

} // namespace mulga::infer
