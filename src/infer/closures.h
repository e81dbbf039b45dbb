// Inner functions and lambdas. A call of one is inlined while it is typed, so that constants flow
// into it, unless it is recursive or a generator. Then it is specialised as an undecorated function
// is, with the closure as one more argument.
#pragma once

#include "infer/calls.h"
#include "infer/frame.h"

namespace mulga::infer {

/// The items of a `Kind::Closure`.
enum ClosurePart : std::uint8_t {
  /// The function whose globals it sees.
  kHome,
  kDefaults,
  /// Each name, then its value.
  kKeywordDefaults,
  /// One for each free variable: see captures.h.
  kCaptures,
};

/// A function that has no parts yet.
Value makeFunction(Emitter& e, const Activation& activation, const Value& code);
Value setFunctionPart(Emitter& e, const Activation& activation, const Value& function,
                      frontend::FunctionPart part, const Value& items);

Value callClosure(Emitter& e, const Value& closure, const Arguments& arguments);

/// How the specialisation's code is to be walked. A closure among the arguments' last is replaced
/// by its captures.
Activation activate(Emitter& e, const Object& function, Specialization& specialization,
                    Values& arguments);

} // namespace mulga::infer
