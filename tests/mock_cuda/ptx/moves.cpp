// Moves, conversions, comparisons and selections: the instructions that take every type.

#include "ptx/floats.h"
#include "ptx/machine.h"
#include "ptx/statement.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace mock::ptx {
namespace {

using I = const Instruction&;
using In = const Inputs&;
using Wide = __int128_t;

Word pack(I i, In in) {
  const Word parts[] = {in.a, in.b, in.c, in.d};
  Word result = 0;
  for (int k = 0; k < i.count; ++k) {
    result |= i.sourceType.extend(parts[k]) << k * i.sourceType.bits;
  }
  return result;
}

void unpack(I i, Thread& thread) {
  const Word whole = thread.input(0);
  for (int k = 0; k < i.count; ++k) {
    thread.registers[i.out[k]] = whole >> k * i.sourceType.bits;
  }
}

Word readClock(I, In) {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void decodeMov(Statement& statement) {
  Instruction& instruction = statement.instruction;
  instruction.type = instruction.sourceType = statement.takeType();
  statement.expectOperands(2);
  if (statement.operands[1].kind == Operand::Clock) {
    statement.operands.pop_back();
    statement.computes(readClock, 0);
    return;
  }
  const std::vector<Operand>& results = statement.operands[0].elements;
  const std::vector<Operand>& parts = statement.operands[1].elements;
  if (results.empty() && parts.empty()) {
    instruction.offset = std::exchange(statement.operands[1].offset, 0);
    statement.computes([](I i, In in) { return in.a + i.offset; }, 1);
    return;
  }
  instruction.count = results.size() + parts.size();
  if (instruction.count != 2 && instruction.count != 4) {
    reject("unknown size of vector for", statement.opcode);
  }
  instruction.sourceType = {Type::Bits, uint8_t(instruction.type.bits / instruction.count)};
  if (results.empty()) {
    std::ranges::transform(parts, instruction.in.begin(),
                           [&](const Operand& part) { return statement.input(part, {}); });
    instruction.out[0] = statement.output(statement.operands[0]);
    instruction.compute = pack;
  } else {
    std::ranges::transform(results, instruction.out.begin(),
                           [&](const Operand& part) { return statement.output(part); });
    statement.takeInputs(1, 1);
    instruction.execute = unpack;
  }
}

Wide integerIn(Type type, Word value) {
  return type.isSigned() ? Wide(int64_t(type.extend(value))) : Wide(type.extend(value));
}

Word clampTo(Type type, Wide value) {
  const Wide limit = Wide{1} << (type.bits - (type.isSigned() ? 1 : 0));
  return Word(std::clamp<Wide>(value, type.isSigned() ? -limit : 0, limit - 1));
}

Word integerToInteger(I i, In in) {
  return i.saturate ? clampTo(i.type, integerIn(i.sourceType, in.a))
                    : i.type.extend(i.sourceType.extend(in.a));
}

Word integerToFloat(I i, In in) {
  const Word bits = i.sourceType.extend(in.a);
  return floatResult(i, rounded(i.rounding, [&]() -> double {
                       // Exact, so that the value is rounded once.
                       const long double value = i.sourceType.isSigned()
                                                     ? static_cast<long double>(int64_t(bits))
                                                     : static_cast<long double>(bits);
                       return i.type.bits == 32 ? double(float(value)) : double(value);
                     }));
}

double floatInput(I i, Word value) {
  return toDouble(value, i.sourceType, i.flush && i.sourceType.bits == 32);
}

Word floatToInteger(I i, In in) {
  const double value = roundToInteger(floatInput(i, in.a), i.rounding);
  if (std::isnan(value)) {
    return i.sourceType.bits == 64 || i.type.bits == 64
               ? i.type.extend(Word{1} << (i.type.bits - 1))
               : 0;
  }
  return clampTo(i.type, Wide(std::clamp(value, -0x1p65, 0x1p65)));
}

Word floatToFloat(I i, In in) {
  const double value = floatInput(i, in.a);
  return floatResult(i, i.option ? roundToInteger(value, i.rounding) : value);
}

Word floatsToPair(I i, In in) {
  return floatResult(i, floatInput(i, in.a)) << 16 | floatResult(i, floatInput(i, in.b));
}

void decodeConversion(Statement& statement) {
  Instruction& instruction = statement.instruction;
  const Type to = instruction.type = statement.takeType();
  const Type from = instruction.sourceType = statement.takeType();
  instruction.saturate = statement.take(".sat");
  if (!to.isFloat() && !from.isFloat()) {
    statement.computes(integerToInteger, 1);
    return;
  }
  instruction.flush = statement.take(".ftz");
  if (!to.isFloat()) {
    instruction.rounding = Rounding{statement.takeOne({".rni", ".rzi", ".rmi", ".rpi"})};
    statement.computes(floatToInteger, 1);
    return;
  }
  if (!from.isFloat() || to.bits < from.bits) {
    instruction.rounding = Rounding{statement.takeOne({".rn", ".rz", ".rm", ".rp"})};
  } else if (const auto mode = statement.takeAny({".rni", ".rzi", ".rmi", ".rpi"})) {
    instruction.rounding = Rounding{*mode};
    instruction.option = 1;
  }
  if (to.lanes == 2) {
    statement.computes(floatsToPair, 2);
  } else {
    statement.computes(from.isFloat() ? floatToFloat : integerToFloat, 1);
  }
}

// A comparison is the set of outcomes for which it holds.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
enum Combination : uint8_t { And, Or, Xor };

bool compare(I i, Word a, Word b) {
  const Type type = i.sourceType;
  if (type.isFloat()) {
    const double x = toDouble(a, type, i.flush);
    const double y = toDouble(b, type, i.flush);
    return i.variant & (x < y ? Less : x == y ? Equal : x > y ? Greater : Unordered);
  }
  const Wide x = integerIn(type, a);
  const Wide y = integerIn(type, b);
  return i.variant & (x < y ? Less : x == y ? Equal : Greater);
}

Word combine(I i, Word holds, Word other) {
  return (i.option == And ? holds & other : i.option == Or ? holds | other : holds ^ other) & 1;
}

Word setPredicate(I i, In in) {
  return combine(i, compare(i, in.a, in.b), in.c);
}

void setTwoPredicates(I i, Thread& thread) {
  const Inputs in{thread.input(0), thread.input(1), thread.input(2), 0};
  const bool first = compare(i, in.a, in.b);
  const bool second = i.sourceType.lanes == 2 ? compare(i, in.a >> 16, in.b >> 16) : !first;
  thread.registers[i.out[0]] = combine(i, first, in.c);
  thread.registers[i.out[1]] = combine(i, second, in.c);
}

Word setValue(I i, In in) {
  const Word truth = i.type.isFloat() ? fromDouble(1, i.type) : ~Word{0};
  const Word first = setPredicate(i, in) ? truth : 0;
  if (i.sourceType.lanes == 1) {
    return first;
  }
  const Word second = setPredicate(i, {in.a >> 16, in.b >> 16, in.c, 0}) ? truth : 0;
  return second << 16 | uint16_t(first);
}

void decodeComparison(Statement& statement) {
  Instruction& instruction = statement.instruction;
  const bool givesValue = statement.opcode == "set";
  instruction.type = statement.takeType();
  instruction.sourceType = givesValue ? statement.takeType() : instruction.type;
  instruction.flush = statement.take(".ftz");
  const auto forUnsigned = statement.takeAny({".lo", ".ls", ".hi", ".hs"});
  constexpr uint8_t kUnsigned[] = {Less, Less | Equal, Greater, Greater | Equal};
  // In the order of their sets of outcomes, from 1.
  instruction.variant =
      forUnsigned ? kUnsigned[*forUnsigned]
                  : 1 + statement.takeOne({".lt", ".eq", ".le", ".gt", ".ne", ".ge", ".num", ".nan",
                                           ".ltu", ".equ", ".leu", ".gtu", ".neu", ".geu"});
  const auto combination = statement.takeAny({".and", ".or", ".xor"});
  instruction.option = combination.value_or(And);
  instruction.in[2] = kTrue;
  const size_t inputs = combination ? 3 : 2;
  statement.takeInputs(1, inputs);
  if (const auto& pair = statement.operands[0].elements; pair.size() == 2 && !givesValue) {
    instruction.out = {statement.output(pair[0]), statement.output(pair[1])};
    instruction.execute = setTwoPredicates;
  } else if (givesValue || instruction.sourceType.lanes == 1) {
    statement.computes(givesValue ? setValue : setPredicate, inputs);
  } else {
    reject("unknown use of a pair in", statement.opcode);
  }
}

} // namespace

bool decodeMove(Statement& statement) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "mov") {
    decodeMov(statement);
  } else if (opcode == "cvt") {
    decodeConversion(statement);
  } else if (opcode == "setp" || opcode == "set") {
    decodeComparison(statement);
  } else if (opcode == "selp") {
    statement.instruction.type = statement.instruction.sourceType = statement.takeType();
    statement.computes([](I, In in) { return in.c & 1 ? in.a : in.b; }, 3);
  } else {
    return false;
  }
  return true;
}

} // namespace mock::ptx
