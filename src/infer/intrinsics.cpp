#include "infer/intrinsics.h"

#include "infer/arrays.h"
#include "infer/attributes.h"
#include "infer/calls.h"
#include "infer/containers.h"
#include "infer/convert.h"
#include "infer/coroutines.h"
#include "infer/extensions.h"
#include "infer/foreign_calls.h"
#include "infer/function_values.h"
#include "infer/gpu_intrinsics.h"
#include "infer/grids.h"
#include "infer/indexing.h"
#include "infer/iteration.h"
#include "infer/lists.h"
#include "infer/literals.h"
#include "infer/operators.h"
#include "infer/promotion.h"
#include "infer/scalars.h"
#include "infer/sites.h"
#include "infer/struct_intrinsics.h"
#include "infer/sweeps.h"
#include "infer/tables.h"
#include "infer/texts.h"

#include <algorithm>
#include <span>
#include <unordered_map>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;
using Args = const Values&;

// Reading arguments

const std::string& textOf(const Value& value) {
  if (!value.is(Kind::String)) {
    throw TypingFailure("expected a constant string, not " + nameOf(*value.type));
  }
  return value.type->text;
}

std::int64_t integerOf(const Emitter& e, const Value& value) {
  const auto known = e.constantInteger(value);
  if (!known) {
    throw TypingFailure("expected a constant integer, not a run-time " + nameOf(*value.type));
  }
  return *known;
}

TypeRef dtypeOf(Emitter& e, const Value& value) {
  TypeRef dtype = value.leaves.empty() ? e.host.asDType(value.type) : nullptr;
  if (!dtype) {
    throw TypingFailure(nameOf(*value.type) + " is not a supported dtype",
                        "use a numeric type such as np.float64");
  }
  return dtype;
}

Value scalarOf(Emitter& e, const Value& value) {
  Value scalar = unwrapScalar(e, value);
  if (!scalar.is(Kind::Scalar)) {
    throw TypingFailure("expected a number, not " + nameOf(*scalar.type));
  }
  return scalar;
}

ir::Values integersOf(Emitter& e, const Values& values) {
  ir::Values integers;
  for (const Value& value : values) {
    const Value scalar = scalarOf(e, value);
    if (!scalar.type->isIntegral()) {
      throw TypingFailure("expected an integer, not " + nameOf(*scalar.type),
                          "int(x) and // give integers");
    }
    integers.push_back(clampToInt64(e, scalar));
  }
  return integers;
}

Layout layoutOf(const Value& value) {
  if (textOf(value) == "A") {
    return Layout::Any;
  }
  return textOf(value) == "F" ? Layout::F : Layout::C;
}

Mark commonMark(Args values) {
  const bool isWeak = std::ranges::all_of(values, [](const Value& v) { return v.type->isWeak(); });
  return isWeak ? Mark::Weak : Mark::Strong;
}

// Compile time

Value evaluate(Emitter& e, Args args) {
  std::vector<Constant> constants;
  for (std::size_t i = 1; i < args.size(); ++i) {
    if (!e.isConstant(args[i])) {
      throw TypingFailure("this argument must be known when compiling, but is a run-time " +
                          nameOf(*args[i].type));
    }
    requireBoxable(*args[i].type, "an argument here");
    constants.push_back(e.freeze(args[i]));
  }
  return e.materialize(e.host.evaluate(args[0].type->object, constants));
}

Value typeOfCall(Emitter& e, Args args) {
  ir::Function discarded;
  Emitter scratch(e.compilation, e.options, discarded);
  scratch.libraryDepth = e.libraryDepth;
  scratch.origins = e.origins;
  scratch.trail = e.trail;
  scratch.b.location = e.b.location;
  Values values;
  for (const Value& value : args) {
    values.push_back(addParameter(scratch, 0, value.type));
  }
  TypeRef result = makeType(Kind::None);
  try {
    result = call(scratch, values[0], {.values = {values.begin() + 1, values.end()}}).type;
  } catch (const DeadEnd&) { // NOLINT(bugprone-empty-catch): it returns nothing
  }
  return e.materialize(e.host.typeObject(result));
}

