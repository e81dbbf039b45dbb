// The bases of `mulga.typed`'s classes, which hold the memory that compiled code works on. Their
// methods interpret the type, so they need no compiling.
#pragma once

#include "python/api.h"
#include "runtime/lists.h"

namespace mulga::python {

struct Shared {
  PyObject base;
  /// A list, or a table's entries. It has a count, and is never replaced.
  runtime::List* list;
  /// That of `list`. Its item is `Unbound` until the first use.
  infer::TypeRef type;
  /// For a table that has a type: see runtime/tables.h.
  std::string shape;
  /// It is an item of another container, whose type says that it stays empty.
  bool isSealed;
};

/// Null if the object is no typed container.
Shared* asSharedContainer(PyObject* object);
/// Whether a typed container for the list exists.
bool isHeldByInterpreter(const runtime::List& list);

/// As `unbox`. `type` is that of a list or of a table's entries, here and below.
runtime::Word* unboxShared(const infer::Type& type, PyObject* object, runtime::Word* words);
/// The borrowed list, or null if it has another type. An untyped container takes this one.
runtime::List* loadShared(const infer::Type& type, PyObject* object);
/// As `box`.
PyObject* boxShared(const infer::Type& type, runtime::List* list);

void bindSharedContainers(nb::module_& module);

} // namespace mulga::python
