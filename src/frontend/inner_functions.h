// The parts that an inner function is made of, which CPython pushes ahead of its code.
#pragma once

#include "frontend/bytecode.h"

namespace mulga::frontend {

/// The bits of CPython's MAKE_FUNCTION and SET_FUNCTION_ATTRIBUTE.
enum FunctionFlag : std::uint8_t {
  HasDefaults = 1,
  HasKeywordDefaults = 2,
  HasAnnotations = 4,
  HasCaptures = 8,
  /// From Python 3.14 on, annotations are a function.
  HasAnnotator = 16,
};

/// The instruction that built the last dict, which is that of the keyword defaults if there are
/// any.
struct LastDict {
  int offset = 0;
  int count = 0;
  bool hasConstantKeys = false;
};

/// `code` ends by loading a function's code. Rewrites the instructions that push its other parts,
/// so that each is a tuple, and returns those parts from the top down.
std::vector<FunctionPart> rewriteFunctionParts(std::vector<Instruction>& code, int flags,
                                               const LastDict& dict);

} // namespace mulga::frontend
