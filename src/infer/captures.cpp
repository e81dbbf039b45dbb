#include "infer/captures.h"

#include "infer/calls.h"
#include "infer/cells.h"
#include "infer/closures.h"
#include "infer/convert.h"
#include "infer/coroutines.h"
#include "infer/iteration.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using frontend::Instruction;
using frontend::Opcode;

// What earlier rounds have found out

enum class Need : std::uint8_t { Sharing, State };

/// Null in the kernel of a sweep, which cannot be typed again.
std::shared_ptr<Origin> noteOf(Emitter& e, const Activation& activation, int variable, Need need) {
  if (e.origins == nullptr) {
    return nullptr;
  }
  Trail trail(e.trail.begin(), e.trail.begin() + activation.trailLength);
  // No offset in the bytecode is negative.
  trail.insert(trail.end(), {-1 - variable, static_cast<std::intptr_t>(need)});
  return e.origins->at(trail);
}

bool isNoted(Emitter& e, const Activation& activation, int variable, Need need) {
  const auto note = noteOf(e, activation, variable, need);
  return note && note->isInMemory;
}

/// Returns only if it is no use to type the function again.
void retypeWith(Emitter& e, const Activation& activation, int variable, Need need) {
  const auto note = noteOf(e, activation, variable, need);
  if (note && !std::exchange(note->isInMemory, true)) {
    throw Retype(e.origins);
  }
}

[[noreturn]] void requireSharing(Emitter& e, const Activation& activation, int variable) {
  const std::string& name = activation.code->variables[variable];
  if (variable >= activation.code->firstFreeVariable) {
    throw TypingFailure("cannot assign to '" + name +
                            "': closure variables are frozen when compiling",
                        "return the new value instead");
  }
  retypeWith(e, activation, variable, Need::Sharing);
  throw TypingFailure("'" + name + "' cannot change here while an inner function uses it",
                      "pass it as an argument");
}

// Shared variables

enum CellSlot : std::uint8_t { kIsBound, kContent };

Types layoutOf(const Value& shared) {
  return {scalarType(Scalar::Bool, Mark::Weak), shared.type->items[0]->items[0]};
}

void storeShared(Emitter& e, const Value& shared, const std::string& name, const Value& value) {
  const Types layout = layoutOf(shared);
  if (!value.is(Kind::Unbound)) {
    try {
      requireRoom(*shared.type->items[0], generalize(value.type, Mark::Weak));
    } catch (const TypingFailure&) {
      const bool isFirst = layout[kContent]->is(Kind::Unbound);
      throw TypingFailure(
          "'" + name + "' changes while an inner function uses it, so it cannot be " +
              (isFirst ? "" : "both " + nameOf(*layout[kContent]) + " and ") + nameOf(*value.type),
          "give it one type from the start, or use two variables");
    }
    storeCell(e, shared, layout, kContent, convert(e, value, layout[kContent]));
  }
  storeCell(e, shared, layout, kIsBound, e.boolean(!value.is(Kind::Unbound)));
}

// Closures that hold a copy

/// Finds the copies that closures have of one variable. It goes by the name, so it may also find
/// those of another scope or call, which only costs a cell.
class Copies {
public:
  Copies(Emitter& e, const Activation& activation, int variable)
      : e_(e), home_(activation.function), name_(activation.code->variables[variable]) {}

  [[nodiscard]] bool areIn(const Type& type) const {
    if (type.is(Kind::Coroutine) && areIn(generatorArguments(type))) {
      return true;
    }
    const auto position = positionIn(type);
    return (position && !type.items[kCaptures]->items[*position]->is(Kind::Shared)) ||
           areIn(type.items);
  }

  [[nodiscard]] bool areIn(const Types& types) const {
    return std::ranges::any_of(types, [&](const TypeRef& type) { return areIn(*type); });
  }

