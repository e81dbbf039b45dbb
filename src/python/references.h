// Shows the garbage collector the Python objects that a dispatcher's types and IR refer to, since
// these may lead back to the dispatcher.
#pragma once

#include "python/dispatcher.h"

namespace mulga::python {

/// As `tp_traverse`. Leaves out what the dispatcher shares with anything else, which the collector
/// then takes to be in use.
int visitReferences(const Dispatcher& dispatcher, visitproc visit, void* argument);

} // namespace mulga::python
