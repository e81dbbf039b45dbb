// Converts Python objects to types that are fixed beforehand, where no code can be made to fit.
#pragma once

#include "python/lists.h"

namespace mulga::python {

/// Like `unbox`, but takes whatever the type can hold: any number that needs no truncating, and any
/// array that has the layout. Returns null if the object doesn't fit. Throws OverflowError.
runtime::Word* loadDeclared(const infer::Type& type, PyObject* object, runtime::Word* words,
                            ListExchange& lists);

/// What the object is, for a message that says why it doesn't fit.
std::string describeMisfit(nb::handle object);

} // namespace mulga::python
