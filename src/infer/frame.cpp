#include "infer/frame.h"

#include "infer/attributes.h"
#include "infer/calls.h"
#include "infer/captures.h"
#include "infer/closures.h"
#include "infer/containers.h"
#include "infer/convert.h"
#include "infer/coroutines.h"
#include "infer/exceptions.h"
#include "infer/indexing.h"
#include "infer/iteration.h"
#include "infer/lists.h"
#include "infer/operators.h"
#include "infer/promotion.h"
#include "infer/reshape_in_place.h"
#include "infer/statements.h"
#include "infer/tables.h"
#include "infer/texts.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using frontend::Opcode;
using frontend::Operator;

Value emptyValue(Kind kind) {
  return {makeType(kind), {}};
}

bool isFlatIterator(const Value& value) {
  return value.is(Kind::Grid) && value.type->text == "numpy.flatiter";
}

class Step {
public:
  Step(Emitter& e, const Activation& activation, Frame& frame, int offset)
      : e_(e), activation_(activation), code_(*activation.code), frame_(frame), offset_(offset) {}

  void run(const frontend::Instruction& instruction) {
    const int arg = instruction.arg;
    const bool isCaptured = instruction.text == "captured";
    switch (instruction.opcode) {
    case Opcode::Nop: return;
    case Opcode::Pop: frame_.pop(); return;
    case Opcode::Swap: std::swap(frame_.top(), frame_.top(arg)); return;
    case Opcode::StoreVariable: storeVariable(arg, frame_.pop(), isCaptured); return;
    case Opcode::DeleteVariable: deleteVariable(arg, isCaptured); return;
    case Opcode::MakeCell:
      bindCaptured(e_, activation_, frame_, arg, instruction.text == "argument");
      return;
    case Opcode::StoreItem: storeItem(); return;
    case Opcode::DeleteItem: deleteTopItem(); return;
    case Opcode::StoreAttribute: storeAttribute(instruction); return;
    case Opcode::ListAppend: extendList(arg, tupleOf({frame_.pop()})); return;
    case Opcode::ListExtend: extendList(arg, frame_.pop()); return;
    case Opcode::DictAdd: addToTable(arg, popFormatted(2)); return;
    case Opcode::SetAdd: addToTable(arg, popFormatted(1)); return;
    case Opcode::Update: update(arg, useUp(frame_.pop())); return;
    case Opcode::Unpack: pushReversed(unpack(e_, useUp(frame_.pop()), arg)); return;
    case Opcode::UnpackStar: unpackStar(arg & 0xff, arg >> 8); return;
    case Opcode::CheckContext: checkContext(e_, frame_.top()); return;
    case Opcode::Raise: raiseStatement(e_, frame_, arg);
    case Opcode::Reraise: reraise(e_, frame_.pop());
    case Opcode::Unsupported:
      throw TypingFailure(std::string(instruction.text), std::string(instruction.hint));
    default: frame_.push(evaluate(instruction));
    }
  }

