// Generators. One is typed as a plain function, its *body*, in which each yield is a marked call.
// From that come the functions that run it over a cell, its *state* (see splitting.h). The function
// that is specialised only makes the state, and returns it as a `Kind::Coroutine`.
//
// Where a generator is made and used up in one function, its body takes the place of both, and
// there is no state: see grafting.h.
#pragma once

#include "infer/walker.h"

namespace mulga::infer {

/// The items of a `Kind::Coroutine`, which have no leaves in it. Each is `Unbound` if the generator
/// never does that.
enum CoroutinePart : std::uint8_t { kYielded, kReturned };

/// Takes a state, and gives whether there is an item, then the item or zeros.
struct ResumeFunction : ir::Function {
  /// What makes the states.
  const ir::Function* start = nullptr;
  /// Null while the generator is being typed, and if it is recursive.
  std::shared_ptr<const ir::Function> body;
  bool isBeingTyped = false;
  bool isRecursive = false;
};

/// The `object` of a `Kind::Coroutine`.
struct Coroutine : HostObject {
  std::shared_ptr<ResumeFunction> resume = std::make_shared<ResumeFunction>();
  /// Takes a state that has just run out, and gives what the generator returned.
  std::shared_ptr<ir::Function> outcome = std::make_shared<ir::Function>();
  /// Ends a generator.
  std::shared_ptr<ir::Function> close = std::make_shared<ir::Function>();
  Types arguments;
  /// It stands for one of Python's iterators, which would go on after an exception.
  bool isLibrary = false;
  /// For a generator expression that has an item of one type for each of a tuple's.
  std::optional<int> length;
};

/// A yield whose value is still to be converted, at the end of its block.
struct PendingYield {
  ir::BlockId block;
  ir::BlockId next;
  Value value;
  ir::LocationPtr location;
};

bool isGenerator(const Code& code);
/// A `Kind::Coroutine`, or a choice of several.
bool isGenerator(const Type& type);
/// What such a value yields, or null if its generators disagree.
TypeRef yieldedBy(const Type& generator);
const Types& generatorArguments(const Type& generator);
/// Whether the instruction is a yield in a body. Its operands are the item.
bool isYield(const ir::Instr& instr);

/// Types a generator function once, in place of the plain function that `e` has just begun.
void inferGenerator(Emitter& e, const Object& function, Specialization& specialization,
                    const TypeRef& declaredItem);
void emitYield(Emitter& e, const Activation& activation, const frontend::Instruction& yield,
               const Value& value);
/// The value of `yield from`, which has used up the iterable.
Value delegateResult(Emitter& e, const Value& iterable);

/// Calls a function of the library's module of iterators.
Value callIteratorFunction(Emitter& e, const std::string& name, const Values& arguments);
std::optional<Value> callGeneratorIntrinsic(Emitter& e, const std::string& name,
                                            const Values& arguments);

} // namespace mulga::infer
