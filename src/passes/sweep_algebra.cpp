#include "passes/sweep_algebra.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

constexpr int kAbsent = -1;

/// Where the operands and captures of a sweep are in a larger one.
struct Placement {
  std::vector<int> operands;
  std::vector<int> captures;

  [[nodiscard]] KernelInputs select(const KernelInputs& whole) const {
    KernelInputs own;
    for (const int operand : operands) {
      own.operands.push_back(operand != kAbsent ? whole.operands[operand] : Values());
    }
    for (const int capture : captures) {
      own.captures.push_back(whole.captures[capture]);
    }
    return own;
  }
};

/// An input that is there already is shared.
int addOperand(Sweep& sweep, const SweepOperand& operand) {
  for (int i = 0; i < std::ssize(sweep.operands) && !isWritten(operand.role); ++i) {
    SweepOperand& other = sweep.operands[i];
    if (other.role == operand.role && other.isPacked == operand.isPacked &&
        other.isSameView(operand)) {
      other.isMask = other.isMask || operand.isMask;
      return i;
    }
  }
  sweep.operands.push_back(operand);
  return static_cast<int>(sweep.operands.size()) - 1;
}

/// Adds the captures, and the operands that `isTaken` accepts the number of.
void place(Sweep& whole, const std::vector<SweepOperand>& operands, const Values& captures,
           Placement& placement, const auto& isTaken) {
  placement.operands.resize(operands.size(), kAbsent);
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (isTaken(i)) {
      placement.operands[i] = addOperand(whole, operands[i]);
    }
  }
  placement.captures.clear();
  for (const ValueId capture : captures) {
    const auto found = std::ranges::find(whole.captures, capture);
    placement.captures.push_back(static_cast<int>(found - whole.captures.begin()));
    if (found == whole.captures.end()) {
      whole.captures.push_back(capture);
    }
  }
}

Sweep withoutOperands(Sweep sweep) {
  sweep.operands.clear();
  sweep.captures.clear();
  sweep.isCount = false;
  return sweep;
}

/// For each axis of the view that is read, the producer's axis that it runs along, if any.
std::optional<std::vector<int>> matchAxes(const Function& fn, const SweepOperand& written,
                                          const SweepOperand& read) {
  std::vector<int> axes(read.shape.size(), kAbsent);
  for (std::size_t own = 0; own < written.shape.size(); ++own) {
    bool isFound = fn.intValue(written.shape[own]) == 1;
    for (std::size_t axis = 0; axis < axes.size() && !isFound; ++axis) {
      isFound = axes[axis] == kAbsent && read.strides[axis] == written.strides[own] &&
                isSameExtent(fn, read.shape[axis], written.shape[own]);
      axes[axis] = isFound ? static_cast<int>(own) : axes[axis];
    }
    if (!isFound) {
      return std::nullopt;
    }
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis] == kAbsent && fn.intValue(read.shape[axis]) != 1 &&
        fn.intValue(read.strides[axis]) != 0) {
      return std::nullopt;
    }
  }
  return axes;
}

} // namespace

std::optional<std::vector<SweepOperand>> alignInputs(Function& fn, const Sweep& producer,
                                                     const SweepOperand& written,
                                                     const SweepOperand& read) {
  const auto axes =
      read.data == written.data && read.element == written.element && read.shifts.empty()
          ? matchAxes(fn, written, read)
          : std::nullopt;
  if (!axes) {
    return std::nullopt;
  }
  std::vector<SweepOperand> inputs = producer.operands;
  for (SweepOperand& input : inputs) {
    if (isTable(input.role)) {
      continue;
    }
    const auto rearrange = [&](Values& list, std::int64_t ifAbsent) {
      const Values own = std::exchange(list, {});
      for (const int axis : *axes) {
        list.push_back(axis != kAbsent ? own[axis] : fn.constant(Type::I64, ifAbsent));
      }
    };
    rearrange(input.shape, 1);
    rearrange(input.strides, 0);
    if (!input.shifts.empty()) {
      rearrange(input.shifts, 0);
    }
    input.isPacked = read.isPacked;
  }
  return inputs;
}

