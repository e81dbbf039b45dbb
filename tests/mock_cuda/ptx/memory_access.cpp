// Loads, stores, atomics and the conversion of addresses.

#include "error.h"
#include "ptx/floats.h"
#include "ptx/machine.h"
#include "ptx/statement.h"

#include <cstring>
#include <utility>

namespace mock::ptx {
namespace {

// So many threads of a block let the others run before a compare-and-swap, so that some have to
// try again. If all did, a loop of retries would take quadratic time.
constexpr uint32_t kYieldingThreads = 4;

Word windowOf(Space space) {
  switch (space) {
  case Space::Shared: return kSharedWindow;
  case Space::Local: return kLocalWindow;
  case Space::Parameter: return kParameterWindow;
  case Space::Constant: return -kConstantShift;
  default: return 0;
  }
}

Space spaceOf(Word generic) {
  for (const Space space : {Space::Shared, Space::Local, Space::Parameter}) {
    if (generic - windowOf(space) < kWindowBytes) {
      return space;
    }
  }
  return Space::Global;
}

[[noreturn]] void failAccess(CUresult code, const char* problem, Word address, uint32_t size) {
  fail(code, "access to " + std::to_string(size) + " bytes at " + hex(address) + " " + problem);
}

std::byte* within(std::vector<std::byte>& bytes, Word offset, uint32_t size, const char* problem) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    failAccess(CUDA_ERROR_ILLEGAL_ADDRESS, problem, offset, size);
  }
  return bytes.data() + offset;
}

std::byte* inAllocation(Thread& thread, Word address, uint32_t size, bool writes) {
  const Launch& launch = *thread.block->launch;
  const Allocation*& found = thread.lastUsed;
  if (!found || !found->holds(address, size)) {
    found = launch.memory->find(address);
  }
  if (!found || !found->holds(address, size) || found->kind == Allocation::Registered) {
    failAccess(CUDA_ERROR_ILLEGAL_ADDRESS, "outside every allocation", address, size);
  }
  if (found->onDevice() && found->device != launch.device) {
    failAccess(CUDA_ERROR_ILLEGAL_ADDRESS, "on another device", address, size);
  }
  if (writes && found->kind == Allocation::Constant) {
    failAccess(CUDA_ERROR_ILLEGAL_ADDRESS, "writes constant memory", address, size);
  }
  return found->at(address);
}

Word addressOf(const Instruction& op, const Thread& thread) {
  return thread.registers[op.base] + op.offset;
}

template <class Element>
void loadElements(const Instruction& op, Thread& thread) {
  const std::byte* bytes =
      thread.access(op.space, addressOf(op, thread), sizeof(Element) * op.count, false);
  for (int k = 0; k < op.count; ++k) {
    Element element;
    std::memcpy(&element, bytes + k * sizeof element, sizeof element);
    thread.registers[op.out[k]] = op.type.extend(element);
  }
}

template <class Element>
void storeElements(const Instruction& op, Thread& thread) {
  std::byte* bytes =
      thread.access(op.space, addressOf(op, thread), sizeof(Element) * op.count, true);
  for (int k = 0; k < op.count; ++k) {
    std::memcpy(bytes + k * sizeof(Element), &thread.registers[op.in[k]], sizeof(Element));
  }
}

enum Update : uint8_t { Add, Min, Max, And, Or, Xor, Increment, Decrement, Exchange, CompareSwap };

Word addFloats(Type type, Word a, Word b, bool flush) {
  const auto sum = [&](int shift) {
    const double value = toDouble(a >> shift, type, flush) + toDouble(b >> shift, type, flush);
    return fromDouble(value, type, Rounding::Nearest, flush) << shift;
  };
  return type.lanes == 2 ? sum(0) | sum(16) : sum(0);
}

