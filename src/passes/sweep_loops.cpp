#include "passes/sweep_loops.h"

#include <algorithm>
#include <limits>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::Number;

bool wantsGreatest(const SweepOperand& fold) {
  return fold.combine == Combine::Max || fold.combine == Combine::MaxNumber;
}

bool isFloatExtreme(const SweepOperand& operand) {
  return operand.role == Role::Fold && operand.element.number == Number::Float &&
         operand.combine != Combine::Add;
}

ValueId emitWithFlags(Builder& b, Op op, Type type, Values args, std::uint16_t flags) {
  return b.emit({.op = op, .type = type, .flags = flags, .args = std::move(args)});
}

ValueId beats(Builder& b, const SweepOperand& fold, ValueId value, ValueId other,
              std::uint16_t flags) {
  const Values args = wantsGreatest(fold) ? Values{other, value} : Values{value, other};
  return emitWithFlags(b, Op::FLt, Type::I1, args, flags);
}

Op integerCombiner(const SweepOperand& fold) {
  const bool isSigned = fold.element.number == Number::Signed;
  switch (fold.combine) {
  case Combine::Add: return Op::Add;
  case Combine::Multiply: return Op::Mul;
  case Combine::And: return Op::And;
  case Combine::Or: return Op::Or;
  case Combine::Xor: return Op::Xor;
  default:
    if (wantsGreatest(fold)) {
      return isSigned ? Op::SMax : Op::UMax;
    }
    return isSigned ? Op::SMin : Op::UMin;
  }
}

ValueId combine(Builder& b, const SweepOperand& fold, ValueId total, ValueId value,
                std::uint16_t sumFlags = 0) {
  if (fold.element.number != Number::Float) {
    return b.binary(integerCombiner(fold), total, value);
  }
  if (fold.combine == Combine::Add) {
    return emitWithFlags(b, Op::FAdd, b.typeOf(total), {total, value}, sumFlags);
  }
  const bool nanWins = fold.combine == Combine::Min || fold.combine == Combine::Max;
  const ValueId tested = nanWins ? total : value;
  const ValueId isBetter = beats(b, fold, total, value, 0);
  return b.select(b.binary(Op::Or, isBetter, b.binary(Op::FNe, tested, tested)), total, value);
}

Values combineParts(Builder& b, const SweepOperand& fold, Values total, const Values& value,
                    std::uint16_t sumFlags = 0) {
  for (std::size_t part = 0; part < total.size(); ++part) {
    total[part] = combine(b, fold, total[part], value[part], sumFlags);
  }
  return total;
}

/// LLVM only vectorises the extreme of floats that hold no NaN. So the loop carries the extreme of
/// the numbers, and beside it a flag: that there was a NaN if NaN wins, else that there was a
/// number.
class FloatExtreme {
public:
  FloatExtreme(Builder& b, const SweepOperand& fold)
      : b_(b), fold_(fold), type_(fold.partType()),
        nanWins_(fold.combine == Combine::Min || fold.combine == Combine::Max),
        flagType_(integerOfWidth(bitWidth(type_))) {}

  Values start() { return {worst(), b_.zero(flagType_)}; }

  Values next(const Values& state, ValueId value) {
    constexpr std::uint16_t kFlags = NoNaNs | NoSignedZeros;
    // A NaN is not better than the worst, so this is one instruction that replaces it.
    const ValueId number = b_.select(beats(b_, fold_, value, worst(), 0), value, worst());
    const ValueId isBetter = beats(b_, fold_, number, state[0], kFlags);
    const ValueId best = emitWithFlags(b_, Op::Select, type_, {isBetter, number, state[0]}, kFlags);
    const ValueId isSeen = b_.binary(nanWins_ ? Op::FNe : Op::FEq, value, value);
    return {best, b_.binary(Op::Or, state[1], b_.convert(Op::SExt, isSeen, flagType_))};
  }

