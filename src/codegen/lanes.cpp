#include "codegen/lanes.h"

#include <algorithm>

namespace mulga::codegen {

using ir::kLanes;
using ir::Op;

namespace {

/// A group's masked inner loops take some tens of milliseconds for this many trips.
constexpr std::int64_t kMostTripsBeforeChecks = 1 << 24;

bool isCheck(const ir::Instr& instr) {
  return ir::has(instr.op, ir::MayRaise) && instr.op != Op::Poll;
}

} // namespace

LaneLowering::LaneLowering(FunctionLowering& scalar, const ir::CountedLoop& loop)
    : scalar_(scalar), fn_(scalar.fn_), graph_(scalar.graph_), b_(scalar.b_), loop_(loop),
      shapes_(fn_, graph_, loop), maskBits_(chooseMaskBits()) {}

void LaneLowering::run() {
  findLeavingValues();
  const ir::Values& params = fn_.blocks[loop_.header].params;
  // Each parameter but the index is a sum, which every lane keeps a part of.
  for (const ir::ValueId param : params) {
    Value* start = scalar_.values_[param];
    if (param == loop_.index) {
      write(param, Form::First, start);
    } else {
      llvm::Type* type = vectorOf(fn_[param].type);
      Value* zeros = ir::isFloat(fn_[param].type) ? llvm::ConstantFP::getNegativeZero(type)
                                                  : llvm::Constant::getNullValue(type);
      write(param, Form::Lanes, b_.CreateInsertElement(zeros, start, std::uint64_t{0}));
    }
  }
  Block* header = scalar_.addBlock();
  Block* body = scalar_.addBlock();
  done_ = scalar_.addBlock();
  Value* end = scalar_.valueOf(loop_.end);
  Value* start = scalar_.values_[loop_.index];
  Value* count = b_.CreateAnd(b_.CreateSub(end, start), -kLanes);
  Value* stop = b_.CreateSelect(b_.CreateICmpSLT(start, end), b_.CreateAdd(start, count), start);
  b_.CreateBr(header);
  b_.SetInsertPoint(header);
  b_.CreateCondBr(b_.CreateICmpSLT(read(loop_.index, Form::First), stop), body, done_);

  b_.SetInsertPoint(body);
  ir::forEachInstr(fn_, graph_.loops()[loop_.loop],
                   [&](ir::ValueId id) { checksLeft_ += isCheck(fn_[id]) ? 1 : 0; });
  tripsLeft_ = addVariable(b_.getInt64Ty());
  b_.CreateStore(b_.getInt64(kMostTripsBeforeChecks), tripsLeft_);
  emitBody(loop_.loop);
  scalar_.annotateLoop(b_.CreateBr(header), ir::Cold);

  b_.SetInsertPoint(done_);
  b_.clearFastMathFlags();
  for (const ir::ValueId param : params) {
    Value* value = read(param, param == loop_.index ? Form::First : Form::Lanes);
    if (ir::isFloat(fn_[param].type)) {
      value = b_.CreateFAddReduce(
          llvm::ConstantFP::getNegativeZero(value->getType()->getScalarType()), value);
    } else if (param != loop_.index) {
      value = b_.CreateAddReduce(value);
    }
    scalar_.values_[param] = value;
  }
  b_.CreateBr(scalar_.blocks_[loop_.exit]);
}

void LaneLowering::findLeavingValues() {
  ir::forEachInstr(fn_, graph_.loops()[loop_.loop], [&](ir::ValueId id) {
    for (const ir::ValueId arg : fn_[id].args) {
      if (shapes_.isStaggered(arg, fn_[id].block)) {
        leaving_.insert(arg);
      }
    }
  });
}

/// Emits one iteration.
void LaneLowering::emitBody(int loop) {
  const ir::Loop& blocks = graph_.loops()[loop];
  for (const ir::BlockId block : blocks.blocks) {
    if (graph_.loopOf(block) == loop && block != blocks.header &&
        shapes_.leaderOf(block) == block) {
      b_.CreateStore(llvm::Constant::getNullValue(maskType()), maskVariable(block));
      b_.CreateStore(b_.getFalse(), flagVariable(block));
    }
  }
  for (const ir::BlockId block : blocks.blocks) {
    const int inner = graph_.loopOf(block);
    if (inner == loop && block != loop_.header) {
      emitBlock(block);
    } else if (inner != loop && graph_.isHeader(block) && graph_.loops()[inner].parent == loop) {
      emitInnerLoop(inner);
    }
  }
}

/// The header's flag is set by the back edge, to have the loop go round again.
void LaneLowering::emitInnerLoop(int loop) {
  const ir::BlockId header = graph_.loops()[loop].header;
  const bool isThreads = (fn_.blocks[loop_.header].hints & ir::ThreadLoop) != 0;
  const bool delaysChecks = checksLeft_ > 0 && !isThreads && isMasked(loop);
  when(isReached(edgesOf(graph_, loop).preheader), [&] {
    Block* top = scalar_.addBlock();
    Block* again = scalar_.addBlock();
    Block* after = scalar_.addBlock();
    b_.CreateBr(top);
    b_.SetInsertPoint(top);
    b_.CreateStore(b_.getFalse(), flagVariable(header));
    emitBody(loop);
    b_.CreateCondBr(b_.CreateLoad(b_.getInt1Ty(), flagVariable(header)), again, after);
    b_.SetInsertPoint(again);
    if (delaysChecks) {
      limitTrips();
    }
    scalar_.annotateLoop(b_.CreateBr(top), ir::Cold);
    b_.SetInsertPoint(after);
  });
}

/// Whether the loop may run for some lanes only.
bool LaneLowering::isMasked(int loop) const {
  return loop != loop_.loop &&
         (shapes_.isDivergent(loop) || shapes_.isPartial(edgesOf(graph_, loop).preheader) ||
          isMasked(graph_.loops()[loop].parent));
}

/// A lane may be in a loop without end that Python never gets to, because an earlier iteration
/// raises. So in time the plain loop takes over.
void LaneLowering::limitTrips() {
  Value* left = b_.CreateSub(b_.CreateLoad(b_.getInt64Ty(), tripsLeft_), b_.getInt64(1));
  b_.CreateStore(left, tripsLeft_);
  Block* goOn = scalar_.addBlock();
  scalar_.branchLikely(b_.CreateIsNotNull(left), goOn, done_);
  b_.SetInsertPoint(goOn);
}

llvm::Value* LaneLowering::isReached(ir::BlockId block) {
  const ir::BlockId leader = shapes_.leaderOf(block);
  if (graph_.isHeader(leader)) {
    return b_.getTrue();
  }
  return hasFlag(leader) ? b_.CreateLoad(b_.getInt1Ty(), flagVariable(leader))
                         : any(maskOf(leader));
}

/// A flag that is set on the way to a block lets LLVM join the two.
bool LaneLowering::hasFlag(ir::BlockId leader) const {
  const std::vector<int>& predecessors = graph_.predecessors(leader);
  return !shapes_.isPartial(leader) ||
         (predecessors.size() == 1 && graph_.loopOf(predecessors[0]) == graph_.loopOf(leader));
}

llvm::Value* LaneLowering::maskOf(ir::BlockId block) {
  const int loop = graph_.loopOf(block);
  ir::BlockId keeper = shapes_.leaderOf(block);
  if (!shapes_.isPartial(block)) {
    if (loop == loop_.loop) {
      return nullptr;
    }
    if (!shapes_.isDivergent(loop)) {
      return maskOf(edgesOf(graph_, loop).preheader);
    }
    keeper = graph_.loops()[loop].header;
  }
  return b_.CreateLoad(maskType(), maskVariable(keeper));
}

/// Testing whether any lane needs a few plain operations costs more than they do.
bool LaneLowering::isSafeForNoLanes(ir::BlockId block) const {
  constexpr std::size_t kMostUnguarded = 12;
  const ir::Block& own = fn_.blocks[block];
  const auto isPlain = [&](ir::ValueId id) {
    return ir::has(fn_[id].op, ir::Terminates) ||
           (ir::isPure(fn_[id].op) && !ir::has(fn_[id].op, ir::Costly));
  };
  const auto onlyTakesLanes = [&](ir::BlockId next) {
    return !graph_.isHeader(next) && (shapes_.isPartial(next) || shapes_.leaderOf(next) != next) &&
           std::ranges::none_of(fn_.blocks[next].params, [&](ir::ValueId param) {
             return shapes_.of(param).step.has_value();
           });
  };
  return shapes_.isPartial(block) && own.instrs.size() <= kMostUnguarded &&
         std::ranges::all_of(own.instrs, isPlain) &&
         (own.successors.size() == 1 || shapes_.hasVaryingBranch(block)) &&
         std::ranges::all_of(own.successors, onlyTakesLanes);
}

void LaneLowering::emitBlock(ir::BlockId block) {
  when(isSafeForNoLanes(block) ? b_.getTrue() : isReached(block), [&] {
    block_ = block;
    mask_ = maskOf(block);
    for (const ir::ValueId id : fn_.blocks[block].instrs) {
      b_.setFastMathFlags(fastMathOf(fn_[id].flags));
      checksLeft_ -= isCheck(fn_[id]) ? 1 : 0;
      if (fn_[id].op == Op::Jump) {
        emitJump(fn_[id]);
      } else if (fn_[id].op == Op::Branch) {
        emitBranch(fn_[id]);
      } else {
        emitInstr(id);
      }
    }
  });
}

void LaneLowering::emitJump(const ir::Instr& jump) {
  const ir::BlockId target = fn_.blocks[block_].successors[0];
  const ir::Values& params = fn_.blocks[target].params;
  const auto formOf = [&](ir::ValueId param) {
    return shapes_.of(param).step ? Form::First : Form::Lanes;
  };
  // All are read before any is written, since a back edge may swap them.
  std::vector<Value*> values;
  for (std::size_t i = 0; i < params.size(); ++i) {
    if (params[i] == loop_.index) {
      values.push_back(b_.CreateNSWAdd(first(loop_.index), b_.getInt64(kLanes)));
    } else if (formOf(params[i]) == Form::First) {
      values.push_back(first(jump.args[i]));
    } else if (graph_.isHeader(target) || graph_.predecessors(target).front() == block_) {
      values.push_back(lanes(jump.args[i]));
    } else {
      Value* arriving = lanes(jump.args[i]);
      values.push_back(blend(mask_, arriving, read(params[i], Form::Lanes)));
    }
  }
  for (std::size_t i = 0; i < params.size(); ++i) {
    write(params[i], formOf(params[i]), values[i]);
  }
  if (!graph_.isHeader(target)) {
    takeEdge(target, mask_);
  } else if (target != loop_.header) {
    b_.CreateStore(b_.getTrue(), flagVariable(target));
    b_.CreateStore(mask_ != nullptr ? mask_ : allLanes(), maskVariable(target));
  }
}

void LaneLowering::emitBranch(const ir::Instr& branch) {
  const std::vector<ir::BlockId>& targets = fn_.blocks[block_].successors;
  if (shapes_.hasVaryingBranch(block_)) {
    Value* condition = maskFrom(lanes(branch.args[0]));
    takeEdge(targets[0], both(mask_, condition));
    takeEdge(targets[1], both(mask_, b_.CreateNot(condition)));
    return;
  }
  Value* condition = first(branch.args[0]);
  const auto take = [&](int side) -> Value* {
    takeEdge(targets[side], mask_);
    return nullptr;
  };
  merge(condition, [&] { return take(0); }, [&] { return take(1); });
}

void LaneLowering::takeEdge(ir::BlockId target, Value* mask) {
  keepLeavingValues(target, mask);
  if (shapes_.leaderOf(target) != target) {
    return;
  }
  if (!shapes_.isPartial(target)) {
    b_.CreateStore(b_.getTrue(), flagVariable(target));
    return;
  }
  Value* others = b_.CreateLoad(maskType(), maskVariable(target));
  Value* arriving = mask != nullptr ? mask : allLanes();
  b_.CreateStore(b_.CreateOr(others, arriving), maskVariable(target));
  if (hasFlag(target)) {
    b_.CreateStore(any(arriving), flagVariable(target));
  }
}

void LaneLowering::keepLeavingValues(ir::BlockId target, Value* mask) {
  if (graph_.isInLoop(target, graph_.loopOf(block_))) {
    return;
  }
  for (const ir::ValueId id : leaving_) {
    if (graph_.dominates(fn_[id].block, block_) && shapes_.isStaggered(id, target) &&
        !shapes_.isStaggered(id, block_)) {
      Value* current = lanes(id);
      write(id, Form::Left, blend(mask, current, read(id, Form::Left)));
    }
  }
}

llvm::AllocaInst* LaneLowering::maskVariable(ir::BlockId block) {
  llvm::AllocaInst*& variable = masks_[block];
  return variable != nullptr ? variable : variable = addVariable(maskType());
}

llvm::AllocaInst* LaneLowering::flagVariable(ir::BlockId block) {
  llvm::AllocaInst*& variable = flags_[block];
  return variable != nullptr ? variable : variable = addVariable(b_.getInt1Ty());
}

void LaneLowering::when(Value* condition, const std::function<void()>& emit) {
  const auto run = [&]() -> Value* {
    emit();
    return nullptr;
  };
  merge(condition, run, [] { return nullptr; });
}

llvm::Value* LaneLowering::merge(Value* condition, const std::function<Value*()>& ifTrue,
                                 const std::function<Value*()>& ifFalse) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    return known->isOne() ? ifTrue() : ifFalse();
  }
  Block* trueBlock = scalar_.addBlock();
  Block* falseBlock = scalar_.addBlock();
  Block* after = scalar_.addBlock();
  b_.CreateCondBr(condition, trueBlock, falseBlock);
  const auto follow = [&](Block* block, const std::function<Value*()>& emit) {
    b_.SetInsertPoint(block);
    Value* result = emit();
    return std::pair(result, b_.CreateBr(after)->getParent());
  };
  const auto [trueResult, trueEnd] = follow(trueBlock, ifTrue);
  const auto [falseResult, falseEnd] = follow(falseBlock, ifFalse);
  b_.SetInsertPoint(after);
  if (trueResult == nullptr || trueResult->getType()->isVoidTy()) {
    return nullptr;
  }
  llvm::PHINode* result = b_.CreatePHI(trueResult->getType(), 2);
  result->addIncoming(trueResult, trueEnd);
  result->addIncoming(falseResult, falseEnd);
  return result;
}

} // namespace mulga::codegen
