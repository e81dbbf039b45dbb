#include "infer/exceptions.h"

#include "infer/cells.h"
#include "infer/convert.h"
#include "infer/lists.h"
#include "infer/merge.h"
#include "infer/promotion.h"
#include "infer/statements.h"
#include "runtime/context.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;
using runtime::ErrorTask;

constexpr const char* kNoMemory = "no memory for the exception";

struct CatchSite : BuiltinError {
  ValueId firstValue = 0;
};

bool isException(const Type& type) {
  return type.is(Kind::Exception) || (type.is(Kind::Caught) && type.text.empty());
}

bool isClassOfCaught(const Value& value) {
  return value.is(Kind::Caught) && value.type->text == kClassOfCaught;
}

bool isExceptionClass(Emitter& e, const Type& type) {
  return type.is(Kind::Object) && e.host.classify(type.object).kind == Callee::Kind::ExceptionClass;
}

ValueId ask(Emitter& e, ErrorTask task, ir::Type result, const TypeRef& subject,
            ir::Values operands) {
  return e.b.emit(Op::ErrorTask, result, std::move(operands), static_cast<std::int64_t>(task),
                  valueSite(subject));
}

ValueId isNotNull(Emitter& e, ValueId pointer) {
  return e.b.binary(Op::Ne, e.b.convert(Op::Bitcast, pointer, ir::Type::I64), e.b.i64(0));
}

/// The exception that the innermost `except` or `finally` block is running for. CPython keeps the
/// one before it on the stack, and we this one in its place.
const Value* beingHandled(const Frame& frame) {
  for (const Value& slot :
       std::span(frame.slots).subspan(frame.assignedAt.size()) | std::views::reverse) {
    if (slot.is(Kind::Caught) && slot.type->text.empty()) {
      return &slot;
    }
  }
  return nullptr;
}

Value instantiate(Emitter& e, const Value& value, const char* role) {
  if (isExceptionClass(e, *value.type)) {
    return compose({.kind = Kind::Exception, .object = value.type->object}, {});
  }
  if (!isException(*value.type)) {
    throw TypingFailure(std::string("cannot raise ") + role + nameOf(*value.type),
                        "raise an exception class, or call one: raise ValueError(\"why\")");
  }
  return value;
}

void requireRaisable(const Value& exception) {
  requireBoxable(*exception.type, "raised");
  if (exception.leaves.size() > runtime::kPayloadWords) {
    throw TypingFailure("the exception has too many run-time arguments",
                        "at most " + std::to_string(runtime::kPayloadWords) + " numbers fit");
  }
}

[[noreturn]] void emitRaise(Emitter& e, const Value& raised, bool isReraise, bool hasCause) {
  requireRaisable(raised);
  auto site = std::make_shared<RaiseSite>();
  site->name = raised.is(Kind::Exception) ? nameOf(*raised.type) : "";
  site->type = raised.type;
  site->isReraise = isReraise;
  site->hasCause = hasCause;
  e.b.terminate(Op::Raise, raised.leaves, std::move(site));
  throw DeadEnd();
}

void requireClasses(Emitter& e, const Type& classes) {
  if (classes.is(Kind::Tuple)) {
    std::ranges::for_each(classes.items, [&](const TypeRef& item) { requireClasses(e, *item); });
  } else if (!isExceptionClass(e, classes)) {
    throw TypingFailure("cannot catch " + nameOf(classes),
                        "name an exception class, or a tuple of them");
  }
}

bool isSubclass(Emitter& e, const Object& cls, const Object& base) {
  const Object test = e.host.builtin("issubclass").type->object;
  return e.host.evaluate(test, {{objectType(cls)}, {objectType(base)}}).bits[0] != 0;
}

