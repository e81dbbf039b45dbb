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

Word pack(const Instruction& op, const Inputs& in) {
  const Word parts[] = {in.a, in.b, in.c, in.d};
  Word result = 0;
  for (int k = 0; k < op.count; ++k) {
    result |= op.sourceType.extend(parts[k]) << k * op.sourceType.bits;
  }
  return result;
}

void unpack(const Instruction& op, Thread& thread) {
  const Word whole = thread.input(0);
  for (int k = 0; k < op.count; ++k) {
    thread.registers[op.out[k]] = whole >> k * op.sourceType.bits;
  }
}

Word readClock(const Instruction&, const Inputs&) {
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
    statement.computes([](const Instruction& op, const Inputs& in) { return in.a + op.offset; }, 1);
    return;
  }
  instruction.count = results.size() + parts.size();
  if (instruction.count != 2 && instruction.count != 4) {
    reject("unknown size of vector for", statement.opcode);
  }
  instruction.sourceType = {Type::Bits,
                            static_cast<uint8_t>(instruction.type.bits / instruction.count)};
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

Word clampTo(Type type, Wide value) {
  const Wide limit = Wide{1} << (type.bits - (type.isSigned() ? 1 : 0));
  return static_cast<Word>(std::clamp<Wide>(value, type.isSigned() ? -limit : 0, limit - 1));
}

Word integerToInteger(const Instruction& op, const Inputs& in) {
  return op.saturate ? clampTo(op.type, op.sourceType.number(in.a))
                     : op.type.extend(op.sourceType.extend(in.a));
}

Word integerToFloat(const Instruction& op, const Inputs& in) {
  // A long double holds any of them exactly, so that the value is rounded once.
  const auto exact = static_cast<long double>(op.sourceType.number(in.a));
  const double value = rounded(op.rounding, [&] {
    return op.type.bits == 32 ? static_cast<float>(exact) : static_cast<double>(exact);
  });
  return floatResult(op, value);
}

double floatInput(const Instruction& op, Word value) {
  return toDouble(value, op.sourceType, op.flush && op.sourceType.bits == 32);
}

Word floatToInteger(const Instruction& op, const Inputs& in) {
  const double value = roundToInteger(floatInput(op, in.a), op.rounding);
  if (std::isnan(value)) {
    return op.sourceType.bits == 64 || op.type.bits == 64
               ? op.type.extend(Word{1} << (op.type.bits - 1))
               : 0;
  }
  return clampTo(op.type, static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65)));
}

Word floatToFloat(const Instruction& op, const Inputs& in) {
  const double value = floatInput(op, in.a);
  return floatResult(op, op.option ? roundToInteger(value, op.rounding) : value);
}

Word floatsToPair(const Instruction& op, const Inputs& in) {
  return floatResult(op, floatInput(op, in.a)) << 16 | floatResult(op, floatInput(op, in.b));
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

bool compare(const Instruction& op, Word a, Word b) {
  const Type type = op.sourceType;
  if (type.isFloat()) {
    const double x = toDouble(a, type, op.flush);
    const double y = toDouble(b, type, op.flush);
    return op.variant & (x < y ? Less : x == y ? Equal : x > y ? Greater : Unordered);
  }
  const Wide x = type.number(a);
  const Wide y = type.number(b);
  return op.variant & (x < y ? Less : x == y ? Equal : Greater);
}

Word combine(const Instruction& op, Word holds, Word other) {
  return (op.option == And ? holds & other : op.option == Or ? holds | other : holds ^ other) & 1;
}

Word setPredicate(const Instruction& op, const Inputs& in) {
  return combine(op, compare(op, in.a, in.b), in.c);
}

void setTwoPredicates(const Instruction& op, Thread& thread) {
  const Inputs in{thread.input(0), thread.input(1), thread.input(2), 0};
  const bool first = compare(op, in.a, in.b);
  const bool second = op.sourceType.lanes == 2 ? compare(op, in.a >> 16, in.b >> 16) : !first;
  thread.registers[op.out[0]] = combine(op, first, in.c);
  thread.registers[op.out[1]] = combine(op, second, in.c);
}

Word setValue(const Instruction& op, const Inputs& in) {
  const Word truth = op.type.isFloat() ? fromDouble(1, op.type) : ~Word{0};
  const Word first = setPredicate(op, in) ? truth : 0;
  if (op.sourceType.lanes == 1) {
    return first;
  }
  const Word second = setPredicate(op, {in.a >> 16, in.b >> 16, in.c, 0}) ? truth : 0;
  return second << 16 | static_cast<uint16_t>(first);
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
    statement.computes([](const Instruction&, const Inputs& in) { return in.c & 1 ? in.a : in.b; },
                       3);
  } else {
    return false;
  }
  return true;
}

} // namespace mock::ptx
