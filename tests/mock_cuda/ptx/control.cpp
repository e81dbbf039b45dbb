// Branches, calls, and the ways in which a thread ends or pauses.

#include "error.h"
#include "ptx/machine.h"
#include "ptx/statement.h"

#include <algorithm>

namespace mock::ptx {
namespace {

void jump(Thread& thread, Slot label) {
  thread.next = thread.function().code.data() + thread.registers[label];
}

void branch(const Instruction& instruction, Thread& thread) {
  jump(thread, instruction.in[0]);
}

void branchByIndex(const Instruction& instruction, Thread& thread) {
  const std::vector<Slot>& targets = thread.function().jumpTables[instruction.offset];
  const auto index = static_cast<uint32_t>(thread.input(0));
  require(index < targets.size(), CUDA_ERROR_INVALID_PC, "index outside the jump table");
  jump(thread, targets[index]);
}

void call(const Instruction& instruction, Thread& thread) {
  const Call& site = thread.function().calls[instruction.offset];
  if (site.callee->isBuiltIn) {
    callBuiltIn(site, thread);
  } else {
    thread.enter(*site.callee, &site);
  }
}

void leave(const Instruction&, Thread& thread) {
  thread.leave();
}

void exitThread(const Instruction&, Thread& thread) {
  thread.state = Thread::Exited;
}

void sleep(const Instruction&, Thread& thread) {
  thread.state = Thread::Paused;
}

void trap(const Instruction&, Thread&) {
  fail(CUDA_ERROR_LAUNCH_FAILED, "trap");
}

/// Every write is seen at once, which is stronger than any fence.
void fence(const Instruction&, Thread&) {}

std::vector<Variable> variablesOf(const Operand& list) {
  std::vector<Variable> variables;
  for (const Operand& element : list.elements) {
    if (!element.named || element.named->space != Space::Local) {
      reject("a call takes only .param variables");
    }
    variables.push_back(*element.named);
  }
  return variables;
}

void decodeCall(Statement& statement) {
  Call site{};
  for (const Operand& operand : statement.operands) {
    if (operand.kind == Operand::Group) {
      (site.callee ? site.arguments : site.results) = variablesOf(operand);
    } else if (operand.kind == Operand::Callee && !operand.callee->isKernel) {
      site.callee = operand.callee;
    } else {
      reject("only direct calls are known");
    }
  }
  const auto agree = [](const std::vector<Variable>& given, const std::vector<Variable>& wanted) {
    return std::ranges::equal(given, wanted, {}, &Variable::size, &Variable::size);
  };
  if (!site.callee || !agree(site.arguments, site.callee->parameters) ||
      !agree(site.results, site.callee->results)) {
    reject("the call does not match the prototype of", site.callee ? site.callee->name : "");
  }
  statement.instruction.execute = call;
  statement.instruction.offset = static_cast<int64_t>(statement.function.calls.size());
  statement.function.calls.push_back(site);
}

const Operand& lastOperand(const Statement& statement, size_t count, Operand::Kind kind) {
  statement.expectOperands(count);
  if (statement.operands.back().kind != kind) {
    reject("unknown kind of target for", statement.opcode);
  }
  return statement.operands.back();
}

} // namespace

bool decodeControl(Statement& statement) {
  const std::string_view opcode = statement.opcode;
  Instruction& instruction = statement.instruction;
  if (opcode == "bra") {
    statement.take(".uni");
    instruction.in[0] = lastOperand(statement, 1, Operand::Label).slot;
    instruction.execute = branch;
  } else if (opcode == "brx") {
    statement.take(".uni");
    statement.takeOne({".idx"});
    instruction.offset = lastOperand(statement, 2, Operand::JumpTable).offset;
    instruction.in[0] = statement.input(statement.operands[0], {});
    instruction.execute = branchByIndex;
  } else if (opcode == "call") {
    statement.take(".uni");
    decodeCall(statement);
  } else if (opcode == "ret") {
    statement.take(".uni");
    instruction.execute = leave;
  } else if (opcode == "exit" || opcode == "trap") {
    instruction.execute = opcode == "exit" ? exitThread : trap;
  } else if (opcode == "nanosleep") {
    statement.takeOne({".u32"});
    statement.takeInputs(0, 1);
    instruction.execute = sleep;
  } else if (opcode == "membar" || opcode == "fence") {
    statement.takeAny({".sc", ".acq_rel", ".acquire", ".release"});
    statement.takeOne({".cta", ".gl", ".gpu", ".sys"});
    instruction.execute = fence;
  } else {
    return false;
  }
  return true;
}

} // namespace mock::ptx
