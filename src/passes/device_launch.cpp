#include "passes/device_launch.h"

#include "ir/edit.h"
#include "ir/kernel_options.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "passes/sweep_forms.h"
#include "passes/sweep_loops.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::DeviceStep;
using Form = DeviceStep::Form;

constexpr std::int64_t kWordBytes = sizeof(runtime::Word);
/// A kernel may have 4,096 bytes of parameters.
constexpr std::size_t kMostWords = 500;

template <typename Plain>
void appendBytes(std::string& bytes, const Plain& value) {
  static_assert(std::has_unique_object_representations_v<Plain>);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

std::uint16_t narrow(std::size_t count) {
  return static_cast<std::uint16_t>(count);
}

/// Returns its number. Fills and copies often come out the same, and are then compiled once.
std::size_t addKernel(Offload& offload, Function entry) {
  Module module;
  compact(entry);
  module.functions.push_back(std::move(entry));
  optimize(module, Target::GpuKernel, true);
  attachKernelOptions(module, {.debug = !module.sites.empty()});
  const auto isPlain = [](const Module& any) { return any.sites.empty() && any.blobs.empty(); };
  const std::string text = print(module);
  for (std::size_t index = 0; isPlain(module) && index < offload.kernels.size(); ++index) {
    const Module& other = offload.kernels[index].module;
    if (isPlain(other) && print(other) == text) {
      return index;
    }
  }
  offload.kernels.push_back({.module = std::move(module)});
  return offload.kernels.size() - 1;
}

Form formOf(const SweepOperand& accumulator) {
  if (accumulator.role == Role::Update) {
    return Form::Scan;
  }
  return accumulator.isTotal() ? Form::Total : Form::Fold;
}

void addOperands(Builder& b, const Sweep& sweep, const OutputGroup& group,
                 const std::vector<bool>& mayOverlap, StepParts& parts) {
  for (std::size_t i = 0; i < sweep.operands.size(); ++i) {
    const SweepOperand& operand = sweep.operands[i];
    const bool isOwn =
        operand.role == Role::Write ? group.writes : std::ranges::count(group.accumulators, i) > 0;
    const bool isTouched = operand.hasMemory() && (isOwn || !isWritten(operand.role));
    const std::int64_t bytes = operand.role == Role::Search ? kWordBytes : operand.element.bytes();
    parts.operands.push_back({.role = operand.role,
                              .bytes = static_cast<std::uint8_t>(isTouched ? bytes : 0),
                              .mayOverlap = isTouched && i < mayOverlap.size() && mayOverlap[i],
                              .isRolled = !operand.shifts.empty()});
    if (isWritten(operand.role)) {
      parts.written.push_back(parts.arrays.size() / 2);
    }
    parts.arrays.insert(parts.arrays.end(), {operand.owner, operand.data});
  }
  for (int axis = 0; axis < sweep.rank(); ++axis) {
    for (const SweepOperand& operand : sweep.operands) {
      parts.words.push_back(isTable(operand.role) ? operand.shape[0]
                                                  : stepAlong(b, sweep, operand, axis));
    }
  }
  parts.words.insert(parts.words.end(), sweep.extents.begin(), sweep.extents.end());
}

/// Returns the states of the group's totals, one after another.
Values launchGroup(Builder& b, const Sweep& sweep, const OutputGroup& group,
                   const std::vector<bool>& mayOverlap, Offload& offload) {
  StepParts parts{.noMemory = sweep.noMemory};
  // The owners among the captures must live until the launch, and may be written through.
  for (const ValueId capture : sweep.captures) {
    if (b.typeOf(capture) == Type::Ref) {
      parts.written.push_back(parts.arrays.size() / 2);
      parts.arrays.insert(parts.arrays.end(), {capture, b.zero(Type::Ptr)});
    }
  }
  const std::size_t heldCount = parts.arrays.size() / 2;
  addOperands(b, sweep, group, mayOverlap, parts);
  const std::size_t firstCapture = parts.words.size();
  std::ranges::copy_if(sweep.captures, std::back_inserter(parts.words),
                       [&](ValueId capture) { return isPassedToKernel(b.fn[capture]); });
  for (const SweepOperand& operand : sweep.operands) {
    parts.words.insert(parts.words.end(), operand.shifts.begin(), operand.shifts.end());
  }
  std::vector<Type> states;
  for (const std::size_t i : group.accumulators) {
    std::ranges::copy(stateTypes(sweep.operands[i]), std::back_inserter(states));
  }
  parts.step = {.kind = DeviceStep::Kind::Kernel,
                .form = group.form,
                .kernel = narrow(addKernel(offload, makeDeviceKernel(b.fn, sweep, group))),
                .rank = narrow(sweep.rank()),
                .heldCount = narrow(heldCount),
                .operandCount = narrow(sweep.operands.size()),
                .captureCount = narrow(parts.words.size() - firstCapture),
                .accumulator = narrow(group.accumulators.empty() ? 0 : group.accumulators[0]),
                .stateWords = narrow(states.size())};
  if (group.form == Form::Total) {
    parts.results = std::move(states);
  }
  return emitStep(b, parts);
}

} // namespace

