// What the passes do about the regions of ir/regions.h.
#pragma once

#include "ir/loops.h"

namespace mulga::passes {

/// Drops the regions in which nothing can raise any more, and with them their handlers.
void dropIdleRegions(ir::Function& fn);

// A loop that changes what its handler sees has an *anchor*: an empty region at its back edge,
// whose landing has the values of that moment. Its poll must go there.

/// The block that opens the loop's anchor, or `kNone`.
ir::BlockId anchorOf(const ir::Function& fn, const ir::Graph& graph, int loop);
/// Whether the anchor can move to a place that only has the header's parameters.
bool canMoveAnchor(const ir::Function& fn, const ir::Graph& graph, int loop, ir::BlockId anchor);
/// Moves the anchor of a loop around the poll that the block starts with.
void moveAnchor(ir::Function& fn, const ir::CountedLoop& loop, ir::BlockId anchor, ir::BlockId to);
void pollAtAnchor(ir::Function& fn, ir::BlockId anchor);
/// Drops the anchors that have got no poll.
void dropAnchors(ir::Function& fn);

} // namespace mulga::passes
