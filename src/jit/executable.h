// Machine code for a module, from the disk cache or from the back end.
#pragma once

#include "ir/function.h"
#include "jit/loader.h"
#include "runtime/context.h"

namespace mulga::jit {

class Executable {
public:
  /// May wait for the compile lock, so the caller must not hold the GIL. The module's blobs must
  /// outlive the code. Throws `std::runtime_error`.
  Executable(const ir::Module& module, bool usesCache);

  [[nodiscard]] runtime::Entry entry() const { return entry_; }
  /// The address of a function with native linkage.
  [[nodiscard]] void* find(const std::string& name) const { return code_->find(name); }
  [[nodiscard]] bool cameFromCache() const { return cameFromCache_; }

private:
  void load(const ir::Module& module, std::string_view object);

  std::unique_ptr<LoadedCode> code_;
  std::shared_ptr<void> announcement_;
  runtime::Entry entry_ = nullptr;
  bool cameFromCache_ = false;
};

} // namespace mulga::jit