  void storeVariable(int variable, Value value, bool isCaptured = false) {
    const std::string& name = code_.variables[variable];
    if (isFrozen(variable)) {
      throw TypingFailure("cannot assign to '" + name +
                              "': closure variables are frozen when compiling",
                          "return the new value instead");
    }
    if (activation_.specialization != nullptr) {
      value = keepFormats(e_, value);
    }
    // A comprehension puts back what its variable held, which may be nothing.
    const bool isBound = !value.is(Kind::Unbound) && !value.is(Kind::MaybeBound) &&
                         !value.is(Kind::Consumed) && !value.is(Kind::Shared);
    value = isBound ? withNeededState(e_, activation_, variable, value) : value;
    if (activation_.specialization != nullptr && isBound && !activation_.isInner) {
      value = applyDeclaredType(name, value);
      activation_.specialization->assignments[{offset_, variable}] = value.type;
      nameArray(name, value);
    }
    if (isCaptured) {
      assignCaptured(e_, activation_, frame_, variable, value);
    } else {
      frame_.slots[variable] = std::move(value);
    }
    frame_.assignedAt[variable] = offset_;
  }

private:
  /// For the instructions that push one value.
  Value evaluate(const frontend::Instruction& instruction) {
    const int arg = instruction.arg;
    switch (instruction.opcode) {
    case Opcode::Copy: return frame_.top(arg);
    case Opcode::PushNull: return emptyValue(Kind::Null);
    case Opcode::LoadConstant: return e_.materialize(e_.host.constantOf(code_, arg));
    case Opcode::LoadInteger: return e_.integer(arg);
    case Opcode::LoadNone: return noneValue();
    case Opcode::LoadBuiltin: return e_.materialize(e_.host.builtin(instruction.text));
    case Opcode::LoadGlobal: return loadGlobal(code_.names[arg]);
    case Opcode::LoadVariable: return loadVariable(arg);
    case Opcode::PeekVariable: return peekVariable(arg, instruction.text == "clear");
    case Opcode::MakeFunction: return makeFunction(e_, activation_, frame_.pop());
    case Opcode::SetFunctionPart: return withPart(static_cast<frontend::FunctionPart>(arg));
    case Opcode::StartGenerator: return noneValue();
    case Opcode::Yield:
      emitYield(e_, activation_, instruction, useUp(frame_.pop()));
      return noneValue();
    case Opcode::DelegateResult: return delegateResult(e_, frame_.pop());
    case Opcode::LoadAttribute: return getAttribute(e_, frame_.pop(), code_.names[arg]);
    case Opcode::Unary: return unary(e_, static_cast<Operator>(arg), frame_.pop());
    case Opcode::Not: return pythonBool(e_.b.negate(truth(e_, frame_.pop())));
    case Opcode::ToBool: return pythonBool(truth(e_, frame_.pop()));
    case Opcode::BuildSlice: return makeSlice(e_, frame_.pop(arg));
    case Opcode::BuildTuple: return tupleOf(frame_.pop(arg));
    case Opcode::BuildList: return makeDisplay(e_, frame_.pop(arg));
    case Opcode::BuildDict: return buildDict(popFormatted(2 * arg));
    case Opcode::BuildKeyedDict: {
      const Value keys = frame_.pop();
      return makeDict(e_, keys.items(), popFormatted(arg));
    }
    case Opcode::BuildSet: return makeSet(e_, popFormatted(arg));
    case Opcode::ListToTuple: return tupleOf(spread(e_, frame_.pop()));
    case Opcode::BuildString: return concatenate(frame_.pop(arg));
    case Opcode::Convert: return format(std::string("{!") + "sra"[arg - 1] + "}", frame_.pop(1));
    case Opcode::Format: return format(arg == 0 ? "{}" : "{:{}}", frame_.pop(1 + arg));
    case Opcode::Call: return callWith({.values = frame_.pop(arg)});
    case Opcode::CallKeywords: return callWithKeywords(arg);
    case Opcode::CallStar: return callUnpacked(arg != 0);
    case Opcode::LoadSpecial: return contextMethod(e_, frame_.pop(), instruction.text);
    case Opcode::ExitContext: return exitContext(e_, frame_.top(arg), frame_.top());
    case Opcode::Import:
      return importModule(e_, activation_.function, code_.names[arg], frame_.pop(2));
    case Opcode::MatchSequence: return isSequencePattern(e_, frame_.top());
    case Opcode::MatchClass: return matchClass(e_, frame_.pop(3), arg);
    case Opcode::GetLength: return pythonInt(lengthOf(e_, asSequence(e_, frame_.top())));
    case Opcode::GetIterator: return makeIterator(e_, useUp(frame_.pop()));
    default: return evaluateBinary(instruction);
    }
  }

