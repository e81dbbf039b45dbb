// NumPy's samplers, and the bit generators of global `Generator`s, as compiled code finds them.
//
// Compiled code is cached on disk, so it cannot hold their addresses. It holds the number of a
// *slot*, which the host fills while it types the code.
#pragma once

#include "runtime/context.h"

#include <cstddef>

namespace mulga::runtime {

constexpr std::size_t kForeignSlots = 1 << 16;

inline constinit std::array<void*, kForeignSlots> foreignSlots{};

template <typename Pointer>
Pointer foreign(std::int64_t slot) {
  return reinterpret_cast<Pointer>(foreignSlots[slot]);
}

} // namespace mulga::runtime
