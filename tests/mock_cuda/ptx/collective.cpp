// Barriers and warp operations. A thread only stops at one; the scheduler completes it for all
// that take part, once they have arrived or exited.

#include "error.h"
#include "ptx/machine.h"
#include "ptx/statement.h"

#include <algorithm>
#include <bit>

namespace mock::ptx {
namespace {

enum Operation : uint8_t {
  ShuffleUp,
  ShuffleDown,
  ShuffleButterfly,
  ShuffleIndex,
  VoteAll,
  VoteAny,
  VoteUniform,
  VoteBallot,
  MatchAny,
  MatchAll,
  WarpBarrier,
};
enum Reduction : uint8_t { Count, And, Or, None };

constexpr size_t kMaskInput = 3;

uint32_t maskOf(const Thread& thread) {
  return static_cast<uint32_t>(thread.input(kMaskInput));
}

void waitForWarp(const Instruction&, Thread& thread) {
  require(maskOf(thread) >> thread.lane() & 1, CUDA_ERROR_ILLEGAL_INSTRUCTION,
          "the thread is not in its own member mask");
  thread.state = Thread::AtWarpOperation;
}

void waitForBlock(const Instruction&, Thread& thread) {
  thread.state = Thread::AtBarrier;
}

void waitToConverge(const Instruction&, Thread& thread) {
  thread.state = Thread::AtActiveMask;
}

uint32_t lanesWhere(std::span<Thread> warp, const auto& holds) {
  uint32_t lanes = 0;
  for (const Thread& thread : warp) {
    lanes |= uint32_t{thread.state != Thread::Exited && holds(thread)} << thread.lane();
  }
  return lanes;
}

struct Outcome {
  Word value;
  bool flag;
};

Outcome shuffle(const Thread& thread, std::span<Thread> warp, uint32_t members) {
  const int lane = static_cast<int>(thread.lane());
  const int operand = static_cast<int>(thread.input(1) & 31);
  const int segment = static_cast<int>(thread.input(2) >> 8 & 31);
  const int bound = (lane & segment) | (static_cast<int>(thread.input(2) & 31) & ~segment);
  const int sources[] = {lane - operand, lane + operand, lane ^ operand,
                         (lane & segment) | (operand & ~segment)};
  const uint8_t operation = thread.current().variant;
  const int wanted = sources[operation];
  const bool inRange = operation == ShuffleUp ? wanted >= bound : wanted <= bound;
  const int source = inRange ? wanted : lane;
  return {members >> source & 1 ? warp[source].input(0) : kPoisonWord, inRange};
}

Outcome outcomeFor(const Thread& thread, std::span<Thread> warp, uint32_t members) {
  const Instruction& instruction = thread.current();
  if (instruction.variant <= ShuffleIndex) {
    return shuffle(thread, warp, members);
  }
  const Type type = instruction.sourceType;
  const Word wanted = instruction.variant >= MatchAny ? type.extend(thread.input(0)) : 1;
  const uint32_t agreeing = lanesWhere(warp, [&](const Thread& other) {
    return (members >> other.lane() & 1) && type.extend(other.input(0)) == wanted;
  });
  const bool all = agreeing == members;
  switch (instruction.variant) {
  case VoteAll: return {all};
  case VoteAny: return {agreeing != 0};
  case VoteUniform: return {all || agreeing == 0};
  case MatchAll: return {all ? members : 0, all};
  default: return {agreeing};
  }
}

/// Results are written only when all are known, since one may replace another's input.
void complete(std::span<Thread> warp, uint32_t members) {
  std::array<Outcome, kWarpSize> outcomes{};
  for (uint32_t rest = members; rest != 0; rest &= rest - 1) {
    outcomes[std::countr_zero(rest)] = outcomeFor(warp[std::countr_zero(rest)], warp, members);
  }
  for (uint32_t rest = members; rest != 0; rest &= rest - 1) {
    Thread& thread = warp[std::countr_zero(rest)];
    thread.registers[thread.current().out[0]] = outcomes[thread.lane()].value;
    thread.registers[thread.current().out[1]] = outcomes[thread.lane()].flag;
    thread.state = Thread::Running;
  }
}

/// Letting the threads at the earliest instruction go first makes branches join as they usually do.
void releaseActiveMask(std::span<Thread> warp) {
  const Instruction* earliest = nullptr;
  for (const Thread& thread : warp) {
    if (thread.state <= Thread::Paused) {
      return;
    }
    if (thread.state == Thread::AtActiveMask &&
        (!earliest || thread.current().line < earliest->line)) {
      earliest = &thread.current();
    }
  }
  const uint32_t active =
      lanesWhere(warp, [&](const Thread& thread) { return &thread.current() == earliest; });
  for (uint32_t rest = active; rest != 0; rest &= rest - 1) {
    Thread& thread = warp[std::countr_zero(rest)];
    thread.registers[earliest->out[0]] = active;
    thread.state = Thread::Running;
  }
}

void checkSameBarrier(const Thread& earlier, const Thread& thread) {
  const bool aligned = thread.current().option != 0;
  const bool sameWarp = earlier.index / kWarpSize == thread.index / kWarpSize;
  if (static_cast<uint32_t>(earlier.input(0)) != static_cast<uint32_t>(thread.input(0)) ||
      earlier.current().variant != thread.current().variant ||
      (aligned && sameWarp && earlier.next != thread.next)) {
    fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "threads wait at different barriers, at lines " +
                                             std::to_string(earlier.current().line) + " and " +
                                             std::to_string(thread.current().line) + " of the PTX");
  }
}

/// Decodes `result[|flag], inputs..., mask`.
void decodeWarpOperation(Statement& statement, uint8_t operation, size_t inputs) {
  Instruction& instruction = statement.instruction;
  statement.takeOne({".sync"});
  instruction.type = statement.takeType();
  const bool isVote = operation >= VoteAll && operation <= VoteBallot;
  instruction.sourceType = isVote ? Type{Type::Predicate, 1} : instruction.type;
  statement.takeInputs(1, inputs + 1);
  instruction.in[kMaskInput] = instruction.in[inputs];
  const Operand& result = statement.operands[0];
  if (result.elements.size() == 2) {
    instruction.out = {statement.output(result.elements[0]), statement.output(result.elements[1])};
  } else {
    instruction.out[0] = statement.output(result);
  }
  instruction.variant = operation;
  instruction.execute = waitForWarp;
}

void decodeBarrier(Statement& statement) {
  Instruction& instruction = statement.instruction;
  if (statement.take(".warp")) {
    statement.takeOne({".sync"});
    statement.takeInputs(0, 1);
    instruction.in[kMaskInput] = instruction.in[0];
    instruction.variant = WarpBarrier;
    instruction.execute = waitForWarp;
    return;
  }
  statement.take(".cta");
  instruction.option = statement.take(".aligned") || statement.opcode == "bar";
  if (statement.take(".red")) {
    instruction.variant = statement.takeOne({".popc", ".and", ".or"});
    statement.takeType();
    statement.executes(waitForBlock, 2);
  } else {
    statement.takeOne({".sync"});
    statement.takeInputs(0, 1);
    instruction.variant = None;
    instruction.execute = waitForBlock;
  }
}

} // namespace

