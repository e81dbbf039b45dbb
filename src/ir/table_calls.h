// The two `runtime` instructions that take the key of a dict or a set. Their operands are the
// table's owner and address, then the key's leaves. passes/lookups.cpp gives them their final form.
#pragma once

#include "ir/function.h"

namespace mulga::ir {

/// Gives the position of the key's entry, or -1.
constexpr const char* kFindKey = "mulga_table_find";
/// Gives the position of a new entry for a key that is absent, or -1 if there is no memory.
constexpr const char* kAddKey = "mulga_table_add";

struct KeyDetail : Detail {
  KeyDetail(const char* name, std::string shape, std::int64_t entryBytes)
      : Detail(name), shape(std::move(shape)), entryBytes(entryBytes) {}

  /// See runtime/tables.h.
  std::string shape;
  std::int64_t entryBytes;
};

} // namespace mulga::ir
