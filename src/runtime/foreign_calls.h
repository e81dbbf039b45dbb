// What compiled code needs in order to use C's memory and to run blocks in the interpreter.
#pragma once

#include "runtime/context.h"

namespace mulga::runtime {

/// The host sets these once, before any code runs.
struct ForeignHooks {
  /// The borrowed owner of all memory that is only known by its address. It may overlap anything.
  void* owner = nullptr;
  /// Runs the block of a site of `context->program`. Its results replace its operands.
  Status (*interpret)(Context* context, std::int32_t site, Word* words) = nullptr;
};

inline constinit ForeignHooks foreignHooks;

} // namespace mulga::runtime

extern "C" {
inline void* mulga_foreign_owner(mulga::runtime::Context* /*context*/) {
  return mulga::runtime::foreignHooks.owner;
}

inline mulga::runtime::Status mulga_interpret(mulga::runtime::Context* context, std::int32_t site,
                                              mulga::runtime::Word* words) {
  return mulga::runtime::foreignHooks.interpret(context, site, words);
}
}
