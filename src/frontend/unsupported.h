// What the user is told about the constructs that cannot be compiled.
#pragma once

#include <string_view>

namespace mulga::frontend {

struct Explanation {
  std::string_view message;
  std::string_view hint;
};

/// Takes the name of a CPython opcode.
Explanation explainUnsupported(std::string_view opcodeName);

} // namespace mulga::frontend