  Value evaluateBinary(const frontend::Instruction& instruction) {
    const auto op = static_cast<Operator>(instruction.arg);
    const Value right = frame_.pop();
    const Value left = frame_.pop();
    switch (instruction.opcode) {
    case Opcode::Binary: return binary(e_, op, left, right);
    case Opcode::InPlace: return inPlace(e_, op, left, right);
    case Opcode::Is: return pythonBool(isSame(e_, left, right));
    case Opcode::Contains: return contains(e_, right, left);
    case Opcode::LoadItem: return getItem(e_, left, right);
    default: throw std::logic_error("a control instruction was executed as a plain one");
    }
  }

  Value readOnce(const std::string& name, const std::function<Constant()>& read) {
    const bool isLibrary = activation_.specialization == nullptr;
    return e_.materialize(isLibrary ? read()
                                    : e_.compilation.frozen(activation_.function, name, read));
  }

  Value loadGlobal(const std::string& name) {
    return readOnce(name, [&] { return e_.host.global(activation_.function, name); });
  }

  [[nodiscard]] bool isFrozen(int variable) const {
    return variable >= code_.firstFreeVariable && !activation_.isInner;
  }

  /// A comprehension assigns its variables before it reads them, so only a cell needs clearing.
  Value peekVariable(int variable, bool clears) {
    if (isFrozen(variable)) {
      return loadVariable(variable);
    }
    Value& slot = frame_.slots[variable];
    return clears && slot.is(Kind::Shared) ? std::exchange(slot, emptyValue(Kind::Unbound)) : slot;
  }

  Value loadVariable(int variable) {
    const std::string& name = code_.variables[variable];
    if (isFrozen(variable)) {
      const int cell = variable - code_.firstFreeVariable;
      return readOnce(name, [&] { return e_.host.freeVariable(activation_.function, cell, name); });
    }
    if (frame_.slots[variable].is(Kind::Shared)) {
      return loadShared(e_, activation_, frame_.slots[variable], variable);
    }
    Value value = requireBound(variable);
    if (value.is(Kind::Consumed) && !value.type->text.empty()) {
      throw libraryRefusal(value.type->text);
    }
    if (value.is(Kind::Consumed)) {
      requireState(e_, activation_, variable);
    }
    // These iterators are values without state: see captures.h.
    if (isSinglePass(*value.type) && !isFlatIterator(value) &&
        activation_.specialization != nullptr) {
      frame_.slots[variable] = emptyValue(Kind::Consumed);
    }
    return value;
  }

  /// `a.flat` may be indexed any number of times, so it only counts as read when it is handed on.
  Value useUp(Value value) {
    if (isFlatIterator(value) && activation_.specialization != nullptr) {
      std::replace_if(
          frame_.slots.begin(), frame_.slots.begin() + std::ssize(code_.variables),
          [&](const Value& slot) { return isFlatIterator(slot) && slot.leaves == value.leaves; },
          emptyValue(Kind::Consumed));
    }
    return value;
  }

  const Value& requireBound(int variable) {
    Value& value = frame_.slots[variable];
    if (value.is(Kind::Unbound) || value.is(Kind::MaybeBound)) {
      const auto [className, message] = unboundError(code_, variable);
      if (value.is(Kind::Unbound)) {
        e_.raise(className, message);
      }
      e_.check(value.leaf(), className, message);
      value = value.item(0);
    }
    return value;
  }

  void deleteVariable(int variable, bool isCaptured) {
    if (frame_.slots[variable].is(Kind::Shared)) {
      loadVariable(variable);
    } else {
      requireBound(variable);
    }
    storeVariable(variable, emptyValue(Kind::Unbound), isCaptured);
  }

  Value applyDeclaredType(const std::string& name, const Value& value) {
    const auto declared = e_.options.locals.find(name);
    if (declared == e_.options.locals.end()) {
      return value;
    }
    if (!conversionCost(*value.type, *declared->second)) {
      throw TypingFailure("'" + name + "' is declared as " + nameOf(*declared->second) +
                              ", but is given " + nameOf(*value.type),
                          "change the value, or its entry in `locals`");
    }
    return convert(e_, value, refineDeclared(value.type, declared->second));
  }

