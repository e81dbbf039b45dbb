// `with objmode(...)`. The block is never walked: mulga/_object_blocks.py makes a Python function
// of it, which one `interpret` instruction calls.
#pragma once

#include "infer/calls.h"
#include "infer/frame.h"

namespace mulga::infer {

/// The detail of an `interpret`, whose operands and results are the leaves of these two tuples.
struct BlockSite : ir::Detail {
  TypeRef inputs;
  TypeRef outputs;
  std::vector<std::string> outputNames;
  /// Takes the tuple of inputs, and returns that of outputs.
  Object function;
};

/// Whether it is `objmode`, or what calling that gives.
bool isObjectMode(const Value& value);
Value declareOutputs(Emitter& e, const Value& context, const Arguments& arguments);

/// Runs the block of the `with` statement whose context is on the stack, and returns the block of
/// bytecode that leaves the statement. Throws `DeadEnd` if there is none.
int interpretBlock(Emitter& e, const Activation& activation, Frame& frame, int offset);

} // namespace mulga::infer
