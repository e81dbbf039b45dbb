// Arithmetic on integers, bits and predicates.

#include "ptx/machine.h"
#include "ptx/statement.h"

#include <algorithm>
#include <bit>

namespace mock::ptx {
namespace {

using UnsignedWide = __uint128_t;

enum Half : uint8_t { Low, High, Both };

Word bitsOf(Type type, Word value) {
  return Type{Type::Bits, type.bits}.extend(value);
}

Word lowBits(Word count) {
  return count >= 64 ? ~Word{0} : (Word{1} << count) - 1;
}

Word product(const Instruction& op, const Inputs& in) {
  const UnsignedWide whole = static_cast<UnsignedWide>(op.type.number(in.a)) * op.type.number(in.b);
  return static_cast<Word>(op.variant == High ? whole >> op.type.bits : whole);
}

Word product24(const Instruction& op, const Inputs& in) {
  const Type type{op.type.kind, 24};
  return type.extend(in.a) * type.extend(in.b) >> (op.variant == High ? 16 : 0);
}

Word divide(const Instruction& op, const Inputs& in) {
  const Wide divisor = op.type.number(in.b);
  return divisor == 0 ? kPoisonWord : static_cast<Word>(op.type.number(in.a) / divisor);
}

Word remainder(const Instruction& op, const Inputs& in) {
  const Wide divisor = op.type.number(in.b);
  return divisor == 0 ? kPoisonWord : static_cast<Word>(op.type.number(in.a) % divisor);
}

Word distance(Type type, Word a, Word b) {
  return type.number(a) < type.number(b) ? b - a : a - b;
}

Word shiftLeft(const Instruction& op, const Inputs& in) {
  return static_cast<uint32_t>(in.b) >= op.type.bits ? 0 : in.a << static_cast<uint32_t>(in.b);
}

Word shiftRight(const Instruction& op, const Inputs& in) {
  return static_cast<Word>(op.type.number(in.a) >> std::min<uint32_t>(in.b, op.type.bits));
}

Word funnelShift(const Instruction& op, const Inputs& in) {
  const bool clamps = op.option != 0;
  const uint32_t count = clamps ? std::min<uint32_t>(in.c, 32) : in.c & 31;
  const Word joined = in.b << 32 | static_cast<uint32_t>(in.a);
  return op.variant == 0 ? joined << count >> 32 : joined >> count;
}

Word reverseBits(const Instruction& op, const Inputs& in) {
  Word result = 0;
  for (int bit = 0; bit < op.type.bits; ++bit) {
    result = result << 1 | (in.a >> bit & 1);
  }
  return result;
}

Word leadingZeros(const Instruction& op, const Inputs& in) {
  return op.type.bits - std::bit_width(bitsOf(op.type, in.a));
}

Word findHighestBit(const Instruction& op, const Inputs& in) {
  const int width = std::bit_width(bitsOf(op.type, op.type.number(in.a) < 0 ? ~in.a : in.a));
  return width != 0 && op.option != 0 ? op.type.bits - width : width - 1;
}

Word extractField(const Instruction& op, const Inputs& in) {
  const Word length = in.c & 0xFF;
  const auto shifted = static_cast<Word>(op.type.number(in.a) >> std::min<Word>(in.b & 0xFF, 64));
  return length == 0
             ? 0
             : Type{op.type.kind, static_cast<uint8_t>(std::min<Word>(length, 64))}.extend(shifted);
}

Word insertField(const Instruction& op, const Inputs& in) {
  const Word start = in.c & 0xFF;
  if (start >= op.type.bits) {
    return in.b;
  }
  const Word field = lowBits(in.d & 0xFF) << start;
  return (in.b & ~field) | (in.a << start & field);
}

Word permuteBytes(const Instruction&, const Inputs& in) {
  const Word bytes = in.b << 32 | static_cast<uint32_t>(in.a);
  Word result = 0;
  for (int position = 0; position < 4; ++position) {
    const Word selector = in.c >> 4 * position;
    const Word byte = bytes >> 8 * (selector & 7) & 0xFF;
    result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * position;
  }
  return result;
}

Word lookUpLogic(const Instruction&, const Inputs& in) {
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
    {"add", 2, [](const Instruction&, const Inputs& in) { return in.a + in.b; }},
    {"sub", 2, [](const Instruction&, const Inputs& in) { return in.a - in.b; }},
    {"mul", 2, product},
    {"mad", 3, [](const Instruction& op, const Inputs& in) { return product(op, in) + in.c; }},
    {"mul24", 2, product24},
    {"mad24", 3, [](const Instruction& op, const Inputs& in) { return product24(op, in) + in.c; }},
    {"div", 2, divide},
    {"rem", 2, remainder},
    {"neg", 1, [](const Instruction&, const Inputs& in) { return -in.a; }},
    {"abs", 1, [](const Instruction& op, const Inputs& in) { return distance(op.type, in.a, 0); }},
    {"sad", 3,
     [](const Instruction& op, const Inputs& in) { return distance(op.type, in.a, in.b) + in.c; }},
    {"min", 2,
     [](const Instruction& op, const Inputs& in) {
       return op.type.number(in.a) < op.type.number(in.b) ? in.a : in.b;
     }},
    {"max", 2,
     [](const Instruction& op, const Inputs& in) {
       return op.type.number(in.a) > op.type.number(in.b) ? in.a : in.b;
     }},
    {"and", 2, [](const Instruction&, const Inputs& in) { return in.a & in.b; }},
    {"or", 2, [](const Instruction&, const Inputs& in) { return in.a | in.b; }},
    {"xor", 2, [](const Instruction&, const Inputs& in) { return in.a ^ in.b; }},
    {"not", 1, [](const Instruction&, const Inputs& in) { return ~in.a; }},
    {"cnot", 1,
     [](const Instruction& op, const Inputs& in) { return Word{bitsOf(op.type, in.a) == 0}; }},
    {"lop3", 4, lookUpLogic},
    {"shl", 2, shiftLeft},
    {"shr", 2, shiftRight},
    {"shf", 3, funnelShift},
    {"popc", 1,
     [](const Instruction& op, const Inputs& in) {
       return static_cast<Word>(std::popcount(bitsOf(op.type, in.a)));
     }},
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

void addWithCarry(const Instruction& op, Thread& thread) {
  Inputs in{thread.input(0), thread.input(1), thread.input(2), 0};
  if (op.option & Multiplies) {
    in = {product(op, in), in.c, 0, 0};
  }
  const Wide carry = op.option & ReadsCarry ? thread.registers[kCarry] : 0;
  const Wide left = bitsOf(op.type, in.a);
  const Wide right = bitsOf(op.type, in.b) + carry;
  const Wide result = op.option & Subtracts ? left - right : left + right;
  thread.registers[op.out[0]] = static_cast<Word>(result);
  if (op.option & WritesCarry) {
    thread.registers[kCarry] = static_cast<Word>(result >> op.type.bits) & 1;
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
