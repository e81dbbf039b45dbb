#include "codegen/vector_report.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Instructions.h>

#include <array>

namespace mulga::codegen {
namespace {

constexpr llvm::StringRef kVectorizer = "loop-vectorize";

/// LLVM's names for its commonest reasons, and ours.
constexpr auto kReasons = std::to_array<std::pair<llvm::StringRef, const char*>>({
    {"UnsafeDep", "an iteration may read what an earlier one writes"},
    {"UnsafeMemDep", "an iteration may read what an earlier one writes"},
    {"CantIdentifyArrayBounds", "it stores at positions that may collide"},
    {"NonReductionValueUsedOutsideLoop", "each iteration needs a value from the one before"},
    {"CantVectorizeLibcall", "it calls a function that has no vector form"},
    {"CantVectorizeCall", "it calls a function that has no vector form"},
    {"VectorizationNotBeneficial", "it would gain nothing on this processor"},
});

std::string inOurWords(const llvm::DiagnosticInfoIROptimization& remark) {
  for (const auto& [name, reason] : kReasons) {
    if (remark.getRemarkName() == name) {
      return reason;
    }
  }
  const std::string message = remark.getMsg();
  llvm::StringRef reason = llvm::StringRef(message).split('\n').first;
  reason.consume_front("loop not vectorized: ");
  if (reason.contains_insensitive("exit") || reason.contains("number of loop iterations")) {
    return "it can be left early, by a check or a jump";
  }
  return "LLVM says \"" + reason.str() + "\"";
}

/// Empty unless the block is the header of a named loop.
llvm::StringRef nameOfLoop(const llvm::BasicBlock* header) {
  for (const llvm::BasicBlock* block : llvm::predecessors(header)) {
    const llvm::MDNode* loop = block->getTerminator()->getMetadata(llvm::LLVMContext::MD_loop);
    for (unsigned i = 1; loop != nullptr && i < loop->getNumOperands(); ++i) {
      const auto* property = llvm::dyn_cast<llvm::MDNode>(loop->getOperand(i));
      if (property != nullptr && property->getOperand(0).equalsStr(kLoopNameProperty)) {
        return llvm::cast<llvm::MDString>(property->getOperand(1))->getString();
      }
    }
  }
  return {};
}

class Reporter : public llvm::DiagnosticHandler {
public:
  explicit Reporter(std::string& report) : report_(report) {}

  bool isAnalysisRemarkEnabled(llvm::StringRef pass) const override { return pass == kVectorizer; }
  bool isMissedOptRemarkEnabled(llvm::StringRef pass) const override { return pass == kVectorizer; }
  bool isPassedOptRemarkEnabled(llvm::StringRef pass) const override { return pass == kVectorizer; }
  bool isAnyRemarkEnabled() const override { return true; }

  /// The reasons against a loop come first, and then the verdict.
  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    const auto* remark = llvm::dyn_cast<llvm::DiagnosticInfoIROptimization>(&info);
    // We have told LLVM to leave that loop alone.
    if (remark == nullptr || !remark->isEnabled() || remark->getRemarkName() == "AllDisabled") {
      return true;
    }
    const bool isLast = remark->isPassed() || remark->getRemarkName() == "MissedDetails" ||
                        remark->getRemarkName().starts_with("Interleaving");
    if (reason_.empty() && !remark->isPassed() && remark->getRemarkName() != "MissedDetails") {
      reason_ = inOurWords(*remark);
    }
    if (isLast) {
      conclude(*remark);
    }
    return true;
  }

private:
  void conclude(const llvm::DiagnosticInfoIROptimization& remark) {
    std::string verdict = "not vectorised" + (reason_.empty() ? "" : ": " + reason_);
    for (const auto& argument : remark.getArgs()) {
      if (argument.Key == "VectorizationFactor") {
        verdict = "vectorised, " + argument.Val + " at a time";
      }
    }
    const llvm::StringRef name = nameOfLoop(remark.getCodeRegion());
    report_ += name.empty() ? "" : name.str() + " " + verdict + "\n";
    reason_.clear();
  }

  std::string& report_;
  std::string reason_;
};

} // namespace

void reportOnVectors(llvm::LLVMContext& context, std::string& report) {
  context.setDiagnosticHandler(std::make_unique<Reporter>(report));
}

} // namespace mulga::codegen
