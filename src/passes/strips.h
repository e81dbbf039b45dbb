// Cutting a counted loop into strips.
#pragma once

#include "ir/loops.h"

namespace mulga::passes {

/// Wraps the loop in another that runs it on at most `length` iterations at a time, and polls in
/// between. The length is a power of two. Returns the inner loop, whose `loop` number is stale like
/// the caller's graph.
ir::CountedLoop cutIntoStrips(ir::Function& fn, const ir::CountedLoop& loop, std::int64_t length);

} // namespace mulga::passes
