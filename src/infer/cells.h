// Values in counted memory. A cell's type does not say what it holds, so that cells can refer to
// each other: each access gives the *layout*, the types of all its slots. See runtime/cells.h.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// All its slots are zeros.
Value newCell(Emitter& e, const Types& layout);
Value loadCell(Emitter& e, const Value& cell, const Types& layout, std::size_t slot);
/// Converts the value to the slot's type.
void storeCell(Emitter& e, const Value& cell, const Types& layout, std::size_t slot,
               const Value& value);

/// Where in a cell each leaf of a slot is.
std::vector<std::int64_t> slotWords(const Types& layout, std::size_t slot);

// For other containers too. `owner` is that of the memory, and there is an address for each leaf.

Value loadValue(Emitter& e, ir::ValueId owner, const ir::Values& addresses, const TypeRef& type);
/// Overwrites a place that owns nothing. It gets a count of each reference, and adopts what is
/// borrowed: see runtime/adoption.h.
void storeValue(Emitter& e, ir::ValueId owner, const ir::Values& addresses, const Value& value);
/// The same, for a place that owns a value of that type.
void replaceValue(Emitter& e, ir::ValueId owner, const ir::Values& addresses, const Value& value);

} // namespace mulga::infer
