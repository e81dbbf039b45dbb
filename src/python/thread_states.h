// Python's states for the pool's threads.
#pragma once

namespace mulga::python {

/// Gives the calling thread a state for good, if it has none. Otherwise each call into Python would
/// make and destroy one, and a pending exception would go with it. Needs no GIL.
void keepThreadState();
/// Whether that is how the calling thread got its state.
bool isForeignThread();

} // namespace mulga::python
