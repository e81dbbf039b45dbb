// Dicts and sets: their displays, and the intrinsics that mulga/_lib/{dicts,sets}.py build on. See
// containers.h for their types, and runtime/tables.h for their memory.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// `{k: v}` and `{a, b}`.
Value makeDict(Emitter& e, const Values& keys, const Values& values);
Value makeSet(Emitter& e, const Values& keys);

/// Adds the key if it is absent, and for a dict stores the value.
void putEntry(Emitter& e, const Value& table, const Value& key, const Value* value = nullptr);

std::optional<Value> callTableIntrinsic(Emitter& e, const std::string& name,
                                        const Values& arguments);

} // namespace mulga::infer
