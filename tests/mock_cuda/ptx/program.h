// PTX, decoded once into a form that is quick to run.
#pragma once

#include "address_space.h"

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace mock::ptx {

/// The contents of a register. A narrower value is in the low bits, and the others mean nothing.
using Word = uint64_t;
using Wide = __int128_t;
constexpr Word kPoisonWord = 0x0101010101010101U * kPoison;

/// An index into a call's registers. Literals, labels and addresses of variables have slots too.
using Slot = uint32_t;
constexpr Slot kSink = 0;
constexpr Slot kTrue = 1;
constexpr Slot kCarry = 2;

struct Type {
  enum Kind : uint8_t { Predicate, Bits, Unsigned, Signed, Float, BrainFloat };

  Kind kind = Bits;
  uint8_t bits = 64;
  uint8_t lanes = 1; // 2 for f16x2

  bool isFloat() const { return kind >= Float; }
  bool isSigned() const { return kind == Signed; }
  uint32_t bytes() const { return bits * lanes / 8; }

  /// A register's value as this type, extended to 64 bits.
  Word extend(Word value) const {
    const int unused = 64 - bits * lanes;
    return isSigned() ? static_cast<int64_t>(value << unused) >> unused : value << unused >> unused;
  }

  /// A register's value as a number, if this is an integer type.
  Wide number(Word value) const {
    return isSigned() ? Wide{static_cast<int64_t>(extend(value))} : Wide{extend(value)};
  }
};

enum class Space : uint8_t { Generic, Global, Shared, Local, Constant, Parameter };
enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

struct Instruction;
struct Thread;
struct Inputs {
  Word a, b, c, d;
};
using Compute = Word (*)(const Instruction&, const Inputs&);
using Execute = void (*)(const Instruction&, Thread&);

struct Instruction {
  Compute compute = nullptr; // gives out[0] from the inputs alone
  Execute execute = nullptr; // or else does anything
  Slot guard = kTrue;
  bool guardNegated = false;
  std::array<Slot, 4> out{};
  std::array<Slot, 4> in{};
  Type type;
  Type sourceType;
  Rounding rounding = Rounding::Nearest;
  bool flush = false;
  bool saturate = false;
  bool approximate = false;
  uint8_t variant = 0; // each opcode has its own meaning for these two
  uint8_t option = 0;
  uint8_t count = 1; // of a vector's elements
  Space space = Space::Generic;
  Slot base = kSink; // the address is base + offset
  int64_t offset = 0;
  int line = 0;
};

struct Variable {
  std::string name;
  Space space = Space::Local;
  uint64_t size = 0;
  uint64_t alignment = 1;
  uint64_t address = 0; // in its space; from the frame's start if local; unused if shared
  bool managed = false;
  bool dynamic = false; // shared memory whose size the launch gives
};

/// A slot whose value is known only when a call begins.
struct Binding {
  enum Kind : uint8_t {
    ThreadIndex,
    BlockSize,
    BlockIndex,
    GridSize,
    Lane,
    Warp,
    LanesBelow,
    LanesUpTo,
    LanesAbove,
    LanesFrom,
    OwnLane,
    DynamicSharedBytes,
    LocalAddress,
    SharedAddress,
  };

  Slot slot;
  Kind kind;
  uint64_t value; // an axis, an offset in the frame, or an index into Program::shared
};

struct Function;

struct Call {
  const Function* callee;
  std::vector<Variable> arguments;
  std::vector<Variable> results;
};

using Dim3 = std::array<uint32_t, 3>;

struct Function {
  std::string name;
  bool isKernel = false;
  bool isBuiltIn = false; // vprintf and the like
  std::vector<Variable> parameters;
  std::vector<Variable> results;
  uint64_t parameterBytes = 0; // of a kernel
  uint64_t frameBytes = 0;

  std::vector<Instruction> code;
  std::vector<Word> registers{0, 1, 0}; // as a call begins
  std::vector<Binding> bindings;
  std::vector<Call> calls;
  std::vector<std::vector<Slot>> jumpTables;

  uint32_t maxThreads = 1024;
  uint32_t maxRegisters = 255;
  Dim3 requiredBlock{}; // zeros if any will do
  uint64_t staticSharedBytes = 0;
  uint64_t dynamicSharedStart = 0;
  std::vector<uint64_t> sharedAddresses; // for each of Program::shared
};

struct Program {
  std::deque<Function> functions;
  std::deque<Variable> globals; // constants too
  std::vector<Variable> shared;
  uint64_t constantBytes = 0;
  int target = 0; // 75 for sm_75
};

/// What is added to an offset in these spaces to give a generic address, and to a constant's
/// generic address to give the one in its space. A missing `cvta` therefore faults.
constexpr Word kWindowBytes = Word{1} << 32;
constexpr Word kSharedWindow = Word{1} << 56;
constexpr Word kLocalWindow = Word{2} << 56;
constexpr Word kParameterWindow = Word{3} << 56;
constexpr Word kConstantShift = Word{4} << 56;

inline uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

struct Target {
  int device;
  int capability;
  int newestVersion; // 87 for PTX 8.7
};

/// Parses and links PTX texts, and allocates their variables. Throws an Error that names the line.
void load(Program& program, const std::vector<std::string>& texts, const Target& target,
          AddressSpace& memory);

} // namespace mock::ptx
