// The variables that inner functions capture, and those that hold iterators.
//
// A closure holds a copy of each variable that it captures, which costs nothing. That is right
// unless the variable changes while the closure exists. So an assignment looks for such a closure
// in the types of its frame. If there is one, or if an inner function assigns the variable, that is
// noted in an origin (see origins.h), and the function is typed again with the variable *shared*:
// in a cell, which the frame and the closures point to. A shared variable has one type, which it
// gets as a list does: the one item of its `Kind::Shared` is typed as a list of its values.
//
// Likewise `zip` and its kin are values without state, which is right if each is read once. When a
// variable is read again, the function is typed anew, and stores a generator over the iterator.
#pragma once

#include "infer/frame.h"

namespace mulga::infer {

/// Makes a cell, if the variable is shared. An argument moves into it.
void bindCaptured(Emitter& e, const Activation& activation, Frame& frame, int variable,
                  bool keepsValue);
/// Assigns to a captured variable, or with `Unbound` deletes it.
void assignCaptured(Emitter& e, const Activation& activation, Frame& frame, int variable,
                    const Value& value);
Value loadShared(Emitter& e, const Activation& activation, const Value& shared, int variable);
/// The class and the message of the error for reading a variable that has no value.
std::pair<const char*, std::string> unboundError(const Code& code, int variable);

/// Throws `Retype` unless the new closure's copies of its captures will do.
void checkCaptures(Emitter& e, const Activation& activation, const Value& closure);
/// The same for the closures in a value that is yielded, which the frame may lose sight of.
void checkYielded(Emitter& e, const Activation& activation, const Type& yielded);

/// The value to store in the variable, whose iterators have state if they need it.
Value withNeededState(Emitter& e, const Activation& activation, int variable, const Value& value);
/// Throws `Retype`, or `TypingFailure` if the variable's iterator cannot be given state.
[[noreturn]] void requireState(Emitter& e, const Activation& activation, int variable);
/// An iterator that remembers its position, in any number of variables and functions.
Value statefulIterator(Emitter& e, const Value& iterable);

} // namespace mulga::infer
