#include "infer/sweeps.h"

#include "infer/arrays.h"
#include "infer/calls.h"
#include "infer/convert.h"
#include "infer/sites.h"
#include "ir/edit.h"
#include "ir/sweep.h"
#include "runtime/context.h"

#include <algorithm>
#include <span>

namespace mulga::infer {
namespace {

using ir::Combine;
using ir::Op;
using ir::Role;
using ir::ValueId;

/// A pattern for `str.format` that shows `rank` arguments, from `first` on, as a tuple.
std::string shapePattern(std::size_t first, std::size_t rank) {
  std::string pattern = "(";
  for (std::size_t axis = 0; axis < rank; ++axis) {
    pattern += (axis > 0 ? ", {" : "{") + std::to_string(first + axis) + "}";
  }
  return pattern + (rank == 1 ? ",)" : ")");
}

ir::Values broadcastTogether(Emitter& e, const ir::Values& first, const ir::Values& second) {
  ir::Values shape = first.size() >= second.size() ? first : second;
  ValueId fits = e.b.boolean(true);
  for (std::size_t back = 1; back <= std::min(first.size(), second.size()); ++back) {
    const ValueId left = first[first.size() - back];
    const ValueId right = second[second.size() - back];
    fits = e.b.binary(Op::And, fits, e.b.binary(Op::Broadcasts, left, right));
    shape[shape.size() - back] = e.b.binary(Op::Broadcast, left, right);
  }
  ir::Values shown = first;
  shown.insert(shown.end(), second.begin(), second.end());
  if (shown.size() > runtime::kPayloadWords) {
    e.check(fits, "ValueError", "the shapes do not broadcast together");
  } else {
    e.check(fits, "ValueError",
            "the shapes " + shapePattern(0, first.size()) + " and " +
                shapePattern(first.size(), second.size()) + " do not broadcast together",
            shown);
  }
  return shape;
}

ir::Storage elementOf(const Type& type) {
  if (type.scalar == Scalar::Record) {
    throw TypingFailure("this operation does not take an array of " + nameOfElement(type),
                        "apply it to one field");
  }
  const ir::Type part = storageType(type);
  runtime::Number number = runtime::Number::Unsigned;
  if (ir::isFloat(part)) {
    number = runtime::Number::Float;
  } else if (isSigned(type.scalar) || isTime(type.scalar)) {
    number = runtime::Number::Signed;
  }
  return {.number = number,
          .partBytes = static_cast<std::uint8_t>(ir::bitWidth(part) / 8),
          .parts = static_cast<std::uint8_t>(isComplex(type.scalar) ? 2 : 1),
          .isAligned = type.isAligned};
}

struct OutputRole {
  std::string_view name;
  Role role;
  Combine combine = Combine::Add;
};

constexpr auto kOutputRoles = std::to_array<OutputRole>({
    {"write", Role::Write},
    {"packed", Role::Write},
    {"update", Role::Update},
    {"add", Role::Fold, Combine::Add},
    {"add_loosely", Role::Fold, Combine::Add},
    {"multiply", Role::Fold, Combine::Multiply},
    {"minimum", Role::Fold, Combine::Min},
    {"maximum", Role::Fold, Combine::Max},
    {"fmin", Role::Fold, Combine::MinNumber},
    {"fmax", Role::Fold, Combine::MaxNumber},
    {"and", Role::Fold, Combine::And},
    {"or", Role::Fold, Combine::Or},
    {"xor", Role::Fold, Combine::Xor},
    {"argmin", Role::Search, Combine::Min},
    {"argmax", Role::Search, Combine::Max},
});

/// The word that a tuple such as `("mask", m)` starts with, if it is one.
std::string_view tagOf(const Value& value) {
  const bool isTagged = value.is(Kind::Tuple) && value.type->items.size() >= 2 &&
                        value.type->items[0]->is(Kind::String);
  return isTagged ? std::string_view(value.type->items[0]->text) : std::string_view();
}

class SweepBuilder {
public:
  SweepBuilder(Emitter& e, const ir::Values& extents)
      : e_(e), kernel_(std::make_shared<ir::Function>()), k_(e.compilation, e.options, *kernel_) {
    for (const ValueId extent : extents) {
      sweep_.extents.push_back(e.b.convert(Op::Extent, extent, ir::Type::I64));
    }
    sweep_.isParallel = e.options.isParallel;
    k_.libraryDepth = e.libraryDepth;
    k_.b.location = e.b.location;
    k_.b.fastMath = e.b.fastMath;
  }

  void markAsCount() { sweep_.isCount = true; }

