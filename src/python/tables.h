// The types of Python's dicts and sets, and frozen copies of global ones.
#pragma once

#include "python/api.h"

namespace mulga::python {

/// The dict or set whose entries have this type. See infer/containers.h.
infer::TypeRef tableOver(const infer::TypeRef& entries);
/// `key` is `Unbound` if it is empty, and `value` is null for a set.
infer::TypeRef tableType(const char* form, const infer::TypeRef& key, const infer::TypeRef& value);

/// For a dict, a set or a typed container that compiled code can read. Else nothing.
std::optional<infer::Constant> freezeContainer(nb::handle object);

} // namespace mulga::python
