// The state for lowering one function. Its methods are spread over the lower_*.cpp files by
// subject.
#pragma once

#include "codegen/alias_scopes.h"
#include "codegen/lower.h"
#include "ir/regions.h"

namespace mulga::codegen {

struct ModuleLowering {
  const ir::Module& source;
  llvm::Module& target;
  const TargetRules& rules;
  std::vector<llvm::Function*> functions;
  std::vector<llvm::Constant*> blobs;

  [[nodiscard]] llvm::Type* typeOf(ir::Type type) const;
};

llvm::FastMathFlags fastMathOf(std::uint16_t flags);

class FunctionLowering {
public:
  FunctionLowering(ModuleLowering& module, std::size_t index);
  void run();

private:
  friend class LaneLowering;
  using Value = llvm::Value;
  using Block = llvm::BasicBlock;

  // lower.cpp: blocks, parameters and control flow
  void lowerParameters();
  void lowerBlock(ir::BlockId block);
  void lowerTerminator(const ir::Instr& instr);
  void lowerReturn(const ir::Instr& instr);
  void annotateLoop(llvm::Instruction* backEdge, std::uint8_t hints,
                    llvm::MDNode* accesses = nullptr, ir::BlockId header = ir::kNone);
  Value* valueOf(ir::ValueId id);
  Value* operand(const ir::Instr& instr, int position);
  std::vector<Value*> operandsOf(const ir::Instr& instr, std::size_t first = 0);
  /// The operands, without the owners.
  std::vector<Value*> addressesAndNumbers(const ir::Instr& instr);
  /// The group of the accesses in an independent loop, or null for any other loop.
  llvm::MDNode* accessGroupOf(int loop);
  Block* addBlock();
  void branchLikely(Value* condition, Block* likely, Block* unlikely);

  // lower_arithmetic.cpp: operations that only compute
  llvm::Type* widened(llvm::Type* type) const;
  Value* lowerArithmetic(const ir::Instr& instr);
  Value* lowerConversion(const ir::Instr& instr);
  Value* lowerDivision(const ir::Instr& instr);
  Value* floorDivideByConstant(bool isQuotient, Value* dividend, Value* divisor);
  Value* floorDivide(bool isQuotient, Value* dividend, Value* divisor);
  Value* lowerRangeLength(const ir::Instr& instr);
  [[nodiscard]] MathCall describeMath(const ir::Instr& instr) const;
  Value* lowerMath(const ir::Instr& instr);
  Value* wrapIndex(Value* index, Value* extent);

  // lower_effects.cpp: memory, errors, calls and the runtime
  Value* lowerInstr(const ir::Instr& instr);
  Value* annotateAccess(llvm::Instruction* access, const ir::Instr& instr);
  Value* lowerIndex(const ir::Instr& instr);
  Value* lowerAllocate(const ir::Instr& instr);
  Value* lowerCall(const ir::Instr& instr);
  Value* lowerForeign(const ir::Instr& instr);
  Value* lowerInterpret(const ir::Instr& instr);
  Value* lowerResult(const ir::Instr& instr);
  Value* storeLaunchWords(const ir::Instr& instr);
  void lowerLaunch(const ir::Instr& instr);
  Value* lowerRandom(const ir::Instr& instr);
  Value* lowerParallel(const ir::Instr& instr);
  Value* lowerPartial(const ir::Instr& instr);
  Value* lowerErrorTask(const ir::Instr& instr);
  Value* lowerStackRoom();
  void lowerPoll(const ir::Instr& instr);
  /// Ends the current block by raising the instruction's site with these operands.
  void raise(const ir::Instr& instr, const std::vector<Value*>& payload);
  void raiseUnless(Value* condition, const ir::Instr& instr, const std::vector<Value*>& payload);
  /// Ends the current block by releasing the instruction's references, and taking the status to
  /// its handler or to the caller.
  void fail(const ir::Instr& instr, Value* status);
  void failUnlessOk(const ir::Instr& instr, Value* status);
  llvm::CallInst* callRuntime(llvm::StringRef name, llvm::Type* result,
                              const std::vector<Value*>& arguments);
  Value* contextField(std::size_t offset);
  Value* frameBytes(std::size_t size);
  Value* wordAt(Value* words, std::size_t position);
  Value* loadWord(Value* address, ir::Type type);
  void storeWords(Value* words, const std::vector<Value*>& values);

  ModuleLowering& module_;
  const ir::Function& fn_;
  ir::Graph graph_;
  ir::Regions regions_;
  llvm::Function* function_;
  bool isGpu_;
  llvm::IRBuilder<> b_;
  AliasScopes scopes_;
  Value* context_ = nullptr;
  std::vector<Value*> values_;
  std::vector<Block*> blocks_;
  /// A lane loop has single instructions lowered here, on operands and at a width of its choice.
  std::pair<const ir::Instr*, const std::vector<Value*>*> operands_;
  unsigned width_ = 1;
  /// The status parameter of the exit that releases each set of references, by its landing.
  std::map<std::pair<ir::BlockId, ir::Values>, llvm::PHINode*> errorExits_;
  std::map<int, llvm::MDNode*> accessGroups_;
  llvm::AllocaInst* launchWords_ = nullptr;
  /// Where the chunks of each parallel loop, by its body, leave their results.
  std::map<std::int64_t, Value*> partials_;
};

} // namespace mulga::codegen