Word updated(const Instruction& op, Word old, Word operand, Word replacement, bool inGlobal) {
  const bool less = op.type.isSigned() ? static_cast<int64_t>(operand) < static_cast<int64_t>(old)
                                       : operand < old;
  switch (op.variant) {
  case Add:
    return op.type.isFloat() ? addFloats(op.type, old, operand, inGlobal && op.type.bits == 32)
                             : old + operand;
  case Min: return less ? operand : old;
  case Max: return less ? old : operand;
  case And: return old & operand;
  case Or: return old | operand;
  case Xor: return old ^ operand;
  case Increment: return old >= operand ? 0 : old + 1;
  case Decrement: return old == 0 || old > operand ? operand : old - 1;
  case Exchange: return operand;
  default: return old == operand ? replacement : old;
  }
}

void atomic(const Instruction& op, Thread& thread) {
  if (op.variant == CompareSwap && thread.index < kYieldingThreads) {
    thread.hasYielded = !thread.hasYielded;
    if (thread.hasYielded) {
      thread.state = Thread::Paused;
      --thread.next;
      return;
    }
  }
  const Word address = addressOf(op, thread);
  const Space space = op.space == Space::Generic ? spaceOf(address) : op.space;
  require(space == Space::Global || space == Space::Shared, CUDA_ERROR_INVALID_ADDRESS_SPACE,
          "an atomic operation outside global and shared memory");
  std::byte* bytes = thread.access(op.space, address, op.type.bytes(), true);
  Word old = 0;
  std::memcpy(&old, bytes, op.type.bytes());
  const Word value = updated(op, op.type.extend(old), op.type.extend(thread.input(0)),
                             thread.input(1), space == Space::Global);
  std::memcpy(bytes, &value, op.type.bytes());
  thread.registers[op.out[0]] = old;
}

Space takeSpace(Statement& statement) {
  const auto index = statement.takeAny({".global", ".shared", ".local", ".const", ".param"});
  return index ? Space(*index + 1) : Space::Generic;
}

/// Turns a variable's address into a generic one, or checks that it is in the right space.
void useSpaceOf(const Operand& operand, Statement& statement) {
  Instruction& instruction = statement.instruction;
  // The parameters of a call are in the local frame.
  const bool inFrame =
      operand.named ? operand.named->space == Space::Local : !statement.function.isKernel;
  if (instruction.space == Space::Parameter && inFrame) {
    instruction.space = Space::Local;
  }
  if (operand.named && instruction.space == Space::Generic) {
    instruction.offset += static_cast<int64_t>(windowOf(operand.named->space));
  } else if (operand.named && operand.named->space != instruction.space) {
    reject("wrong state space for", operand.named->name);
  }
}

void takeAddress(Statement& statement, const Operand& operand) {
  if (operand.kind != Operand::Address) {
    reject("an address is missing from", statement.opcode);
  }
  Instruction& instruction = statement.instruction;
  statement.takeAny({".weak", ".volatile", ".relaxed", ".acquire", ".release", ".acq_rel"});
  statement.takeAny({".cta", ".gpu", ".sys"});
  instruction.space = takeSpace(statement);
  instruction.type = instruction.sourceType = statement.takeType();
  instruction.base = operand.slot;
  instruction.offset = operand.offset;
  useSpaceOf(operand, statement);
}

Execute transferOf(bool loads, uint32_t bytes) {
  switch (bytes) {
  case 1: return loads ? loadElements<uint8_t> : storeElements<uint8_t>;
  case 2: return loads ? loadElements<uint16_t> : storeElements<uint16_t>;
  case 4: return loads ? loadElements<uint32_t> : storeElements<uint32_t>;
  case 8: return loads ? loadElements<uint64_t> : storeElements<uint64_t>;
  default: reject("a predicate can't be in memory");
  }
}

