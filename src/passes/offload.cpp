// Chooses what moves to the GPU. A `prange` loop goes as a sweep over its index, whose kernel is
// one iteration and whose totals are its reductions.
#include "passes/offload.h"

#include "ir/edit.h"
#include "passes/buffers.h"
#include "passes/device_launch.h"
#include "passes/kernels.h"
#include "passes/memory_sources.h"
#include "passes/outline.h"
#include "passes/passes.h"
#include "passes/random_calls.h"
#include "passes/sweep_forms.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::Number;

/// Up to this constant size, the host's straight-line code takes less time than a launch.
constexpr std::int64_t kMostHostElements = 32;

constexpr const char* kUsesList = "it uses a list";
constexpr const char* kHostMemory = "it uses a list, an array from one, or other host memory";

bool isAddress(const Instr& value) {
  return value.type == Type::Ptr || value.type == Type::Ref;
}

const char* obstacleOfRuntime(const Instr& call) {
  if (callsRandomRuntime(call) || call.detail->name.starts_with("mulga_generator")) {
    return "it draws random numbers";
  }
  return call.detail->name.starts_with("mulga_list") ? kUsesList
                                                     : "it calls a function that only the host has";
}

/// Why a GPU cannot run the instruction, or null.
const char* obstacleOf(const Function& fn, const Instr& instr) {
  switch (instr.op) {
  case Op::Allocate:
  case Op::Reuse: return "it allocates an array or a list";
  case Op::Data:
  case Op::Retain:
  case Op::Release: return kUsesList;
  case Op::Load: return isAddress(instr) ? kUsesList : nullptr;
  case Op::Bitcast:
    return isAddress(instr) && !isAddress(fn[instr.args[0]]) ? kHostMemory : nullptr;
  case Op::Random: return "it draws random numbers";
  case Op::Runtime: return obstacleOfRuntime(instr);
  case Op::Try:
  case Op::ErrorTask: return "it catches an exception";
  case Op::Pin:
  case Op::Foreign: return "it takes an address or calls a C function";
  case Op::Interpret: return "it runs a block in the interpreter";
  case Op::Print: return "it prints";
  case Op::ThreadId: return "it asks for its thread's number";
  case Op::Call: return "it calls a recursive function";
  case Op::Parallel: return "it calls a function that has a prange loop";
  case Op::Sweep:
  case Op::Launch: return "an array operation in it searches or rolls, or its arrays may overlap";
  case Op::Check:
  case Op::Raise:
    return std::ranges::any_of(instr.args, [&](ValueId arg) { return isAddress(fn[arg]); })
               ? "it raises an exception that holds an array"
               : nullptr;
  default: return nullptr;
  }
}

const char* findObstacle(const Function& fn) {
  const char* found = nullptr;
  forEachInstr(fn, [&](ValueId id) { found = found ? found : obstacleOf(fn, fn[id]); });
  return found;
}

bool canMoveAll(const Function& fn, const MemorySources& sources, const Values& values) {
  return std::ranges::all_of(
      values, [&](ValueId value) { return fn[value].type != Type::Ptr || sources.canMove(value); });
}

bool isTiny(const Function& fn, const Sweep& sweep) {
  std::int64_t elements = 1;
  for (const ValueId extent : sweep.extents) {
    elements *= std::min(fn.intValue(extent).value_or(kMaxExtent), kMostHostElements + 1);
    elements = std::min(elements, kMostHostElements + 1);
  }
  return elements <= kMostHostElements;
}

/// Whether it computes its outputs from its inputs, and does nothing else.
bool isPureOnDevice(const Function& host, const Sweep& sweep, const FunctionPtr& function) {
  Function whole = *buildKernel(host, sweep, [&](Builder& b, const KernelInputs& inputs) {
    return splice(b, *function, inputs.all());
  });
  bool hasEffects = false;
  forEachInstr(whole, [&](ValueId id) { hasEffects |= has(whole[id].op, Writes | Effect); });
  return !hasEffects && findObstacle(whole) == nullptr;
}

/// Threads can share an update if it has several accumulators, which keep apart from all else.
bool canShareUpdate(const Function& fn, const Buffers& buffers, const Sweep& sweep,
                    const SweepOperand& update) {
  bool moves = false;
  for (int axis = 0; !update.isTotal() && axis < sweep.rank(); ++axis) {
    moves = moves || !isUniform(fn, update, axis);
  }
  return moves && std::ranges::none_of(sweep.operands, [&](const SweepOperand& other) {
           return &other != &update && isWritten(other.role) &&
                  (other.role != Role::Write || buffers.mayAlias(update.owner, other.owner));
         });
}

