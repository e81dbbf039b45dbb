#include "infer/object_blocks.h"

#include "infer/containers.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using frontend::Opcode;

Value attributeOf(Emitter& e, const Value& owner, const std::string& name) {
  return e.materialize(e.host.attribute(owner.type, name));
}

Value callMethod(Emitter& e, const Value& owner, const std::string& name, const Values& arguments) {
  std::vector<Constant> constants;
  for (const Value& argument : arguments) {
    constants.push_back(e.freeze(argument));
  }
  try {
    return e.materialize(e.host.evaluate(attributeOf(e, owner, name).type->object, constants));
  } catch (const TypingFailure& failure) {
    throw libraryRefusal(failure.message);
  }
}

/// Whether the interpreter may be given a copy of a container, where it would expect the original.
bool mayBeCopied(const Type& type) {
  const Type* list = listIn(type);
  if (list != nullptr || type.is(Kind::Display)) {
    return list == nullptr || !isShared(*list);
  }
  return std::ranges::any_of(type.items, [](const TypeRef& item) { return mayBeCopied(*item); });
}

class BlockCall {
public:
  BlockCall(Emitter& e, const Activation& activation, Frame& frame, int offset)
      : e_(e), activation_(activation), code_(*activation.code), frame_(frame), offset_(offset) {}

  int run() {
    const Value function{objectType(activation_.function), {}};
    block_ = callMethod(e_, frame_.top(), "_find_block",
                        {function, findCodeObject(function), e_.integer(offset_)});
    const int exit = blockAt(numberOf(attributeOf(e_, block_, "exit")));
    if (exit >= 0) {
      collectOutputs(code_.flow.block(exit).live);
    }
    collectInputs();
    const ir::ValueId call = emitCall();
    if (exit < 0) {
      e_.b.terminate(ir::Op::Unreachable);
      throw DeadEnd();
    }
    storeOutputs(call);
    loseUndeclared();
    replaceContext();
    return exit;
  }

private:
  [[nodiscard]] int numberOf(const Value& constant) const {
    return static_cast<int>(*e_.constantInteger(constant));
  }

  [[nodiscard]] static bool isAmong(const Value& number, const Values& numbers) {
    return std::ranges::any_of(numbers, [&](const Value& n) { return n.leaves == number.leaves; });
  }

  [[nodiscard]] bool isCaptured(const Value& number) const {
    return isAmong(number, attributeOf(e_, block_, "cells").items());
  }

  /// It is the function's own, or that of a function inside it.
  Value findCodeObject(const Value& function) {
    for (const Value& code : callMethod(e_, frame_.top(), "_codes_in", {function}).items()) {
      if (e_.host.codeOf(code.type->object) == activation_.code) {
        return code;
      }
    }
    throw TypingFailure("the function's code was replaced while it was being compiled");
  }

  /// The block that has the instruction at that offset, or -1.
  [[nodiscard]] int blockAt(int offset) const {
    if (offset < 0) {
      return -1;
    }
    // The statement's handler ends there, and so a block starts with it, but for no-ops.
    int index = 0;
    while (code_.flow.instruction(index).offset < offset) {
      ++index;
    }
    return code_.flow.blockOf(index);
  }

  void store(const Value& number, Value value) {
    frame_.push(std::move(value));
    execute(e_, activation_, frame_,
            {.opcode = Opcode::StoreVariable,
             .arg = numberOf(number),
             .offset = offset_,
             .text = isCaptured(number) ? "captured" : ""});
  }

  void collectOutputs(const frontend::VariableSet& live) {
    for (const Value& output : attributeOf(e_, block_, "outputs").items()) {
      if (live.contains(numberOf(output.item(0))) || isCaptured(output.item(0))) {
        outputNumbers_.push_back(output.item(0));
        outputs_.push_back(e_.host.asType(output.item(1).type->object));
      }
    }
  }