/// `str` or `repr` of a caught exception, or of what stands for its class.
Value describeCaught(Emitter& e, ErrorTask task, const Value& caught) {
  const ValueId owner = ask(e, task, ir::Type::Ref, caught.type, caught.leaves);
  e.check(isNotNull(e, owner), "RuntimeError", "the exception could not be turned into a string");
  const ValueId start = e.b.emit(Op::Data, ir::Type::Ptr, {owner});
  const ValueId length = e.b.emit(Op::Load, ir::Type::I64, {owner, start});
  const ValueId characters = e.b.offset(start, e.b.i64(1), e.b.i64(sizeof(runtime::Word)));
  return {makeType(Kind::Text), {owner, characters, length, e.b.i64(sizeof(char32_t))}};
}

// `e.args`

void requirePlainArguments(Emitter& e, const Object& cls) {
  if (askHost(e, "keeps_arguments", {{objectType(cls)}}).bits[0] == 0) {
    throw TypingFailure("compiled code cannot read the arguments of " + cls->name +
                            ", which has its own __init__ or __new__",
                        "use str(e), or catch the exception in the interpreter");
  }
}

/// Finds the types of the exceptions that may have become a caught one.
class RaiseFinder {
public:
  explicit RaiseFinder(const ir::Function& fn) : fn_(fn) {}

  Types run(ValueId caught) {
    trace(caught);
    if (needsAll_) {
      scan(fn_, 0, static_cast<ValueId>(fn_.values.size()));
    }
    return std::move(found_);
  }

private:
  void trace(ValueId value) {
    const ir::Instr& instr = fn_[value];
    if (!traced_.insert(value).second || instr.op == Op::Const) {
      return;
    }
    if (instr.op == Op::Catch) {
      scan(fn_, static_cast<const CatchSite&>(*instr.detail).firstValue, value);
    } else if (instr.op == Op::Param && instr.block != 0) {
      const ir::Values& params = fn_.blocks[instr.block].params;
      for (const ir::Block& from : fn_.blocks) {
        if (from.successors == std::vector{instr.block}) {
          trace(fn_[from.instrs.back()].args[std::ranges::find(params, value) - params.begin()]);
        }
      }
    } else {
      needsAll_ = true;
    }
  }

  void scan(const ir::Function& fn, ValueId begin, ValueId end) {
    for (ValueId id = begin; id < end; ++id) {
      const ir::Detail* detail = fn[id].detail.get();
      if (fn[id].op == Op::Call && called_.insert(detail).second) {
        const auto& callee = static_cast<const ir::Function&>(*detail);
        scan(callee, 0, static_cast<ValueId>(callee.values.size()));
      } else if (const auto* site = dynamic_cast<const RaiseSite*>(detail)) {
        note(site->hasCause ? site->type->items[0] : site->type, fn, id);
      } else if (fn[id].op == Op::ErrorTask &&
                 fn[id].imm == static_cast<std::int64_t>(ErrorTask::Make)) {
        note(static_cast<const ValueSite&>(*detail).type, fn, id);
      }
    }
  }

  void note(const TypeRef& type, const ir::Function& fn, ValueId raise) {
    if (type->is(Kind::Caught) && &fn == &fn_) {
      trace(fn[raise].args[0]);
    } else if (type->is(Kind::Exception) &&
               std::ranges::none_of(found_, [&](const TypeRef& t) { return equal(*t, *type); })) {
      found_.push_back(type);
    }
  }

  const ir::Function& fn_;
  std::set<ValueId> traced_;
  std::set<const ir::Detail*> called_;
  Types found_;
  bool needsAll_ = false;
};

Value loadArguments(Emitter& e, const Value& caught, ValueId leaves, const TypeRef& raised) {
  ir::Values addresses;
  for (std::size_t i = 0; i < raised->leaves.size(); ++i) {
    addresses.push_back(
        e.b.offset(leaves, e.b.i64(static_cast<std::int64_t>(i)), e.b.i64(sizeof(runtime::Word))));
  }
  return loadValue(e, caught.leaf(), addresses, makeType(Kind::Tuple, raised->items));
}