  void addOutput(std::string_view name, const Value& target, const TypeRef& valueType) {
    const OutputRole& role = *std::ranges::find(kOutputRoles, name, &OutputRole::name);
    ir::SweepOperand operand;
    if (target.is(Kind::Array)) {
      requireWritable(e_, *target.type);
      operand = viewOf(target, name == "packed");
    } else {
      operand.start = encodeElement(e_, *target.type, target);
      totalTypes_.push_back(target.type);
    }
    operand.role = role.role;
    operand.combine = role.combine;
    operand.element = elementOf(*valueType);
    operand.isLoose = name == "add_loosely";
    operand.isFlag = valueType->scalar == Scalar::Bool;
    sweep_.isOrdered = sweep_.isOrdered || role.role == Role::Update || role.role == Role::Search;
    outputTypes_.push_back(valueType);
    addOperand(std::move(operand), *valueType, true);
  }

  void addInput(const Value& input) {
    const std::string_view tag = tagOf(input);
    if (tag == "position") {
      addPosition(input.item(1), input.item(2));
    } else if (tag == "mask" || tag == "packed") {
      ir::SweepOperand operand = viewOf(input.item(1), tag == "packed");
      operand.isMask = tag == "mask";
      addOperand(std::move(operand), *input.item(1).type, tag == "packed");
    } else if (tag == "rolled") {
      ir::SweepOperand operand = viewOf(input.item(1), false);
      operand.shifts = input.item(2).leaves;
      addOperand(std::move(operand), *input.item(1).type, true);
    } else if (tag == "table") {
      const Value table = input.item(1);
      const bool isWritten = table.type->access == Access::Writable;
      sweep_.operands.push_back(
          tableOf(e_.b, ownViewOf(table), isWritten ? Role::WriteTable : Role::ReadTable));
      // With its owner, which alone keeps the memory alive if the sweep is unrolled.
      addCapture(table);
    } else if (input.is(Kind::Array) && input.type->rank > 0) {
      addOperand(viewOf(input, false), *input.type, true);
    } else {
      addCapture(input.is(Kind::Array) ? unwrapScalar(e_, input) : input);
    }
  }

  /// Returns the totals.
  Value finish(const std::function<Value(Emitter&, const Values&)>& compute) {
    passCaptures();
    sweep_.mask = makeMask();
    try {
      returnOutputs(compute(k_, arguments_));
    } catch (const DeadEnd&) { // NOLINT(bugprone-empty-catch): the block has its terminator
    }
    for (const ir::SweepOperand& operand : sweep_.operands) {
      kernel_->results.insert(kernel_->results.end(), operand.outputCount(), operand.partType());
    }
    ir::compact(*kernel_);
    ir::forEachInstr(*kernel_, [&](ValueId id) {
      sweep_.isOrdered = sweep_.isOrdered || has((*kernel_)[id].op, ir::Writes | ir::Effect);
    });
    sweep_.kernel = kernel_;
    sweep_.noMemory = noMemoryError();
    sweep_.noCopy = builtinError("ValueError", "a kernel cannot write to an array that overlaps "
                                               "one that the same operation reads");
    if (!sweep_.fitsRuntime()) {
      throw TypingFailure("this operation has too many arrays or axes", "split it in two");
    }
    return takeTotals(e_.b.emit(encode(sweep_)));
  }

private:
  ir::SweepOperand ownViewOf(const Value& array) {
    ArrayView view = openArray(e_, array);
    return {.element = elementOf(view.type),
            .isDense = view.type.layout != Layout::Any,
            .owner = view.owner,
            .data = view.data,
            .shape = std::move(view.shape),
            .strides = std::move(view.strides)};
  }

  ir::SweepOperand viewOf(const Value& array, bool isPacked) {
    ir::SweepOperand operand = ownViewOf(array);
    operand.isPacked = isPacked;
    if (!isPacked) {
      const auto missing = std::ssize(sweep_.extents) - std::ssize(operand.shape);
      if (missing < 0) {
        throw std::logic_error("an operand has more axes than its sweep");
      }
      operand.shape.insert(operand.shape.begin(), missing, e_.b.i64(1));
      operand.strides.insert(operand.strides.begin(), missing, e_.b.i64(0));
    }
    return operand;
  }

  void addOperand(ir::SweepOperand operand, const Type& type, bool isArgument) {
    ir::Values parts;
    for (int part = 0; part < operand.inputCount(); ++part) {
      parts.push_back(kernel_->addParam(0, operand.partType()));
    }
    if (operand.isMask) {
      maskPosition_ = std::ssize(kernel_->params()) - 1;
    }
    if (isArgument && !parts.empty()) {
      arguments_.push_back(decodeElement(k_, type, parts));
    }
    sweep_.operands.push_back(std::move(operand));
  }

