#include "passes/choose_target.h"

#include "ir/edit.h"
#include "ir/kernel_options.h"
#include "passes/passes.h"

namespace mulga::passes {

using namespace ir;

void chooseTarget(Module& module, bool isGpu) {
  for (Function& fn : module.functions) {
    Values questions;
    for (Block& block : fn.blocks) {
      std::erase_if(block.instrs, [&](ValueId id) {
        const bool asks = fn[id].op == Op::GpuCall && fn[id].detail->name == kOnGpu;
        if (asks) {
          questions.push_back(id);
        }
        return asks;
      });
    }
    if (questions.empty()) {
      continue;
    }
    ValueMap answers;
    for (const ValueId id : questions) {
      answers.set(id, fn.constant(Type::I1, isGpu ? 1 : 0));
    }
    replaceUses(fn, answers);
    simplify(fn);
  }
}

} // namespace mulga::passes