  ValueId finish(const Values& state) {
    const ValueId isNan = b_.binary(nanWins_ ? Op::Ne : Op::Eq, state[1], b_.zero(flagType_));
    const ValueId nan = b_.fn.floatConstant(type_, std::numeric_limits<double>::quiet_NaN());
    return b_.select(isNan, nan, state[0]);
  }

private:
  ValueId worst() {
    const double infinity = std::numeric_limits<double>::infinity();
    return b_.fn.floatConstant(type_, wantsGreatest(fold_) ? -infinity : infinity);
  }

  Builder& b_;
  const SweepOperand& fold_;
  Type type_;
  bool nanWins_;
  Type flagType_;
};

Values flatten(const std::vector<Values>& lists) {
  return KernelInputs{.operands = lists}.all();
}

class RowEmitter {
public:
  RowEmitter(Builder& b, const Sweep& sweep, const Row& row)
      : b_(b), sweep_(sweep), row_(row), count_(sweep.operands.size()), fixed_(count_),
        state_(count_) {}

  void run() {
    for (std::size_t i = 0; i < count_; ++i) {
      if (row_.steps[i] == kNone && !isTable(operand(i).role)) {
        enter(i);
      }
    }
    const BlockId header = b_.fn.addBlock();
    Values first = flatten(state_);
    first.push_back(b_.i64(0));
    b_.jump(header, std::move(first));
    continueIn(header);
    const ValueId index = b_.fn.addParam(header, Type::I64);
    b_.fn.blocks[header].hints = row_.hints;
    const auto [body, exit] = b_.branch(b_.binary(Op::SLt, index, row_.length));

    const std::vector<Values> carried = state_;
    b_.block = body;
    emitElement(index);
    Values next = flatten(state_);
    next.push_back(b_.increment(index));
    b_.jump(header, std::move(next));

    b_.block = exit;
    for (std::size_t i = 0; i < count_; ++i) {
      if (!carried[i].empty()) {
        leave(i, carried[i]);
      }
    }
  }

private:
  [[nodiscard]] const SweepOperand& operand(std::size_t i) const { return sweep_.operands[i]; }
  Values load(std::size_t i, ValueId address) {
    return loadParts(b_, operand(i), row_.owners[i], address);
  }
  void store(std::size_t i, ValueId address, const Values& parts) {
    storeParts(b_, operand(i), row_.owners[i], address, parts);
  }

  /// Takes the state from new parameters of the block.
  void continueIn(BlockId block) {
    b_.block = block;
    for (Values& parts : state_) {
      for (ValueId& part : parts) {
        part = b_.fn.addParam(block, b_.typeOf(part));
      }
    }
  }

  /// An operand that stays at one element is kept in registers.
  void enter(std::size_t i) {
    if (operand(i).role == Role::Read) {
      fixed_[i] = load(i, row_.addresses[i]);
    } else if (operand(i).role == Role::Position) {
      fixed_[i] = {row_.addresses[i]};
    } else if (isFloatExtreme(operand(i))) {
      state_[i] = FloatExtreme(b_, operand(i)).start();
    } else if (isShortCount(i)) {
      state_[i] = {b_.zero(Type::I16)};
    } else if (isSum(i)) {
      // Added to the total at the end, a row's own sum loses less.
      state_[i].assign(operand(i).element.parts, b_.fn.floatConstant(operand(i).partType(), -0.0));
    } else {
      state_[i] = load(i, row_.addresses[i]);
    }
  }

  [[nodiscard]] bool isSum(std::size_t i) const {
    return operand(i).role == Role::Fold && operand(i).element.number == Number::Float;
  }

  /// A vector holds four times as many counts of 16 bits.
  [[nodiscard]] bool isShortCount(std::size_t i) const {
    const Function& kernel = *sweep_.kernel;
    const Instr& last = kernel.terminator(static_cast<BlockId>(kernel.blocks.size()) - 1);
    if (!row_.isShort || operand(i).role != Role::Fold || operand(i).combine != Combine::Add ||
        operand(i).partType() != Type::I64 || kernel.blocks.size() > 1 || last.op != Op::Return) {
      return false;
    }
    const auto isByte = [](const SweepOperand& other) {
      return other.role != Role::Read || other.element.bytes() == 1;
    };
    const Instr& term = kernel[splitResults(sweep_, last.args)[i][0]];
    return term.op == Op::ZExt && kernel[term.args[0]].type == Type::I1 &&
           std::ranges::all_of(sweep_.operands, isByte);
  }

