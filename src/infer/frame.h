// The interpreter's state at one point of a function, and the instructions that only change it.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

struct PendingYield;

/// One run through a function's bytecode.
struct Activation {
  Object function;
  CodePtr code;
  /// Null for inlined library code.
  Specialization* specialization = nullptr;
  /// It is that of a closure, whose captures follow its arguments.
  bool isInner = false;
  /// It has no IR function of its own, and `caller` is where it is called.
  bool isInlined = false;
  ir::LocationPtr caller;
  /// Where a generator lists its yields.
  std::vector<PendingYield>* yields = nullptr;
  /// How much of the emitter's trail names this run.
  std::ptrdiff_t trailLength = 0;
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
