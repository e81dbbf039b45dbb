// Machine types, operations and their properties.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace mulga::ir {

/// `Ref` is a pointer that keeps memory alive, and so is counted; `Ptr` is a plain address.
enum class Type : std::uint8_t { Void, I1, I8, I16, I32, I64, F16, F32, F64, Ptr, Ref };

constexpr bool isInteger(Type type) {
  return type >= Type::I1 && type <= Type::I64;
}
constexpr bool isFloat(Type type) {
  return type >= Type::F16 && type <= Type::F64;
}
int bitWidth(Type type);
Type integerOfWidth(int bits);
std::string_view nameOf(Type type);
std::optional<Type> typeNamed(std::string_view name);

/// No axis of an array is longer, which leaves index arithmetic room not to overflow.
constexpr std::int64_t kMaxExtent = std::int64_t{1} << 48;

enum class GpuRegister : std::uint8_t { ThreadIdx, BlockIdx, BlockDim, GridDim };

enum Property : std::uint8_t {
  /// Depends on its operands alone, and may run anywhere.
  Pure = 0,
  /// Must not run where the program would not have run it.
  Pinned = 1 << 0,
  MayRaise = 1 << 1,
  Reads = 1 << 2,
  Writes = 1 << 3,
  /// Matters in some other way, so is neither removed nor merged with its like.
  Effect = 1 << 4,
  Terminates = 1 << 5,
  Commutes = 1 << 6,
  /// Too slow to run just in case.
  Costly = 1 << 7,
};

enum class Op : std::uint8_t {
#define OP(name, text, operands, result, properties) name,
#include "ir/ops.def"
#undef OP
};

struct OpInfo {
  std::string_view name;
  std::string_view operands;
  char result;
  unsigned properties;
};

const OpInfo& infoOf(Op op);
std::optional<Op> opNamed(std::string_view name);

inline bool has(Op op, unsigned properties) {
  return (infoOf(op).properties & properties) != 0;
}
inline bool isPure(Op op) {
  return !has(op, Pinned);
}
inline bool isRemovable(Op op) {
  return !has(op, MayRaise | Writes | Effect | Terminates);
}

/// Per-instruction promises and permissions. The float ones are LLVM's fast-math flags.
enum Flag : std::uint16_t {
  NoSignedWrap = 1 << 0,
  Unaligned = 1 << 1,
  NoNaNs = 1 << 2,
  NoInfs = 1 << 3,
  NoSignedZeros = 1 << 4,
  AllowReciprocal = 1 << 5,
  AllowContract = 1 << 6,
  ApproxFunctions = 1 << 7,
  AllowReassociate = 1 << 8,
  /// On a store: its indices were bounds-checked.
  Checked = 1 << 9,
};
constexpr int kFlagCount = 10;
constexpr std::uint16_t kFastMath = NoNaNs | NoInfs | NoSignedZeros | AllowReciprocal |
                                    AllowContract | ApproxFunctions | AllowReassociate;

std::string_view flagName(int bit);
std::optional<Flag> flagNamed(std::string_view name);

} // namespace mulga::ir