  void leave(std::size_t i, Values parts) {
    if (isShortCount(i)) {
      const ValueId count = b_.convert(Op::ZExt, parts[0], Type::I64);
      parts = combineParts(b_, operand(i), load(i, row_.addresses[i]), {count});
    }
    if (isFloatExtreme(operand(i))) {
      parts = {FloatExtreme(b_, operand(i)).finish(parts)};
    }
    if (isSum(i)) {
      parts = combineParts(b_, operand(i), load(i, row_.addresses[i]), parts);
    }
    store(i, row_.addresses[i], parts);
  }

  void emitElement(ValueId index) {
    Values addresses(count_, kNone);
    KernelInputs inputs{.operands = fixed_, .captures = row_.captures};
    for (std::size_t i = 0; i < count_; ++i) {
      if (row_.steps[i] != kNone) {
        addresses[i] = advance(b_, row_.addresses[i], index, row_.steps[i]);
      }
      if (operand(i).inputCount() > 0 && addresses[i] != kNone) {
        inputs.operands[i] =
            operand(i).role == Role::Position ? Values{addresses[i]} : load(i, addresses[i]);
      } else if (operand(i).role == Role::Update) {
        inputs.operands[i] = state_[i];
      }
    }
    if (!sweep_.mask) {
      compute(inputs, addresses);
      return;
    }
    const auto [selected, skipped] = b_.branch(splice(b_, *sweep_.mask, inputs.all())[0]);
    const BlockId after = b_.fn.addBlock();
    Builder(b_.fn, skipped).jump(after, flatten(state_));
    b_.block = selected;
    compute(inputs, addresses);
    b_.jump(after, flatten(state_));
    continueIn(after);
  }

  void compute(const KernelInputs& inputs, const Values& addresses) {
    const std::vector<Values> results =
        splitResults(sweep_, splice(b_, *sweep_.kernel, inputs.all()));
    for (std::size_t i = 0; i < count_; ++i) {
      const bool isFold = operand(i).role == Role::Fold;
      if (results[i].empty()) {
        continue;
      }
      if (addresses[i] != kNone) {
        store(i, addresses[i],
              isFold ? combineParts(b_, operand(i), load(i, addresses[i]), results[i])
                     : results[i]);
      } else if (isShortCount(i)) {
        state_[i] = {b_.add(state_[i][0], b_.convert(Op::Trunc, results[i][0], Type::I16))};
      } else if (isFloatExtreme(operand(i))) {
        state_[i] = FloatExtreme(b_, operand(i)).next(state_[i], results[i][0]);
      } else {
        state_[i] = isFold ? combineParts(b_, operand(i), state_[i], results[i], AllowReassociate)
                           : results[i];
      }
    }
  }

  Builder& b_;
  const Sweep& sweep_;
  const Row& row_;
  std::size_t count_;
  /// For each operand: its parts if they never change, and what the loop carries for it.
  std::vector<Values> fixed_;
  std::vector<Values> state_;
};

class Unroller {
public:
  Unroller(Builder& b, const Sweep& sweep) : b_(b), sweep_(sweep) {}

  void run() {
    Values addresses;
    for (const SweepOperand& operand : sweep_.operands) {
      addresses.push_back(operand.data);
    }
    walk(0, addresses);
    for (const auto& [operand, address, parts] : stores_) {
      storeParts(b_, *operand, operand->owner, address, parts);
    }
  }

private:
  void walk(int axis, const Values& origin) {
    if (axis == sweep_.rank()) {
      emitElement(origin);
      return;
    }
    for (std::int64_t position = 0; position < b_.fn.intValue(sweep_.extents[axis]); ++position) {
      Values addresses = origin;
      for (std::size_t i = 0; i < addresses.size(); ++i) {
        const ValueId step = stepAlong(b_, sweep_, sweep_.operands[i], axis);
        addresses[i] = advance(b_, origin[i], b_.i64(position), step);
      }
      walk(axis + 1, addresses);
    }
  }

