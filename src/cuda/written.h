#pragma once

#include "ir/function.h"

namespace mulga::cuda {

/// For each parameter of a linked module's entry point, whether it owns memory that may be written.
std::vector<bool> findWrittenParameters(const ir::Module& module);

} // namespace mulga::cuda
