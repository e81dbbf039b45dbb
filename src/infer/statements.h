// The instructions of `with`, `match` and `import`, and of calls that unpack their arguments.
#pragma once

#include "infer/calls.h"
#include "infer/frame.h"

namespace mulga::infer {

/// Calls a function of mulga/_host.py while compiling.
Constant askHost(Emitter& e, const std::string& name, const std::vector<Constant>& arguments);

/// Whether it is a context, or the method of one, that does nothing at run time.
bool isIdleContext(const Value& value);
/// Refuses what a `with` statement cannot take.
void checkContext(Emitter& e, const Value& context);
Value contextMethod(Emitter& e, const Value& context, std::string_view name);
Value exitContext(Emitter& e, const Value& method, const Value& exception);

/// `operands` are the level and the names after `from`.
Value importModule(Emitter& e, const Object& function, const std::string& name,
                   const Values& operands);

Value isSequencePattern(Emitter& e, const Value& subject);
/// `operands` are the subject, the class and the names of the keywords. See `Opcode::MatchClass`.
Value matchClass(Emitter& e, const Values& operands, int positions);

/// Adds the keywords of a call that unpacks its arguments. See `Opcode::CallStar`.
void addKeywords(Emitter& e, const Value& keywords, Arguments& arguments);

} // namespace mulga::infer
