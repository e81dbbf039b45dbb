#pragma once

namespace mulga::python {

/// Lets the runtime run the blocks of `with objmode`. See infer/object_blocks.h.
void installInterpreter();

} // namespace mulga::python