Value parametersOf(Emitter& e, Args args) {
  const Object& function = args[0].type->object;
  if (!args[0].is(Kind::Closure) &&
      !(args[0].is(Kind::Object) && e.host.classify(function).kind == Callee::Kind::Plain)) {
    throw TypingFailure("expected an undecorated function, not " + nameOf(*args[0].type));
  }
  const CodePtr code = e.host.codeOf(function);
  Values names;
  for (const std::string& name : std::span(code->variables).first(code->positionalCount)) {
    names.push_back({stringType(name), {}});
  }
  return tupleOf(names);
}

/// Calls a function whose algorithm relies on exact rounding, whatever `fastmath` says.
Value strictly(Emitter& e, Args args) {
  const std::uint16_t fastMath = std::exchange(e.b.fastMath, 0);
  Value result = call(e, args[0], {.values = {args.begin() + 1, args.end()}});
  e.b.fastMath = fastMath;
  return result;
}

// Scalars

Value castScalar(Emitter& e, Args args) {
  const TypeRef dtype = dtypeOf(e, args[1]);
  const bool isText = withTexts(args[0].type)->is(Kind::Text) && dtype->record != nullptr;
  if (isText || (args[0].is(Kind::Record) && haveSameElement(*args[0].type, *dtype))) {
    return args[0];
  }
  return castToElement(e, scalarOf(e, args[0]), *dtype);
}

Value weaken(Emitter& e, Args args) {
  Value value = scalarOf(e, args[0]);
  if (isNumeric(value.type->scalar)) {
    value.type = scalarType(value.type->scalar, std::min(value.type->mark, Mark::Weak));
  }
  return value;
}

Value promotePair(Emitter& e, Args args) {
  const TypeRef type = join(args[0].type, args[1].type);
  if (!type) {
    throw TypingFailure(nameOf(*args[0].type) + " and " + nameOf(*args[1].type) +
                        " have no common type");
  }
  return tupleOf({convert(e, args[0], type), convert(e, args[1], type)});
}

Value selectPromoted(Emitter& e, Args args) {
  const ValueId condition = truth(e, args[0]);
  const Value pair = promotePair(e, {args[1], args[2]});
  return select(e, condition, pair.item(0), pair.item(1));
}

Value bitcast(Emitter& e, Args args) {
  const Scalar target = dtypeOf(e, args[1])->scalar;
  return scalarValue(target, Mark::Strong,
                     e.b.convert(Op::Bitcast, args[0].leaf(), machineType(target)));
}

Value makeComplex(Emitter& e, Args args) {
  const Scalar type =
      promote(promote(args[0].type->scalar, args[1].type->scalar), Scalar::Complex64);
  return {scalarType(type, commonMark(args)),
          {cast(e, args[0], realPart(type)).leaf(), cast(e, args[1], realPart(type)).leaf()}};
}

Value onSameType(Emitter& e, Op op, Args args) {
  return scalarValue(args[0].type->scalar, commonMark(args),
                     e.b.binary(op, args[0].leaf(), args[1].leaf()));
}

template <Op IfSigned, Op IfUnsigned>
Value divideIntegers(Emitter& e, Args args) {
  return onSameType(e, isSigned(args[0].type->scalar) ? IfSigned : IfUnsigned, args);
}

template <Op Count>
Value countBits(Emitter& e, Args args) {
  const ValueId count = e.b.convert(Count, args[0].leaf(), e.b.typeOf(args[0].leaf()));
  return pythonInt(e.b.convert(Op::ZExt, count, ir::Type::I64));
}

Value fitsDouble(Emitter& e, Args args) {
  return pythonBool(e.b.convert(Op::FitsDouble, clampToInt64(e, args[0]), ir::Type::I1));
}