/// Tries each way in which it may have been raised. The errors of the language itself have one
/// argument, their message, which is allowed for if `takesMessage`.
Value chooseArguments(Emitter& e, const Value& caught, std::span<const TypeRef> candidates,
                      bool takesMessage) {
  if (candidates.empty() && !takesMessage) {
    e.raise("TypeError", "compiled code cannot read the arguments of this exception");
  }
  const TypeRef raised = candidates.empty() ? makeType(Kind::None) : candidates[0];
  const ValueId leaves = ask(e, ErrorTask::Leaves, ir::Type::Ptr, raised, caught.leaves);
  const auto load = [&] {
    return candidates.empty() ? tupleOf({describeCaught(e, ErrorTask::Str, caught)})
                              : loadArguments(e, caught, leaves, raised);
  };
  return choose(e, isNotNull(e, leaves), load, [&] {
    return chooseArguments(e, caught, candidates.subspan(candidates.empty() ? 0 : 1),
                           takesMessage && !candidates.empty());
  });
}

Value argumentsOfCaught(Emitter& e, const Value& caught) {
  Types candidates = RaiseFinder(e.b.fn).run(caught.leaf());
  std::erase_if(candidates, [&](const TypeRef& raised) {
    return caught.type->object && !isSubclass(e, raised->object, caught.type->object);
  });
  TypeRef common;
  for (const TypeRef& raised : candidates) {
    requirePlainArguments(e, raised->object);
    const TypeRef arguments = makeType(Kind::Tuple, raised->items);
    const TypeRef joined = common ? join(common, arguments) : arguments;
    if (!joined) {
      throw TypingFailure("the exception's arguments may be either " + nameOf(*common) + " or " +
                              nameOf(*arguments),
                          "catch each class in its own clause, or use str(e)");
    }
    common = joined;
  }
  const bool takesMessage =
      !common || join(common, makeType(Kind::Tuple, {makeType(Kind::Text)})) != nullptr;
  return chooseArguments(e, caught, candidates, takesMessage);
}

} // namespace

void raiseStatement(Emitter& e, Frame& frame, int operands) {
  if (operands == 0) {
    if (const Value* exception = beingHandled(frame)) {
      reraise(e, *exception);
    }
    e.raise("RuntimeError", "No active exception to reraise");
  }
  const Values given = frame.pop(operands);
  const Value exception = instantiate(e, unwrap(e, given[0]), "");
  if (operands == 1) {
    emitRaise(e, exception, false, false);
  }
  const Value& cause = given[1];
  const bool mayBeNone =
      cause.is(Kind::None) || (cause.is(Kind::Optional) && isException(*cause.type->items[0]));
  emitRaise(e, tupleOf({exception, mayBeNone ? cause : instantiate(e, cause, "from ")}), false,
            true);
}

void reraise(Emitter& e, const Value& exception) {
  emitRaise(e, exception, true, false);
}

Value catchError(Emitter& e, const Frame& frame, ValueId firstValue) {
  auto site = std::make_shared<CatchSite>();
  site->name = "MemoryError";
  site->message = kNoMemory;
  site->firstValue = firstValue;
  const Value* outer = beingHandled(frame);
  const ValueId context = outer != nullptr ? outer->leaf() : e.b.zero(ir::Type::Ref);
  return {makeType(Kind::Caught), {e.b.emit(Op::Catch, ir::Type::Ref, {context}, 0, site)}};
}

ValueId isInstance(Emitter& e, const Value& exception, const Value& classes) {
  requireClasses(e, *classes.type);
  return ask(e, ErrorTask::IsInstance, ir::Type::I1, classes.type, exception.leaves);
}

Value asInstance(const Value& exception, const Value& classes) {
  return {makeType({.kind = Kind::Caught, .object = classes.type->object}), exception.leaves};
}