bool canOffload(const Function& fn, const Buffers& buffers, const Sweep& sweep) {
  const auto needsHost = [&](const SweepOperand& operand) {
    return operand.isPacked || operand.role == Role::WriteTable ||
           (operand.role == Role::Update && !canShareUpdate(fn, buffers, sweep, operand));
  };
  return !isTiny(fn, sweep) && fitsKernel(sweep) &&
         std::ranges::none_of(sweep.operands, needsHost) &&
         isPureOnDevice(fn, sweep, sweep.kernel) &&
         (!sweep.mask || isPureOnDevice(fn, sweep, sweep.mask));
}

std::vector<bool> findOverlaps(const Buffers& buffers, const Sweep& sweep) {
  const std::vector<SweepOperand>& operands = sweep.operands;
  std::vector<bool> mayOverlap(operands.size());
  for (std::size_t out = 0; out < operands.size(); ++out) {
    for (std::size_t in = 0; in < operands.size(); ++in) {
      if (operands[out].hasMemory() && operands[in].hasMemory() && isWritten(operands[out].role) &&
          !isWritten(operands[in].role) &&
          buffers.mayAlias(operands[out].owner, operands[in].owner)) {
        mayOverlap[out] = mayOverlap[in] = true;
      }
    }
  }
  return mayOverlap;
}

/// For each sweep that moves, which of its operands may overlap.
std::map<ValueId, std::vector<bool>> chooseSweeps(const Function& fn, const Offload& offload) {
  const Buffers buffers(fn);
  const MemorySources sources(fn, offload.isMovable);
  std::map<ValueId, std::vector<bool>> chosen;
  forEachInstr(fn, [&](ValueId id) {
    if (fn[id].op != Op::Sweep || isInParallelLoop(fn, buffers.graph, fn[id].block)) {
      return;
    }
    const Sweep sweep = decode(fn[id]);
    if (!canMoveAll(fn, sources, fn[id].args) || !canOffload(fn, buffers, sweep)) {
      return;
    }
    std::vector<bool> mayOverlap = findOverlaps(buffers, sweep);
    // One kernel's accumulator must not change what the next kernel reads.
    const std::vector<OutputGroup> groups = groupOutputs(sweep);
    if (std::all_of(groups.begin(), groups.end() - 1, [&](const OutputGroup& group) {
          return std::ranges::none_of(group.accumulators,
                                      [&](std::size_t i) -> bool { return mayOverlap[i]; });
        })) {
      chosen[id] = std::move(mayOverlap);
    }
  });
  return chosen;
}

SweepOperand totalFor(const Reduction& reduction, Type type) {
  SweepOperand total{.role = Role::Fold};
  total.element.partBytes = static_cast<std::uint8_t>(std::max(bitWidth(type) / 8, 1));
  const bool isUnsigned = reduction.combine == Op::UMin || reduction.combine == Op::UMax;
  total.element.number = isUnsigned ? Number::Unsigned : Number::Signed;
  if (isFloat(type)) {
    total.element.number = Number::Float;
  }
  switch (reduction.combine) {
  case Op::Add:
  case Op::FAdd: total.combine = Combine::Add; break;
  case Op::Mul:
  case Op::FMul: total.combine = Combine::Multiply; break;
  case Op::And: total.combine = Combine::And; break;
  case Op::Or: total.combine = Combine::Or; break;
  case Op::Xor: total.combine = Combine::Xor; break;
  case Op::SMin:
  case Op::UMin: total.combine = Combine::Min; break;
  case Op::SMax:
  case Op::UMax: total.combine = Combine::Max; break;
  case Op::FLt: total.combine = reduction.isMaximum ? Combine::Max : Combine::Min; break;
  default: throw std::logic_error("a prange loop has an unknown kind of reduction");
  }
  return total;
}

