#include "infer/coroutines.h"

#include "infer/calls.h"
#include "infer/captures.h"
#include "infer/choices.h"
#include "infer/closures.h"
#include "infer/convert.h"
#include "infer/grafting.h"
#include "infer/iteration.h"
#include "infer/lists.h"
#include "infer/promotion.h"
#include "infer/sites.h"
#include "infer/splitting.h"
#include "infer/texts.h"
#include "ir/edit.h"
#include "ir/regions.h"

#include <algorithm>

namespace mulga::infer {
namespace {

using frontend::Opcode;
using ir::Op;

const Coroutine& coroutineOf(const Type& generator) {
  return static_cast<const Coroutine&>(*generator.object);
}

const ir::DetailPtr& yieldMark() {
  // Never destroyed: other threads may still be running when the process exits.
  static const auto* const mark = new ir::DetailPtr(std::make_shared<ir::Function>());
  return *mark;
}

/// A recursive generator is typed in rounds, which must agree on which one it is.
std::shared_ptr<Coroutine> coroutineFor(const Specialization& specialization) {
  if (specialization.result && specialization.result->is(Kind::Coroutine)) {
    return std::static_pointer_cast<Coroutine>(
        std::const_pointer_cast<HostObject>(specialization.result->object));
  }
  auto coroutine = std::make_shared<Coroutine>();
  coroutine->name = specialization.code->name;
  coroutine->identity = coroutine.get();
  coroutine->arguments = specialization.arguments;
  coroutine->resume->name = coroutine->outcome->name = coroutine->close->name = coroutine->name;
  coroutine->resume->start = specialization.function.get();
  return coroutine;
}

[[noreturn]] void refuseYield(const PendingYield& yield, const Type& expected, bool isDeclared) {
  TypingFailure failure(
      "this yields " + nameOf(*yield.value.type) +
          (isDeclared ? ", but the signature declares " : ", but the generator also yields ") +
          nameOf(expected),
      isDeclared ? "change the value or the signature" : "yield the same type everywhere");
  if (yield.location) {
    failure.locations = {yield.location};
  }
  throw failure;
}

/// `least` is `Unbound`, or what an earlier round has found.
TypeRef commonItem(const std::vector<PendingYield>& yields, TypeRef least,
                   const TypeRef& declared) {
  for (const PendingYield& yield : yields) {
    if (declared && !conversionCost(*yield.value.type, *declared)) {
      refuseYield(yield, *declared, true);
    }
    const TypeRef item = declared ? refineDeclared(yield.value.type, declared) : yield.value.type;
    const TypeRef joined = joinListItems(least, item);
    if (!joined) {
      refuseYield(yield, *least, false);
    }
    least = joined;
  }
  return generalize(least, Mark::Weak);
}

void markYields(Emitter& e, const std::vector<PendingYield>& yields, const TypeRef& item) {
  for (const PendingYield& yield : yields) {
    e.b.block = yield.block;
    e.b.location = yield.location;
    e.b.fn.blocks[yield.block].instrs.pop_back();
    e.b.emit(Op::Call, ir::Type::Void, convert(e, yield.value, item).leaves, 0, yieldMark());
    e.b.jump(yield.next);
  }
}

/// A loop that is left at each yield is neither parallel nor short.
void dropHintsAroundYields(ir::Function& body) {
  const ir::Graph graph(body);
  forEachInstr(body, [&](ir::ValueId id) {
    int loop = isYield(body[id]) ? graph.loopOf(body[id].block) : -1;
    for (; loop >= 0; loop = graph.loops()[loop].parent) {
      body.blocks[graph.loops()[loop].header].hints = 0;
    }
  });
}

/// Python does so lest the generator seem to have ended.
void replaceStopIteration(ir::Function& body) {
  const ir::Graph graph(body);
  const ir::Regions regions(body, graph);
  forEachInstr(body, [&](ir::ValueId id) {
    ir::Instr& instr = body[id];
    if (instr.op == Op::Raise && instr.detail && instr.detail->name == "StopIteration" &&
        regions.of(id) == ir::kNone) {
      instr.args.clear();
      instr.detail = builtinError("RuntimeError", "generator raised StopIteration");
    }
  });
}

/// Whether the handler that starts there, or one around it, would do anything with GeneratorExit.
bool runsOnClose(const Code& code, int index) {
  bool acts = false;
  bool namesIt = false;
  while (index >= 0) {
    const frontend::Instruction& instruction = code.flow.instruction(index++);
    switch (instruction.opcode) {
    case Opcode::Nop:
    case Opcode::Copy:
    case Opcode::Swap:
    case Opcode::Pop:
    case Opcode::LoadConstant: break;
    case Opcode::StoreVariable:
    case Opcode::DeleteVariable: acts |= instruction.text == "captured"; break;
    case Opcode::LoadGlobal:
      namesIt |= code.names[instruction.arg] == "GeneratorExit" ||
                 code.names[instruction.arg] == "BaseException";
      [[fallthrough]];
    case Opcode::LoadVariable:
    case Opcode::LoadAttribute:
    case Opcode::BuildTuple: acts = true; break;
    case Opcode::JumpUnlessCaught:
      if (namesIt) {
        return true;
      }
      // All that it has done is to name the classes of a clause.
      acts = false;
      index = instruction.arg;
      break;
    case Opcode::Reraise:
      if (acts) {
        return true;
      }
      index = instruction.handler.target;
      break;
    default: return true;
    }
  }
  return false;
}

std::optional<int> lengthOfExpression(const Specialization& specialization,
                                      const std::vector<PendingYield>& yields,
                                      const TypeRef& item) {
  const Code& code = *specialization.code;
  const ir::Graph& graph = code.flow.graph();
  if (code.name != "<genexpr>" || graph.loops().size() != 1) {
    return std::nullopt;
  }
  const Types& sources = specialization.arguments[0]->items;
  const auto isPromoted = [&](const PendingYield& yield) {
    return !haveSameStorage(yield.value.type, item);
  };
  if (!specialization.arguments[0]->is(Kind::Iterator) || sources.empty() ||
      !sources[0]->is(Kind::Tuple) || std::ranges::any_of(yields, isPromoted)) {
    return std::nullopt;
  }
  // A condition is another way back to the loop's header, or a way around the yield.
  const int header = graph.loops()[0].header;
  const int latch = graph.loops()[0].blocks.back();
  bool alwaysYields = false;
  for (int i = code.flow.block(latch).begin; i < code.flow.block(latch).end; ++i) {
    alwaysYields |= code.flow.instruction(i).opcode == Opcode::Yield;
  }
  return alwaysYields && graph.predecessors(header).size() == 2
             ? std::optional(static_cast<int>(sources[0]->items.size()))
             : std::nullopt;
}

/// Emits the body, and returns the types that it yields and returns.
Types walkBody(Emitter& e, const Object& function, Specialization& specialization,
               Coroutine& coroutine, Types least, const TypeRef& declaredItem) {
  Values arguments;
  for (const TypeRef& type : specialization.arguments) {
    arguments.push_back(addParameter(e, 0, type));
  }
  std::vector<PendingYield> yields;
  Activation activation = activate(e, function, specialization, arguments);
  activation.yields = &yields;
  const ResultRule rule{.atLeast =
                            least[kReturned]->is(Kind::Unbound) ? nullptr : least[kReturned]};
  if (const auto result = walk(e, activation, arguments, rule)) {
    e.b.terminate(Op::Return, result->leaves);
    least[kReturned] = generalize(result->type, Mark::Weak);
  }
  // The others are in loops that were walked again.
  const ir::Graph graph(e.b.fn);
  std::erase_if(yields, [&](const PendingYield& yield) { return !graph.isReachable(yield.block); });
  least[kYielded] = commonItem(yields, least[kYielded], declaredItem);
  coroutine.isLibrary = activation.specialization == nullptr;
  coroutine.length = lengthOfExpression(specialization, yields, least[kYielded]);
  markYields(e, yields, least[kYielded]);
  return least;
}

Values resultsOf(Emitter& e, const Value& generator, const ir::DetailPtr& function,
                 const Types& types) {
  const ir::ValueId call = e.b.emit(Op::Call, ir::Type::Void, generator.leaves, 0, function);
  Values results;
  std::int64_t position = 0;
  for (const TypeRef& type : types) {
    results.push_back({type, {}});
    for (const ir::Type leaf : type->leaves) {
      results.back().leaves.push_back(e.b.emit(Op::Result, leaf, {call}, position++));
    }
  }
  return results;
}

/// Whether there is an item, and the item.
Value resume(Emitter& e, const Value& generator, const Value& blank) {
  if (generator.is(Kind::Choice)) {
    return withChosen(e, generator, [&](const Value& chosen) { return resume(e, chosen, blank); });
  }
  const auto& function = coroutineOf(*generator.type).resume;
  if (function->isBeingTyped) {
    function->isRecursive = true;
    e.check(e.b.emit(Op::StackRoom, ir::Type::I1, {}), "RecursionError",
            "maximum recursion depth exceeded: the stack is full");
  }
  const TypeRef& item = generator.type->items[kYielded];
  Values results = resultsOf(e, generator, function, {scalarType(Scalar::Bool, Mark::Weak), item});
  if (item->is(Kind::Unbound)) {
    results = {e.boolean(false), blank};
  }
  return tupleOf(results);
}

Value blankItem(Emitter& e, const Value& generator) {
  const TypeRef item = yieldedBy(*generator.type);
  return item->is(Kind::Unbound) ? noneValue() : zeroValue(e, item);
}

Value close(Emitter& e, const Value& generator) {
  if (generator.is(Kind::Choice)) {
    return withChosen(e, generator, [&](const Value& chosen) { return close(e, chosen); });
  }
  resultsOf(e, generator, coroutineOf(*generator.type).close, {});
  return noneValue();
}

Value asTuple(Emitter& e, const Value& generator) {
  const auto length =
      generator.is(Kind::Choice) ? std::nullopt : coroutineOf(*generator.type).length;
  if (!length) {
    throw TypingFailure("a tuple's length and types must be known when compiling, so tuple() only "
                        "takes a generator expression that gives one type for each item of a tuple",
                        "make a list");
  }
  return tupleOf(unpack(e, generator, *length));
}

/// Clears a flag, also when typing fails.
struct TypingScope {
  explicit TypingScope(bool& flag) : flag(flag) { flag = true; }
  TypingScope(const TypingScope&) = delete;
  TypingScope& operator=(const TypingScope&) = delete;
  ~TypingScope() { flag = false; }

