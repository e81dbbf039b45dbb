// Calls of C functions, and memory that is only known by its address.
//
// The library's pointers and C functions are structs around a 0-d array of bytes, whose data is the
// address. So a pointer into an array keeps that alive, and the passes see what it may alias.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// The owner and the data of such an array, for a global. Code loads them, and so holds neither.
struct AddressBlob : ir::BlobDetail {};

/// If the value's last leaf is such a blob, replaces it and its owner by what it holds.
void loadIfAddress(Emitter& e, ir::Values& leaves);

/// As in C, any pointer converts to `voidptr`, and here so does an integer.
bool convertsToVoidPointer(const Type& actual, const Type& declared);
Value toVoidPointer(Emitter& e, const Value& value, const TypeRef& target);

/// Whether it is `voidptr` or a `CPointer`. Its leaves are an owner and an address.
bool isPointer(const Type& type);

/// Empty if the intrinsic is not one of these.
std::optional<Value> callForeignIntrinsic(Emitter& e, const std::string& name,
                                          const Values& arguments);

} // namespace mulga::infer