Sweep sweepOfLoop(Builder& b, const Instr& loop, const Function& body) {
  constexpr std::ptrdiff_t kFirstCapture = 4;
  const auto& reductions = static_cast<const ParallelDetail&>(*loop.detail).reductions;
  const ValueId trips = b.emit(Op::RangeLength, Type::I64, {loop.args[0], loop.args[1], b.i64(1)});
  Sweep sweep{.extents = {trips},
              .captures = Values(loop.args.begin() + kFirstCapture, loop.args.end())};
  for (std::size_t i = 0; i < reductions.size(); ++i) {
    SweepOperand total = totalFor(reductions[i], body.results[i]);
    total.start = emptyState(b, total);
    sweep.operands.push_back(std::move(total));
  }
  sweep.operands.push_back({.role = Role::Position,
                            .owner = b.zero(Type::Ref),
                            .data = loop.args[0],
                            .shape = {trips},
                            .strides = {b.i64(1)}});
  sweep.kernel = buildKernel(b.fn, sweep, [&](Builder& k, const KernelInputs& inputs) {
    const ValueId index = inputs.operands.back()[0];
    Values args = {index, k.increment(index)};
    args.insert(args.end(), inputs.captures.begin(), inputs.captures.end());
    Values results = splice(k, body, args);
    for (ValueId& result : results) {
      result = k.typeOf(result) == Type::I1 ? k.convert(Op::ZExt, result, Type::I8) : result;
    }
    return results;
  });
  return sweep;
}

/// Returns what one chunk of the whole range would.
Values moveLoop(Builder& b, const Instr& loop, Function& body, Offload& offload) {
  Values results = emitOnDevice(b, sweepOfLoop(b, loop, body), {}, offload);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (body.results[i] == Type::I1) {
      results[i] = b.convert(Op::Trunc, results[i], Type::I1);
    }
  }
  // Its place must stay, since functions go by their numbers.
  body.clear();
  body.results.clear();
  Builder(body, body.addBlock()).terminate(Op::Return);
  return results;
}

void warnOfHostLoop(Module& module, const Instr& loop, const std::string& reason) {
  module.warnings.push_back({"this prange loop runs on the host: " + reason, loop.location});
}

/// Why the loop must stay on the host, or null.
const char* obstacleOfLoop(const Function& fn, const MemorySources& sources, const Instr& loop,
                           const Function& body) {
  if (const char* obstacle = findObstacle(body)) {
    return obstacle;
  }
  if (!canMoveAll(fn, sources, loop.args)) {
    return kHostMemory;
  }
  const Sweep model{.operands = std::vector<SweepOperand>(body.results.size() + 1),
                    .captures = loop.args};
  return fitsKernel(model) ? nullptr : "it uses too many variables";
}

} // namespace

void offloadSweeps(Module& module, Offload& offload) {
  Function& fn = module.functions[0];
  const auto chosen = chooseSweeps(fn, offload);
  std::map<ValueId, Values> totals;
  rewriteInstrs(fn, [&](Builder& b, ValueId id) {
    if (chosen.contains(id)) {
      totals[id] = emitOnDevice(b, decode(fn[id]), chosen.at(id), offload);
    }
    return chosen.contains(id);
  });
  ValueMap replacements;
  rewriteInstrs(fn, [&](Builder&, ValueId id) {
    const bool isTotal = fn[id].op == Op::Result && totals.contains(fn[id].args[0]);
    if (isTotal) {
      replacements.set(id, totals[fn[id].args[0]][fn[id].imm]);
    }
    return isTotal;
  });
  replaceUses(fn, replacements);
  simplify(fn);
}

void offloadLoops(Module& module, Offload& offload) {
  Function& fn = module.functions[0];
  const MemorySources sources(fn, offload.isMovable);
  std::map<ValueId, Values> results;
  ValueMap replacements;
  rewriteInstrs(fn, [&](Builder& b, ValueId id) {
    if (fn[id].op != Op::Parallel) {
      return false;
    }
    const Instr loop = fn[id];
    Function& body = module.functions[loop.imm];
    Function onDevice = body;
    moveBuffersToStack(onDevice);
    if (const char* obstacle = obstacleOfLoop(fn, sources, loop, onDevice)) {
      warnOfHostLoop(module, loop, obstacle);
      return false;
    }
    body = std::move(onDevice);
    results[id] = moveLoop(b, loop, body, offload);
    replacements.set(id, b.i64(1));
    return true;
  });
  rewriteInstrs(fn, [&](Builder&, ValueId id) {
    const bool isResult = fn[id].op == Op::Partial && results.contains(fn[id].args[0]);
    if (isResult) {
      replacements.set(id, results[fn[id].args[0]][fn[id].imm]);
    }
    return isResult;
  });
  replaceUses(fn, replacements);
  simplify(fn);
  for (const Function& other : module.functions) {
    forEachInstr(other, [&](ValueId id) {
      if (other.linkage == Linkage::Internal && other[id].op == Op::Parallel) {
        warnOfHostLoop(module, other[id], "it is in a recursive function");
      }
    });
  }
}

} // namespace mulga::passes
