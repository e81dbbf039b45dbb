#include "cuda/written.h"

#include <algorithm>

namespace mulga::cuda {
namespace {

using namespace ir;

/// Follows the owners of stores back to where they came from, through blocks and calls.
class Tracer {
public:
  explicit Tracer(const Module& module) : module_(module) {
    for (const Function& fn : module.functions) {
      isWritten_.emplace_back(fn.values.size());
    }
  }

  std::vector<bool> run() {
    while (std::exchange(changed_, false)) {
      for (std::size_t index = 0; index < module_.functions.size(); ++index) {
        forEachInstr(module_.functions[index], [&](ValueId id) { visit(index, id); });
      }
    }
    std::vector<bool> result;
    for (const ValueId param : module_.functions[0].params()) {
      result.push_back(isWritten_[0][param]);
    }
    return result;
  }

private:
  [[nodiscard]] bool writesOperand(std::size_t index, ValueId id, std::size_t position) const {
    const Function& fn = module_.functions[index];
    const Instr& instr = fn[id];
    switch (instr.op) {
    case Op::Store:
    case Op::Atomic:
    case Op::Pin:
    case Op::Interpret:
    case Op::KeepAlive: return true;
    case Op::GpuCall: return instr.imm != 0;
    case Op::Runtime:
    case Op::Sweep: return std::ranges::count(writtenOwners(instr), position) > 0;
    case Op::Jump:
      return isWritten_[index][fn.blocks[fn.blocks[instr.block].successors[0]].params[position]];
    case Op::Call:
      return isWritten_[index][id] ||
             isWritten_[instr.imm][module_.functions[instr.imm].params()[position]];
    default: return isWritten_[index][id];
    }
  }

  void visit(std::size_t index, ValueId id) {
    const Values& args = module_.functions[index][id].args;
    for (std::size_t position = 0; position < args.size(); ++position) {
      // A call has no type, but stands for the references among its results.
      const Type type = module_.functions[index][args[position]].type;
      if ((type == Type::Ref || type == Type::Void) && !isWritten_[index][args[position]] &&
          writesOperand(index, id, position)) {
        isWritten_[index][args[position]] = true;
        changed_ = true;
      }
    }
  }

  const Module& module_;
  std::vector<std::vector<bool>> isWritten_;
  bool changed_ = true;
};

} // namespace

std::vector<bool> findWrittenParameters(const Module& module) {
  return Tracer(module).run();
}

} // namespace mulga::cuda