Sweep inlineProducer(const Function& fn, const Sweep& consumer, int read, const Sweep& producer,
                     int written, const std::vector<SweepOperand>& inputs) {
  Sweep whole = withoutOperands(consumer);
  Placement outer;
  Placement inner;
  place(whole, consumer.operands, consumer.captures, outer, [&](int i) { return i != read; });
  place(whole, inputs, producer.captures, inner, [&](int i) { return !isWritten(inputs[i].role); });

  const auto compose = [&](const Function& kernel) {
    return buildKernel(fn, whole, [&](Builder& b, const KernelInputs& all) {
      KernelInputs own = outer.select(all);
      const Values produced = splice(b, *producer.kernel, inner.select(all).all());
      own.operands[read] = splitResults(producer, produced)[written];
      return splice(b, kernel, own.all());
    });
  };
  // What the producer checks or does must not reach the mask, which is computed everywhere.
  const auto composeMask = [&] {
    if (!consumer.operands[read].isPacked) {
      return compose(*consumer.mask);
    }
    return buildKernel(fn, whole, [&](Builder& b, const KernelInputs& all) {
      KernelInputs own = outer.select(all);
      const SweepOperand& unused = consumer.operands[read];
      own.operands[read] = Values(unused.inputCount(), b.zero(unused.partType()));
      return splice(b, *consumer.mask, own.all());
    });
  };
  whole.mask = consumer.mask ? composeMask() : nullptr;
  whole.kernel = compose(*consumer.kernel);
  return whole;
}

Sweep underMaskOf(Function& fn, const Sweep& sweep, const Sweep& model) {
  Sweep masked = sweep;
  masked.extents = model.extents;
  masked.isCount = false;
  for (SweepOperand& operand : masked.operands) {
    if (operand.role == Role::Read || operand.role == Role::Write) {
      operand.isPacked = true;
    } else if (operand.hasMemory() && !isTable(operand.role)) {
      operand.shape.assign(model.rank(), fn.constant(Type::I64, 1));
      operand.strides.assign(model.rank(), fn.constant(Type::I64, 0));
    }
  }
  masked.operands.push_back(*plainMaskOf(model));
  masked.kernel = buildKernel(fn, masked, [&](Builder& b, KernelInputs inputs) {
    inputs.operands.pop_back();
    return splice(b, *sweep.kernel, inputs.all());
  });
  masked.mask = buildKernel(fn, masked, [](Builder& b, const KernelInputs& inputs) {
    return Values{b.binary(Op::Ne, inputs.operands.back()[0], b.zero(Type::I8))};
  });
  return masked;
}

Sweep sideBySide(const Function& fn, const Sweep& first, const Sweep& second) {
  const auto sourceOf = [&](const SweepOperand& read) {
    const auto found = std::ranges::find_if(first.operands, [&](const SweepOperand& written) {
      return read.role == Role::Read && written.role == Role::Write && written.isSameView(read);
    });
    return found != first.operands.end() ? found - first.operands.begin() : kAbsent;
  };
  Sweep whole = withoutOperands(second);
  Placement early;
  Placement late;
  for (const bool takesOutputs : {true, false}) {
    place(whole, first.operands, first.captures, early,
          [&](int i) { return isWritten(first.operands[i].role) == takesOutputs; });
    place(whole, second.operands, second.captures, late, [&](int i) {
      return isWritten(second.operands[i].role) == takesOutputs &&
             sourceOf(second.operands[i]) == kAbsent;
    });
  }
  whole.kernel = buildKernel(fn, whole, [&](Builder& b, const KernelInputs& all) {
    Values results = splice(b, *first.kernel, early.select(all).all());
    const std::vector<Values> produced = splitResults(first, results);
    KernelInputs own = late.select(all);
    for (std::size_t i = 0; i < second.operands.size(); ++i) {
      if (const auto source = sourceOf(second.operands[i]); source != kAbsent) {
        own.operands[i] = produced[source];
      }
    }
    const Values more = splice(b, *second.kernel, own.all());
    results.insert(results.end(), more.begin(), more.end());
    return results;
  });
  return whole;
}

Sweep withoutOutput(const Function& fn, const Sweep& sweep, int output) {
  Sweep rest = sweep;
  rest.operands.erase(rest.operands.begin() + output);
  // An output that is only written has no parameters, so the mask stays as it is.
  rest.kernel = buildKernel(fn, rest, [&](Builder& b, const KernelInputs& inputs) {
    std::vector<Values> results = splitResults(sweep, splice(b, *sweep.kernel, inputs.all()));
    results.erase(results.begin() + output);
    return KernelInputs{.operands = std::move(results)}.all();
  });
  return rest;
}

const SweepOperand* plainMaskOf(const Sweep& sweep) {
  const auto found = std::ranges::find(sweep.operands, true, &SweepOperand::isMask);
  return found != sweep.operands.end() ? &*found : nullptr;
}

} // namespace mulga::passes
