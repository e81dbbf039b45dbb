#include "passes/sweep_forms.h"

#include "passes/sweep_loops.h"

#include <algorithm>
#include <limits>

namespace mulga::passes {
namespace {

using namespace ir;

bool hasAxes(const SweepOperand& operand) {
  return !operand.isTotal() && !operand.isPacked && !isTable(operand.role);
}

/// Calls `visit(list, isStrides)` for the extents and for each list that goes with them.
void forEachAxisList(Sweep& sweep, const auto& visit) {
  visit(sweep.extents, false);
  for (SweepOperand& operand : sweep.operands) {
    if (hasAxes(operand)) {
      visit(operand.shape, false);
      visit(operand.strides, true);
    }
    if (!operand.shifts.empty()) {
      visit(operand.shifts, true);
    }
  }
}

void eraseAxis(Sweep& sweep, int axis) {
  forEachAxisList(sweep, [&](Values& list, bool) { list.erase(list.begin() + axis); });
}

bool isProduct(const Function& fn, ValueId value, ValueId stride, ValueId extent) {
  if (fn.intValue(stride) && fn.intValue(extent)) {
    return fn.intValue(value) == *fn.intValue(stride) * *fn.intValue(extent);
  }
  const Instr& product = fn[value];
  return product.op == Op::Mul &&
         (product.args == Values{stride, extent} || product.args == Values{extent, stride});
}

bool continuesIntoNext(const Function& fn, const Sweep& sweep, int axis) {
  return std::ranges::all_of(sweep.operands, [&](const SweepOperand& operand) {
    if (!hasAxes(operand) || (isUniform(fn, operand, axis) && isUniform(fn, operand, axis + 1))) {
      return true;
    }
    return isSameExtent(fn, operand.shape[axis], sweep.extents[axis]) &&
           isSameExtent(fn, operand.shape[axis + 1], sweep.extents[axis + 1]) &&
           isProduct(fn, operand.strides[axis], operand.strides[axis + 1], operand.shape[axis + 1]);
  });
}

void mergeIntoNext(Builder& b, Sweep& sweep, int axis) {
  const ValueId extent = b.mul(sweep.extents[axis], sweep.extents[axis + 1]);
  for (SweepOperand& operand : sweep.operands) {
    if (hasAxes(operand)) {
      operand.shape[axis + 1] = isUniform(b.fn, operand, axis + 1) ? b.i64(1) : extent;
    }
  }
  sweep.extents[axis + 1] = extent;
  eraseAxis(sweep, axis);
}

/// The operands that would need a buffer if rows ran along the axis.
std::int64_t countScattered(const Function& fn, const Sweep& sweep, int axis) {
  return std::ranges::count_if(sweep.operands, [&](const SweepOperand& operand) {
    return hasAxes(operand) && operand.hasMemory() && !isUniform(fn, operand, axis) &&
           fn.intValue(operand.strides[axis]) != operand.element.bytes();
  });
}

/// Whether some array lies side by side along the axis.
bool isContiguousForAny(const Function& fn, const Sweep& sweep, int axis) {
  return std::ranges::any_of(sweep.operands, [&](const SweepOperand& operand) {
    return hasAxes(operand) && operand.hasMemory() && !isUniform(fn, operand, axis) &&
           fn.intValue(operand.strides[axis]) == operand.element.bytes() &&
           operand.role != Role::Fold;
  });
}

void chooseRowAxis(const Function& fn, Sweep& sweep) {
  int best = sweep.rank() - 1;
  for (int axis = best - 1; axis >= 0; --axis) {
    if (isContiguousForAny(fn, sweep, axis) &&
        countScattered(fn, sweep, axis) < countScattered(fn, sweep, best)) {
      best = axis;
    }
  }
  forEachAxisList(sweep, [&](Values& list, bool) {
    std::rotate(list.begin() + best, list.begin() + best + 1, list.end());
  });
}

/// A value that leaves a total as it is.
ValueId neutralOf(Function& fn, const SweepOperand& fold) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Type type = fold.partType();
  const bool isMinimum = fold.combine == Combine::Min || fold.combine == Combine::MinNumber;
  if (isFloat(type) && fold.combine == Combine::Add) {
    return fn.floatConstant(type, -0.0);
  }
  if (isFloat(type)) {
    const bool nanWins = fold.combine == Combine::Min || fold.combine == Combine::Max;
    const double worst = isMinimum ? kInfinity : -kInfinity;
    return fn.floatConstant(type, nanWins ? worst : std::numeric_limits<double>::quiet_NaN());
  }
  const std::int64_t least = fold.element.number == runtime::Number::Signed
                                 ? std::numeric_limits<std::int64_t>::min() >> (64 - bitWidth(type))
                                 : 0;
  switch (fold.combine) {
  case Combine::Add:
  case Combine::Or:
  case Combine::Xor: return fn.constant(type, 0);
  case Combine::Multiply: return fn.constant(type, 1);
  case Combine::And: return fn.constant(type, -1);
  default: return fn.constant(type, isMinimum ? ~least : least);
  }
}

class Unpacker {
public:
  Unpacker(Builder& b, const Sweep& sweep) : b_(b), old_(sweep), new_(sweep) {}