Values emitStep(Builder& b, const StepParts& parts) {
  auto plan = std::make_shared<BlobDetail>();
  appendBytes(plan->bytes, parts.step);
  for (const runtime::DeviceOperand& operand : parts.operands) {
    appendBytes(plan->bytes, operand);
  }
  const ValueId noOwner = b.zero(Type::Ref);
  const ValueId room = parts.results.empty() ? b.zero(Type::Ptr)
                                             : b.emit(Op::Scratch, Type::Ptr, {},
                                                      kWordBytes * std::ssize(parts.results));
  Values args = {b.boolean(false), b.emit(Op::Blob, Type::Ptr, {}, 0, plan), noOwner, room};
  args.insert(args.end(), parts.arrays.begin(), parts.arrays.end());
  args.insert(args.end(), parts.words.begin(), parts.words.end());

  auto detail = std::make_shared<LaunchDetail>();
  detail->name = runtime::kDeviceStepSymbol;
  detail->operandCount = 1 + (parts.arrays.size() / 2);
  detail->noMemory = parts.noMemory;
  detail->writtenOwners = {kFirstStepOperand - 2};
  for (const std::size_t array : parts.written) {
    detail->writtenOwners.push_back(kFirstStepOperand + (2 * array));
  }
  b.emit(Op::Launch, Type::Void, std::move(args), 0, std::move(detail));

  Values results;
  for (const Type type : parts.results) {
    const ValueId address = b.offset(room, b.i64(std::ssize(results)), b.i64(kWordBytes));
    results.push_back(b.emit(Op::Load, type, {noOwner, address}));
  }
  return results;
}

bool isDeviceStep(const Instr& instr) {
  return instr.op == Op::Launch && instr.detail->name == runtime::kDeviceStepSymbol;
}

bool fitsKernel(const Sweep& sweep) {
  const std::size_t axes = std::max<std::size_t>(sweep.extents.size(), 1);
  const std::size_t lists = (sweep.operands.size() * (sweep.hasRolls() ? 2 : 1)) + 2;
  return (lists * (axes + 1)) + sweep.captures.size() <= kMostWords;
}

std::vector<OutputGroup> groupOutputs(const Sweep& sweep) {
  std::vector<OutputGroup> groups;
  for (std::size_t i = 0; i < sweep.operands.size(); ++i) {
    const SweepOperand& operand = sweep.operands[i];
    if (operand.role == Role::Write || operand.outputCount() == 0) {
      continue;
    }
    const auto own = std::ranges::find_if(groups, [&](const OutputGroup& group) {
      return group.form == formOf(operand) && group.form != Form::Scan &&
             sweep.operands[group.accumulators[0]].shape == operand.shape;
    });
    if (own != groups.end()) {
      own->accumulators.push_back(i);
    } else {
      groups.push_back({.form = formOf(operand), .accumulators = {i}});
    }
  }
  if (groups.empty()) {
    groups.emplace_back();
  }
  groups.back().writes = true;
  return groups;
}

Values emitOnDevice(Builder& b, Sweep sweep, const std::vector<bool>& mayOverlap,
                    Offload& offload) {
  simplifyAxes(b, sweep);
  for (SweepOperand& operand : sweep.operands) {
    if (operand.isTotal()) {
      operand.owner = b.zero(Type::Ref);
      operand.data = b.zero(Type::Ptr);
      operand.shape.assign(sweep.rank(), b.i64(1));
      operand.strides.assign(sweep.rank(), b.i64(0));
    }
  }
  Values totals;
  for (const OutputGroup& group : groupOutputs(sweep)) {
    const Values states = launchGroup(b, sweep, group, mayOverlap, offload);
    auto next = states.begin();
    for (std::size_t k = 0; group.form == Form::Total && k < group.accumulators.size(); ++k) {
      const SweepOperand& total = sweep.operands[group.accumulators[k]];
      const auto end = next + std::ssize(stateTypes(total));
      std::ranges::copy(finishState(b, total, total.start, Values(next, end)),
                        std::back_inserter(totals));
      next = end;
    }
  }
  return totals;
}

void rewriteInstrs(Function& fn, const std::function<bool(Builder&, ValueId)>& replace) {
  for (BlockId block = 0; block < std::ssize(fn.blocks); ++block) {
    // The terminator stays in place meanwhile, for those who follow jumps back.
    const Values instrs = fn.blocks[block].instrs;
    if (instrs.empty()) {
      continue;
    }
    fn.blocks[block].instrs = {instrs.back()};
    Builder b(fn, block);
    for (const ValueId id : instrs) {
      b.location = fn[id].location;
      if (!replace(b, id) && id != instrs.back()) {
        fn.blocks[block].instrs.insert(fn.blocks[block].instrs.end() - 1, id);
      }
    }
  }
}

} // namespace mulga::passes
