// Lets users' code define operations: the overloads of `mulga.extending`, and the members of their
// named tuples, enums and compiled classes. mulga/_lib/extensions.py finds the implementations.
#pragma once

#include "infer/calls.h"

namespace mulga::infer {

enum class Operation : std::uint8_t { Call, Method, Attribute };

struct ExtendedCall {
  Operation operation;
  /// What is called, or the name of the first argument's member.
  TypeRef target;
  CallTypes call;
  /// The bits of each argument that is a constant integer or bool.
  std::vector<std::optional<std::int64_t>> literals;
  bool isInLibrary;
};

/// What `==` compares, for a value of some type.
enum class Equality : std::uint8_t {
  /// It is for the compiler and its library to say.
  Usual,
  /// An instance of a compiled class is only equal to itself.
  Identity,
  /// Its class has an `__eq__` or a `__hash__`.
  UsersOwn,
};

struct ExtensionHooks {
  /// A quick test of whether `resolve` may have an answer.
  bool (*isExtended)(const Type& target, const Values& arguments);
  /// A library function that takes all the arguments by position, or null.
  Object (*resolve)(const ExtendedCall& call);
  Equality (*equalityOf)(const Type& type);
};
void setExtensionHooks(ExtensionHooks given);

// Each of these is empty if the operation is left to the compiler and its library.

std::optional<Value> tryExtendedCall(Emitter& e, const Object& target, const Arguments& arguments);
/// The receiver is the first argument.
std::optional<Value> tryExtendedMethod(Emitter& e, const std::string& name,
                                       const Arguments& arguments);
std::optional<Value> tryExtendedAttribute(Emitter& e, const Value& owner, const std::string& name);
/// For a function of the `operator` module, ahead of the rules for tuples and numbers. So it only
/// looks further if an operand has a class of its own.
std::optional<Value> tryClassOperator(Emitter& e, std::string_view name, const Values& operands);

Equality equalityOf(const Type& type);

/// The same number, but not as a member of an `IntEnum`.
Value withoutEnum(Value value);

/// Empty if the name is not that of an intrinsic for users' classes.
std::optional<Value> callClassIntrinsic(Emitter& e, const std::string& name,
                                        const Values& arguments);

} // namespace mulga::infer