Value libm(Emitter& e, Args args) {
  const Values operands(args.begin() + 1, args.end());
  return scalarValue(operands[0].type->scalar, commonMark(operands),
                     callMath(e.b, textOf(args[0]), leavesOf(operands)));
}

// The runtime

Value callRuntime(Emitter& e, Args args) {
  const TypeRef result = args[1].is(Kind::None) ? nullptr : scalarType(dtypeOf(e, args[1])->scalar);
  ir::Values operands;
  std::uint64_t written = 0;
  for (const Value& argument : std::span(args).subspan(2)) {
    if (argument.is(Kind::List) || argument.is(Kind::Cell)) {
      requireChangeable(*argument.type);
      written |= std::uint64_t{1} << operands.size();
      operands.insert(operands.end(), {argument.leaf(), listAddress(e, argument)});
      continue;
    }
    const bool isArray = argument.is(Kind::Array);
    if (isArray && argument.type->access == Access::Writable) {
      written |= std::uint64_t{1} << operands.size();
    }
    operands.insert(operands.end(), argument.leaves.begin(),
                    isArray ? argument.leaves.begin() + 2 : argument.leaves.end());
  }
  const ValueId call =
      e.b.emit(Op::Runtime, result ? result->leaves[0] : ir::Type::Void, std::move(operands),
               static_cast<std::int64_t>(written), std::make_shared<ir::Detail>(textOf(args[0])));
  return result ? Value{result, {call}} : noneValue();
}

Value random(Emitter& e, Args args) {
  return scalarValue(Scalar::Float64, Mark::Weak,
                     e.b.emit(Op::Random, ir::Type::F64, {}, integerOf(e, args[0])));
}

Value makeGenerator(Emitter& /*e*/, Args args) {
  return {makeType(Kind::Generator), {args[0].leaves[0], args[0].leaves[1]}};
}

Value named(Emitter& /*e*/, Args args) {
  return compose({.kind = Kind::Tuple, .object = args[0].type->object}, args[1].items());
}

Value gpuIndex(Emitter& e, Args args) {
  const std::int64_t which = (3 * integerOf(e, args[0])) + integerOf(e, args[1]);
  return scalarValue(Scalar::Int32, Mark::Strong, e.b.emit(Op::GpuIndex, ir::Type::I32, {}, which));
}

Value printValues(Emitter& e, Args args) {
  const Value operands = tupleOf(args);
  requireBoxable(*operands.type, "printed");
  e.b.emit(Op::Print, ir::Type::Void, operands.leaves, 0, valueSite(operands.type));
  return noneValue();
}

// Arrays

Value allocate(Emitter& e, Args args) {
  return allocateArray(e, integersOf(e, args[0].items()), *dtypeOf(e, args[1]), layoutOf(args[2]),
                       integerOf(e, args[3]) != 0);
}

Value makeView(Emitter& e, Args args) {
  ArrayView view = openArray(e, args[0]);
  view.data = e.b.offset(view.data, integersOf(e, {args[1]})[0], e.b.i64(1));
  view.shape = integersOf(e, args[2].items());
  view.type.layout = layoutOf(args[4]);
  if (view.type.layout == Layout::Any) {
    view.strides = integersOf(e, args[3].items());
  }
  return closeArray(view);
}

Value reinterpret(Emitter& e, Args args) {
  Type source = *args[0].type;
  if (source.is(Kind::Buffer) || source.is(Kind::Text)) {
    const Access access = source.is(Kind::Text) ? Access::Locked : source.access;
    source = {.scalar = Scalar::UInt8, .rank = 1, .access = access};
  }
  source.kind = Kind::Array;
  ArrayView view = openArray(e, {makeType(source), args[0].leaves});
  view.type = withElement(source, *dtypeOf(e, args[1]));
  if (itemSize(view.type) != itemSize(source)) {
    view.type.layout = Layout::Any;
  }
  // NumPy aligns a number to the size of its parts, and need not align a record at all.
  const auto alignment = [](const Type& type) {
    return std::max(itemSize(realPart(type.scalar)), 1);
  };
  view.type.isAligned = alignment(view.type) <= (source.isAligned ? alignment(source) : 1);
  return closeArray(view);
}