  bool& flag;
};

} // namespace

bool isGenerator(const Code& code) {
  for (int index = 0;; ++index) {
    const Opcode opcode = code.flow.instruction(index).opcode;
    if (opcode != Opcode::Nop && opcode != Opcode::MakeCell) {
      return opcode == Opcode::StartGenerator;
    }
  }
}

bool isGenerator(const Type& type) {
  return type.is(Kind::Coroutine) || (type.is(Kind::Choice) && type.items[0]->is(Kind::Coroutine));
}

TypeRef yieldedBy(const Type& generator) {
  if (generator.is(Kind::Coroutine)) {
    return generator.items[kYielded];
  }
  TypeRef item = makeType(Kind::Unbound);
  for (const TypeRef& one : generator.items) {
    item = item ? joinListItems(item, one->items[kYielded]) : nullptr;
  }
  return item;
}

const Types& generatorArguments(const Type& generator) {
  return coroutineOf(generator).arguments;
}

bool isYield(const ir::Instr& instr) {
  return instr.op == Op::Call && instr.detail == yieldMark();
}

void inferGenerator(Emitter& e, const Object& function, Specialization& specialization,
                    const TypeRef& declaredItem) {
  const std::shared_ptr<Coroutine> object = coroutineFor(specialization);
  Coroutine& coroutine = *object;
  const bool isAgain = specialization.result && specialization.result->is(Kind::Coroutine);
  const TypingScope scope(coroutine.resume->isBeingTyped);

  const auto body = std::make_shared<ir::Function>();
  Emitter inner(e.compilation, e.options, *body);
  inner.origins = e.origins;
  const Types types =
      walkBody(inner, function, specialization, coroutine,
               isAgain ? specialization.result->items : Types(2, makeType(Kind::Unbound)),
               declaredItem && !declaredItem->is(Kind::None) ? declaredItem : nullptr);
  ir::compact(*body);
  replaceStopIteration(*body);
  graftGenerators(*body);
  dropHintsAroundYields(*body);

  specialization.result = makeType({.kind = Kind::Coroutine, .object = object, .items = types});
  splitGenerator(e, *body, *specialization.result);
  coroutine.resume->body = coroutine.resume->isRecursive ? nullptr : body;
}

void emitYield(Emitter& e, const Activation& activation, const frontend::Instruction& yield,
               const Value& value) {
  if (runsOnClose(*activation.code, yield.handler.target)) {
    throw TypingFailure(
        "a yield cannot be inside `with`, `try ... finally`, or a `try` that "
        "catches GeneratorExit: that code would not run if the generator is dropped",
        "catch Exception, and clean up after the last yield");
  }
  const Value item = readableList(e, formatted(e, value));
  checkYielded(e, activation, *item.type);
  const ir::BlockId next = e.b.fn.addBlock();
  activation.yields->push_back({e.b.block, next, item, e.b.location});
  e.b.jump(next);
  e.b.block = next;
}

Value delegateResult(Emitter& e, const Value& iterable) {
  const Value generator = unwrap(e, iterable);
  if (generator.is(Kind::Choice)) {
    return withChosen(e, generator, [&](const Value& chosen) { return delegateResult(e, chosen); });
  }
  if (!generator.is(Kind::Coroutine)) {
    return noneValue();
  }
  const TypeRef& returned = generator.type->items[kReturned];
  if (returned->is(Kind::None) || returned->is(Kind::Unbound)) {
    return noneValue();
  }
  return resultsOf(e, generator, coroutineOf(*generator.type).outcome, {returned})[0];
}

Value callIteratorFunction(Emitter& e, const std::string& name, const Values& arguments) {
  return callLibrary(e, e.host.arithmeticFunction("iterators." + name), {.values = arguments});
}

std::optional<Value> callGeneratorIntrinsic(Emitter& e, const std::string& name,
                                            const Values& arguments) {
  if (name == "resume") {
    return resume(e, arguments[0], blankItem(e, arguments[0]));
  }
  if (name == "blank_item") {
    return blankItem(e, arguments[0]);
  }
  if (name == "return_value") {
    return delegateResult(e, arguments[0]);
  }
  if (name == "close_generator") {
    return close(e, arguments[0]);
  }
  if (name == "generated_tuple") {
    return asTuple(e, arguments[0]);
  }
  return std::nullopt;
}

} // namespace mulga::infer