  void emitElement(const Values& addresses) {
    KernelInputs inputs{.captures = sweep_.captures};
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      const SweepOperand& operand = sweep_.operands[i];
      Values& parts = inputs.operands.emplace_back();
      if (operand.inputCount() > 0) {
        parts = operand.role == Role::Position
                    ? Values{addresses[i]}
                    : loadParts(b_, operand, operand.owner, addresses[i]);
      }
    }
    std::vector<Values> results = splitResults(sweep_, splice(b_, *sweep_.kernel, inputs.all()));
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      const SweepOperand& operand = sweep_.operands[i];
      if (operand.role == Role::Write) {
        stores_.push_back({&operand, addresses[i], results[i]});
      } else if (!results[i].empty()) {
        if (operand.role == Role::Fold) {
          results[i] = combineParts(
              b_, operand, loadParts(b_, operand, operand.owner, addresses[i]), results[i]);
        }
        storeParts(b_, operand, operand.owner, addresses[i], results[i]);
      }
    }
  }

  struct PendingStore {
    const SweepOperand* operand;
    ValueId address;
    Values parts;
  };

  Builder& b_;
  const Sweep& sweep_;
  std::vector<PendingStore> stores_;
};

ValueId partAddress(Builder& b, const SweepOperand& operand, ValueId address, std::int64_t part) {
  return b.offset(address, b.i64(part), b.i64(operand.element.partBytes));
}

std::uint16_t accessFlags(const SweepOperand& operand) {
  return operand.element.isAligned ? 0 : Unaligned;
}

} // namespace

void emitRow(Builder& b, const Sweep& sweep, const Row& row) {
  RowEmitter(b, sweep, row).run();
}

void emitUnrolled(Builder& b, const Sweep& sweep) {
  Unroller(b, sweep).run();
}

ValueId stepAlong(Builder& b, const Sweep& sweep, const SweepOperand& operand, int axis) {
  if (isTable(operand.role) || b.fn.intValue(operand.shape[axis]) == 1) {
    return b.i64(0);
  }
  if (isSameExtent(b.fn, operand.shape[axis], sweep.extents[axis])) {
    return operand.strides[axis];
  }
  const ValueId isBroadcast = b.binary(Op::Ne, operand.shape[axis], sweep.extents[axis]);
  return b.select(isBroadcast, b.i64(0), operand.strides[axis]);
}

ValueId advance(Builder& b, ValueId address, ValueId count, ValueId step) {
  if (b.fn.intValue(step) == 0) {
    return address;
  }
  return b.typeOf(address) == Type::Ptr ? b.offset(address, count, step)
                                        : b.add(address, b.mul(count, step));
}

ValueId combineFolded(Builder& b, const SweepOperand& fold, ValueId total, ValueId value) {
  return combine(b, fold, total, value);
}

Values loadParts(Builder& b, const SweepOperand& operand, ValueId owner, ValueId address) {
  Values parts;
  for (int part = 0; part < operand.element.parts; ++part) {
    parts.push_back(emitWithFlags(b, Op::Load, operand.partType(),
                                  {owner, partAddress(b, operand, address, part)},
                                  accessFlags(operand)));
  }
  return parts;
}

void storeParts(Builder& b, const SweepOperand& operand, ValueId owner, ValueId address,
                const Values& parts) {
  for (std::int64_t part = 0; part < std::ssize(parts); ++part) {
    emitWithFlags(b, Op::Store, Type::Void,
                  {owner, partAddress(b, operand, address, part), parts[part]},
                  accessFlags(operand));
  }
}

} // namespace mulga::passes
