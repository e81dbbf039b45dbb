// A grid-stride loop over work items, each of which folds its share of the inner positions. The
// same kernel then combines the items' states, in further launches. Which values meet in what order
// depends on the extents alone, so a sum is the same on every run and every GPU.
#include "passes/device_kernels.h"

#include "passes/sweep_loops.h"

#include <limits>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::Number;
using Form = runtime::DeviceStep::Form;
using States = std::vector<Values>;

constexpr std::int64_t kWordBytes = sizeof(runtime::Word);

bool isFloat(const SweepOperand& operand) {
  return operand.element.number == Number::Float;
}

ValueId castFloat(Builder& b, ValueId value, Type type) {
  return b.typeOf(value) == type ? value : b.convert(Op::FCast, value, type);
}

ValueId floatIdentity(Builder& b, Combine combine, Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (combine) {
  case Combine::Add: return b.fn.floatConstant(type, -0.0);
  case Combine::Multiply: return b.fn.floatConstant(type, 1.0);
  case Combine::Min: return b.fn.floatConstant(type, kInfinity);
  case Combine::Max: return b.fn.floatConstant(type, -kInfinity);
  default: return b.fn.floatConstant(type, std::numeric_limits<double>::quiet_NaN());
  }
}

ValueId integerIdentity(Builder& b, const SweepOperand& fold, Type type) {
  const bool isSigned = fold.element.number == Number::Signed;
  const std::int64_t greatest = std::numeric_limits<std::int64_t>::max() >> (64 - bitWidth(type));
  switch (fold.combine) {
  case Combine::Multiply: return b.fn.constant(type, 1);
  case Combine::And: return b.fn.constant(type, -1);
  case Combine::Min:
  case Combine::MinNumber: return b.fn.constant(type, isSigned ? greatest : -1);
  case Combine::Max:
  case Combine::MaxNumber: return b.fn.constant(type, isSigned ? -greatest - 1 : 0);
  default: return b.zero(type);
  }
}

/// A NaN beats every number.
ValueId beats(Builder& b, const SweepOperand& search, ValueId value, ValueId other) {
  const Op onIntegers = search.element.number == Number::Signed ? Op::SLt : Op::ULt;
  const Op less = isFloat(search) ? Op::FLt : onIntegers;
  const ValueId isBetter =
      search.combine == Combine::Max ? b.binary(less, other, value) : b.binary(less, value, other);
  if (!isFloat(search)) {
    return isBetter;
  }
  const ValueId isNan = b.binary(Op::FNe, value, value);
  return b.binary(Op::Or, isBetter, b.binary(Op::And, isNan, b.binary(Op::FEq, other, other)));
}

Values mergeSearches(Builder& b, const SweepOperand& search, const Values& own,
                     const Values& other) {
  const ValueId holdsOut = b.negate(beats(b, search, own[0], other[0]));
  const ValueId isEarlier = b.binary(Op::And, holdsOut, b.binary(Op::SLt, other[1], own[1]));
  const ValueId wins = b.binary(Op::Or, beats(b, search, other[0], own[0]), isEarlier);
  return {b.select(wins, other[0], own[0]), b.select(wins, other[1], own[1])};
}

Values merge(Builder& b, const SweepOperand& accumulator, Values own, const Values& other) {
  if (accumulator.role == Role::Search) {
    return mergeSearches(b, accumulator, own, other);
  }
  const bool isProduct = isFloat(accumulator) && accumulator.combine == Combine::Multiply;
  for (std::size_t part = 0; part < own.size(); ++part) {
    own[part] = isProduct ? b.binary(Op::FMul, own[part], other[part])
                          : combineFolded(b, accumulator, own[part], other[part]);
  }
  return own;
}

Values widen(Builder& b, const SweepOperand& fold, Values parts) {
  for (ValueId& part : parts) {
    part = castFloat(b, part, stateTypes(fold)[0]);
  }
  return parts;
}

class KernelMaker {
public:
  KernelMaker(const Function& host, const Sweep& sweep, const OutputGroup& group)
      : sweep_(sweep), group_(group), b_(fn_, fn_.addBlock()), noOwner_(b_.zero(Type::Ref)) {
    fn_.name = host.name;
    fn_.linkage = Linkage::Entry;
    takeParameters(host);
  }

