#include "infer/struct_intrinsics.h"

#include "infer/cells.h"
#include "infer/convert.h"
#include "infer/iteration.h"
#include "infer/lists.h"
#include "infer/promotion.h"

#include <unordered_map>

namespace mulga::infer {
namespace {

using Args = const Values&;

std::size_t positionAmong(const Emitter& e, const Value& position, const Types& types) {
  const auto known = e.constantInteger(position);
  if (!known || *known < 0 || *known >= std::ssize(types)) {
    throw std::logic_error("the position of a field must be a constant that is in range");
  }
  return *known;
}

Value makeStruct(Emitter& e, Args args) {
  Values fields;
  for (std::size_t i = 1; i < args.size(); ++i) {
    Value field = readableList(e, args[i]);
    field.type = generalize(field.type, Mark::Weak);
    fields.push_back(std::move(field));
  }
  return compose({.kind = Kind::Struct, .object = args[0].type->object}, fields);
}

Value field(Emitter& e, Args args) {
  return args[0].item(positionAmong(e, args[1], args[0].type->items));
}

Value convertTo(Emitter& e, Args args) {
  const TypeRef target = e.host.asType(args[1].type->object);
  if (!conversionCost(*args[0].type, *target)) {
    throw TypingFailure("cannot convert " + nameOf(*args[0].type) + " to " + nameOf(*target));
  }
  return convert(e, args[0], target);
}

Types layoutOf(Emitter& e, const Value& layout) {
  return e.host.asType(layout.type->object)->items;
}

Value makeCell(Emitter& e, Args args) {
  return newCell(e, layoutOf(e, args[0]));
}

Value loadSlot(Emitter& e, Args args) {
  const Types layout = layoutOf(e, args[1]);
  return loadCell(e, args[0], layout, positionAmong(e, args[2], layout));
}

Value storeSlot(Emitter& e, Args args) {
  const Types layout = layoutOf(e, args[1]);
  storeCell(e, args[0], layout, positionAmong(e, args[2], layout), args[3]);
  return noneValue();
}

Value makeCursor(Emitter& /*e*/, Args args) {
  Value start = args[1];
  start.type = generalize(start.type, Mark::Weak);
  return compose({.kind = Kind::Cursor, .text = args[0].type->text},
                 {start, args[2], args[3], args[4]});
}

Value iterable(Emitter& e, Args args) {
  return asIterable(e, args[0]);
}

Value itemOfSequence(Emitter& e, Args args) {
  return itemAt(e, asSequence(e, args[0]), args[1].leaf());
}

} // namespace

std::optional<Value> callStructIntrinsic(Emitter& e, const std::string& name,
                                         const Values& arguments) {
  static const std::unordered_map<std::string, Value (*)(Emitter&, Args)> table = {
      {"make_struct", makeStruct}, {"field", field},        {"convert", convertTo},
      {"new_cell", makeCell},      {"load_cell", loadSlot}, {"store_cell", storeSlot},
      {"make_cursor", makeCursor}, {"iterable", iterable},  {"item_at", itemOfSequence},
  };
  const auto found = table.find(name);
  return found == table.end() ? std::nullopt : std::optional(found->second(e, arguments));
}

} // namespace mulga::infer