  void addPosition(const Value& first, const Value& steps) {
    ir::SweepOperand operand{.role = Role::Position,
                             .owner = e_.b.zero(ir::Type::Ref),
                             .data = first.leaf(),
                             .shape = sweep_.extents,
                             .strides = steps.leaves};
    addOperand(std::move(operand), *scalarType(Scalar::Int64), true);
  }

  void addCapture(const Value& value) {
    captured_.push_back(arguments_.size());
    arguments_.push_back(value);
  }

  /// Constants go into the kernel as they are, so that they still fold there.
  void passCaptures() {
    for (const std::size_t position : captured_) {
      for (ValueId& leaf : arguments_[position].leaves) {
        const ir::Instr& source = e_.b.fn[leaf];
        if (source.op != Op::Const) {
          sweep_.captures.push_back(leaf);
        }
        leaf = source.op == Op::Const ? kernel_->constant(source.type, source.imm)
                                      : kernel_->addParam(0, source.type);
      }
    }
  }

  [[nodiscard]] ir::FunctionPtr makeMask() const {
    if (maskPosition_ < 0) {
      return nullptr;
    }
    auto mask = std::make_shared<ir::Function>();
    ir::Builder b(*mask, mask->addBlock());
    for (const ValueId param : kernel_->params()) {
      mask->addParam(0, (*kernel_)[param].type);
    }
    mask->results = {ir::Type::I1};
    b.terminate(Op::Return,
                {b.binary(Op::Ne, mask->params()[maskPosition_], b.zero(ir::Type::I8))});
    return mask;
  }

  void returnOutputs(const Value& result) {
    ir::Values parts;
    for (std::size_t i = 0; i < outputTypes_.size(); ++i) {
      const Value value = unwrapScalar(k_, outputTypes_.size() == 1 ? result : result.item(i));
      if (!value.is(Kind::Scalar)) {
        throw TypingFailure("an element of an array cannot be " + nameOf(*value.type));
      }
      std::ranges::copy(encodeElement(k_, *outputTypes_[i], value), std::back_inserter(parts));
    }
    k_.b.terminate(Op::Return, std::move(parts));
  }

  Value takeTotals(ValueId sweep) {
    std::vector<ir::Values> parts;
    std::int64_t next = 0;
    for (const TypeRef& type : totalTypes_) {
      ir::Values& own = parts.emplace_back();
      while (own.size() < type->leaves.size()) {
        own.push_back(e_.b.emit(Op::Result, storageType(*type), {sweep}, next++));
      }
    }
    Values totals;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      totals.push_back(decodeElement(e_, *totalTypes_[i], parts[i]));
    }
    return tupleOf(totals);
  }

  Emitter& e_;
  std::shared_ptr<ir::Function> kernel_;
  Emitter k_;
  ir::Sweep sweep_;
  /// What the kernel is called with, and the positions there of the values from outside it.
  Values arguments_;
  std::vector<std::size_t> captured_;
  Types outputTypes_;
  Types totalTypes_;
  std::ptrdiff_t maskPosition_ = -1;
};

} // namespace

Value broadcastShape(Emitter& e, const Values& args) {
  ir::Values shape;
  for (const Value& operand : args) {
    if (operand.is(Kind::Array)) {
      shape = broadcastTogether(e, shape, openArray(e, operand).shape);
    }
  }
  Values items;
  for (const ValueId extent : shape) {
    items.push_back(pythonInt(extent));
  }
  return tupleOf(items);
}

Value emitSweep(Emitter& e, const Values& args) {
  SweepBuilder builder(e, args[1].leaves);
  for (const Value& output : args[2].items()) {
    const bool hasModel = output.type->items.size() > 2;
    builder.addOutput(tagOf(output), output.item(1), output.type->items[hasModel ? 2 : 1]);
  }
  for (const Value& input : std::span(args).subspan(3)) {
    builder.addInput(input);
  }
  return builder.finish([&](Emitter& k, const Values& elements) {
    return args[0].is(Kind::None) ? elements[0] : call(k, args[0], {.values = elements});
  });
}

Value countTrue(Emitter& e, const Values& args) {
  SweepBuilder builder(e, openArray(e, args[0]).shape);
  const Value zero = scalarValue(Scalar::Int64, Mark::Strong, e.b.i64(0));
  builder.markAsCount();
  builder.addOutput("add", zero, zero.type);
  builder.addInput(args[0]);
  const Value count = builder.finish([](Emitter&, const Values& elements) { return elements[0]; });
  return pythonInt(e.b.convert(Op::Extent, count.leaf(), ir::Type::I64));
}

} // namespace mulga::infer
