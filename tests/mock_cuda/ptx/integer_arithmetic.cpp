// Arithmetic on integers, bits and predicates.

#include "ptx/machine.h"
#include "ptx/statement.h"

#include <algorithm>
#include <bit>

namespace mock::ptx {
namespace {

using Wide = __int128_t;
using UnsignedWide = __uint128_t;
using I = const Instruction&;
using In = const Inputs&;

enum Half : uint8_t { Low, High, Both };

Wide valueOf(Type type, Word value) {
  return type.isSigned() ? Wide(int64_t(type.extend(value))) : Wide(type.extend(value));
}

Word bitsOf(Type type, Word value) {
  return Type{Type::Bits, type.bits}.extend(value);
}

Word lowBits(Word count) {
  return count >= 64 ? ~Word{0} : (Word{1} << count) - 1;
}

Word product(I i, In in) {
  const UnsignedWide whole = UnsignedWide(valueOf(i.type, in.a)) * valueOf(i.type, in.b);
  return Word(i.variant == High ? whole >> i.type.bits : whole);
}

Word product24(I i, In in) {
  const Type type{i.type.kind, 24};
  return type.extend(in.a) * type.extend(in.b) >> (i.variant == High ? 16 : 0);
}

Word divide(I i, In in) {
  const Wide divisor = valueOf(i.type, in.b);
  return divisor == 0 ? kPoisonWord : Word(valueOf(i.type, in.a) / divisor);
}

Word remainder(I i, In in) {
  const Wide divisor = valueOf(i.type, in.b);
  return divisor == 0 ? kPoisonWord : Word(valueOf(i.type, in.a) % divisor);
}

Word distance(Type type, Word a, Word b) {
  return valueOf(type, a) < valueOf(type, b) ? b - a : a - b;
}

Word shiftLeft(I i, In in) {
  return uint32_t(in.b) >= i.type.bits ? 0 : in.a << uint32_t(in.b);
}

Word shiftRight(I i, In in) {
  return Word(valueOf(i.type, in.a) >> std::min<uint32_t>(in.b, i.type.bits));
}

Word funnelShift(I i, In in) {
  const bool clamps = i.option != 0;
  const uint32_t count = clamps ? std::min<uint32_t>(in.c, 32) : in.c & 31;
  const Word joined = in.b << 32 | uint32_t(in.a);
  return i.variant == 0 ? joined << count >> 32 : joined >> count;
}

Word reverseBits(I i, In in) {
  Word result = 0;
  for (int bit = 0; bit < i.type.bits; ++bit) {
    result = result << 1 | (in.a >> bit & 1);
  }
  return result;
}

Word leadingZeros(I i, In in) {
  return i.type.bits - std::bit_width(bitsOf(i.type, in.a));
}

Word findHighestBit(I i, In in) {
  const int width = std::bit_width(bitsOf(i.type, valueOf(i.type, in.a) < 0 ? ~in.a : in.a));
  return width != 0 && i.option != 0 ? i.type.bits - width : width - 1;
}

Word extractField(I i, In in) {
  const Word length = in.c & 0xFF;
  const auto shifted = Word(valueOf(i.type, in.a) >> std::min<Word>(in.b & 0xFF, 64));
  return length == 0 ? 0 : Type{i.type.kind, uint8_t(std::min<Word>(length, 64))}.extend(shifted);
}

Word insertField(I i, In in) {
  const Word start = in.c & 0xFF;
  if (start >= i.type.bits) {
    return in.b;
  }
  const Word field = lowBits(in.d & 0xFF) << start;
  return (in.b & ~field) | (in.a << start & field);
}

Word permuteBytes(I, In in) {
  const Word bytes = in.b << 32 | uint32_t(in.a);
  Word result = 0;
  for (int position = 0; position < 4; ++position) {
    const Word selector = in.c >> 4 * position;
    const Word byte = bytes >> 8 * (selector & 7) & 0xFF;
    result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * position;
  }
  return result;
}

Word lookUpLogic(I, In in) {
  Word result = 0;
  for (int row = 0; row < 8; ++row) {
    const Word matches =
        (row & 4 ? in.a : ~in.a) & (row & 2 ? in.b : ~in.b) & (row & 1 ? in.c : ~in.c);
    result |= in.d >> row & 1 ? matches : 0;
  }
  return result;
}

struct Operation {
  std::string_view opcode;
  size_t inputs;
  Compute compute;
};

constexpr Operation kOperations[] = {
    {"add", 2, [](I, In in) { return in.a + in.b; }},
    {"sub", 2, [](I, In in) { return in.a - in.b; }},
    {"mul", 2, product},
    {"mad", 3, [](I i, In in) { return product(i, in) + in.c; }},
    {"mul24", 2, product24},
    {"mad24", 3, [](I i, In in) { return product24(i, in) + in.c; }},
    {"div", 2, divide},
    {"rem", 2, remainder},
    {"neg", 1, [](I, In in) { return -in.a; }},
    {"abs", 1, [](I i, In in) { return distance(i.type, in.a, 0); }},
    {"sad", 3, [](I i, In in) { return distance(i.type, in.a, in.b) + in.c; }},
    {"min", 2,
     [](I i, In in) { return valueOf(i.type, in.a) < valueOf(i.type, in.b) ? in.a : in.b; }},
    {"max", 2,
     [](I i, In in) { return valueOf(i.type, in.a) > valueOf(i.type, in.b) ? in.a : in.b; }},
    {"and", 2, [](I, In in) { return in.a & in.b; }},
    {"or", 2, [](I, In in) { return in.a | in.b; }},
    {"xor", 2, [](I, In in) { return in.a ^ in.b; }},
    {"not", 1, [](I, In in) { return ~in.a; }},
    {"cnot", 1, [](I i, In in) { return Word{bitsOf(i.type, in.a) == 0}; }},
    {"lop3", 4, lookUpLogic},
    {"shl", 2, shiftLeft},
    {"shr", 2, shiftRight},
    {"shf", 3, funnelShift},
    {"popc", 1, [](I i, In in) { return Word(std::popcount(bitsOf(i.type, in.a))); }},
    {"clz", 1, leadingZeros},
    {"brev", 1, reverseBits},
    {"bfind", 1, findHighestBit},
    {"bfe", 3, extractField},
    {"bfi", 4, insertField},
    {"prmt", 3, permuteBytes},
};

void takeModifiers(Statement& statement) {
  const std::string_view opcode = statement.opcode;
  Instruction& instruction = statement.instruction;
  instruction.type = instruction.sourceType = statement.takeType();
  if (opcode.starts_with("mul") || opcode.starts_with("mad")) {
    instruction.variant = statement.takeOne({".lo", ".hi", ".wide"});
  } else if (opcode == "shf") {
    instruction.variant = statement.takeOne({".l", ".r"});
    instruction.option = statement.takeOne({".wrap", ".clamp"});
  } else if (opcode == "bfind") {
    instruction.option = statement.take(".shiftamt");
  }
}

enum CarryOption : uint8_t { ReadsCarry = 1, WritesCarry = 2, Subtracts = 4, Multiplies = 8 };

void addWithCarry(I i, Thread& thread) {
  Inputs in{thread.input(0), thread.input(1), thread.input(2), 0};
  if (i.option & Multiplies) {
    in = {product(i, in), in.c, 0, 0};
  }
  const Wide carry = i.option & ReadsCarry ? thread.registers[kCarry] : 0;
  const Wide left = bitsOf(i.type, in.a);
  const Wide right = bitsOf(i.type, in.b) + carry;
  const Wide result = i.option & Subtracts ? left - right : left + right;
  thread.registers[i.out[0]] = Word(result);
  if (i.option & WritesCarry) {
    thread.registers[kCarry] = Word(result >> i.type.bits) & 1;
  }
}

bool decodeCarrying(Statement& statement) {
  const std::string_view opcode = statement.opcode;
  const bool reads = opcode == "addc" || opcode == "subc" || opcode == "madc";
  const bool mayWrite = reads || opcode == "add" || opcode == "sub" || opcode == "mad";
  const bool writes = mayWrite && statement.take(".cc");
  if (!reads && !writes) {
    return false;
  }
  takeModifiers(statement);
  const bool multiplies = opcode.starts_with("mad");
  statement.instruction.option = (reads ? ReadsCarry : 0) | (writes ? WritesCarry : 0) |
                                 (opcode.starts_with("sub") ? Subtracts : 0) |
                                 (multiplies ? Multiplies : 0);
  statement.executes(addWithCarry, multiplies ? 3 : 2);
  return true;
}

} // namespace

bool decodeInteger(Statement& statement) {
  if (decodeCarrying(statement)) {
    return true;
  }
  for (const Operation& operation : kOperations) {
    if (operation.opcode == statement.opcode) {
      takeModifiers(statement);
      statement.computes(operation.compute, operation.inputs);
      return true;
    }
  }
  return false;
}

} // namespace mock::ptx
