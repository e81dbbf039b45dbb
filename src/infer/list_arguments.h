// The form in which a list reaches the library: as itself, as a tuple, or as an array.
#pragma once

#include "infer/calls.h"

namespace mulga::infer {

/// For a call of the library's function with this name.
void prepareForFunction(Emitter& e, const std::string& name, Values& arguments);
/// For a call of a method, whose receiver is the first argument.
void prepareForMethod(Emitter& e, const std::string& name, Values& arguments);

/// What NumPy is given for a value that may be or hold lists: tuples for displays, else arrays.
Value asArrayLike(Emitter& e, const Value& value);
/// For making records, of which a tuple is one and a list holds several. Each of the outer displays
/// becomes a pair of the class `list` and a tuple of its items.
Value withListsMarked(Emitter& e, const Value& value);
/// The index of an array, with an array for each list.
Value asArrayIndex(Emitter& e, const Value& index);

} // namespace mulga::infer
