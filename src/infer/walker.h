// Walks a function's bytecode with typed values in place of real ones, emitting IR as it goes.
#pragma once

#include "infer/frame.h"

namespace mulga::infer {

struct ResultRule {
  /// Each returned value is converted to this type, if it is set.
  TypeRef declared;
  /// The result is at least as general as this type, if it is set.
  TypeRef atLeast;
};

/// Leaves the builder in the block that has the result. Empty if no path returns.
std::optional<Value> walk(Emitter& e, const Activation& activation, const Values& arguments,
                          const ResultRule& rule);

/// Walks a library function in the middle of its caller. Throws `DeadEnd` if no path returns.
Value inlineFunction(Emitter& e, const Object& function, const CodePtr& code,
                     const Values& arguments);

} // namespace mulga::infer
