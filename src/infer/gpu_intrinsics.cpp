#include "infer/gpu_intrinsics.h"

#include "infer/arrays.h"
#include "infer/indexing.h"
#include "ir/gpu_ops.h"
#include "ir/kernel_options.h"

#include <span>
#include <unordered_map>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;
using Args = const Values&;

std::int64_t constantOf(const Emitter& e, const Value& value) {
  const auto known = e.constantInteger(value);
  if (!known) {
    throw std::logic_error("a kernel's intrinsic needs a constant");
  }
  return *known;
}

TypeRef dtypeOf(Emitter& e, const Value& value) {
  TypeRef dtype = value.leaves.empty() ? e.host.asDType(value.type) : nullptr;
  if (!dtype) {
    throw TypingFailure(nameOf(*value.type) + " is not a supported dtype",
                        "use a numeric type such as np.float32, or a structured dtype");
  }
  return dtype;
}

/// Emits an instruction whose result has the dtype, which may be None.
Value emitTyped(Emitter& e, const Value& dtype, ir::Instr instr) {
  const TypeRef result = dtype.is(Kind::None) ? nullptr : scalarType(dtypeOf(e, dtype)->scalar);
  instr.type = result ? result->leaves[0] : ir::Type::Void;
  const ValueId id = e.b.emit(std::move(instr));
  return result ? Value{result, {id}} : noneValue();
}

ir::Values leavesFrom(Args args, std::size_t first) {
  return leavesOf({args.begin() + static_cast<std::ptrdiff_t>(first), args.end()});
}

/// Nothing counts references to this memory, so it has no owner.
Value bytesAt(Emitter& e, ValueId address, ValueId count) {
  return {arrayType(Scalar::UInt8, 1, Layout::C), {e.b.zero(ir::Type::Ref), address, count}};
}

Value sharedBytes(Emitter& e, Args args) {
  const std::int64_t count = constantOf(e, args[0]);
  const ValueId address =
      e.b.emit(Op::Shared, ir::Type::Ptr, {}, count, std::make_shared<ir::Detail>());
  return bytesAt(e, address,
                 count == 0 ? e.b.emit(Op::SharedBytes, ir::Type::I64, {}) : e.b.i64(count));
}

Value localBytes(Emitter& e, Args args) {
  const std::int64_t count = constantOf(e, args[0]);
  const ValueId address =
      e.b.emit(Op::Scratch, ir::Type::Ptr, {}, count, std::make_shared<ir::Detail>("local"));
  return bytesAt(e, address, e.b.i64(count));
}

Value assumeAligned(Emitter& /*e*/, Args args) {
  Type type = *args[0].type;
  type.isAligned = true;
  return {makeType(std::move(type)), args[0].leaves};
}

Value elementView(Emitter& e, Args args) {
  Values index = args[1].items();
  index.push_back(e.materialize(e.host.builtin("Ellipsis")));
  const int depth = std::exchange(e.libraryDepth, 0);
  Value view = getItem(e, args[0], tupleOf(index));
  e.libraryDepth = depth;
  return view;
}

Value barrier(Emitter& e, Args args) {
  return scalarValue(Scalar::Int32, Mark::Strong,
                     e.b.emit(Op::Barrier, ir::Type::I32, args[1].leaves, constantOf(e, args[0])));
}

Value warp(Emitter& e, Args args) {
  return emitTyped(e, args[1],
                   {.op = Op::Warp, .imm = constantOf(e, args[0]), .args = leavesFrom(args, 2)});
}

Value atomic(Emitter& e, Args args) {
  requireWritable(e, *args[1].type);
  const TypeRef element = elementType(*args[1].type);
  return {element,
          {e.b.emit(Op::Atomic, element->leaves[0], leavesFrom(args, 1), constantOf(e, args[0]))}};
}

Value fence(Emitter& e, Args args) {
  e.b.emit(Op::Fence, ir::Type::Void, leavesFrom(args, 1), constantOf(e, args[0]));
  return noneValue();
}

Value gpuCall(Emitter& e, Args args) {
  ir::Values operands;
  bool mayWrite = false;
  for (const Value& argument : std::span(args).subspan(2)) {
    mayWrite |= argument.is(Kind::Array) && argument.type->access == Access::Writable;
    const auto& leaves = argument.leaves;
    operands.insert(operands.end(), leaves.begin(),
                    argument.is(Kind::Array) ? leaves.begin() + 2 : leaves.end());
  }
  return emitTyped(e, args[1],
                   {.op = Op::GpuCall,
                    .imm = mayWrite ? 1 : 0,
                    .args = std::move(operands),
                    .detail = std::make_shared<ir::Detail>(args[0].type->text)});
}

Value onGpu(Emitter& e, Args /*args*/) {
  return pythonBool(e.b.emit(Op::GpuCall, ir::Type::I1, {}, 0,
                             std::make_shared<ir::Detail>(std::string(ir::kOnGpu))));
}

Value isFrozen(Emitter& e, Args args) {
  return e.boolean(args[0].is(Kind::Array) && args[0].type->access == Access::Frozen);
}

} // namespace

std::optional<Value> callGpuIntrinsic(Emitter& e, const std::string& name,
                                      const Values& arguments) {
  static const std::unordered_map<std::string, Value (*)(Emitter&, Args)> table = {
      {"shared_bytes", sharedBytes},
      {"local_bytes", localBytes},
      {"assume_aligned", assumeAligned},
      {"element_view", elementView},
      {"is_frozen", isFrozen},
      {"barrier", barrier},
      {"warp", warp},
      {"atomic", atomic},
      {"fence", fence},
      {"gpu_call", gpuCall},
      {"on_gpu", onGpu},
  };
  const auto found = table.find(name);
  return found != table.end() ? std::optional(found->second(e, arguments)) : std::nullopt;
}

} // namespace mulga::infer
