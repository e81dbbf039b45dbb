// Accesses to a written array are independent if they all index one axis by the same function of
// the loop's index, as `v[i, 0]` and `v[i, k]` do. An address is a chain of offsets, one for each
// axis, from the slowest to the fastest; indices are in bounds, so the later ones stay within the
// step of the one before.
#include "passes/independence.h"

#include <algorithm>
#include <map>

namespace mulga::passes {
namespace {

using namespace ir;

/// An address, less the offsets that the loop's index has no part in.
struct Slice {
  /// Set ahead of the loop.
  ValueId base = kNone;
  Values outerStrides;
  ValueId index = kNone;
  ValueId stride = kNone;

  bool operator==(const Slice&) const = default;
};

class Prover {
public:
  Prover(const Function& fn, const Graph& graph, const CountedLoop& loop)
      : fn_(fn), graph_(graph), loop_(loop) {}

  [[nodiscard]] bool isInvariant(ValueId value) const {
    return !graph_.isInLoop(fn_[value].block, loop_.loop);
  }

  [[nodiscard]] std::optional<Slice> sliceOf(const Instr& access) const {
    // The library marks the views whose elements may overlap each other as unaligned.
    if ((access.flags & Unaligned) != 0) {
      return std::nullopt;
    }
    Slice slice;
    ValueId inner = kNone;
    ValueId address = access.args[1];
    for (; !isInvariant(address); address = fn_[address].args[0]) {
      const Instr& offset = fn_[address];
      if (offset.op != Op::Offset || (inner != kNone && !isMultiple(offset.args[2], inner))) {
        return std::nullopt;
      }
      inner = offset.args[2];
      if (slice.index != kNone) {
        slice.outerStrides.push_back(inner);
      } else if (differsInEachIteration(offset.args[1])) {
        slice.index = offset.args[1];
        slice.stride = inner;
      }
    }
    slice.base = address;
    return slice.index != kNone && isDenseStride(slice.stride) ? std::optional(slice)
                                                               : std::nullopt;
  }

private:
  [[nodiscard]] bool differsInEachIteration(ValueId value) const {
    const Instr& instr = fn_[value];
    const auto follows = [&](int moving, int fixed) {
      return isInvariant(instr.args[fixed]) && differsInEachIteration(instr.args[moving]);
    };
    if (value == loop_.index || isInvariant(value)) {
      return value == loop_.index;
    }
    switch (instr.op) {
    case Op::Add:
    case Op::Sub: return follows(0, 1) || follows(1, 0);
    case Op::RangeItem: return follows(0, 1) && isInvariant(instr.args[3]);
    default: return false;
    }
  }

  /// Whether it is the size of an item times the extents of some axes.
  [[nodiscard]] bool isDenseStride(ValueId stride) const {
    const Instr& product = fn_[stride];
    const auto scales = [&](int i) {
      return fn_[product.args[i]].op == Op::Extent && isDenseStride(product.args[1 - i]);
    };
    return product.op == Op::Mul ? scales(0) || scales(1) : fn_.intValue(stride) > 0;
  }

  /// Whether `outer` is the stride of a slower axis than `inner` in a dense array.
  [[nodiscard]] bool isMultiple(ValueId outer, ValueId inner) const {
    if (const auto large = fn_.intValue(outer), small = fn_.intValue(inner); large && small) {
      return *small > 0 && *large > *small && *large % *small == 0;
    }
    const Instr& product = fn_[outer];
    const auto scales = [&](int i) {
      const ValueId factor = product.args[1 - i];
      return fn_[product.args[i]].op == Op::Extent &&
             (factor == inner || isMultiple(factor, inner));
    };
    return product.op == Op::Mul && (scales(0) || scales(1));
  }

  const Function& fn_;
  const Graph& graph_;
  const CountedLoop& loop_;
};

} // namespace

std::optional<OwnerPairs> proveIndependent(const Function& fn, const Buffers& buffers,
                                           const CountedLoop& loop) {
  const Prover prover(fn, buffers.graph, loop);
  std::map<ValueId, Values> accesses;
  std::set<ValueId> written;
  forEachInstr(fn, buffers.graph.loops()[loop.loop], [&](ValueId id) {
    if (fn[id].op == Op::Load || fn[id].op == Op::Store) {
      accesses[fn[id].args[0]].push_back(id);
    }
    if (fn[id].op == Op::Store) {
      written.insert(fn[id].args[0]);
    }
  });
  OwnerPairs pairs;
  for (const ValueId owner : written) {
    const auto slice = prover.sliceOf(fn[accesses[owner][0]]);
    const auto agrees = [&](ValueId id) { return prover.sliceOf(fn[id]) == slice; };
    if (!slice || !std::ranges::all_of(accesses[owner], agrees)) {
      return std::nullopt;
    }
    for (const auto& [other, unused] : accesses) {
      if (other != owner && buffers.mayAlias(owner, other)) {
        pairs.emplace(std::min(owner, other), std::max(owner, other));
      }
    }
  }
  return pairs;
}

} // namespace mulga::passes