  Sweep run() {
    const KernelCost cost = costOf(old_);
    // A mask that selects at random would have a branch on it mispredicted half the time.
    const auto needsBranch = [](const SweepOperand& operand) {
      return operand.isPacked ? operand.role == Role::Read : isWritten(operand.role);
    };
    isBranchFree_ = !cost.callsLibrary && !cost.mayRaise && !cost.hasEffects &&
                    std::ranges::none_of(old_.operands, needsBranch);
    replaceOperands();
    new_.isOrdered = true;
    new_.kernel = buildKernel(
        b_.fn, new_, [&](Builder& b, const KernelInputs& inputs) { return emitKernel(b, inputs); });
    const auto emitMask = [&](Builder& b, const KernelInputs& inputs) {
      return splice(b, *old_.mask, oldInputs(b, inputs).all());
    };
    new_.mask = isBranchFree_ ? nullptr : buildKernel(b_.fn, new_, emitMask);
    return std::move(new_);
  }

private:
  void replaceOperands() {
    for (SweepOperand& operand : new_.operands) {
      if (operand.isPacked) {
        const ValueId isBroadcast = b_.binary(Op::Eq, operand.shape[0], b_.i64(1));
        new_.captures.push_back(operand.owner);
        new_.captures.push_back(operand.data);
        new_.captures.push_back(operand.role == Role::Read
                                    ? b_.select(isBroadcast, b_.i64(0), operand.strides[0])
                                    : operand.strides[0]);
        operand =
            tableOf(b_, operand, isWritten(operand.role) ? Role::WriteTable : Role::ReadTable);
      }
    }
    new_.operands.push_back({.role = Role::Update, .start = {b_.i64(0)}});
  }

  /// With zeros for the packed operands.
  KernelInputs oldInputs(Builder& b, KernelInputs inputs) const {
    inputs.operands.pop_back();
    inputs.captures.resize(old_.captures.size());
    for (std::size_t i = 0; i < old_.operands.size(); ++i) {
      if (const SweepOperand& operand = old_.operands[i]; operand.isPacked) {
        inputs.operands[i].assign(operand.inputCount(), b.zero(operand.partType()));
      }
    }
    return inputs;
  }

  Values emitKernel(Builder& b, const KernelInputs& all) const {
    const ValueId position = all.operands.back()[0];
    KernelInputs inputs = oldInputs(b, all);
    const ValueId isSelected =
        isBranchFree_ ? splice(b, *old_.mask, inputs.all())[0] : b.boolean(true);
    Values owners(old_.operands.size(), kNone);
    Values addresses = owners;
    std::size_t capture = old_.captures.size();
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      if (const SweepOperand& operand = old_.operands[i]; operand.isPacked) {
        owners[i] = all.captures[capture];
        addresses[i] = b.offset(all.captures[capture + 1], position, all.captures[capture + 2]);
        capture += 3;
        if (operand.role == Role::Read) {
          inputs.operands[i] = loadParts(b, operand, owners[i], addresses[i]);
        }
      }
    }
    std::vector<Values> results = splitResults(old_, splice(b, *old_.kernel, inputs.all()));
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      if (const SweepOperand& operand = old_.operands[i]; operand.isPacked && !results[i].empty()) {
        const ValueId waste = isBranchFree_
                                  ? b.emit(Op::Scratch, Type::Ptr, {}, operand.element.bytes())
                                  : addresses[i];
        storeParts(b, operand, owners[i], b.select(isSelected, addresses[i], waste), results[i]);
        results[i].clear();
      }
    }
    results.push_back({b.add(position, b.convert(Op::ZExt, isSelected, Type::I64))});
    return KernelInputs{.operands = std::move(results)}.all();
  }

  Builder& b_;
  const Sweep& old_;
  Sweep new_;
  bool isBranchFree_ = false;
};

} // namespace