  /// Lets a later pass say which array it means.
  void nameArray(const std::string& name, const Value& value) {
    if (value.is(Kind::Array) || listIn(*value.type) != nullptr) {
      const ir::ValueId address = value.is(Kind::Array) ? value.leaves[1] : listAddress(e_, value);
      ir::Instr& data = e_.b.fn[address];
      if (!data.detail && data.op != ir::Op::Const) {
        data.detail = std::make_shared<ir::Detail>(name);
      }
    }
  }

  void storeItem() {
    const Values operands = frame_.pop(3);
    setItem(e_, operands[1], operands[2], operands[0]);
  }

  void deleteTopItem() {
    const Values operands = frame_.pop(2);
    deleteItem(e_, operands[0], operands[1]);
  }

  void storeAttribute(const frontend::Instruction& instruction) {
    const std::string& name = code_.names[instruction.arg];
    const bool isVariable = !instruction.text.empty();
    Value owner = unwrap(e_, frame_.pop());
    const Value value =
        owner.is(Kind::Struct) ? readableList(e_, frame_.pop()) : displaysAsTuples(frame_.pop());
    const Value setter = e_.materialize(e_.host.builtin("setattr"));
    const Values operands = {owner, {stringType(name), {}}, value};
    const Object assign = e_.host.resolveCall(setter.type->object, {.types = typesOf(operands)});
    if (!assign) {
      throw TypingFailure("cannot set the attribute '" + name + "' of " + nameOf(*owner.type) +
                              " to " + nameOf(*value.type),
                          "move it out of the compiled function");
    }
    if (owner.is(Kind::Array) && name == "shape") {
      if (!isVariable) {
        throw TypingFailure("only the shape of an array in a local variable can be set",
                            "write a = a.reshape(shape)");
      }
      requireSoleHolder(e_, activation_, frame_, owner);
      owner = callLibrary(e_, assign, {.values = operands});
    } else {
      callLibrary(e_, assign, {.values = operands});
    }
    if (isVariable) {
      frame_.push(std::move(owner));
    }
  }

  Value withPart(frontend::FunctionPart part) {
    const Values operands = frame_.pop(2);
    return setFunctionPart(e_, activation_, operands[1], part, operands[0]);
  }

  void extendList(int depth, const Value& added) {
    const Value list = frame_.top(depth);
    if (added.is(Kind::Tuple) || added.is(Kind::Display)) {
      frame_.top(depth) = extendDisplay(e_, list, added.items());
    } else {
      call(e_, getAttribute(e_, list, "extend"), {.values = {useUp(added)}});
    }
  }

  Value buildDict(const Values& keysAndValues) {
    Values keys;
    Values values;
    for (const Value& value : keysAndValues) {
      (keys.size() == values.size() ? keys : values).push_back(value);
    }
    return makeDict(e_, keys, values);
  }

  void addToTable(int depth, const Values& parts) {
    putEntry(e_, frame_.top(depth), parts[0], parts.size() > 1 ? &parts[1] : nullptr);
  }

  void update(int depth, const Value& added) {
    call(e_, getAttribute(e_, frame_.top(depth), "update"), {.values = {added}});
  }

  void pushReversed(const Values& values) {
    frame_.slots.insert(frame_.slots.end(), values.rbegin(), values.rend());
  }

  void unpackStar(int before, int after) {
    const Value source = unwrap(e_, useUp(frame_.pop()));
    if (!source.is(Kind::Tuple) && !source.is(Kind::Display)) {
      unpackStarAtRunTime(source, before, after);
      return;
    }
    const Values items = source.items();
    if (std::ssize(items) < before + after) {
      throw TypingFailure("cannot unpack " + counted(items.size(), "item") + " into at least " +
                              counted(before + after, "variable"),
                          "unpack into fewer variables");
    }
    pushReversed({items.end() - after, items.end()});
    frame_.push(makeDisplay(e_, {items.begin() + before, items.end() - after}));
    pushReversed({items.begin(), items.begin() + before});
  }

