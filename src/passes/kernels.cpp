#include "passes/kernels.h"

#include "ir/edit.h"
#include "ir/math_functions.h"
#include "passes/inline.h"
#include "passes/passes.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>

namespace mulga::passes {
namespace {

using namespace ir;

// Vector throughput, beside that of an addition.
constexpr int kCostOfDivision = 8;
constexpr int kCostOfCall = 50;

const Function& calleeOf(const Instr& call) {
  return static_cast<const Function&>(*call.detail);
}

bool reaches(const Function& from, const Function& target, std::set<const Function*>& seen) {
  bool isFound = false;
  forEachInstr(from, [&](ValueId id) {
    if (from[id].op == Op::Call) {
      const Function& callee = calleeOf(from[id]);
      isFound = isFound || &callee == &target ||
                (seen.insert(&callee).second && reaches(callee, target, seen));
    }
  });
  return isFound;
}

bool isRecursive(const Function& fn) {
  std::set<const Function*> seen;
  return reaches(fn, fn, seen);
}

/// Replaces a call, which nothing has linked since it was inside a kernel, by its callee.
void spliceCall(Function& fn, ValueId call) {
  const Instr site = fn[call];
  const Values& instrs = fn.blocks[site.block].instrs;
  const BlockId after =
      splitBlock(fn, site.block, std::ranges::find(instrs, call) - instrs.begin());
  Builder b(fn, site.block);
  const auto firstCopied = static_cast<ValueId>(fn.values.size());
  const Values results = splice(b, calleeOf(site), site.args);
  for (Instr& instr : std::span(fn.values).subspan(firstCopied)) {
    if (has(instr.op, MayRaise)) {
      instr.location = calledFrom(instr.location, site.location);
    }
  }
  Values passed;
  std::erase_if(fn.blocks[after].instrs, [&](ValueId id) {
    if (fn[id].op != Op::Result || fn[id].args[0] != call) {
      return id == call;
    }
    passed.push_back(results[fn[id].imm]);
    fn[id] = {.op = Op::Param, .type = fn[id].type, .block = after};
    fn.blocks[after].params.push_back(id);
    return true;
  });
  b.jump(after, std::move(passed));
}

void addCost(const Function& kernel, KernelCost& cost) {
  const bool loops = kernel.blocks.size() > 1 && !Graph(kernel).loops().empty();
  cost.instructions += loops ? kCostOfCall : 0;
  cost.callsLibrary = cost.callsLibrary || loops;
  forEachInstr(kernel, [&](ValueId id) {
    const Instr& instr = kernel[id];
    bool isCall = has(instr.op, Effect);
    bool isSlow = instr.op == Op::FDiv || (instr.op >= Op::SDiv && instr.op <= Op::FloorMod);
    if (instr.op == Op::Math) {
      isCall = mathFunctions()[instr.imm].kind != MathKind::Instruction;
      isSlow = mathFunctions()[instr.imm].name == "sqrt";
    }
    cost.instructions += isCall ? kCostOfCall : (isSlow ? kCostOfDivision : 1);
    cost.isCostly = cost.isCostly || isSlow;
    cost.callsLibrary = cost.callsLibrary || isCall;
    cost.mayRaise = cost.mayRaise || has(instr.op, MayRaise);
    cost.hasEffects = cost.hasEffects || has(instr.op, Writes | Effect);
  });
  cost.isCostly = cost.isCostly || cost.callsLibrary;
}

} // namespace

Values splice(Builder& b, const Function& callee, const Values& args) {
  Function& fn = b.fn;
  std::vector<BlockId> blocks(callee.blocks.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  const auto firstValue = static_cast<ValueId>(fn.values.size());
  Copy copy;
  copyBlocks(callee, blocks, fn, copy);
  const auto endValue = static_cast<ValueId>(fn.values.size());

  const BlockId after = fn.addBlock();
  for (const Type type : callee.results) {
    fn.addParam(after, type);
  }
  for (const BlockId original : blocks) {
    if (const BlockId block = copy.blocks[original]; fn.terminator(block).op == Op::Return) {
      Builder(fn, block).jump(after, fn.terminator(block).args);
    }
  }
  b.jump(copy.blocks[0], args);
  b.block = after;
  for (ValueId id = firstValue; id < endValue; ++id) {
    if (fn[id].op == Op::Call && !isRecursive(calleeOf(fn[id]))) {
      spliceCall(fn, id);
    }
  }
  return fn.blocks[after].params;
}

void flattenKernel(const Function& host, Sweep& sweep) {
  const FunctionPtr original = sweep.kernel;
  sweep.kernel = buildKernel(host, sweep, [&](Builder& b, const KernelInputs& inputs) {
    return splice(b, *original, inputs.all());
  });
  // A call might have done anything. What is left must keep its order if it has an effect, or reads
  // memory that the sweep does not name and that is not constant.
  const Function& kernel = *sweep.kernel;
  sweep.isOrdered = sweep.has(Role::Update) || sweep.has(Role::Search);
  forEachInstr(kernel, [&](ValueId id) {
    const Instr& instr = kernel[id];
    const bool readsConstant = instr.op == Op::Load && kernel[instr.args[0]].op == Op::Const;
    sweep.isOrdered |= has(instr.op, Reads | Writes | Effect) && !readsConstant;
  });
}

Values KernelInputs::all() const {
  Values values;
  for (const Values& parts : operands) {
    values.insert(values.end(), parts.begin(), parts.end());
  }
  values.insert(values.end(), captures.begin(), captures.end());
  return values;
}

FunctionPtr buildKernel(const Function& host, const Sweep& sweep,
                        const std::function<Values(Builder&, const KernelInputs&)>& emitBody) {
  auto kernel = std::make_shared<Function>();
  Builder b(*kernel, kernel->addBlock());
  KernelInputs inputs;
  for (const SweepOperand& operand : sweep.operands) {
    Values& parts = inputs.operands.emplace_back();
    for (int part = 0; part < operand.inputCount(); ++part) {
      parts.push_back(kernel->addParam(0, operand.partType()));
    }
  }
  for (const ValueId capture : sweep.captures) {
    const Instr& source = host[capture];
    const ValueId param = kernel->addParam(0, source.type);
    inputs.captures.push_back(source.op == Op::Const ? kernel->constant(source.type, source.imm)
                                                     : param);
  }
  const Values results = emitBody(b, inputs);
  for (const ValueId result : results) {
    kernel->results.push_back(b.typeOf(result));
  }
  b.terminate(Op::Return, results);
  simplify(*kernel);
  return kernel;
}

std::vector<Values> splitResults(const Sweep& sweep, const Values& results) {
  std::vector<Values> split;
  auto next = results.begin();
  for (const SweepOperand& operand : sweep.operands) {
    split.emplace_back(next, next + operand.outputCount());
    next += operand.outputCount();
  }
  return split;
}

KernelCost costOf(const Sweep& sweep) {
  KernelCost cost;
  addCost(*sweep.kernel, cost);
  if (sweep.mask) {
    addCost(*sweep.mask, cost);
  }
  return cost;
}

bool isPlainCopy(const Sweep& sweep) {
  const Function& kernel = *sweep.kernel;
  const SweepOperand& output = sweep.operands[0];
  if (sweep.mask || kernel.blocks.size() > 1 || kernel.blocks[0].instrs.size() > 1 ||
      kernel.terminator(0).op != Op::Return ||
      (output.role != Role::Write && output.role != Role::Search)) {
    return false;
  }
  if (sweep.operands.size() == 1) {
    return output.role == Role::Write;
  }
  const SweepOperand& input = sweep.operands[1];
  const Values& results = kernel.terminator(0).args;
  return sweep.operands.size() == 2 && input.role == Role::Read &&
         input.element.parts == output.element.parts &&
         std::equal(results.begin(), results.end(), kernel.params().begin());
}

} // namespace mulga::passes