  /// Gives the variable's first value to the closures that were made ahead of it. Empty if some
  /// copy has a value already, or lies in memory.
  [[nodiscard]] std::optional<Value> fill(const Value& holder, const Value& first) const {
    if (!areIn(*holder.type)) {
      return holder;
    }
    if (!holder.is(Kind::Closure) && !holder.is(Kind::Tuple)) {
      return std::nullopt;
    }
    Values items = holder.items();
    for (Value& item : items) {
      const auto filled = fill(item, first);
      if (!filled) {
        return std::nullopt;
      }
      item = *filled;
    }
    if (const auto position = positionIn(*holder.type)) {
      Values captures = items[kCaptures].items();
      if (!captures[*position].is(Kind::Unbound)) {
        return std::nullopt;
      }
      captures[*position] = first;
      items[kCaptures] = tupleOf(captures);
    }
    return compose(*holder.type, items);
  }

private:
  /// Where the variable is among the captures, if the type is a closure that has it.
  [[nodiscard]] std::optional<std::size_t> positionIn(const Type& type) const {
    if (!type.is(Kind::Closure) || type.items[kHome]->object->identity != home_->identity) {
      return std::nullopt;
    }
    const CodePtr code = e_.host.codeOf(type.object);
    const auto first = code->variables.begin() + code->firstFreeVariable;
    const auto found = std::find(first, code->variables.end(), name_);
    return found != code->variables.end() ? std::optional(found - first) : std::nullopt;
  }

  Emitter& e_;
  const Object& home_;
  const std::string& name_;
};

/// A function that is used ahead of its definition, or by itself, needs no cell. Returns false if
/// that is not all that the assignment does to closures.
bool completeClosures(const Copies& copies, Frame& frame, int variable, Value& value) {
  if (copies.areIn(*value.type)) {
    const Value itself{makeType({.kind = Kind::Enclosing, .object = value.type->object}), {}};
    const auto tied = value.is(Kind::Closure) ? copies.fill(value, itself) : std::nullopt;
    if (!tied) {
      return false;
    }
    value = *tied;
  }
  for (int slot = 0; slot < std::ssize(frame.slots); ++slot) {
    if (slot == variable) {
      continue;
    }
    const auto filled = copies.fill(frame.slots[slot], value);
    if (!filled || (filled->type != frame.slots[slot].type && isSinglePass(*value.type))) {
      return false;
    }
    frame.slots[slot] = *filled;
  }
  return true;
}

// Reading bytecode

bool anyInstruction(const Code& code, const auto& matches) {
  for (const int block : code.flow.graph().order()) {
    for (int i = code.flow.block(block).begin; i < code.flow.block(block).end; ++i) {
      if (matches(code.flow.instruction(i), i)) {
        return true;
      }
    }
  }
  return false;
}

bool changes(const Instruction& instruction, int variable) {
  return instruction.arg == variable && (instruction.opcode == Opcode::StoreVariable ||
                                         instruction.opcode == Opcode::DeleteVariable);
}

/// Whether the code, or a function inside it, assigns its free variable of this name.
bool assignsFreeVariable(Host& host, const Code& code, const std::string& name) {
  const auto& names = code.variables;
  const auto found = std::find(names.begin() + code.firstFreeVariable, names.end(), name);
  if (found == names.end()) {
    return false;
  }
  return anyInstruction(code, [&](const Instruction& instruction, int index) {
    if (instruction.opcode != Opcode::MakeFunction) {
      return changes(instruction, static_cast<int>(found - names.begin()));
    }
    const Constant inner = host.constantOf(code, code.flow.instruction(index - 1).arg);
    return assignsFreeVariable(host, *host.codeOf(inner.type->object), name);
  });
}

// Iterators

Value withState(Emitter& e, const Value& value) {
  if (!isSinglePass(*value.type) || value.type->text == "numpy.flatiter") {
    return value;
  }
  if (!value.is(Kind::Tuple)) {
    return statefulIterator(e, value);
  }
  Values items = value.items();
  for (Value& item : items) {
    item = withState(e, item);
  }
  return compose(*value.type, items);
}

} // namespace