bool isUniform(const Function& fn, const SweepOperand& operand, int axis) {
  return isTable(operand.role) || fn.intValue(operand.shape[axis]) == 1 ||
         fn.intValue(operand.strides[axis]) == 0;
}

void simplifyAxes(Builder& b, Sweep& sweep) {
  // An axis of length 1 goes last first, to be the one that is left if all are.
  forEachAxisList(sweep, [&](Values& list, bool isStrides) {
    list.insert(list.begin(), b.i64(isStrides ? 0 : 1));
  });
  for (int axis = sweep.rank() - 1; axis >= 0 && sweep.rank() > 1; --axis) {
    if (b.fn.intValue(sweep.extents[axis]) == 1) {
      eraseAxis(sweep, axis);
    }
  }
  if (!sweep.isOrdered) {
    chooseRowAxis(b.fn, sweep);
  }
  for (int axis = sweep.rank() - 2; axis >= 0 && !sweep.hasRolls(); --axis) {
    if (continuesIntoNext(b.fn, sweep, axis)) {
      mergeIntoNext(b, sweep, axis);
    }
  }
}

void spellOutPacking(Builder& b, Sweep& sweep) {
  if (std::ranges::any_of(sweep.operands, &SweepOperand::isPacked)) {
    sweep = Unpacker(b, sweep).run();
  }
}

void replaceMaskBySelection(const Function& fn, Sweep& sweep, bool mayRewrite) {
  const KernelCost cost = costOf(sweep);
  if (!sweep.mask || cost.mayRaise || cost.hasEffects || sweep.isOrdered ||
      (sweep.has(Role::Write) && !mayRewrite)) {
    return;
  }
  const Sweep masked = sweep;
  sweep.mask = nullptr;
  for (SweepOperand& operand : sweep.operands) {
    operand.role = operand.role == Role::Write ? Role::Update : operand.role;
  }
  sweep.kernel = buildKernel(fn, sweep, [&](Builder& b, const KernelInputs& all) {
    KernelInputs inputs = all;
    for (std::size_t i = 0; i < masked.operands.size(); ++i) {
      inputs.operands[i].resize(masked.operands[i].inputCount());
    }
    const ValueId isSelected = splice(b, *masked.mask, inputs.all())[0];
    std::vector<Values> results = splitResults(masked, splice(b, *masked.kernel, inputs.all()));
    for (std::size_t i = 0; i < results.size(); ++i) {
      for (std::size_t part = 0; part < results[i].size(); ++part) {
        const SweepOperand& output = masked.operands[i];
        const ValueId old =
            output.role == Role::Fold ? neutralOf(b.fn, output) : all.operands[i][part];
        results[i][part] = b.select(isSelected, results[i][part], old);
      }
    }
    return KernelInputs{.operands = std::move(results)}.all();
  });
}

std::vector<SweepOperand> storeTotals(Builder& b, Sweep& sweep) {
  std::vector<SweepOperand> totals;
  for (SweepOperand& operand : sweep.operands) {
    if (operand.isTotal()) {
      operand.owner = b.zero(Type::Ref);
      operand.data = b.emit(Op::Scratch, Type::Ptr, {}, operand.element.bytes());
      operand.shape.assign(sweep.rank(), b.i64(1));
      operand.strides.assign(sweep.rank(), b.i64(0));
      storeParts(b, operand, operand.owner, operand.data, std::exchange(operand.start, {}));
      totals.push_back(operand);
    }
  }
  return totals;
}

} // namespace mulga::passes
