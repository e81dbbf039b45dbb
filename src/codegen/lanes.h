// Emits a loop whose iterations run side by side, one in each lane of a vector.
//
// Its blocks are laid out in a line, and each is skipped unless some lane is to run it. A mask says
// which. An inner loop repeats while any lane is still in it, and a lane that leaves early keeps
// the values that it left with. What is the same in all lanes stays scalar, and so does an index or
// an address that grows by a constant from lane to lane.
//
// Values cross between blocks through variables in the frame, which LLVM turns back into SSA form.
#pragma once

#include "codegen/function_lowering.h"
#include "ir/lane_shapes.h"

#include <set>

namespace mulga::codegen {

class LaneLowering {
public:
  LaneLowering(FunctionLowering& scalar, const ir::CountedLoop& loop);
  /// Continues in the header's block, whose parameters have been made.
  void run();

private:
  using Value = llvm::Value;
  using Block = llvm::BasicBlock;

  /// The variables that a value may need.
  enum class Form : std::uint8_t {
    /// Its first lane, if its shape has a step.
    First,
    /// All its lanes, unless it is linear.
    Lanes,
    /// Whether a guessed step holds.
    Holds,
    /// What each lane had when it left the loop that defines it.
    Left,
  };

  // lanes.cpp: control flow
  void emitBody(int loop);
  void emitInnerLoop(int loop);
  [[nodiscard]] bool isMasked(int loop) const;
  void limitTrips();
  void emitBlock(ir::BlockId block);
  [[nodiscard]] bool isSafeForNoLanes(ir::BlockId block) const;
  void emitJump(const ir::Instr& jump);
  void emitBranch(const ir::Instr& branch);
  void takeEdge(ir::BlockId target, Value* mask);
  void keepLeavingValues(ir::BlockId target, Value* mask);
  void findLeavingValues();
  /// Null stands for all lanes.
  Value* maskOf(ir::BlockId block);
  [[nodiscard]] bool hasFlag(ir::BlockId leader) const;
  Value* isReached(ir::BlockId block);
  llvm::AllocaInst* maskVariable(ir::BlockId block);
  llvm::AllocaInst* flagVariable(ir::BlockId block);
  void when(Value* condition, const std::function<void()>& emit);

  // lanes_values.cpp: instructions
  void emitInstr(ir::ValueId id);
  Value* emitScalar(const ir::Instr& instr);
  Value* emitVector(const ir::Instr& instr);
  Value* emitDivision(const ir::Instr& instr);
  Value* emitMath(const ir::Instr& instr);
  Value* emitEachLane(const ir::Instr& instr, bool needsMask);
  Value* emitAccess(const ir::Instr& instr);
  Value* emitContiguous(const ir::Instr& instr, Value* stored);
  Value* emitScattered(const ir::Instr& instr, Value* stored);
  void require(const ir::Instr& check, Value* passes);
  /// Calls `lower` while the scalar lowering sees these values as the instruction's operands.
  Value* withOperands(const ir::Instr& instr, const std::vector<Value*>& operands,
                      const std::function<Value*()>& lower);

  [[nodiscard]] ir::LaneShape shapeOf(ir::ValueId id) const { return shapes_.at(id, block_); }
  Value* first(ir::ValueId id);
  Value* lanes(ir::ValueId id);
  Value* holds(ir::ValueId id);
  Value* lane(ir::ValueId id, Value* number);
  llvm::AllocaInst* variable(ir::ValueId id, Form form);
  Value* read(ir::ValueId id, Form form);
  void write(ir::ValueId id, Form form, Value* value);
  llvm::AllocaInst* addVariable(llvm::Type* type);

  llvm::Type* vectorOf(ir::Type type);
  [[nodiscard]] unsigned chooseMaskBits() const;
  llvm::Type* maskType();
  Value* maskFrom(Value* condition);
  Value* conditionOf(Value* mask);
  Value* allLanes();
  Value* both(Value* mask, Value* other);
  Value* blend(Value* mask, Value* selected, Value* other);
  Value* any(Value* mask);
  Value* merge(Value* condition, const std::function<Value*()>& ifTrue,
               const std::function<Value*()>& ifFalse);

  FunctionLowering& scalar_;
  const ir::Function& fn_;
  const ir::Graph& graph_;
  llvm::IRBuilder<>& b_;
  ir::CountedLoop loop_;
  ir::LaneShapes shapes_;
  /// The width of a mask's lanes, each of which has all its bits set or none.
  unsigned maskBits_;

  ir::BlockId block_ = ir::kNone;
  Value* mask_ = nullptr;
  /// Where the plain loop takes over.
  Block* done_ = nullptr;
  /// The checks that are still to be emitted. No store comes before the last of them.
  int checksLeft_ = 0;
  llvm::AllocaInst* tripsLeft_ = nullptr;
  std::map<std::pair<ir::ValueId, Form>, llvm::AllocaInst*> variables_;
  std::map<ir::BlockId, llvm::AllocaInst*> masks_;
  std::map<ir::BlockId, llvm::AllocaInst*> flags_;
  /// The values that are used after lanes have left their loop at different times.
  std::set<ir::ValueId> leaving_;
};

} // namespace mulga::codegen
