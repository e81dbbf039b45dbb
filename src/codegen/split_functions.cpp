#include "codegen/split_functions.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

#include <vector>

namespace mulga::codegen {
namespace {

using Block = llvm::BasicBlock;

// All sizes count instructions.
constexpr std::size_t kLargeFunction = 6000;
constexpr std::size_t kLargestInnermostLoop = 6000;
constexpr std::size_t kPieceSize = 1000;
/// What is smaller than this is not worth a call.
constexpr std::size_t kSmallSize = 150;

bool isLarge(const llvm::Function& function) {
  return function.getInstructionCount() > kLargeFunction;
}

/// Also leaves the entry block, which cannot move, with only the frame's variables.
void cutLongBlocks(llvm::Function& function) {
  std::vector<llvm::Instruction*> cuts;
  for (Block& block : function) {
    std::size_t length = 0;
    for (llvm::Instruction& instruction : block) {
      if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction)) {
        continue;
      }
      if (length % kSmallSize == 0 && (length > 0 || block.isEntryBlock())) {
        cuts.push_back(&instruction);
      }
      ++length;
    }
  }
  // From the back, so that each instruction moves once.
  for (llvm::Instruction* cut : llvm::reverse(cuts)) {
    cut->getParent()->splitBasicBlock(cut);
  }
}

void moveVariablesToFront(llvm::Function& function) {
  Block& entry = function.getEntryBlock();
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::drop_begin(entry))) {
    if (llvm::isa<llvm::AllocaInst>(instruction)) {
      instruction.moveBefore(entry.begin());
    }
  }
}

/// Blocks that can only be entered at the first.
struct Piece {
  std::vector<Block*> blocks;
  std::size_t size = 0;
};

/// Goes through a function in order, and adds each block or whole loop to the piece that leads to
/// it.
class Partition {
public:
  explicit Partition(llvm::Function& function) : dominators_(function), loops_(dominators_) {
    measure();
    for (Block* block : llvm::ReversePostOrderTraversal(&function)) {
      if (!block->isEntryBlock() && !pieceOf_.contains(block)) {
        place(block);
      }
    }
  }

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

private:
  void measure() {
    for (const llvm::DomTreeNode* node : llvm::post_order(dominators_.getRootNode())) {
      std::size_t size = node->getBlock()->size();
      for (const llvm::DomTreeNode* child : node->children()) {
        size += dominatedSize_.lookup(child->getBlock());
      }
      dominatedSize_[node->getBlock()] = size;
    }
  }

  static std::size_t sizeOf(llvm::ArrayRef<Block*> blocks) {
    std::size_t size = 0;
    for (const Block* block : blocks) {
      size += block->size();
    }
    return size;
  }

  /// The loop that the block heads, if that is to stay whole.
  [[nodiscard]] const llvm::Loop* wholeLoopAt(const Block* block) const {
    const llvm::Loop* loop = loops_.isLoopHeader(block) ? loops_.getLoopFor(block) : nullptr;
    if (loop == nullptr) {
      return nullptr;
    }
    const std::size_t limit = loop->isInnermost() ? kLargestInnermostLoop : 2 * kPieceSize;
    return sizeOf(loop->getBlocks()) <= limit ? loop : nullptr;
  }

  /// The one piece from which all ways in come, if there is one.
  [[nodiscard]] std::optional<std::size_t> pieceBefore(Block* block, const llvm::Loop* own) const {
    std::optional<std::size_t> piece;
    for (const Block* predecessor : llvm::predecessors(block)) {
      if (own != nullptr && own->contains(predecessor)) {
        continue;
      }
      const auto found = pieceOf_.find(predecessor);
      if (found == pieceOf_.end() || (piece && *piece != found->second)) {
        return std::nullopt;
      }
      piece = found->second;
    }
    return piece;
  }

  /// A side path, such as a failed check's, would be one more exit from the piece. And a value that
  /// left the piece from inside a loop would be stored in each iteration.
  [[nodiscard]] bool mustFollow(Block* block) const {
    const auto isInOtherLoop = [&](const Block* predecessor) {
      const llvm::Loop* loop = loops_.getLoopFor(predecessor);
      return loop != nullptr && !loop->contains(block);
    };
    return dominatedSize_.lookup(block) < kSmallSize ||
           llvm::any_of(llvm::predecessors(block), isInOtherLoop);
  }

  void place(Block* block) {
    const llvm::Loop* loop = wholeLoopAt(block);
    const std::optional<std::size_t> before = pieceBefore(block, loop);
    const bool follows = before && (pieces_[*before].size < kPieceSize || mustFollow(block));
    const std::size_t piece = follows ? *before : pieces_.size();
    if (!follows) {
      pieces_.emplace_back();
    }
    for (Block* added : loop != nullptr ? loop->getBlocks() : llvm::ArrayRef(block)) {
      pieceOf_[added] = piece;
      pieces_[piece].blocks.push_back(added);
      pieces_[piece].size += added->size();
    }
  }

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const Block*, std::size_t> dominatedSize_;
  llvm::DenseMap<const Block*, std::size_t> pieceOf_;
  std::vector<Piece> pieces_;
};

/// Sends the piece's returns to one new block, which stays behind.
void moveReturnsOut(llvm::Function& function, const Piece& piece) {
  Block* exit = nullptr;
  llvm::PHINode* result = nullptr;
  for (Block* block : piece.blocks) {
    auto* old = llvm::dyn_cast<llvm::ReturnInst>(block->getTerminator());
    if (old == nullptr) {
      continue;
    }
    if (exit == nullptr) {
      exit = Block::Create(function.getContext(), "", &function);
      llvm::IRBuilder<> b(exit);
      result =
          old->getReturnValue() != nullptr ? b.CreatePHI(function.getReturnType(), 2) : nullptr;
      b.CreateRet(result);
    }
    if (result != nullptr) {
      result->addIncoming(old->getReturnValue(), block);
    }
    old->eraseFromParent();
    llvm::IRBuilder<>(block).CreateBr(exit);
  }
}

void split(llvm::Function& function) {
  moveVariablesToFront(function);
  cutLongBlocks(function);
  const std::vector<Piece> pieces = Partition(function).pieces();
  const llvm::CodeExtractorAnalysisCache cache(function);
  for (const Piece& piece : pieces) {
    if (piece.size >= kSmallSize) {
      moveReturnsOut(function, piece);
      // A piece that LLVM declines to move merely stays.
      llvm::CodeExtractor(piece.blocks).extractCodeRegion(cache);
    }
  }
}

} // namespace

bool hasLargeFunctions(const llvm::Module& module) {
  return llvm::any_of(module, isLarge);
}

void splitLargeFunctions(llvm::Module& module) {
  // Listed first, since splitting adds to the module.
  const auto large =
      llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(module, isLarge)));
  for (llvm::Function* function : large) {
    split(*function);
  }
}

} // namespace mulga::codegen
