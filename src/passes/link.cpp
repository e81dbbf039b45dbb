#include "passes/link.h"

#include "passes/kernels.h"
#include "passes/passes.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

void flattenKernels(Function& fn) {
  forEachInstr(fn, [&](ValueId id) {
    if (fn[id].op != Op::Sweep) {
      return;
    }
    Sweep sweep = decode(fn[id]);
    if (std::ranges::count(sweep.kernel->values, Op::Call, &Instr::op) > 0) {
      flattenKernel(fn, sweep);
      fn[id].detail = encode(sweep).detail;
    }
  });
}

} // namespace

std::size_t Linker::add(const Function& source) {
  const auto [known, isNew] = indices_.try_emplace(&source, module_.functions.size());
  if (isNew) {
    flattenKernels(module_.functions.emplace_back(source));
  }
  return known->second;
}

void Linker::linkCallsOf(std::size_t index) {
  Values calls;
  const Function& before = module_.functions[index];
  forEachInstr(before, [&](ValueId id) {
    if (before[id].op == Op::Call && before[id].detail) {
      calls.push_back(id);
    }
  });
  for (const ValueId call : calls) {
    sources_.push_back(std::exchange(module_.functions[index][call].detail, nullptr));
    const std::size_t callee = add(static_cast<const Function&>(*sources_.back()));
    module_.functions[index][call].imm = static_cast<std::int64_t>(callee);
  }
}

Module link(const Function& entry) {
  Module module;
  Linker linker(module);
  for (std::size_t next = linker.add(entry); next < module.functions.size(); ++next) {
    linker.linkCallsOf(next);
  }
  return module;
}

} // namespace mulga::passes
