#include "infer/emitter.h"

#include "infer/foreign_calls.h"
#include "infer/sites.h"

#include <algorithm>

namespace mulga::infer {

Emitter::Emitter(Compilation& compilation, const Options& options, ir::Function& fn)
    : compilation(compilation), host(compilation.host), options(options), b(fn, fn.addBlock()) {
  b.fastMath = options.fastMath;
}

std::optional<std::int64_t> Emitter::constantInteger(const Value& value) const {
  if (!value.type->isIntegral()) {
    return std::nullopt;
  }
  const auto bits = b.fn.intValue(value.leaf());
  const int width = 8 * itemSize(value.type->scalar);
  if (bits && isUnsigned(value.type->scalar) && width < 64) {
    return *bits & ((std::int64_t{1} << width) - 1);
  }
  return bits;
}

bool Emitter::isConstant(const Value& value) const {
  return std::ranges::all_of(value.leaves,
                             [&](ir::ValueId leaf) { return b.fn[leaf].op == ir::Op::Const; });
}

Value Emitter::integer(std::int64_t value) {
  return scalarValue(Scalar::Int64, value >= 0 ? Mark::Natural : Mark::Weak, b.i64(value));
}

Value Emitter::materialize(const Constant& constant) {
  Value value{constant.type, {}};
  auto blob = constant.blobs.begin();
  for (std::size_t i = 0; i < constant.bits.size(); ++i) {
    const ir::Type type = constant.type->leaves[i];
    if (type == ir::Type::Ref && constant.bits[i] != 0) {
      // A frozen table. Its address stays out of the code, in a blob.
      const ir::ValueId address = b.emit(ir::Op::Blob, ir::Type::Ptr, {}, 0, *blob++);
      value.leaves.push_back(b.emit(ir::Op::Load, type, {b.zero(type), address}));
      continue;
    }
    value.leaves.push_back(type == ir::Type::Ptr ? b.emit(ir::Op::Blob, type, {}, 0, *blob++)
                                                 : b.fn.constant(type, constant.bits[i]));
    loadIfAddress(*this, value.leaves);
  }
  return value;
}

Constant Emitter::freeze(const Value& value) const {
  Constant constant{.type = value.type};
  for (const ir::ValueId leaf : value.leaves) {
    constant.bits.push_back(b.fn[leaf].imm);
  }
  return constant;
}

void Emitter::check(ir::ValueId condition, const char* className, std::string message,
                    const ir::Values& operands) {
  if (b.fn.intValue(condition) != 1) {
    b.check(condition, builtinError(className, std::move(message)), operands);
  }
}

void Emitter::raise(const char* className, std::string message) {
  b.terminate(ir::Op::Raise, {}, builtinError(className, std::move(message)));
  throw DeadEnd();
}

void requireBoxable(const Type& type, std::string_view use) {
  // A closure stays compiled code's, with all that it holds.
  if (type.is(Kind::Closure) || type.is(Kind::Coroutine)) {
    return;
  }
  for (const Kind kind :
       {Kind::Enumerate, Kind::Zip, Kind::Reversed, Kind::Grid, Kind::Method, Kind::Cursor}) {
    if (type.is(kind)) {
      throw TypingFailure(nameOf(type) + " cannot be " + std::string(use),
                          kind == Kind::Method ? "call the method"
                                               : "loop over it, or pass it through iter()");
    }
  }
  for (const TypeRef& item : type.items) {
    requireBoxable(*item, use);
  }
}

Value addParameter(Emitter& e, ir::BlockId block, const TypeRef& type) {
  Value value{type, {}};
  for (const ir::Type leaf : type->leaves) {
    value.leaves.push_back(e.b.fn.addParam(block, leaf));
  }
  return value;
}

} // namespace mulga::infer
