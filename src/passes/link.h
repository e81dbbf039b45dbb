// Turns calls that point to their callees into calls of a module's own functions.
#pragma once

#include "ir/function.h"

#include <unordered_map>

namespace mulga::passes {

class Linker {
public:
  explicit Linker(ir::Module& module) : module_(module) {}

  /// The function's index. The module gets a copy the first time.
  std::size_t add(const ir::Function& source);
  /// Links the calls of one function that are not yet, and adds their callees.
  void linkCallsOf(std::size_t index);

private:
  ir::Module& module_;
  std::unordered_map<const ir::Function*, std::size_t> indices_;
  /// Keeps the sources, and so their addresses, from being reused.
  std::vector<ir::DetailPtr> sources_;
};

} // namespace mulga::passes
