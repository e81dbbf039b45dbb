#include "passes/lookups.h"

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/table_calls.h"
#include "passes/buffers.h"
#include "passes/passes.h"
#include "runtime/tables.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <ranges>
#include <span>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::Table;

constexpr std::int64_t kWordBytes = sizeof(runtime::Word);
constexpr std::ptrdiff_t kFirstKeyOperand = 2;

const KeyDetail* keyOf(const Instr& instr) {
  return instr.op == Op::Runtime ? dynamic_cast<const KeyDetail*>(instr.detail.get()) : nullptr;
}

bool isLookup(const Instr& instr) {
  return keyOf(instr) != nullptr && instr.detail->name == kFindKey;
}

// Sharing

class LookupSharing {
public:
  explicit LookupSharing(const Function& fn) : fn_(fn), buffers_(fn) {}

  ValueMap run() {
    Values kept;
    for (const BlockId block : buffers_.graph.order()) {
      for (const ValueId id : fn_.blocks[block].instrs) {
        if (!isLookup(fn_[id])) {
          continue;
        }
        const auto recent = std::span(kept).last(std::min(kept.size(), kFarthestTwin));
        const auto first =
            std::ranges::find_if(recent, [&](ValueId k) { return isSame(k, id, 0); });
        first != recent.end() ? shared_.set(id, *first) : kept.push_back(id);
      }
    }
    return shared_;
  }

private:
  /// Enough for a key such as `(a[i], rows[j][k] + 1)`.
  static constexpr int kDeepest = 12;
  /// How many lookups back one is compared.
  static constexpr std::size_t kFarthestTwin = 64;

  /// Whether the second value always equals the first, though they may be separate loads.
  bool isSame(ValueId first, ValueId second, int depth) {
    if (shared_(first) == shared_(second)) {
      return true;
    }
    const Instr& a = fn_[first];
    const Instr& b = fn_[second];
    const bool reads = a.op == Op::Load || (isLookup(a) && isLookup(b));
    const bool isComputed = !has(a.op, Reads | Writes | Effect) && !a.args.empty();
    if (depth > kDeepest || a.op != b.op || a.type != b.type || a.imm != b.imm ||
        a.flags != b.flags || (!reads && !isComputed)) {
      return false;
    }
    const auto same = [&](ValueId x, ValueId y) { return isSame(x, y, depth + 1); };
    return std::ranges::equal(a.args, b.args, same) && (!reads || seesSameMemory(first, second));
  }

  bool seesSameMemory(ValueId first, ValueId second) {
    const Graph& graph = buffers_.graph;
    if (graph.loopOf(fn_[first].block) != graph.loopOf(fn_[second].block) ||
        !buffers_.precedes(first, second)) {
      return false;
    }
    const ValueId owner = fn_[first].args[0];
    return std::ranges::none_of(buffers_.between(first, second), [&](ValueId id) {
      return isLookup(fn_[first]) ? mayChangeKeys(id, owner) : mayChangeMemory(id, owner);
    });
  }

  [[nodiscard]] bool isOnContainer(ValueId id) const {
    return fn_[id].op == Op::Runtime && (fn_[id].detail->name.starts_with("mulga_list_") ||
                                         fn_[id].detail->name.starts_with("mulga_table_"));
  }

  [[nodiscard]] bool mayChangeMemory(ValueId id, ValueId owner) const {
    // A `try` stands for whatever its body does before it fails.
    return fn_[id].op == Op::Store || isOnContainer(id)
               ? buffers_.mayWrite(id, owner)
               : has(fn_[id].op, Writes) || fn_[id].op == Op::Try;
  }

  [[nodiscard]] bool mayChangeKeys(ValueId id, ValueId table) const {
    const bool isOnList = isOnContainer(id) && fn_[id].detail->name.starts_with("mulga_list_");
    return fn_[id].op != Op::Store && !isOnList && mayChangeMemory(id, table);
  }

  const Function& fn_;
  Buffers buffers_;
  ValueMap shared_;
};

// Expanding

