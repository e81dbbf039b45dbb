#include "codegen/gpu_lines.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace mulga::codegen {

GpuLines::GpuLines(llvm::Module& module, ir::SourceLines lines)
    : builder_(module), lines_(std::move(lines)) {
  // The same whatever order the locations have in memory.
  const auto least = std::ranges::min_element(lines_, {}, [](auto& at) { return at.second.file; });
  unit_ = builder_.createCompileUnit(
      llvm::dwarf::DW_LANG_Python, fileNamed(lines_.empty() ? "kernel" : least->second.file),
      "Mulga", true, "", 0, "", llvm::DICompileUnit::DebugDirectivesOnly);
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
}

llvm::DILocation* GpuLines::locationOf(llvm::Function& function, const ir::Instr& instr) {
  if (function.getSubprogram() == nullptr) {
    function.setSubprogram(
        builder_.createFunction(unit_, function.getName(), function.getName(), unit_->getFile(), 0,
                                builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), 0,
                                llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
  }
  const auto found = lines_.find(instr.location);
  if (found == lines_.end()) {
    return llvm::DILocation::get(function.getContext(), 0, 0, function.getSubprogram());
  }
  return llvm::DILocation::get(
      function.getContext(), found->second.line, 0,
      builder_.createLexicalBlockFile(function.getSubprogram(), fileNamed(found->second.file)));
}

/// PTX is ASCII, and its strings have no escapes.
llvm::DIFile* GpuLines::fileNamed(std::string path) {
  std::ranges::replace_if(path, [](char c) { return !llvm::isPrint(c) || c == '"'; }, '?');
  return builder_.createFile(path, "");
}

} // namespace mulga::codegen
