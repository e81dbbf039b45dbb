// Collects what LLVM's vectoriser decides about each loop, for `Output::VectorReport`.
#pragma once

#include <llvm/IR/LLVMContext.h>

namespace mulga::codegen {

/// The property that names a loop. Its operand is the text that starts the loop's line of a report.
constexpr const char* kLoopNameProperty = "mulga.loop";

/// From now on, appends a line for each named loop: its name, a space, and the verdict.
void reportOnVectors(llvm::LLVMContext& context, std::string& report);

} // namespace mulga::codegen