/// Emits what stands for one instruction, at the end of a block that has no terminator yet.
class Expansion {
public:
  Expansion(Function& fn, BlockId block, Instr call)
      : b_(fn, block), call_(std::move(call)), detail_(*keyOf(call_)),
        key_(call_.args.begin() + kFirstKeyOperand, call_.args.end()) {
    b_.location = call_.location;
    for (ValueId& leaf : key_) {
      leaf = b_.typeOf(leaf) == Type::I1 ? b_.convert(Op::ZExt, leaf, Type::I8) : leaf;
    }
  }

  /// Passes the result to the one parameter of `after`.
  void run(BlockId after, bool isHot) {
    const bool hasFloats = detail_.shape.find_first_of("efd") != std::string::npos;
    const bool hasInstances =
        std::ranges::any_of(key_, [&](ValueId leaf) { return b_.typeOf(leaf) == Type::Ref; });
    if (!runtime::isNumberShape(detail_.shape) || hasInstances ||
        (isLookup(call_) ? !isHot : hasFloats)) {
      b_.jump(after, {callWithKey()});
    } else if (isLookup(call_)) {
      probe(after);
    } else {
      b_.jump(after, {callRuntime("mulga_table_add_hashed", {hash()})});
    }
  }

private:
  ValueId callRuntime(const std::string& name, Values operands) {
    operands.insert(operands.begin(), call_.args.begin(), call_.args.begin() + kFirstKeyOperand);
    return b_.emit(Op::Runtime, Type::I64, std::move(operands), call_.imm,
                   std::make_shared<Detail>(name));
  }

  ValueId callWithKey() {
    auto shape = std::make_shared<BlobDetail>();
    shape->bytes = detail_.shape + '\0';
    const ValueId words = b_.emit(Op::Scratch, Type::Ptr, {}, (std::ssize(key_) + 1) * kWordBytes);
    Values operands = {b_.emit(Op::Blob, Type::Ptr, {}, 0, shape), words};
    for (std::int64_t i = 0; i < std::ssize(key_); ++i) {
      b_.emit(Op::Store, Type::Void, {b_.zero(Type::Ref), wordAt(words, i), key_[i]});
      if (b_.typeOf(key_[i]) == Type::Ref) {
        operands.push_back(key_[i]); // which keeps it alive
      }
    }
    return callRuntime(call_.detail->name, std::move(operands));
  }

  ValueId wordAt(ValueId address, std::int64_t position) {
    return b_.offset(address, b_.i64(position), b_.i64(kWordBytes));
  }

  ValueId load(Type type, ValueId address) {
    return b_.emit(Op::Load, type, {call_.args[0], address});
  }

  ValueId field(Type type, std::int64_t offset) {
    return load(type, wordAt(call_.args[1], offset / kWordBytes));
  }

  ValueId bitsOf(ValueId leaf) {
    if (!isFloat(b_.typeOf(leaf))) {
      return b_.convert(Op::ZExt, leaf, Type::I64);
    }
    // Adding 0.0 drops the sign of -0.0. The low bits, which are often all zeros, go on top.
    const ValueId x =
        b_.binary(Op::FAdd, b_.convert(Op::FCast, leaf, Type::F64), b_.zero(Type::F64));
    return b_.convert(Op::ByteSwap, b_.convert(Op::Bitcast, x, Type::I64), Type::I64);
  }

  ValueId highHalf(ValueId word) {
    return b_.binary(Op::LShr, word, b_.i64(runtime::kHalfWordBits));
  }

  ValueId hash() {
    const ValueId factor = b_.i64(std::bit_cast<std::int64_t>(runtime::kHashFactor));
    ValueId hash = b_.i64(0);
    for (const ValueId leaf : key_) {
      const ValueId product = b_.mul(b_.binary(Op::Xor, hash, bitsOf(leaf)), factor);
      hash = b_.binary(Op::Xor, product, highHalf(product));
    }
    return b_.binary(Op::Or, b_.mul(hash, factor), b_.i64(1));
  }

