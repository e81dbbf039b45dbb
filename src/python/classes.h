// How the values of users' classes cross to and from the interpreter: named tuples, the members of
// enums, and the instances of compiled classes.
#pragma once

#include "python/box.h"

namespace mulga::python {

/// The class of a tuple that has field names, or null. Throws `TypingFailure` if compiled code
/// would not treat it as the interpreter does.
infer::Object namedClassOf(PyObject* tuple);
/// Whether the tuple has the class that the tuple type asks for.
bool hasClassOf(const infer::Type& type, PyObject* tuple);
/// A new instance of the type's class, or null with an exception set. As with `_make`, no `__new__`
/// of the class runs.
PyObject* makeNamedTuple(const infer::Type& type, PyObject* items);

bool isEnumMember(PyObject* object);
/// Null if the object is neither a member of an enum nor an instance of a compiled class.
infer::TypeRef typeOfInstance(PyObject* object);
bool isCompiledInstance(PyObject* object);

/// Whether it is the type of either, which the next two take as `box` and `unbox` do.
bool isInstanceType(const infer::Type& type);
PyObject* boxInstance(const infer::Type& type, const runtime::Word* words);
runtime::Word* unboxInstance(const infer::Type& type, PyObject* object, runtime::Word* words);

/// Must be called once, before any of the above.
void prepareClasses();
void bindClasses(nb::module_& module);

} // namespace mulga::python
