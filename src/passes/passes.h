// The transformations of typed IR. Each leaves the function valid and compact.
#pragma once

#include "ir/function.h"

namespace mulga::passes {

/// Copies an entry point and all that it calls into a module, and numbers the callees.
ir::Module link(const ir::Function& entry);

/// Inlines calls of functions that are small or called once, or of all that are not recursive.
/// Drops the functions that are no longer called.
void inlineCalls(ir::Module& module, bool inlinesEverything);

/// Folds constants, merges equal values, drops dead code, and tidies branches: small diamonds
/// become `select`, and a branch to a bare `raise` becomes `check`.
void simplify(ir::Function& fn);

/// Keeps the slots of a cell in SSA values, if the function makes it and passes it nowhere.
/// Needs: calls inlined, simplified.
/// Declines if it is stored to inside a `try` that it was made outside of.
void promoteCells(ir::Function& fn);

/// Merges sweeps so that temporary arrays are not made, and lets the results that remain take over
/// the buffers of inputs. Needs: calls inlined, simplified.
/// Declines where a write between two sweeps may change what the first reads.
void fuseSweeps(ir::Function& fn);

/// Replaces each sweep by plain code, or by a `launch` of a new function. A kernel has no runtime.
void lowerSweeps(ir::Module& module, bool isKernel);

/// Keeps a small buffer of a constant size in the frame, if no reference to it is passed on.
void moveBuffersToStack(ir::Function& fn);

/// Moves a bounds check that both sides of a branch start with ahead of the branch. Needs: calls
/// inlined.
void shareChecks(ir::Function& fn);

/// Gives a `while` loop that steps a counter toward a limit the form of a `for` loop over a range.
void countWhileLoops(ir::Function& fn);

/// Writes out the iterations of an inner loop that has a few, a constant number.
void unrollTinyLoops(ir::Function& fn);

/// Splits off an innermost loop's first and last iterations where only they wrap an index, clamp it
/// or fail a test of it. Needs: proven checks dropped.
void peelEdges(ir::Function& fn);

/// Moves what a loop doesn't change, and is safe to run early, ahead of the loop.
void hoistInvariants(ir::Function& fn);

/// Removes checks, negative-index fix-ups and sign handling that value ranges show to be needless.
void dropProvenChecks(ir::Function& fn);

/// Hands each outermost `prange` loop to the thread pool, as a new function.
/// Declines, with a warning, if threads could change the result.
void parallelizeLoops(ir::Module& module);

/// Gives a loop nest a copy without checks, chosen by one test ahead of it. Checks on floats in an
/// innermost loop are instead gathered per strip, which is replayed in the checked copy if one
/// fails. Needs: invariants hoisted.
void versionLoops(ir::Function& fn);

/// Has a loop that LLVM would leave scalar run several iterations at a time, if they are a kernel's
/// threads or can be shown to be independent. Needs: loops versioned.
void chooseLaneLoops(ir::Function& fn);

/// Gathers per strip the checks on floats in the innermost loops that versioning has left alone.
void speculateOnChecks(ir::Function& fn);

/// Adds the polls that let Ctrl-C in, cutting long innermost loops into strips so that their bodies
/// stay free of them. Marks the loops that are not worth vectorising.
void insertPolls(ir::Function& fn);

/// Adds `retain` and `release`, and lists for each instruction what to release if it raises.
/// Must be the last to change the code.
void insertRefcounts(ir::Function& fn);

/// Fills the module's tables of sites and blobs.
void numberSites(ir::Module& module);

/// Drops a kernel's bounds checks, which a GPU cannot report.
void dropBoundsChecks(ir::Function& fn);

} // namespace mulga::passes
