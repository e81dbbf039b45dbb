// Tells `perf` and `gdb` the names of compiled functions, if MULGA_SYMBOLS is set.
#pragma once

#include "jit/loader.h"

#include <memory>

namespace mulga::jit {

/// Whether the user has asked for names.
bool wantsAnnouncements();

/// The debugger knows the functions for as long as the result lives. `perf` knows them for good.
std::shared_ptr<void> announce(const std::vector<LoadedFunction>& functions);

} // namespace mulga::jit
