#include "ir/verifier.h"

#include "ir/graph.h"

#include <stdexcept>

namespace mulga::ir {
namespace {

/// Matches types against the letters of ops.def.
class TypeMatcher {
public:
  bool matches(char letter, Type type) {
    switch (letter) {
    case 'b': return type == Type::I1;
    case 'l': return type == Type::I64;
    case 'p': return type == Type::Ptr;
    case 'r': return type == Type::Ref;
    case 'v': return type == Type::Void;
    case 'i': return isInteger(type);
    case 'f': return isFloat(type);
    case 'I': return isInteger(type) && isShared(type);
    case 'F': return isFloat(type) && isShared(type);
    case 'T': return isShared(type);
    default: return true;
    }
  }

private:
  bool isShared(Type type) {
    if (shared_ == Type::Void) {
      shared_ = type;
    }
    return shared_ == type;
  }

  Type shared_ = Type::Void;
};

class Verifier {
public:
  explicit Verifier(const Function& fn) : fn_(fn), graph_(fn), isDefined_(fn.values.size()) {}

  void run() {
    require(graph_.isReducible(), "a cycle has two entries");
    require(graph_.predecessors(0).empty(), "the entry has a predecessor");
    for (const BlockId block : graph_.order()) {
      block_ = block;
      checkBlock(fn_.blocks[block]);
    }
  }

private:
  void require(bool condition, std::string_view fault, std::string_view subject = {}) const {
    if (!condition) {
      throw std::logic_error("invalid IR in block " + std::to_string(block_) + " of " + fn_.name +
                             ": " + std::string(fault) + std::string(subject));
    }
  }

  void checkBlock(const Block& block) {
    require(!block.instrs.empty(), "the block is empty");
    require(!graph_.isHeader(block_) || graph_.predecessors(block_).size() == 2,
            "a loop needs one preheader and one latch");
    for (const ValueId id : block.params) {
      require(fn_[id].op == Op::Param && fn_[id].block == block_, "a parameter is misplaced");
      isDefined_[id] = true;
    }
    for (const ValueId id : block.instrs) {
      const Instr& instr = fn_[id];
      const std::string_view name = infoOf(instr.op).name;
      require(instr.block == block_ && !isDefined_[id], "misplaced ", name);
      require(has(instr.op, Terminates) == (id == block.instrs.back()), "bad ending at ", name);
      checkDefined(instr.args, name);
      checkDefined(instr.cleanup, name);
      checkTypes(instr);
      isDefined_[id] = true;
    }
    checkEdges(block);
  }

  void checkDefined(const Values& operands, std::string_view user) const {
    for (const ValueId id : operands) {
      require(id >= 0 && id < static_cast<ValueId>(fn_.values.size()), "no such operand of ", user);
      require(fn_[id].op == Op::Const ||
                  (isDefined_[id] && graph_.dominates(fn_[id].block, block_)),
              "an operand does not dominate ", user);
    }
  }

  void checkTypes(const Instr& instr) const {
    const OpInfo& info = infoOf(instr.op);
    const bool isVariadic = info.operands.ends_with('*');
    const std::size_t fixed = info.operands.size() - (isVariadic ? 1 : 0);
    require(isVariadic ? instr.args.size() >= fixed : instr.args.size() == fixed,
            "wrong number of operands for ", info.name);
    TypeMatcher matcher;
    for (std::size_t i = 0; i < fixed; ++i) {
      require(matcher.matches(info.operands[i], fn_[instr.args[i]].type), "wrong operand type for ",
              info.name);
    }
    require(matcher.matches(info.result, instr.type), "wrong result type for ", info.name);
  }

  [[nodiscard]] std::vector<Type> typesOf(const Values& values) const {
    std::vector<Type> types;
    for (const ValueId id : values) {
      types.push_back(fn_[id].type);
    }
    return types;
  }

  void checkEdges(const Block& block) const {
    const Instr& last = fn_.terminator(block_);
    if (last.op == Op::Jump) {
      require(block.successors.size() == 1, "a jump needs one successor");
      require(typesOf(last.args) == typesOf(fn_.blocks[block.successors[0]].params),
              "a jump does not fit its target's parameters");
    } else if (last.op == Op::Branch) {
      require(block.successors.size() == 2, "a branch needs two successors");
      for (const BlockId target : block.successors) {
        require(fn_.blocks[target].params.empty() && graph_.predecessors(target).size() == 1,
                "a branch's target has parameters or another predecessor");
      }
    } else {
      require(block.successors.empty(), "an exit has successors");
      require(last.op != Op::Return || typesOf(last.args) == fn_.results,
              "a return does not fit the function's results");
    }
  }

  const Function& fn_;
  Graph graph_;
  std::vector<bool> isDefined_;
  BlockId block_ = 0;
};

} // namespace

void verify(const Function& fn) {
  Verifier(fn).run();
}

} // namespace mulga::ir
