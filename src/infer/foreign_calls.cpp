#include "infer/foreign_calls.h"

#include "infer/convert.h"

#include <span>
#include <unordered_map>

namespace mulga::infer {
namespace {

using ir::Op;
using Args = const Values&;

bool isStructOf(const Type& type, std::string_view className) {
  return type.is(Kind::Struct) && type.object->name == className;
}

bool isVoidPointer(const Type& type) {
  return isStructOf(type, "mulga.types.pointers.RawPointer");
}

/// The owner is the result of a call, because the passes take a buffer to be apart from every
/// reference that is older.
Value memoryAt(Emitter& e, Args args) {
  const ir::ValueId owner = e.b.emit(Op::Runtime, ir::Type::Ref, {}, 0,
                                     std::make_shared<ir::Detail>("mulga_foreign_owner"));
  const ir::ValueId address = cast(e, args[0], Scalar::Int64).leaf();
  return {arrayType(Scalar::UInt8, 0, Layout::C),
          {owner, e.b.convert(Op::Bitcast, address, ir::Type::Ptr)}};
}

Value pin(Emitter& e, Args args) {
  const Value& array = args[0];
  e.b.emit(Op::Pin, ir::Type::Void, {array.leaves[0]});
  const bool isWritable = array.type->access == Access::Writable;
  return {makeType({.kind = Kind::Array,
                    .scalar = Scalar::UInt8,
                    .access = isWritable ? Access::Writable : Access::ReadOnly}),
          {array.leaves[0], array.leaves[1]}};
}

Value pointee(Emitter& e, Args args) {
  return {makeType(withElement(*args[0].type, *e.host.asDType(args[1].type))), args[0].leaves};
}

Value callForeign(Emitter& e, Args args) {
  const TypeRef result =
      args[1].is(Kind::None) ? nullptr : scalarType(e.host.asDType(args[1].type)->scalar);
  ir::Values operands = {e.b.convert(Op::Bitcast, args[0].leaves[1], ir::Type::I64)};
  for (const Value& argument : args[2].items()) {
    // C widens a narrow integer in the caller, and compilers rely on that.
    const Value passed = argument.type->isIntegral() ? cast(e, argument, Scalar::Int64) : argument;
    operands.insert(operands.end(), passed.leaves.begin(), passed.leaves.end());
  }
  const ir::ValueId call =
      e.b.emit(Op::Foreign, result ? result->leaves[0] : ir::Type::Void, std::move(operands));
  return result ? Value{result, {call}} : noneValue();
}

} // namespace

void loadIfAddress(Emitter& e, ir::Values& leaves) {
  const ir::ValueId blob = leaves.back();
  if (dynamic_cast<const AddressBlob*>(e.b.fn[blob].detail.get()) == nullptr) {
    return;
  }
  const ir::ValueId constant = e.b.zero(ir::Type::Ref);
  const ir::ValueId second = e.b.offset(blob, e.b.i64(1), e.b.i64(sizeof(void*)));
  leaves[leaves.size() - 2] = e.b.emit(Op::Load, ir::Type::Ref, {constant, blob});
  leaves.back() = e.b.emit(Op::Load, ir::Type::Ptr, {constant, second});
}

bool isPointer(const Type& type) {
  return isVoidPointer(type) || isStructOf(type, "mulga.types.pointers.CPointer");
}

bool convertsToVoidPointer(const Type& actual, const Type& declared) {
  const Type& given = actual.is(Kind::Optional) ? *actual.items[0] : actual;
  return isVoidPointer(declared) && !isVoidPointer(given) &&
         (isPointer(given) || (given.isIntegral() && given.scalar != Scalar::Bool));
}

Value toVoidPointer(Emitter& e, const Value& value, const TypeRef& target) {
  const Value given = unwrap(e, value);
  return {target, isPointer(*given.type) ? given.leaves : memoryAt(e, {given}).leaves};
}

std::optional<Value> callForeignIntrinsic(Emitter& e, const std::string& name,
                                          const Values& arguments) {
  static const std::unordered_map<std::string, Value (*)(Emitter&, Args)> table = {
      {"memory_at", memoryAt}, {"pin", pin}, {"pointee", pointee}, {"call_foreign", callForeign}};
  const auto found = table.find(name);
  return found == table.end() ? std::nullopt : std::optional(found->second(e, arguments));
}

} // namespace mulga::infer
