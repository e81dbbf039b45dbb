// Lets a borrowed host object outlive the call that it was passed to.
//
// Only the host may count its objects, and compiled code may run on any thread. So a borrowed owner
// that is stored in memory is replaced by a *proxy*: a counted buffer that stands for the object.
// The host learns of new and dead proxies when it next calls `settleAdoptions`.
#pragma once

#include "runtime/context.h"

namespace mulga::runtime {

extern constinit std::atomic<bool> hasUnsettledAdoptions;

/// Calls `hold` for each new proxy's object, and `drop` for each dead one's. The host must do this
/// before the borrowed objects can go: at the end of every call into compiled code.
void settleAdoptions(void (*hold)(void* object), void (*drop)(void* object));

/// The borrowed owner that a proxy stands for. Any other owner is returned as it is.
void* borrowedFormOf(void* owner);

} // namespace mulga::runtime

extern "C" {
/// A new count of a proxy for the borrowed owner, or null if there is no memory.
void* mulga_adopt(mulga::runtime::Context* context, std::uintptr_t borrowed);
}
