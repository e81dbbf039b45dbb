#include "passes/passes.h"

#include <algorithm>

namespace mulga::passes {

using namespace ir;

Module link(const Function& entry) {
  Module module;
  std::vector<const Function*> sources = {&entry};
  for (std::size_t next = 0; next < sources.size(); ++next) {
    Function& fn = module.functions.emplace_back(*sources[next]);
    forEachInstr(fn, [&](ValueId id) {
      if (fn[id].op != Op::Call) {
        return;
      }
      const auto* callee = static_cast<const Function*>(fn[id].detail.get());
      fn[id].imm = std::ranges::find(sources, callee) - sources.begin();
      fn[id].detail = nullptr;
      if (fn[id].imm == std::ssize(sources)) {
        sources.push_back(callee);
      }
    });
  }
  return module;
}

} // namespace mulga::passes
