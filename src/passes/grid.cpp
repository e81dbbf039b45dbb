#include "ir/builder.h"
#include "ir/edit.h"
#include "passes/inline.h"
#include "passes/outline.h"
#include "passes/passes.h"

#include <array>

namespace mulga::passes {
namespace {

using namespace ir;
using Triple = std::array<ValueId, 3>;

/// The launch checks these limits. Restating them here gives the indices their ranges.
constexpr std::int64_t kMostThreads = 1024;
constexpr std::int64_t kMostBlocks = (std::int64_t{1} << 31) - 1;

class GridBuilder {
public:
  explicit GridBuilder(const Function& kernel) : kernel_(kernel), b_(fn_, fn_.addBlock()) {}

  Function run() {
    fn_.name = kernel_.name;
    fn_.linkage = Linkage::Entry;
    for (const ValueId param : kernel_.params()) {
      arguments_.push_back(fn_.addParam(0, kernel_[param].type));
    }
    at(GpuRegister::GridDim) = addSizes(kMostBlocks);
    at(GpuRegister::BlockDim) = addSizes(kMostThreads);
    const Triple& grid = at(GpuRegister::GridDim);
    const BlockId blocks = b_.loop(b_.mul(b_.mul(grid[0], grid[1]), grid[2]), [&](ValueId number) {
      splitBlockNumber(number);
      loopOverThreads(2);
    });
    fn_.blocks[blocks].hints |= ParallelLoop;
    b_.terminate(Op::Return);

    inlineCall(fn_, call_, kernel_);
    replaceRegisters();
    return std::move(fn_);
  }

private:
  Triple& at(GpuRegister name) { return registers_[static_cast<int>(name)]; }

  Triple addSizes(std::int64_t limit) {
    Triple sizes{};
    for (ValueId& size : sizes) {
      size = b_.binary(Op::UMin, fn_.addParam(0, Type::I64), b_.i64(limit));
    }
    return sizes;
  }

  void splitBlockNumber(ValueId number) {
    for (int axis = 0; axis < 3; ++axis) {
      const ValueId size = at(GpuRegister::GridDim)[axis];
      at(GpuRegister::BlockIdx)[axis] = b_.binary(Op::URem, number, size);
      number = b_.binary(Op::UDiv, number, size);
    }
  }

  /// The x axis is innermost, since neighbouring threads usually touch neighbouring elements.
  void loopOverThreads(int axis) {
    if (axis < 0) {
      call_ = b_.emit(Op::Call, Type::Void, arguments_);
      return;
    }
    const BlockId header = b_.loop(at(GpuRegister::BlockDim)[axis], [&](ValueId index) {
      at(GpuRegister::ThreadIdx)[axis] = index;
      loopOverThreads(axis - 1);
    });
    fn_.blocks[header].hints |= BoundedLoop;
  }

  void replaceRegisters() {
    forEachInstr(fn_, [&](ValueId id) {
      if (Instr& instr = fn_[id]; instr.op == Op::GpuIndex) {
        instr.op = Op::Trunc;
        instr.args = {registers_[instr.imm / 3][instr.imm % 3]};
        instr.imm = 0;
      }
    });
  }

  const Function& kernel_;
  Function fn_;
  Builder b_;
  Values arguments_;
  std::array<Triple, 4> registers_{};
  ValueId call_ = kNone;
};

} // namespace

void loopOverGrid(Module& module) {
  Function& fn = module.functions[0] = GridBuilder(module.functions[0]).run();
  simplify(fn);
  // The loop over blocks is the first, unless the kernel always raises and so nothing loops.
  const Graph graph(fn);
  if (!graph.loops().empty() && (fn.blocks[graph.loops()[0].header].hints & ParallelLoop) != 0) {
    if (const auto blocks = matchCountedLoop(fn, graph, 0)) {
      outlineLoop(module, 0, graph, *blocks, {});
    }
  }
}

} // namespace mulga::passes