  Function run() {
    const ValueId blockSize = position(GpuRegister::BlockDim);
    const ValueId blockStart = b_.mul(position(GpuRegister::BlockIdx), blockSize);
    const ValueId first = b_.add(blockStart, position(GpuRegister::ThreadIdx));
    const ValueId threads = b_.mul(position(GpuRegister::GridDim), blockSize);
    loop(first, b_.mul(outer_, shares_), threads, {}, [&](ValueId item, const States&) {
      emitItem(item);
      return States();
    });
    b_.terminate(Op::Return);
    return std::move(fn_);
  }

private:
  Values addWords(std::size_t count) {
    Values words;
    while (words.size() < count) {
      words.push_back(fn_.addParam(0, Type::I64));
    }
    return words;
  }

  void takeParameters(const Function& host) {
    for (ValueId* word : {&outer_, &inner_, &shares_, &isInnerFast_}) {
      *word = fn_.addParam(0, Type::I64);
    }
    source_ = fn_.addParam(0, Type::Ptr);
    target_ = fn_.addParam(0, Type::Ptr);
    for (const SweepOperand& operand : sweep_.operands) {
      origins_.push_back(fn_.addParam(0, host[operand.data].type));
    }
    for (int axis = 0; axis < sweep_.rank(); ++axis) {
      steps_.push_back(addWords(sweep_.operands.size()));
    }
    outerExtents_ = addWords(sweep_.rank());
    innerExtents_ = addWords(sweep_.rank());
    for (const ValueId capture : sweep_.captures) {
      const Instr& given = host[capture];
      captures_.push_back(isPassedToKernel(given)
                              ? fn_.addParam(0, given.type)
                              : fn_.constant(given.type, given.op == Op::Const ? given.imm : 0));
    }
    for (const SweepOperand& operand : sweep_.operands) {
      shifts_.push_back(addWords(operand.shifts.size()));
    }
  }

  ValueId position(GpuRegister which) {
    const ValueId narrow =
        b_.emit(Op::GpuIndex, Type::I32, {}, 3 * static_cast<std::int64_t>(which));
    return b_.convert(Op::ZExt, narrow, Type::I64);
  }

  static Values flatten(const States& states) { return KernelInputs{.operands = states}.all(); }

  /// Continues in the block, and gives new parameters of it that are like the states.
  States continueIn(BlockId block, States states) {
    b_.block = block;
    for (Values& parts : states) {
      for (ValueId& part : parts) {
        part = fn_.addParam(block, b_.typeOf(part));
      }
    }
    return states;
  }

  States loop(ValueId first, ValueId end, ValueId step, States states,
              const std::function<States(ValueId, const States&)>& body) {
    const BlockId header = fn_.addBlock();
    const auto enter = [&](ValueId index, const States& carried) {
      Values args = flatten(carried);
      args.push_back(index);
      b_.jump(header, std::move(args));
    };
    enter(first, states);
    states = continueIn(header, std::move(states));
    const ValueId index = fn_.addParam(header, Type::I64);
    const auto [inside, exit] = b_.branch(b_.binary(Op::ULt, index, end));
    b_.block = inside;
    const States next = body(index, states);
    enter(b_.add(index, step), next);
    b_.block = exit;
    return states;
  }

  States choose(ValueId condition, const auto& ifTrue, const auto& ifFalse) {
    const auto [trueBlock, falseBlock] = b_.branch(condition);
    const BlockId after = fn_.addBlock();
    b_.block = trueBlock;
    States states = ifTrue();
    b_.jump(after, flatten(states));
    b_.block = falseBlock;
    states = ifFalse();
    b_.jump(after, flatten(states));
    return continueIn(after, std::move(states));
  }

  ValueId isNull(ValueId pointer) {
    return b_.binary(Op::Eq, b_.convert(Op::Bitcast, pointer, Type::I64), b_.i64(0));
  }

  /// An axis is inner or outer, and in the other list has an extent of 1 that must not roll.
  ValueId roll(ValueId index, ValueId shift, ValueId extent) {
    const ValueId moved = b_.add(index, b_.binary(Op::UMin, shift, extent));
    return b_.select(b_.binary(Op::ULt, moved, extent), moved, b_.sub(moved, extent));
  }