void bindCaptured(Emitter& e, const Activation& activation, Frame& frame, int variable,
                  bool keepsValue) {
  if (!isNoted(e, activation, variable, Need::Sharing)) {
    return;
  }
  Value shared{makeType(Kind::Shared, {listTypeOf(e.origins->at(e.trail))}), {}};
  shared.leaves = newCell(e, layoutOf(shared)).leaves;
  // Lets a later pass say which variable it means.
  const ir::ValueId address = e.b.convert(ir::Op::Data, shared.leaf(), ir::Type::Ptr);
  e.b.fn[address].detail = std::make_shared<ir::Detail>(activation.code->variables[variable]);
  if (keepsValue && !frame.slots[variable].is(Kind::Unbound)) {
    storeShared(e, shared, activation.code->variables[variable],
                withState(e, frame.slots[variable]));
  }
  frame.slots[variable] = std::move(shared);
}

void assignCaptured(Emitter& e, const Activation& activation, Frame& frame, int variable,
                    const Value& value) {
  if (frame.slots[variable].is(Kind::Shared)) {
    storeShared(e, frame.slots[variable], activation.code->variables[variable],
                withState(e, value));
    return;
  }
  const Copies copies(e, activation, variable);
  // A list that came from the caller outlives the variable that holds it here.
  const Specialization* specialization = activation.specialization;
  const bool hasLeft = specialization != nullptr && copies.areIn(specialization->arguments);
  Value stored = value;
  if (hasLeft || !completeClosures(copies, frame, variable, stored)) {
    requireSharing(e, activation, variable);
  }
  frame.slots[variable] = std::move(stored);
}

Value loadShared(Emitter& e, const Activation& activation, const Value& shared, int variable) {
  const Types layout = layoutOf(shared);
  const bool hasType = !layout[kContent]->is(Kind::Unbound);
  const auto [className, message] = unboundError(*activation.code, variable);
  if (!hasType) {
    e.raise(className, message);
  }
  e.check(loadCell(e, shared, layout, kIsBound).leaf(), className, message);
  return loadCell(e, shared, layout, kContent);
}

std::pair<const char*, std::string> unboundError(const Code& code, int variable) {
  const std::string rest =
      " variable '" + code.variables[variable] + "' where it is not associated with a value";
  if (variable >= code.firstFreeVariable) {
    return {"NameError", "cannot access free" + rest + " in enclosing scope"};
  }
  return {"UnboundLocalError", "cannot access local" + rest};
}

void checkCaptures(Emitter& e, const Activation& activation, const Value& closure) {
  const CodePtr inner = e.host.codeOf(closure.type->object);
  const auto& names = activation.code->variables;
  auto name = inner->variables.begin() + inner->firstFreeVariable;
  for (const TypeRef& captured : closure.type->items[kCaptures]->items) {
    const auto variable = static_cast<int>(std::ranges::find(names, *name) - names.begin());
    if (!captured->is(Kind::Shared) && assignsFreeVariable(e.host, *inner, *name)) {
      requireSharing(e, activation, variable);
    }
    if (isSinglePass(*captured) || captured->is(Kind::Consumed)) {
      requireState(e, activation, variable);
    }
    ++name;
  }
}

void checkYielded(Emitter& e, const Activation& activation, const Type& yielded) {
  const Code& code = *activation.code;
  for (int variable = 0; variable < code.firstFreeVariable; ++variable) {
    const auto changesIt = [&](const Instruction& each, int) { return changes(each, variable); };
    if (Copies(e, activation, variable).areIn(yielded) && anyInstruction(code, changesIt)) {
      requireSharing(e, activation, variable);
    }
  }
}

Value withNeededState(Emitter& e, const Activation& activation, int variable, const Value& value) {
  const bool needsState = activation.specialization != nullptr && isSinglePass(*value.type) &&
                          isNoted(e, activation, variable, Need::State);
  return needsState ? withState(e, value) : value;
}

void requireState(Emitter& e, const Activation& activation, int variable) {
  retypeWith(e, activation, variable, Need::State);
  throw TypingFailure("the iterator in '" + activation.code->variables[variable] +
                          "' may already have been used",
                      "pass it through iter(), or make it again for each loop");
}

Value statefulIterator(Emitter& e, const Value& iterable) {
  if (Value content = unwrap(e, iterable); isGenerator(*content.type)) {
    return content;
  }
  return callIteratorFunction(e, "generate", {asIterable(e, iterable)});
}

} // namespace mulga::infer
