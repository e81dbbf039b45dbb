#pragma once

namespace mulga::infer {

/// Of the ValueError that a store to a read-only array raises, as in NumPy.
constexpr const char* kReadOnlyMessage = "assignment destination is read-only";

} // namespace mulga::infer