Value lockView(Emitter& /*e*/, Args args) {
  Type type = *args[0].type;
  type.access = std::max(type.access, Access::Locked);
  return {makeType(std::move(type)), args[0].leaves};
}

Value markUnaligned(Emitter& /*e*/, Args args) {
  Type type = *args[0].type;
  type.isAligned = false;
  return {makeType(std::move(type)), args[0].leaves};
}

// Iteration

template <Kind Adaptor>
Value adapt(Emitter& e, Args args) {
  Values sources;
  for (const Value& source : args) {
    sources.push_back(asSequence(e, source));
  }
  return compose({.kind = Adaptor}, sources);
}

Value makeEnumerate(Emitter& e, Args args) {
  return compose({.kind = Kind::Enumerate},
                 {asSequence(e, args[0]), pythonInt(integersOf(e, {args[1]})[0])});
}

Value makeReversed(Emitter& e, Args args) {
  const Value sequence = asSequence(e, args[0]);
  return compose({.kind = Kind::Reversed}, {sequence, pythonInt(lengthOf(e, sequence))});
}

Value makeNamedGrid(Emitter& e, Args args) {
  const Type type{.kind = Kind::Grid,
                  .isParallel = integerOf(e, args[4]) != 0 && e.options.isParallel,
                  .text = textOf(args[0]),
                  .object = args[1].type->object};
  return makeGrid(e, type, args[2], args[3]);
}

Value makeRange(Emitter& e, Args args) {
  const bool isParallel = integerOf(e, args[3]) != 0 && e.options.isParallel;
  return {makeType({.kind = Kind::Range, .isParallel = isParallel}),
          integersOf(e, {args[0], args[1], args[2]})};
}

Value length(Emitter& e, Args args) {
  if (isGenerator(*args[0].type) || args[0].is(Kind::Cursor)) {
    throw TypingFailure("this needs the length of " + nameOf(*args[0].type) + ", which has none",
                        "make a list of it first");
  }
  if (!args[0].is(Kind::String)) {
    return pythonInt(lengthOf(e, asSequence(e, args[0])));
  }
  const auto startsCharacter = [](char byte) { return (byte & 0xc0) != 0x80; };
  return e.integer(std::ranges::count_if(textOf(args[0]), startsCharacter));
}

// Lists

Value newList(Emitter& e, Args args) {
  Types items;
  for (const Value& model : args) {
    if (model.is(Kind::List) || model.is(Kind::Tuple)) {
      items.insert(items.end(), model.type->items.begin(), model.type->items.end());
    }
  }
  return makeList(e, items);
}

Value listAppend(Emitter& e, Args args) {
  appendToList(e, args[0], args[1]);
  return noneValue();
}

struct Intrinsic {
  /// The least number of arguments.
  std::size_t arity;
  Value (*emit)(Emitter&, Args);
};