  void unpackStarAtRunTime(const Value& source, int before, int after) {
    const Value list = call(e_, e_.materialize(e_.host.builtin("list")), {.values = {source}});
    const ir::ValueId length = listLength(e_, list);
    e_.check(e_.b.binary(ir::Op::SLe, e_.b.i64(before + after), length), "ValueError",
             "not enough values to unpack (expected at least " + std::to_string(before + after) +
                 ", got {0})",
             {length});
    for (int i = 1; i <= after; ++i) {
      frame_.push(listItemAt(e_, list, e_.b.sub(length, e_.b.i64(i))));
    }
    const Value stop = pythonInt(e_.b.sub(length, e_.b.i64(after)));
    frame_.push(getItem(e_, list, makeSlice(e_, {e_.integer(before), stop})));
    for (int i = before - 1; i >= 0; --i) {
      frame_.push(listItemAt(e_, list, e_.b.i64(i)));
    }
  }

  Values popFormatted(int count) { return formatted(e_, tupleOf(frame_.pop(count))).items(); }

  Value format(std::string pattern, const Values& operands) {
    const Value lazy = compose({.kind = Kind::Format, .text = std::move(pattern)}, operands);
    return activation_.specialization == nullptr || canDefer(e_, lazy) ? lazy : formatted(e_, lazy);
  }

  Value concatenate(const Values& pieces) {
    std::string pattern;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      pattern += "{}";
    }
    return format(std::move(pattern), pieces);
  }

  Value callWithKeywords(int count) {
    const Value names = frame_.pop();
    Arguments arguments{.values = frame_.pop(count)};
    for (const TypeRef& name : names.type->items) {
      arguments.keywords.push_back(name->text);
    }
    return callWith(std::move(arguments));
  }

  Value callWith(Arguments arguments) {
    const Value second = frame_.pop();
    const Value first = frame_.pop();
    if (!first.is(Kind::Null) && !second.is(Kind::Null)) {
      arguments.values.insert(arguments.values.begin(), second);
    }
    const Value& callee = first.is(Kind::Null) ? second : first;
    if (!callee.is(Kind::Object) || callee.type->object->name != "len") {
      std::ranges::for_each(arguments.values, [&](const Value& value) { useUp(value); });
    }
    return call(e_, callee, std::move(arguments));
  }

  Value callUnpacked(bool hasKeywords) {
    const Value keywords = hasKeywords ? frame_.pop() : emptyValue(Kind::Null);
    Arguments arguments{.values = spread(e_, frame_.pop())};
    addKeywords(e_, keywords, arguments);
    return callWith(std::move(arguments));
  }

  Emitter& e_;
  const Activation& activation_;
  const Code& code_;
  Frame& frame_;
  int offset_;
};

} // namespace

Value Frame::pop() {
  Value value = std::move(slots.back());
  slots.pop_back();
  return value;
}

Values Frame::pop(int count) {
  Values values(std::make_move_iterator(slots.end() - count), std::make_move_iterator(slots.end()));
  slots.resize(slots.size() - count);
  return values;
}

Frame makeFrame(Emitter& e, const Activation& activation, const Values& arguments) {
  const std::size_t count = activation.code->variables.size();
  Frame frame{.slots = Values(count, emptyValue(Kind::Unbound)),
              .assignedAt = std::vector(count, 0)};
  Step entry(e, activation, frame, 0);
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (const int capture = i - activation.code->parameterCount(); capture >= 0) {
      frame.slots[activation.code->firstFreeVariable + capture] = arguments[i];
    } else {
      entry.storeVariable(i, arguments[i]);
    }
  }
  return frame;
}

void execute(Emitter& e, const Activation& activation, Frame& frame,
             const frontend::Instruction& instruction) {
  Step(e, activation, frame, instruction.offset).run(instruction);
}

} // namespace mulga::infer
