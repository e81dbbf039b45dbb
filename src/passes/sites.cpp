#include "ir/sweep.h"
#include "passes/passes.h"

#include <algorithm>

namespace mulga::passes {

using namespace ir;

void numberSites(Module& module) {
  for (Function& fn : module.functions) {
    forEachInstr(fn, [&](ValueId id) {
      Instr& instr = fn[id];
      if ((has(instr.op, MayRaise) && instr.op != Op::Poll && instr.op != Op::Parallel) ||
          instr.op == Op::ErrorTask) {
        instr.site = static_cast<std::int32_t>(module.sites.size());
        const bool isLaunch = instr.op == Op::Launch;
        module.sites.push_back(
            {isLaunch ? static_cast<const LaunchDetail&>(*instr.detail).noMemory : instr.detail,
             instr.location});
      } else if (instr.op == Op::Blob) {
        const auto blob = std::static_pointer_cast<const BlobDetail>(instr.detail);
        instr.imm = std::ranges::find(module.blobs, blob) - module.blobs.begin();
        if (instr.imm == std::ssize(module.blobs)) {
          module.blobs.push_back(blob);
        }
      }
    });
  }
}

} // namespace mulga::passes
