#include "ir/function.h"

#include "ir/sweep.h"

#include <bit>

namespace mulga::ir {
namespace {

std::int64_t normalize(Type type, std::int64_t bits) {
  if (type == Type::I1) {
    return bits & 1;
  }
  if (!isInteger(type)) {
    return bits;
  }
  const int unused = 64 - bitWidth(type);
  return (bits << unused) >> unused;
}

double roundTo(Type type, double value) {
  switch (type) {
  case Type::F16: return static_cast<double>(static_cast<_Float16>(value));
  case Type::F32: return static_cast<float>(value);
  default: return value;
  }
}

} // namespace

BlockId Function::addBlock() {
  blocks.emplace_back();
  return static_cast<BlockId>(blocks.size()) - 1;
}

ValueId Function::addParam(BlockId block, Type type) {
  const ValueId id = addValue({.op = Op::Param, .type = type, .block = block});
  blocks[block].params.push_back(id);
  return id;
}

ValueId Function::addValue(Instr instr) {
  values.push_back(std::move(instr));
  return static_cast<ValueId>(values.size()) - 1;
}

ValueId Function::constant(Type type, std::int64_t bits) {
  bits = normalize(type, bits);
  const auto [entry, isNew] = constants_.try_emplace({type, bits}, kNone);
  if (isNew) {
    entry->second = addValue({.op = Op::Const, .type = type, .imm = bits});
  }
  return entry->second;
}

ValueId Function::floatConstant(Type type, double value) {
  return constant(type, std::bit_cast<std::int64_t>(roundTo(type, value)));
}

std::optional<std::int64_t> Function::intValue(ValueId value) const {
  const Instr& instr = values[value];
  if (instr.op == Op::Const && isInteger(instr.type)) {
    return instr.imm;
  }
  return std::nullopt;
}

std::optional<double> Function::floatValue(ValueId value) const {
  const Instr& instr = values[value];
  if (instr.op == Op::Const && isFloat(instr.type)) {
    return std::bit_cast<double>(instr.imm);
  }
  return std::nullopt;
}

void Function::clear() {
  values.clear();
  blocks.clear();
  constants_.clear();
}

bool Module::contains(Op op) const {
  bool found = false;
  for (const Function& fn : functions) {
    forEachInstr(fn, [&](ValueId id) { found = found || fn[id].op == op; });
  }
  return found;
}

std::vector<std::size_t> writtenOwners(const Instr& instr) {
  if (instr.op == Op::Store || instr.op == Op::Atomic) {
    return {0};
  }
  if (instr.op == Op::Sweep || instr.op == Op::Launch) {
    return static_cast<const AccessDetail&>(*instr.detail).writtenOwners;
  }
  std::vector<std::size_t> positions;
  for (auto bits = static_cast<std::uint64_t>(instr.op == Op::Runtime ? instr.imm : 0); bits != 0;
       bits &= bits - 1) {
    positions.push_back(std::countr_zero(bits));
  }
  return positions;
}

} // namespace mulga::ir
