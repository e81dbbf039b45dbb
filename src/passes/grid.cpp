#include "ir/cpu_kernels.h"
#include "ir/loops.h"
#include "passes/kernel_passes.h"
#include "passes/outline.h"
#include "passes/passes.h"
#include "passes/thread_loops.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::BlockFrame;

/// The launch checks these limits. Restating them here gives the indices their ranges.
constexpr std::array<std::int64_t, 3> kMostBlocks = {(std::int64_t{1} << 31) - 1, 65535, 65535};
constexpr std::int64_t kMostSharedBytes = 1 << 30;
/// Blocks are joined into rows of up to so many threads, if that leaves each worker enough rows to
/// even out their times.
constexpr std::int64_t kLongestRow = 4096;
constexpr std::int64_t kRowsForEachWorker = 16;
/// There may be no poll among them.
constexpr std::int64_t kMostJoinedThreads = 1 << 16;

bool isWidened(const Function& fn, ValueId value, Register name) {
  if (fn[value].op != Op::SExt) {
    return false;
  }
  const Instr& source = fn[fn[value].args[0]];
  return source.op == Op::GpuIndex && source.imm == static_cast<int>(name);
}

/// Whether `threadIdx.x` and `blockIdx.x` only serve to compute `cuda.grid`. Then nothing shows
/// where one block ends and the next in its row begins.
bool onlySeesGridPosition(const Function& fn) {
  const auto isEither = [&](const Instr& instr, Op op, auto first, auto second) {
    return instr.op == op && ((first(instr.args[0]) && second(instr.args[1])) ||
                              (first(instr.args[1]) && second(instr.args[0])));
  };
  const auto isThread = [&](ValueId id) { return isWidened(fn, id, Register::ThreadX); };
  const auto isBlock = [&](ValueId id) { return isWidened(fn, id, Register::BlockX); };
  const auto isSize = [&](ValueId id) { return isWidened(fn, id, Register::BlockDimX); };
  const auto isFirst = [&](ValueId id) { return isEither(fn[id], Op::Mul, isBlock, isSize); };
  const auto showsBlocks = [&](ValueId id) {
    const auto name = static_cast<Register>(fn[id].imm);
    return (fn[id].op == Op::GpuIndex && (name == Register::ThreadX || name == Register::BlockX)) ||
           isThread(id) || isBlock(id) || isFirst(id);
  };
  bool holds = true;
  forEachInstr(fn, [&](ValueId id) {
    holds = holds && (std::ranges::none_of(fn[id].args, showsBlocks) || showsBlocks(id) ||
                      isEither(fn[id], Op::Add, isFirst, isThread));
  });
  return holds;
}

class GridBuilder {
public:
  GridBuilder(const Function& kernel, const LoweredKernel& lowered)
      : kernel_(kernel), lowered_(lowered), regions_(kernel, lowered), b_(fn_, fn_.addBlock()) {}

  Function run() {
    fn_.name = kernel_.name;
    fn_.linkage = Linkage::Entry;
    addParameters();
    joinBlocks();
    const ValueId count = b_.mul(b_.mul(rowsAcross_, gridSize(1)), gridSize(2));
    if (lowered_.needsFrame) {
      allocateGrid();
    }
    if (regions_.isLockstep()) {
      loopOverBlocks(count);
    } else {
      loopOverRounds(count);
    }
    b_.terminate(Op::Return);
    if (lowered_.needsFrame) {
      startGrid();
    }
    return std::move(fn_);
  }

private:
  ValueId gridSize(int axis) { return setting_.at(Register::GridDimX, axis); }
  ValueId blockSize(int axis) { return setting_.at(Register::BlockDimX, axis); }

  ValueId addSize(std::int64_t limit) {
    return b_.binary(Op::UMin, fn_.addParam(0, Type::I64), b_.i64(limit));
  }

  void addParameters() {
    for (const ValueId param : kernel_.params()) {
      setting_.arguments.push_back(fn_.addParam(0, kernel_[param].type));
    }
    for (int axis = 0; axis < 3; ++axis) {
      setting_.at(Register::GridDimX, axis) = addSize(kMostBlocks[axis]);
    }
    for (int axis = 0; axis < 3; ++axis) {
      setting_.at(Register::BlockDimX, axis) = addSize(runtime::kMostBlockThreads);
    }
    setting_.at(Register::SharedBytes) = addSize(kMostSharedBytes);
    threads_ = b_.mul(b_.mul(blockSize(0), blockSize(1)), blockSize(2));
  }

  /// One loop over the threads of several blocks has less to set up, and reads memory in order.
  void joinBlocks() {
    joined_ = b_.i64(1);
    rowsAcross_ = gridSize(0);
    if (lowered_.needsFrame || !onlySeesGridPosition(kernel_)) {
      return;
    }
    const ValueId workers = callRuntime(b_, "mulga_get_num_threads", Type::I64, {});
    const ValueId blocks = b_.mul(b_.mul(gridSize(0), gridSize(1)), gridSize(2));
    const ValueId spare = b_.binary(Op::UDiv, blocks, b_.mul(workers, b_.i64(kRowsForEachWorker)));
    const ValueId fitting = b_.binary(Op::UDiv, b_.i64(kLongestRow), blockSize(0));
    const ValueId most =
        b_.binary(Op::UMin, fitting, b_.binary(Op::UDiv, b_.i64(kMostJoinedThreads), threads_));
    joined_ = b_.binary(Op::UMax, b_.binary(Op::UMin, spare, most), b_.i64(1));
    rowsAcross_ = b_.binary(Op::UDiv, b_.add(gridSize(0), b_.sub(joined_, b_.i64(1))), joined_);
  }

