#include "passes/choose_target.h"

#include "ir/edit.h"
#include "ir/kernel_options.h"
#include "ir/sweep.h"
#include "passes/passes.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;

bool asks(const Instr& instr) {
  return instr.op == Op::GpuCall && instr.detail->name == kOnGpu;
}

void answer(Function& fn, bool isGpu);

void answerInKernel(Instr& instr, bool isGpu) {
  Sweep sweep = decode(instr);
  if (std::ranges::any_of(sweep.kernel->values, asks)) {
    auto kernel = std::make_shared<Function>(*sweep.kernel);
    answer(*kernel, isGpu);
    sweep.kernel = kernel;
    instr.detail = encode(sweep).detail;
  }
}

void answer(Function& fn, bool isGpu) {
  Values questions;
  for (Block& block : fn.blocks) {
    std::erase_if(block.instrs, [&](ValueId id) {
      if (fn[id].op == Op::Sweep) {
        answerInKernel(fn[id], isGpu);
      } else if (asks(fn[id])) {
        questions.push_back(id);
      }
      return asks(fn[id]);
    });
  }
  if (questions.empty()) {
    return;
  }
  ValueMap answers;
  for (const ValueId id : questions) {
    answers.set(id, fn.constant(Type::I1, isGpu ? 1 : 0));
  }
  replaceUses(fn, answers);
  simplify(fn);
}

} // namespace

void chooseTarget(Module& module, bool isGpu) {
  for (Function& fn : module.functions) {
    answer(fn, isGpu);
  }
}

} // namespace mulga::passes
