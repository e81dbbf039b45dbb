// How closures, generators and choices of functions cross to and from the interpreter. The first
// two become handles, whose classes are in mulga/_closures.py.
#pragma once

#include "python/box.h"
#include "python/dispatcher.h"

namespace mulga::python {

// As `box` and `unbox`.
PyObject* boxFunction(const infer::Type& type, const runtime::Word* words, Boxing boxing);
runtime::Word* unboxFunction(const infer::Type& type, PyObject* object, runtime::Word* words);

/// The type for a typed list of these items: a `FunctionType`, if they are functions that declare
/// one.
infer::TypeRef withFunctionValues(const infer::Type& list, nb::handle items);
/// Calls the function whose number is the first word, with the others, and leaves its result there.
/// Any thread may do so.
runtime::Status callNumbered(runtime::Context& context, runtime::Word* words);
void bindFunctionValues(nb::module_& module);

/// Whether the object is the value of a `Kind::Literal`.
bool isLiteral(const infer::Type& type, PyObject* object);
/// As `compileOverload`, but for the values of the arguments that `literally` wants.
const Overload& compileWithLiterals(Dispatcher& dispatcher, infer::Types types,
                                    std::span<PyObject* const> arguments);

} // namespace mulga::python