  /// Moves the addresses to a position that counts through the extents in C order.
  Values locate(Values addresses, const Values& extents, ValueId rest) {
    for (int axis = sweep_.rank() - 1; axis >= 0; --axis) {
      const ValueId above = axis > 0 ? b_.binary(Op::UDiv, rest, extents[axis]) : b_.i64(0);
      const ValueId index = b_.sub(rest, b_.mul(above, extents[axis]));
      for (std::size_t i = 0; i < addresses.size(); ++i) {
        const ValueId own =
            shifts_[i].empty() ? index : roll(index, shifts_[i][axis], extents[axis]);
        addresses[i] = advance(b_, addresses[i], own, steps_[axis][i]);
      }
      rest = above;
    }
    return addresses;
  }

  /// Gives what `make(operand, its position)` does for each accumulator.
  States forEachAccumulator(const auto& make) {
    States states(sweep_.operands.size());
    for (const std::size_t i : group_.accumulators) {
      states[i] = make(sweep_.operands[i], i);
    }
    return states;
  }

  void emitItem(ValueId item) {
    if (group_.form == Form::Map) {
      emitElement(locate(origins_, outerExtents_, item), item, States(sweep_.operands.size()));
    } else if (group_.form == Form::Scan) {
      emitScan(locate(origins_, outerExtents_, item));
    } else {
      const ValueId isInnerFast = b_.binary(Op::Ne, isInnerFast_, b_.i64(0));
      const ValueId divisor = b_.select(isInnerFast, shares_, outer_);
      const ValueId slow = b_.binary(Op::UDiv, item, divisor);
      const ValueId fast = b_.sub(item, b_.mul(slow, divisor));
      const ValueId place = b_.select(isInnerFast, slow, fast);
      emitFold(place, b_.select(isInnerFast, fast, slow));
    }
  }

  States visitElements(const Values& addresses, ValueId share, const States& start) {
    return loop(share, inner_, shares_, start, [&](ValueId index, const States& states) {
      return emitElement(locate(addresses, innerExtents_, index), index, states);
    });
  }

  void emitScan(const Values& addresses) {
    const States start = forEachAccumulator([&](const SweepOperand& operand, std::size_t i) {
      return loadParts(b_, operand, noOwner_, addresses[i]);
    });
    const States end = visitElements(addresses, b_.i64(0), start);
    for (const std::size_t i : group_.accumulators) {
      storeParts(b_, sweep_.operands[i], noOwner_, addresses[i], end[i]);
    }
  }

  void emitFold(ValueId place, ValueId share) {
    const Values addresses = locate(origins_, outerExtents_, place);
    const States start = forEachAccumulator(
        [&](const SweepOperand& operand, std::size_t) { return emptyState(b_, operand); });
    const auto mergeStored = [&](ValueId index, const States& states) {
      States stored = start;
      forEachWord(source_, place, index, stored, [&](ValueId address, ValueId& part) {
        part = b_.emit(Op::Load, b_.typeOf(part), {noOwner_, address});
      });
      return forEachAccumulator([&](const SweepOperand& operand, std::size_t i) {
        return merge(b_, operand, states[i], stored[i]);
      });
    };
    States end = choose(
        isNull(source_), [&] { return visitElements(addresses, share, start); },
        [&] { return loop(share, inner_, shares_, start, mergeStored); });
    const auto store = [&] {
      forEachWord(target_, place, share, end, [&](ValueId address, ValueId part) {
        b_.emit(Op::Store, Type::Void, {noOwner_, address, part});
      });
      return States();
    };
    const ValueId isLast = group_.form == Form::Fold ? isNull(target_) : b_.boolean(false);
    choose(isLast, [&] { return finish(addresses, end); }, store);
  }

  void forEachWord(ValueId table, ValueId place, ValueId share, States& states, const auto& visit) {
    const ValueId slot = b_.add(b_.mul(share, outer_), place);
    ValueId address = b_.offset(table, slot, b_.i64(kWordBytes * std::ssize(flatten(states))));
    for (Values& parts : states) {
      for (ValueId& part : parts) {
        visit(address, part);
        address = b_.offset(address, b_.i64(1), b_.i64(kWordBytes));
      }
    }
  }

