#include "passes/kernel_regions.h"

#include "passes/kernel_registers.h"

#include <algorithm>
#include <set>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::Wait;

/// Divisions are among these, since their divisors can be made harmless.
bool canRunEarly(const Instr& instr) {
  switch (instr.op) {
  case Op::GpuIndex: return !differsByThread(static_cast<Register>(instr.imm));
  case Op::UDiv:
  case Op::URem:
  case Op::FloorDiv:
  case Op::FloorMod:
  case Op::RangeLength:
  case Op::RangeItem: return true;
  default: return isPure(instr.op);
  }
}

} // namespace

Regions::Regions(const Function& fn, const LoweredKernel& kernel)
    : fn_(fn), cuts_(kernel.cuts), graph_(fn) {
  const auto needsScheduler = [](const auto& entry) {
    return entry.second.wait == Wait::Turn || entry.second.wait == Wait::GridBarrier;
  };
  isLockstep_ = !kernel.findsRaces && std::ranges::none_of(cuts_, needsScheduler);
  markCuts();
  for (bool changed = isLockstep_; changed;) {
    divide();
    changed = std::ranges::any_of(regions_, [&](const Region& each) { return liftBranch(each); });
  }
  isLockstep_ = isLockstep_ && std::ranges::all_of(regions_, [&](const Region& region) {
                  return hasOneWayOn(region);
                });
  if (isLockstep_) {
    dropNeedlessCuts();
  } else {
    markCuts();
  }
  divide();
}

/// In lockstep every start is a barrier, so one that only leads to the next start is not needed.
/// This is the usual end of a loop's body.
void Regions::dropNeedlessCuts() {
  for (const auto& [block, cut] : cuts_) {
    const Block& rest = fn_.blocks[block];
    const bool onlyComputes = std::all_of(rest.instrs.begin(), rest.instrs.end() - 1,
                                          [&](ValueId id) { return isPure(fn_[id].op); });
    if ((cut.wait == Wait::Barrier || cut.wait == Wait::WarpSync) && onlyComputes &&
        rest.successors.size() == 1 && isStart(rest.successors[0])) {
      isStart_[block] = false;
    }
  }
}

void Regions::markCuts() {
  isStart_.assign(fn_.blocks.size(), false);
  isStart_[0] = true;
  for (const auto& [block, cut] : cuts_) {
    isStart_[block] = true;
  }
}

void Regions::divide() {
  while (!numberBlocks()) {
  }
  for (Region& region : regions_) {
    if (const auto cut = cuts_.find(region.blocks[0]); cut != cuts_.end()) {
      region.cut = cut->second;
    }
    for (const BlockId block : region.blocks) {
      region.returns = region.returns || fn_.terminator(block).op == Op::Return;
      if (std::ranges::any_of(fn_.blocks[block].successors,
                              [&](BlockId next) { return isStart(next); })) {
        region.exits.push_back(block);
      }
    }
  }
  findUniform();
}

/// Returns false if a loop turns out to span regions, which makes its header a start.
bool Regions::numberBlocks() {
  regions_.clear();
  regionOf_.assign(fn_.blocks.size(), -1);
  const auto joinsRegions = [&](BlockId block) {
    const std::vector<int>& from = graph_.predecessors(block);
    return std::ranges::any_of(from, [&](BlockId other) {
      return regionOf(other) >= 0 && regionOf(other) != regionOf(from[0]);
    });
  };
  for (const BlockId block : graph_.order()) {
    if (isStart(block) || joinsRegions(block)) {
      isStart_[block] = true;
      regionOf_[block] = static_cast<int>(regions_.size());
      regions_.emplace_back();
    } else {
      regionOf_[block] = regionOf(graph_.predecessors(block)[0]);
    }
    regions_[regionOf(block)].blocks.push_back(block);
  }
  bool isSettled = true;
  for (const Loop& loop : graph_.loops()) {
    if (!isStart(loop.header) && joinsRegions(loop.header)) {
      isStart_[loop.header] = true;
      isSettled = false;
    }
  }
  return isSettled;
}

/// All threads come from one region, though maybe by different jumps.
bool Regions::receivesUniform(BlockId start, std::size_t position) const {
  std::map<int, ValueId> byRegion;
  return std::ranges::all_of(graph_.predecessors(start), [&](BlockId from) {
    const ValueId value = fn_.terminator(from).args[position];
    return isUniform(value) && byRegion.try_emplace(regionOf(from), value).first->second == value;
  });
}

void Regions::findUniform() {
  isUniform_.assign(fn_.values.size(), true);
  for (bool changed = true; changed;) {
    changed = false;
    const auto require = [&](ValueId id, bool holds) {
      changed = changed || (isUniform(id) && !holds);
      isUniform_[id] = isUniform(id) && holds;
    };
    for (const BlockId block : graph_.order()) {
      const Values& params = fn_.blocks[block].params;
      for (std::size_t i = 0; i < params.size() && block != 0; ++i) {
        require(params[i], isLockstep_ && isStart(block) && receivesUniform(block, i));
      }
      for (const ValueId id : fn_.blocks[block].instrs) {
        require(id, canRunEarly(fn_[id]) && std::ranges::all_of(fn_[id].args, [&](ValueId arg) {
                      return isUniform(arg);
                    }));
      }
    }
  }
}

/// The starts that a thread may reach first from here, after `kNone` if it may return instead.
std::vector<BlockId> Regions::destinations(BlockId block) const {
  std::set<BlockId> found;
  std::set<BlockId> seen = {block};
  for (std::vector<BlockId> pending = {block}; !pending.empty();) {
    const BlockId current = pending.back();
    pending.pop_back();
    if (isStart(current) || fn_.terminator(current).op == Op::Return) {
      found.insert(isStart(current) ? current : kNone);
      continue;
    }
    std::ranges::copy_if(fn_.blocks[current].successors, std::back_inserter(pending),
                         [&](BlockId next) { return seen.insert(next).second; });
  }
  return {found.begin(), found.end()};
}

/// Ends the region at a uniform branch that all threads which go on pass once, and that decides
/// where they go. Returns whether there was one.
bool Regions::liftBranch(const Region& region) {
  for (const BlockId block : region.blocks) {
    const Instr& last = fn_.terminator(block);
    const std::vector<BlockId>& sides = fn_.blocks[block].successors;
    const int loop = graph_.loopOf(block);
    const auto isBelow = [&](BlockId exit) { return graph_.dominates(block, exit); };
    if (region.exits.empty() || last.op != Op::Branch || !isUniform(last.args[0]) ||
        isStart(sides[0]) || (loop >= 0 && !isStart(graph_.loops()[loop].header)) ||
        !std::ranges::all_of(region.exits, isBelow)) {
      continue;
    }
    const std::vector<BlockId> first = destinations(sides[0]);
    const std::vector<BlockId> second = destinations(sides[1]);
    if (first != second && !first.empty() && !second.empty()) {
      isStart_[sides[0]] = true;
      isStart_[sides[1]] = true;
      return true;
    }
  }
  return false;
}

bool Regions::hasOneWayOn(const Region& region) const {
  return std::ranges::all_of(region.exits, [&](BlockId exit) {
    return fn_.blocks[exit].successors == fn_.blocks[region.exits[0]].successors;
  });
}

} // namespace mulga::passes
