// The functions that compiled code may call, by name.
#pragma once

#include <string_view>

namespace mulga::runtime {

/// The address of a function of the runtime, or of one that LLVM calls by itself. Null if there is
/// none: the maths library is not covered.
const void* findSymbol(std::string_view name);

} // namespace mulga::runtime