const std::unordered_map<std::string, Intrinsic>& intrinsics() {
  static const std::unordered_map<std::string, Intrinsic> table = {
      {"refuse", {1, [](Emitter&, Args a) -> Value { throw libraryRefusal(textOf(a[0])); }}},
      {"is_constant", {1, [](Emitter& e, Args a) { return e.boolean(e.isConstant(a[0])); }}},
      {"type_of",
       {1, [](Emitter& e, Args a) { return e.materialize(e.host.typeObject(a[0].type)); }}},
      {"type_of_call", {1, typeOfCall}},
      {"parameters_of", {1, parametersOf}},
      {"evaluate", {1, evaluate}},
      {"strictly", {1, strictly}},
      {"named", {2, named}},
      {"require_constant", {1, [](Emitter& e, Args a) { return requireConstant(e, a[0]); }}},
      {"as_declared",
       {2,
        [](Emitter& e, Args a) { return asDeclared(e, a[0], e.host.asType(a[1].type->object)); }}},
      {"attribute", {2, [](Emitter& e, Args a) { return getAttribute(e, a[0], textOf(a[1])); }}},
      {"checks_division",
       {0, [](Emitter& e, Args) { return e.boolean(e.options.checksDivision); }}},
      {"cast", {2, castScalar}},
      {"weaken", {1, weaken}},
      {"promote", {2, promotePair}},
      {"bitcast", {2, bitcast}},
      {"make_complex", {2, makeComplex}},
      {"select", {3, selectPromoted}},
      {"divide", {2, [](Emitter& e, Args a) { return onSameType(e, Op::FDiv, a); }}},
      {"quotient", {2, divideIntegers<Op::SDiv, Op::UDiv>}},
      {"remainder", {2, divideIntegers<Op::SRem, Op::URem>}},
      {"leading_zeros", {1, countBits<Op::LeadingZeros>}},
      {"count_ones", {1, countBits<Op::CountOnes>}},
      {"fits_double", {1, fitsDouble}},
      {"libm", {2, libm}},
      {"call_runtime", {2, callRuntime}},
      {"random", {1, random}},
      {"make_generator", {1, makeGenerator}},
      {"thread_id",
       {0, [](Emitter& e, Args) { return pythonInt(e.b.emit(Op::ThreadId, ir::Type::I64, {})); }}},
      {"gpu_index", {2, gpuIndex}},
      {"allocate", {4, allocate}},
      {"make_view", {5, makeView}},
      {"broadcast_shape", {0, broadcastShape}},
      {"sweep", {3, emitSweep}},
      {"count_true", {1, countTrue}},
      {"reinterpret", {2, reinterpret}},
      {"address",
       {1,
        [](Emitter& e, Args a) {
          return pythonInt(e.b.convert(Op::Bitcast, a[0].leaves[1], ir::Type::I64));
        }}},
      {"read_only", {1, lockView}},
      {"maybe_unaligned", {1, markUnaligned}},

      {"make_enumerate", {2, makeEnumerate}},
      {"make_zip", {0, adapt<Kind::Zip>}},
      {"make_reversed", {1, makeReversed}},
      {"make_grid", {5, makeNamedGrid}},
      {"grid_state", {1, [](Emitter&, Args a) { return a[0].item(0); }}},
      {"new_list", {0, newList}},
      {"list_append", {2, listAppend}},
      {"make_range", {4, makeRange}},
      {"make_slice", {3, makeSlice}},
      {"length", {1, length}},
      {"truth", {1, [](Emitter& e, Args a) { return pythonBool(truth(e, a[0])); }}},
      {"print_values", {4, printValues}},
  };
  return table;
}

} // namespace

Value callIntrinsic(Emitter& e, const std::string& name, const Values& arguments) {
  if (auto result = callForeignIntrinsic(e, name, arguments)) {
    return *result;
  }
  if (auto result = callGpuIntrinsic(e, name, arguments)) {
    return *result;
  }
  if (auto result = callTextIntrinsic(e, name, arguments)) {
    return *result;
  }
  if (auto result = callStructIntrinsic(e, name, arguments)) {
    return *result;
  }
  if (auto result = callTableIntrinsic(e, name, arguments)) {
    return *result;
  }
  if (auto result = callGeneratorIntrinsic(e, name, arguments)) {
    return *result;
  }
  if (auto result = callClassIntrinsic(e, name, arguments)) {
    return *result;
  }
  const auto found = intrinsics().find(name);
  if (found == intrinsics().end() || arguments.size() < found->second.arity) {
    throw std::logic_error("bad call of the intrinsic " + name);
  }
  return found->second.emit(e, arguments);
}

} // namespace mulga::infer