  States finish(const Values& addresses, const States& states) {
    for (const std::size_t i : group_.accumulators) {
      const SweepOperand& operand = sweep_.operands[i];
      const Values before =
          operand.role == Role::Fold ? loadParts(b_, operand, noOwner_, addresses[i]) : Values();
      storeParts(b_, operand, noOwner_, addresses[i], finishState(b_, operand, before, states[i]));
    }
    return {};
  }

  States emitElement(const Values& addresses, ValueId index, const States& states) {
    KernelInputs inputs{.operands = States(addresses.size()), .captures = captures_};
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      const SweepOperand& operand = sweep_.operands[i];
      if (operand.role == Role::Read) {
        inputs.operands[i] = loadParts(b_, operand, noOwner_, addresses[i]);
      } else if (operand.inputCount() > 0) {
        inputs.operands[i] = operand.role == Role::Update ? states[i] : Values{addresses[i]};
      }
    }
    const auto compute = [&] {
      return deliver(addresses, index, states,
                     splitResults(sweep_, splice(b_, *sweep_.kernel, inputs.all())));
    };
    if (!sweep_.mask) {
      return compute();
    }
    return choose(splice(b_, *sweep_.mask, inputs.all())[0], compute, [&] { return states; });
  }

  States deliver(const Values& addresses, ValueId index, const States& states,
                 const States& results) {
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      if (group_.writes && sweep_.operands[i].role == Role::Write) {
        storeParts(b_, sweep_.operands[i], noOwner_, addresses[i], results[i]);
      }
    }
    return forEachAccumulator([&](const SweepOperand& operand, std::size_t i) {
      switch (operand.role) {
      case Role::Update: return results[i];
      case Role::Search: return merge(b_, operand, states[i], {results[i][0], index});
      default: return merge(b_, operand, states[i], widen(b_, operand, results[i]));
      }
    });
  }

  const Sweep& sweep_;
  const OutputGroup& group_;
  Function fn_;
  Builder b_;
  ValueId noOwner_;
  // The header's.
  ValueId outer_ = kNone;
  ValueId inner_ = kNone;
  ValueId shares_ = kNone;
  ValueId isInnerFast_ = kNone;
  ValueId source_ = kNone;
  ValueId target_ = kNone;

  Values origins_;
  /// By axis, and then by operand.
  std::vector<Values> steps_;
  Values outerExtents_;
  Values innerExtents_;
  Values captures_;
  /// By operand, and then by axis.
  std::vector<Values> shifts_;
};

} // namespace

std::vector<Type> stateTypes(const SweepOperand& accumulator) {
  if (accumulator.role == Role::Search) {
    return {accumulator.partType(), Type::I64};
  }
  // Doubles make up for a thread adding its share in a row, where the host adds pairwise.
  const bool isSum = isFloat(accumulator) && accumulator.combine == Combine::Add;
  std::vector<Type> types(accumulator.element.parts, isSum ? Type::F64 : accumulator.partType());
  return types;
}

Values emptyState(Builder& b, const SweepOperand& accumulator) {
  const Type type = stateTypes(accumulator)[0];
  Values state(accumulator.element.parts, isFloat(accumulator)
                                              ? floatIdentity(b, accumulator.combine, type)
                                              : integerIdentity(b, accumulator, type));
  if (accumulator.role == Role::Search) {
    state.push_back(b.i64(std::numeric_limits<std::int64_t>::max()));
  }
  return state;
}

Values finishState(Builder& b, const SweepOperand& accumulator, const Values& before,
                   const Values& state) {
  if (accumulator.role == Role::Search) {
    return {state[1]};
  }
  Values parts = merge(b, accumulator, widen(b, accumulator, before), state);
  for (ValueId& part : parts) {
    part = castFloat(b, part, accumulator.partType());
  }
  return parts;
}

bool isPassedToKernel(const Instr& capture) {
  return capture.op != Op::Const && capture.type != Type::Ref;
}

Function makeDeviceKernel(const Function& host, const Sweep& sweep, const OutputGroup& group) {
  return KernelMaker(host, sweep, group).run();
}

} // namespace mulga::passes