  void collectInputs() {
    for (const Value& number :
         callMethod(e_, block_, "inputs", {tupleOf(outputNumbers_)}).items()) {
      Value value = frame_.slots[numberOf(number)];
      if (value.is(Kind::Unbound)) {
        continue;
      }
      if (value.is(Kind::MaybeBound)) {
        value.type = makeType(Kind::Optional, {makeType(Kind::Tuple, value.type->items)});
        optional_.push_back(number);
      } else {
        execute(e_, activation_, frame_,
                {.opcode = Opcode::LoadVariable, .arg = numberOf(number), .offset = offset_});
        value = frame_.pop();
      }
      requireBoxable(*value.type, "used in an objmode block");
      if (mayBeCopied(*value.type)) {
        copied_.push_back(number);
      }
      inputNumbers_.push_back(number);
      inputs_.push_back(std::move(value));
    }
  }

  /// What the block gives a variable stays in the interpreter, so a later read is refused.
  void loseUndeclared() {
    for (const Value& number : attributeOf(e_, block_, "writes").items()) {
      if (isAmong(number, outputNumbers_)) {
        continue;
      }
      const std::string& name = code_.variables[numberOf(number)];
      const std::string refusal = "'" + name +
                                  "' is assigned in an objmode block and read after it" +
                                  ": declare its type, as in objmode(" + name + "=\"float64\")";
      if (frame_.slots[numberOf(number)].is(Kind::Shared)) {
        throw libraryRefusal(refusal);
      }
      store(number, {makeType({.kind = Kind::Consumed, .text = refusal}), {}});
    }
  }

  ir::ValueId emitCall() {
    auto site = std::make_shared<BlockSite>();
    site->inputs = makeType(Kind::Tuple, typesOf(inputs_));
    site->outputs = makeType(Kind::Tuple, outputs_);
    for (const Value& number : outputNumbers_) {
      site->outputNames.push_back(code_.variables[numberOf(number)]);
    }
    const Values variables = {tupleOf(inputNumbers_), tupleOf(optional_), tupleOf(copied_),
                              tupleOf(outputNumbers_)};
    site->function = callMethod(e_, block_, "runner", variables).type->object;
    return e_.b.emit(ir::Op::Interpret, ir::Type::Void, leavesOf(inputs_),
                     std::ssize(site->outputs->leaves), site);
  }

  void storeOutputs(ir::ValueId call) {
    Value results{makeType(Kind::Tuple, outputs_), {}};
    for (const ir::Type leaf : results.type->leaves) {
      results.leaves.push_back(e_.b.emit(ir::Op::Result, leaf, {call}, std::ssize(results.leaves)));
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      store(outputNumbers_[i], results.item(i));
    }
  }

  /// From Python 3.14 on, the stack has the context twice, and two slots for `__exit__`.
  void replaceContext() {
    const Value leave = attributeOf(e_, block_, "leave");
    const auto stack = frame_.slots.begin() + std::ssize(code_.variables);
    std::replace_if(stack, frame_.slots.end(), isObjectMode, leave);
  }

  Emitter& e_;
  const Activation& activation_;
  const Code& code_;
  Frame& frame_;
  int offset_;
  /// A `Block` of mulga/_object_blocks.py. The variables' numbers are constants, to be passed to
  /// it.
  Value block_;
  Values inputNumbers_;
  Values optional_;
  Values copied_;
  Values outputNumbers_;
  Values inputs_;
  Types outputs_;
};

} // namespace

bool isObjectMode(const Value& value) {
  return value.is(Kind::Object) && value.type->object->name == "mulga._objmode.objmode";
}

Value declareOutputs(Emitter& e, const Value& context, const Arguments& arguments) {
  const auto isType = [](const Value& value) {
    return value.is(Kind::String) || value.is(Kind::Object);
  };
  if (arguments.keywords.size() != arguments.values.size() ||
      !std::ranges::all_of(arguments.values, isType)) {
    throw TypingFailure("objmode takes variables' names as keywords, and constant types for them",
                        "write objmode(total=\"float64\"), or name a global that holds a type");
  }
  Values names;
  for (const std::string& keyword : arguments.keywords) {
    names.push_back({stringType(keyword), {}});
  }
  return callMethod(e, context, "_declare", {tupleOf(names), tupleOf(arguments.values)});
}

int interpretBlock(Emitter& e, const Activation& activation, Frame& frame, int offset) {
  return BlockCall(e, activation, frame, offset).run();
}

} // namespace mulga::infer
