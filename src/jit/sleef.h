// SLEEF's functions, mended where they are more than 1 ulp off.
#pragma once

#include <string_view>

namespace mulga::jit {

/// The function of that name in the opened library, or a stand-in for it. Null if there is none.
const void* findSleefFunction(void* library, std::string_view name);

} // namespace mulga::jit