  ValueId hasKey(ValueId position) {
    const ValueId items = field(Type::Ptr, offsetof(runtime::List, items));
    const ValueId entry = b_.offset(items, position, b_.i64(detail_.entryBytes));
    ValueId isSame = b_.boolean(true);
    for (std::int64_t i = 0; i < std::ssize(key_); ++i) {
      const Type type = b_.typeOf(key_[i]);
      const ValueId stored = load(type, wordAt(entry, 1 + i));
      isSame =
          b_.binary(Op::And, isSame, b_.binary(isFloat(type) ? Op::FEq : Op::Eq, stored, key_[i]));
    }
    return isSame;
  }

  void probe(BlockId after) {
    Function& fn = b_.fn;
    const ValueId mask = field(Type::I64, offsetof(Table, mask));
    const ValueId slots = field(Type::Ptr, offsetof(Table, slots));
    const ValueId hashed = hash();
    const ValueId tag = b_.binary(Op::And, hashed, b_.binary(Op::Xor, mask, b_.i64(UINT32_MAX)));
    const BlockId header = fn.addBlock();
    const BlockId latch = fn.addBlock();
    fn.blocks[header].hints = ShortLoop | ScalarLoop | Cold;
    b_.jump(header, {highHalf(hashed)});

    b_.block = header;
    const ValueId slot = b_.binary(Op::And, fn.addParam(header, Type::I64), mask);
    const ValueId content =
        b_.convert(Op::ZExt, load(Type::I32, b_.offset(slots, slot, b_.i64(sizeof(std::uint32_t)))),
                   Type::I64);
    // Only a slot in use, with the same tag, leaves a position.
    const ValueId position = b_.sub(b_.binary(Op::Xor, content, tag), b_.i64(1));
    const auto [isCandidate, isOther] = b_.branch(b_.binary(Op::ULt, position, mask));

    b_.block = isCandidate;
    const auto [isFound, isLookalike] = b_.branch(hasKey(position), true);
    b_.block = isFound;
    b_.jump(after, {b_.convert(Op::Extent, position, Type::I64)});
    b_.block = isLookalike;
    b_.jump(latch);

    b_.block = isOther;
    const auto [isEmpty, isTaken] = b_.branch(b_.binary(Op::Eq, content, b_.i64(0)));
    b_.block = isEmpty;
    b_.jump(after, {b_.i64(-1)});
    b_.block = isTaken;
    b_.jump(latch);

    b_.block = latch;
    b_.jump(header, {b_.increment(slot)});
  }

  Builder b_;
  Instr call_;
  const KeyDetail& detail_;
  Values key_;
};

} // namespace

void shareLookups(Function& fn) {
  int count = 0;
  forEachInstr(fn, [&](ValueId id) { count += isLookup(fn[id]) ? 1 : 0; });
  const ValueMap shared = count > 1 ? LookupSharing(fn).run() : ValueMap();
  if (shared.empty()) {
    return;
  }
  for (Block& block : fn.blocks) {
    std::erase_if(block.instrs, [&](ValueId id) { return shared.contains(id); });
  }
  replaceUses(fn, shared);
  simplify(fn);
}

void expandLookups(Function& fn) {
  Values calls;
  forEachInstr(fn, [&](ValueId id) {
    if (keyOf(fn[id]) != nullptr) {
      calls.push_back(id);
    }
  });
  if (calls.empty()) {
    return;
  }
  const Graph graph(fn);
  ValueMap results;
  // From the last, so that splitting a block leaves the calls that remain where they were.
  for (const ValueId id : std::views::reverse(calls)) {
    const BlockId block = fn[id].block;
    const bool isHot = graph.loopOf(block) >= 0 || fn.linkage != Linkage::Entry;
    const auto position = std::ranges::find(fn.blocks[block].instrs, id);
    const BlockId after = splitBlock(fn, block, position - fn.blocks[block].instrs.begin() + 1);
    fn.blocks[block].instrs.pop_back();
    results.set(id, fn.addParam(after, Type::I64));
    Expansion(fn, block, fn[id]).run(after, isHot);
  }
  replaceUses(fn, results);
  compact(fn);
}

} // namespace mulga::passes