  void allocateGrid() {
    constexpr std::int64_t kAlignment = 64;
    const auto aligned = [&](ValueId bytes) {
      return b_.binary(Op::And, b_.add(bytes, b_.i64(kAlignment - 1)), b_.i64(-kAlignment));
    };
    sharedBytes_ =
        b_.add(aligned(setting_.at(Register::SharedBytes)), b_.i64(lowered_.staticSharedBytes));
    localsStart_ = b_.add(sharedBytes_, b_.i64(sizeof(BlockFrame)));
    keptStart_ = b_.add(localsStart_, aligned(b_.mul(threads_, b_.i64(lowered_.localBytes))));
    owner_ = b_.emit(Op::Allocate, Type::Ref, {b_.i64(runtime::kGridBytes)}, 0, noMemory_);
    grid_ = b_.emit(Op::Data, Type::Ptr, {owner_});
  }

  /// Goes at the end of the entry, once the size of a frame is known.
  void startGrid() {
    b_.block = 0;
    auto waits = std::make_shared<BlobDetail>();
    for (const Region& region : regions_.all()) {
      waits->bytes.push_back(static_cast<char>(region.cut.wait));
    }
    const ValueId table = b_.emit(Op::Blob, Type::Ptr, {}, 0, std::move(waits));
    callRuntime(b_, "mulga_grid_start", Type::Void,
                {owner_, grid_, table, threads_, b_.add(keptStart_, b_.i64(keptBytes_)),
                 lowered_.findsRaces ? sharedBytes_ : b_.i64(0)});
  }

  void loopOverRounds(ValueId firstCount) {
    const BlockId header = fn_.addBlock();
    b_.jump(header, {firstCount});
    b_.block = header;
    loopOverBlocks(fn_.addParam(header, Type::I64));
    const ValueId count = callRuntime(b_, "mulga_grid_next_round", Type::I64, {owner_, grid_});
    const auto [again, over] = b_.branch(b_.binary(Op::Ne, count, b_.i64(0)));
    Builder(fn_, again).jump(header, {count});
    b_.block = over;
  }

  void loopOverBlocks(ValueId count) {
    const BlockId header = b_.loop(count, [&](ValueId item) {
      placeBlock(lowered_.needsFrame ? openFrame(item) : item);
      keptBytes_ = emitBlock(b_, kernel_, regions_, setting_);
    });
    fn_.blocks[header].hints |= ParallelLoop;
  }

  /// Returns the block's number.
  ValueId openFrame(ValueId item) {
    const ValueId frame = callRuntime(b_, "mulga_block_open", Type::Ptr, {owner_, grid_, item});
    b_.check(b_.binary(Op::Ne, b_.convert(Op::Bitcast, frame, Type::I64), b_.i64(0)), noMemory_);
    setting_.at(Register::Frame) = frame;
    setting_.at(Register::Locals) = b_.offset(frame, localsStart_, b_.i64(1));
    setting_.kept = b_.offset(frame, keptStart_, b_.i64(1));
    const ValueId number = b_.offset(frame, b_.i64(offsetof(BlockFrame, number)), b_.i64(1));
    return b_.emit(Op::Load, Type::I64, {b_.zero(Type::Ref), number});
  }

  void placeBlock(ValueId number) {
    constexpr std::array kSiteShifts = {0, 31, 47};
    ValueId site = b_.i64(0);
    for (int axis = 0; axis < 3; ++axis) {
      const ValueId size = axis == 0 ? rowsAcross_ : gridSize(axis);
      ValueId index = b_.binary(Op::URem, number, size);
      if (axis == 0) {
        index = b_.binary(Op::UMin, b_.mul(index, joined_), b_.i64(kMostBlocks[0]));
      }
      setting_.at(Register::BlockX, axis) = index;
      site = b_.add(site, b_.binary(Op::Shl, index, b_.i64(kSiteShifts[axis])));
      number = b_.binary(Op::UDiv, number, size);
    }
    setting_.at(Register::SiteBlock) = site;
    setting_.rowLength = blockSize(0);
    if (fn_[joined_].op != Op::Const) {
      const ValueId left = b_.sub(gridSize(0), setting_.at(Register::BlockX));
      const ValueId length = b_.mul(b_.binary(Op::UMin, left, joined_), blockSize(0));
      setting_.rowLength = b_.binary(Op::UMin, length, b_.i64(kLongestRow));
    }
  }

  const Function& kernel_;
  const LoweredKernel& lowered_;
  Regions regions_;
  Function fn_;
  Builder b_;
  BlockSetting setting_;
  ValueId threads_ = kNone;
  /// How many blocks along x run as one, and how many such rows that makes along x.
  ValueId joined_ = kNone;
  ValueId rowsAcross_ = kNone;

  // For a kernel whose blocks have frames.
  DetailPtr noMemory_ = std::make_shared<KernelFault>("memory");
  ValueId owner_ = kNone;
  ValueId grid_ = kNone;
  ValueId sharedBytes_ = kNone;
  ValueId localsStart_ = kNone;
  ValueId keptStart_ = kNone;
  std::int64_t keptBytes_ = 0;
};

} // namespace

void loopOverGrid(Module& module, bool findsRaces) {
  const LoweredKernel lowered = lowerKernel(module, findsRaces);
  module.functions[0] = GridBuilder(module.functions[0], lowered).run();
  std::ranges::for_each(module.functions, simplify);
  // There is no loop over blocks if the first can only raise, or never ends.
  const Function& fn = module.functions[0];
  const Graph graph(fn);
  for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
    const auto blocks = matchCountedLoop(fn, graph, loop);
    if (blocks && (fn.blocks[blocks->header].hints & ParallelLoop) != 0) {
      outlineLoop(module, 0, graph, *blocks, {});
      return;
    }
  }
}

} // namespace mulga::passes