void decodeTransfer(Statement& statement, bool loads) {
  Instruction& instruction = statement.instruction;
  statement.expectOperands(2);
  takeAddress(statement, statement.operands[loads ? 1 : 0]);
  statement.takeAny({".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt"});
  if (loads && instruction.space == Space::Global) {
    statement.take(".nc");
  }
  const auto vector = statement.takeAny({".v2", ".v4"});
  instruction.count = vector ? 2 << *vector : 1;
  const Operand& data = statement.operands[loads ? 0 : 1];
  const std::vector<Operand> values =
      data.kind == Operand::Group ? data.elements : std::vector{data};
  if (values.size() != instruction.count) {
    reject("wrong size of vector for", statement.opcode);
  }
  for (size_t k = 0; k < values.size(); ++k) {
    if (loads) {
      instruction.out[k] = statement.output(values[k]);
    } else {
      instruction.in[k] = statement.input(values[k], instruction.type);
    }
  }
  instruction.execute = transferOf(loads, instruction.type.bytes());
}

void decodeAtomic(Statement& statement, bool hasResult) {
  Instruction& instruction = statement.instruction;
  instruction.variant = statement.takeOne(
      {".add", ".min", ".max", ".and", ".or", ".xor", ".inc", ".dec", ".exch", ".cas"});
  const size_t first = hasResult ? 2 : 1;
  const size_t inputs = instruction.variant == CompareSwap ? 2 : 1;
  statement.expectOperands(first + inputs);
  takeAddress(statement, statement.operands[first - 1]);
  statement.takeInputs(first, inputs);
  if (instruction.type.isFloat() && instruction.variant != Add) {
    reject("unknown operation on floats in", statement.opcode);
  }
  statement.take(".noftz");
  instruction.out[0] = hasResult ? statement.output(statement.operands[0]) : kSink;
  instruction.execute = atomic;
}

void decodeAddressConversion(Statement& statement) {
  Instruction& instruction = statement.instruction;
  const bool toSpace = statement.take(".to");
  statement.takeOne({".u64"});
  instruction.space = takeSpace(statement);
  statement.expectOperands(2);
  useSpaceOf(statement.operands[1], statement);
  const Word window = windowOf(instruction.space);
  instruction.offset = std::exchange(statement.operands[1].offset, 0) +
                       static_cast<int64_t>(toSpace ? -window : window);
  statement.computes([](const Instruction& op, const Inputs& in) { return in.a + op.offset; }, 1);
}

} // namespace

std::byte* Thread::access(Space space, Word address, uint32_t size, bool writes) {
  if (space == Space::Generic) {
    space = spaceOf(address);
    address -= windowOf(space);
  }
  if ((address & (size - 1)) != 0) {
    failAccess(CUDA_ERROR_MISALIGNED_ADDRESS, "is misaligned", address, size);
  }
  switch (space) {
  case Space::Shared: // its addresses may be held in 32-bit registers
    return within(block->shared, static_cast<uint32_t>(address), size, "outside shared memory");
  case Space::Local: return within(local, address, size, "outside local memory");
  case Space::Parameter:
    require(!writes, CUDA_ERROR_ILLEGAL_ADDRESS, "a write to a kernel's parameters");
    return within(block->launch->parameters, address, size, "outside the parameters");
  default: return inAllocation(*this, address + windowOf(space), size, writes);
  }
}

bool decodeMemory(Statement& statement) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "ld" || opcode == "ldu" || opcode == "st") {
    decodeTransfer(statement, opcode != "st");
  } else if (opcode == "atom" || opcode == "red") {
    decodeAtomic(statement, opcode == "atom");
  } else if (opcode == "cvta") {
    decodeAddressConversion(statement);
  } else if (opcode == "isspacep") {
    statement.instruction.space =
        static_cast<Space>(1 + statement.takeOne({".global", ".shared", ".local"}));
    statement.computes(
        [](const Instruction& op, const Inputs& in) { return Word{spaceOf(in.a) == op.space}; }, 1);
  } else {
    return false;
  }
  return true;
}

} // namespace mock::ptx