void releaseWarp(std::span<Thread> warp) {
  for (const Thread& thread : warp) {
    if (thread.state != Thread::AtWarpOperation) {
      continue;
    }
    const uint32_t mask = maskOf(thread);
    const uint32_t members = mask & lanesWhere(warp, [](const Thread&) { return true; });
    const uint32_t arrived = lanesWhere(warp, [&](const Thread& other) {
      return other.state == Thread::AtWarpOperation && maskOf(other) == mask &&
             other.current().variant == thread.current().variant;
    });
    if (arrived == members) {
      complete(warp, members);
    }
  }
  releaseActiveMask(warp);
}

void releaseBarrier(std::span<Thread> block) {
  const auto isWaiting = [](const Thread& thread) { return thread.state == Thread::AtBarrier; };
  if (!std::ranges::all_of(block, [&](const Thread& thread) {
        return isWaiting(thread) || thread.state == Thread::Exited;
      })) {
    return;
  }
  Word arrived = 0;
  Word holding = 0;
  const Thread* earlier = nullptr;
  for (const Thread& thread : block) {
    if (isWaiting(thread)) {
      checkSameBarrier(earlier ? *earlier : thread, thread);
      earlier = &thread;
      arrived += 1;
      holding += thread.input(1) & 1;
    }
  }
  const Word results[] = {holding, holding == arrived, holding != 0, 0};
  for (Thread& thread : block) {
    if (isWaiting(thread)) {
      thread.registers[thread.current().out[0]] = results[thread.current().variant];
      thread.state = Thread::Running;
    }
  }
}

bool decodeCollective(Statement& statement) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "bar" || opcode == "barrier") {
    decodeBarrier(statement);
  } else if (opcode == "shfl") {
    decodeWarpOperation(statement, statement.takeOne({".up", ".down", ".bfly", ".idx"}), 3);
  } else if (opcode == "vote") {
    const uint8_t mode = statement.takeOne({".all", ".any", ".uni", ".ballot"});
    decodeWarpOperation(statement, VoteAll + mode, 1);
  } else if (opcode == "match") {
    decodeWarpOperation(statement, MatchAny + statement.takeOne({".any", ".all"}), 1);
  } else if (opcode == "activemask") {
    statement.takeOne({".b32"});
    statement.executes(waitToConverge, 0);
  } else {
    return false;
  }
  return true;
}

} // namespace mock::ptx
