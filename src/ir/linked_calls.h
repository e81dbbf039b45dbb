// A `gpucall` of a declared function may say what code defines it, as "symbol@key". Two
// declarations can share a symbol, and only the host knows what a key stands for.
#pragma once

#include <string>

namespace mulga::ir {

inline std::string symbolOf(const std::string& callee) {
  return callee.substr(0, callee.find('@'));
}

/// Empty if it has none.
inline std::string linkKeyOf(const std::string& callee) {
  const std::size_t mark = callee.find('@');
  return mark == std::string::npos ? "" : callee.substr(mark + 1);
}

} // namespace mulga::ir
