// Threads other than the main one: Python's states for them, and their end when Python exits.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

namespace mulga::python {

/// Gives the calling thread a state for good, if it has none. Otherwise each call into Python would
/// make and destroy one, and a pending exception would go with it. Needs no GIL.
void keepThreadState();
/// Whether that is how the calling thread got its state.
bool isForeignThread();

/// While Python exits, it ends a daemon thread that wants the GIL by unwinding its stack. That
/// would run our destructors without the GIL. After this call the thread sleeps instead, as it does
/// in newer Pythons. Call it before anything that may run Python code, which can give up the GIL.
void sleepIfEndedAtExit();

class HeldGil {
public:
  HeldGil() {
    sleepIfEndedAtExit();
    gil_.emplace();
  }

private:
  std::optional<nanobind::gil_scoped_acquire> gil_;
};

} // namespace mulga::python
