#pragma once

#include "frontend/bytecode.h"

namespace mulga::frontend {

/// Before 3.14, CPython compiles a `while` loop's test twice: ahead of the loop and at its end.
/// This makes the second a jump to the first, so that the test is in the loop's header, where it
/// tells the passes about the body.
void unrotateLoops(std::vector<Instruction>& code);

} // namespace mulga::frontend
