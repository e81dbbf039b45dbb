// Functions in SSA form over machine values, and the module that links them.
//
// Tuples, complex numbers and arrays do not appear here: inference has split them into their parts.
#pragma once

#include "ir/ops.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace mulga::ir {

using ValueId = std::int32_t;
using BlockId = std::int32_t;
using Values = std::vector<ValueId>;
constexpr std::int32_t kNone = -1;

/// Something that an instruction refers to. Passes only carry it along; its maker knows its class.
struct Detail {
  explicit Detail(std::string name = {}) : name(std::move(name)) {}
  Detail(const Detail&) = default;
  Detail(Detail&&) = default;
  Detail& operator=(const Detail&) = default;
  Detail& operator=(Detail&&) = default;
  virtual ~Detail() = default;

  std::string name;
};
using DetailPtr = std::shared_ptr<const Detail>;

/// Constant data.
struct BlobDetail : Detail {
  /// Up to this size the bytes become part of the code, so that loads from them fold. Larger blobs
  /// are bound when the code is loaded, which keeps them out of LLVM and the cache.
  static constexpr std::size_t kEmbeddedBytes = 8192;

  [[nodiscard]] bool isEmbedded() const { return !holdsAddress && bytes.size() <= kEmbeddedBytes; }

  std::string bytes;
  /// The bytes only mean something in this process, so they are bound too. `name` says what they
  /// point to, for messages.
  bool holdsAddress = false;
};

/// A place in the user's program.
struct Location {
  DetailPtr code;
  /// The byte offset of the bytecode instruction.
  int offset = 0;
  /// The call that this code was inlined into, if any.
  std::shared_ptr<const Location> caller;
};
using LocationPtr = std::shared_ptr<const Location>;

/// An instruction, and the value that it defines.
struct Instr {
  Op op = Op::Const;
  Type type = Type::Void;
  std::uint16_t flags = 0;
  BlockId block = kNone;
  /// Its entry in the module's site table, once numbered.
  std::int32_t site = kNone;
  std::int64_t imm = 0;
  Values args;
  /// The references to release if this instruction raises.
  Values cleanup;
  /// For a `param` or a `data`, the user's name for the variable.
  DetailPtr detail;
  LocationPtr location;
};

/// Hints on a loop's header.
enum Hint : std::uint8_t {
  /// A `prange` loop that is still to be handed to the thread pool.
  ParallelLoop = 1 << 0,
  /// A plain copy of another loop that runs rarely or briefly, and is left as it is.
  Cold = 1 << 1,
  /// Its trip count is small enough to need no poll.
  ShortLoop = 1 << 2,
  /// Vectorising it would gain nothing.
  ScalarLoop = 1 << 3,
  /// It needs no poll of its own, but may be long enough that the loop around it does.
  BoundedLoop = 1 << 4,
  /// No iteration touches memory that another writes.
  Independent = 1 << 5,
  /// Its iterations are a kernel's threads. They may run in any order or in step, and any one that
  /// fails may be the one to raise.
  ThreadLoop = 1 << 6,
  /// It runs several iterations at a time, in the lanes of vectors.
  LaneLoop = 1 << 7,
};
constexpr int kHintCount = 8;

struct Block {
  Values params;
  /// The last one is the terminator.
  Values instrs;
  std::vector<BlockId> successors;
  std::uint8_t hints = 0;
};

enum class Linkage : std::uint8_t {
  Internal,
  /// Called by the host as a `runtime::Entry`, or launched as a kernel.
  Entry,
  /// A `runtime::Entry` whose first two parameters are a chunk's bounds.
  ParallelBody,
  /// Exported under its name, with C's calling convention. It has no context, so it cannot raise.
  Native,
};

/// Block 0 is the entry, and its parameters are the function's. Parameters that are references are
/// borrowed from the caller; results that are references are owned by it.
struct Function : Detail {
  std::vector<Instr> values;
  std::vector<Block> blocks;
  std::vector<Type> results;
  Linkage linkage = Linkage::Internal;
  bool isAlwaysInlined = false;

  Instr& operator[](ValueId value) { return values[value]; }
  const Instr& operator[](ValueId value) const { return values[value]; }

  [[nodiscard]] const Values& params() const { return blocks[0].params; }
  Instr& terminator(BlockId block) { return values[blocks[block].instrs.back()]; }
  [[nodiscard]] const Instr& terminator(BlockId block) const {
    return values[blocks[block].instrs.back()];
  }

  BlockId addBlock();
  ValueId addParam(BlockId block, Type type);
  /// Gives the instruction an id, without placing it in a block.
  ValueId addValue(Instr instr);

  /// The one value for this constant. An integer's bits are kept sign-extended, except for `i1`,
  /// which is 0 or 1; a float's are those of the double that equals it.
  ValueId constant(Type type, std::int64_t bits);
  ValueId floatConstant(Type type, double value);
  [[nodiscard]] std::optional<std::int64_t> intValue(ValueId value) const;
  [[nodiscard]] std::optional<double> floatValue(ValueId value) const;

  /// Drops all blocks and values.
  void clear();

private:
  std::map<std::pair<Type, std::int64_t>, ValueId> constants_;
};

/// What the host needs to know about an instruction that raised or printed.
struct Site {
  DetailPtr detail;
  LocationPtr location;
};

/// The detail of an `index` that stands for two. Its third operand says which has failed.
struct EitherSite : Detail {
  Site ifTrue;
  Site ifFalse;
};

/// Something that a pass has to tell the user.
struct Warning {
  std::string text;
  LocationPtr location;
};

/// Function 0 is the entry point.
struct Module {
  std::vector<Function> functions;
  std::vector<Site> sites;
  /// Indexed by the `imm` of `blob` instructions, once numbered.
  std::vector<std::shared_ptr<const BlobDetail>> blobs;
  std::vector<Warning> warnings;

  [[nodiscard]] bool contains(Op op) const;
};

/// The positions of the operands that own memory which the instruction itself may write. The
/// address follows each. What a function that it calls may write is not included.
std::vector<std::size_t> writtenOwners(const Instr& instr);

/// Calls `visit(id)` for each instruction in a block, in order of blocks.
template <typename Visitor>
void forEachInstr(const Function& fn, Visitor&& visit) {
  for (const Block& block : fn.blocks) {
    for (const ValueId id : block.instrs) {
      visit(id);
    }
  }
}

} // namespace mulga::ir
