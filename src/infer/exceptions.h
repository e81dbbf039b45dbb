// Raising and catching. An exception that is written out is a bundle of its arguments, of
// `Kind::Exception`. One that has been caught is `Kind::Caught`, which only the host can look into.
#pragma once

#include "infer/calls.h"
#include "infer/frame.h"
#include "infer/sites.h"

namespace mulga::infer {

/// The `text` of a `Kind::Caught` that stands for `type(e)`, and for the name of that.
constexpr std::string_view kClassOfCaught = "class";
constexpr std::string_view kNameOfCaught = "name";

/// The site of a `raise` statement.
struct RaiseSite : ValueSite {
  /// It adds no line to the traceback.
  bool isReraise = false;
  /// The type is a pair of the exception and its cause.
  bool hasCause = false;
};

/// Executes `raise` with that many operands.
[[noreturn]] void raiseStatement(Emitter& e, Frame& frame, int operands);
[[noreturn]] void reraise(Emitter& e, const Value& exception);

/// Starts a landing. `firstValue` is the first that was emitted in its region.
Value catchError(Emitter& e, const Frame& frame, ir::ValueId firstValue);
/// Whether the exception is an instance of the class, or of one in the tuple.
ir::ValueId isInstance(Emitter& e, const Value& exception, const Value& classes);
/// The exception, on the path where it is one.
Value asInstance(const Value& exception, const Value& classes);

/// The type that holds two exceptions of different types, or null for other types.
TypeRef joinExceptions(const Type& a, const Type& b);
/// Converts an exception of either kind.
Value toCaught(Emitter& e, const Value& exception, const TypeRef& target);
/// `type(e)`.
Value classOfCaught(const Value& caught);

// These are empty unless an exception is involved.
std::optional<Value> exceptionAttribute(Emitter& e, const Value& owner, const std::string& name);
std::optional<Value> callOnException(Emitter& e, const Object& function,
                                     const Arguments& arguments);
std::optional<ir::ValueId> isSameException(Emitter& e, const Value& left, const Value& right);

} // namespace mulga::infer
