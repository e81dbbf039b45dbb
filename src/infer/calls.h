// Calls: of compiled functions, which become IR calls, and of the library, which is inlined.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// The last of the values belong to the keywords.
struct Arguments {
  Values values;
  std::vector<std::string> keywords;
};

Value call(Emitter& e, const Value& callee, Arguments arguments);

/// One value for each parameter. `defaultOf` takes a parameter's position.
Values bindArguments(const Code& code, const Arguments& arguments,
                     const std::function<std::optional<Value>(int)>& defaultOf);
/// Specialises the function for these values of its parameters, and calls it.
Value callBound(Emitter& e, const Object& function, JitFunction& jitted, const Values& bound);

/// Converts the arguments to the specialisation's types.
Value callSpecialization(Emitter& e, const Specialization& callee, const Values& arguments);

Value callLibrary(Emitter& e, const Object& function, const Arguments& arguments);

/// Inlines a function of the library's arithmetic module.
Value callArithmetic(Emitter& e, std::string_view name, const Values& operands);

/// Uses the library's overload of a function of the `operator` module, if there is one.
std::optional<Value> tryOperatorOverload(Emitter& e, std::string_view name, const Values& operands);

} // namespace mulga::infer