TypeRef joinExceptions(const Type& a, const Type& b) {
  // Promoting their arguments would change what they say.
  return isException(a) && isException(b) ? makeType(Kind::Caught) : nullptr;
}

Value toCaught(Emitter& e, const Value& exception, const TypeRef& target) {
  if (exception.is(Kind::Caught)) {
    return {target, exception.leaves};
  }
  requireRaisable(exception);
  const ValueId caught = ask(e, ErrorTask::Make, ir::Type::Ref, exception.type, exception.leaves);
  e.check(isNotNull(e, caught), "MemoryError", kNoMemory);
  return {target, {caught}};
}

Value classOfCaught(const Value& caught) {
  return {makeType({.kind = Kind::Caught, .text = std::string(kClassOfCaught)}), caught.leaves};
}

std::optional<Value> exceptionAttribute(Emitter& e, const Value& owner, const std::string& name) {
  if (isClassOfCaught(owner) && name == "__name__") {
    const TypeRef type = makeType({.kind = Kind::Caught, .text = std::string(kNameOfCaught)});
    return describeCaught(e, ErrorTask::Str, {type, owner.leaves});
  }
  if (!isException(*owner.type)) {
    return std::nullopt;
  }
  if (name == "__class__") {
    return owner.is(Kind::Caught) ? classOfCaught(owner)
                                  : Value{objectType(owner.type->object), {}};
  }
  if (name != "args") {
    throw TypingFailure("compiled code cannot read the attribute '" + name + "' of an exception",
                        "use its .args or str(), or catch it in the interpreter");
  }
  if (owner.is(Kind::Caught)) {
    return argumentsOfCaught(e, owner);
  }
  requirePlainArguments(e, owner.type->object);
  return tupleOf(owner.items());
}

std::optional<Value> callOnException(Emitter& e, const Object& function,
                                     const Arguments& arguments) {
  const Values& values = arguments.values;
  if (values.empty() || !arguments.keywords.empty() ||
      !(values[0].is(Kind::Exception) || values[0].is(Kind::Caught))) {
    return std::nullopt;
  }
  const auto calls = [&](std::string_view name, std::size_t count) {
    return values.size() == count && function->name == name &&
           function->identity == e.host.builtin(name).type->object->identity;
  };
  const auto caught = [&] {
    return values[0].is(Kind::Caught) ? values[0] : toCaught(e, values[0], makeType(Kind::Caught));
  };
  const bool hasNoSpec =
      calls("format", 2) && values[1].is(Kind::String) && values[1].type->text.empty();
  if (calls("str", 1) || calls("format", 1) || hasNoSpec || calls("repr", 1)) {
    return describeCaught(e, calls("repr", 1) ? ErrorTask::Repr : ErrorTask::Str, caught());
  }
  if (calls(isClassOfCaught(values[0]) ? "issubclass" : "isinstance", 2)) {
    return pythonBool(isInstance(e, caught(), values[1]));
  }
  return calls("type", 1) ? exceptionAttribute(e, values[0], "__class__") : std::nullopt;
}

std::optional<ValueId> isSameException(Emitter& e, const Value& left, const Value& right) {
  if (isClassOfCaught(right) && !isClassOfCaught(left)) {
    return isSameException(e, right, left);
  }
  if (isClassOfCaught(left) && isExceptionClass(e, *right.type)) {
    return ask(e, ErrorTask::HasClass, ir::Type::I1, right.type, left.leaves);
  }
  if (!isException(*left.type) || !isException(*right.type)) {
    return std::nullopt;
  }
  if (!left.is(Kind::Caught) || !right.is(Kind::Caught)) {
    throw TypingFailure("`is` can only compare exceptions that have both been caught",
                        "compare their classes or their .args");
  }
  const auto address = [&](const Value& v) {
    return e.b.convert(Op::Bitcast, v.leaf(), ir::Type::I64);
  };
  return e.b.binary(Op::Eq, address(left), address(right));
}

} // namespace mulga::infer
