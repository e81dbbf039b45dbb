#include "infer/texts.h"

#include "infer/calls.h"
#include "infer/convert.h"
#include "infer/lists.h"
#include "runtime/text.h"

#include <algorithm>
#include <span>
#include <unordered_map>

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;
using Args = const Values&;
using Status = runtime::MadeText::Status;

enum Leaf : std::uint8_t { kOwner, kData, kLength, kWidth, kLeafCount };

constexpr std::int64_t kWordBytes = sizeof(runtime::Word);
constexpr std::int64_t kWidestBytes = sizeof(char32_t);

bool holdsItsItems(const Type& type) {
  return type.is(Kind::Tuple) || type.is(Kind::Display) || type.is(Kind::Optional);
}

// Constants

std::u32string decodeUtf8(std::string_view bytes) {
  std::u32string characters;
  for (const char byte : bytes) {
    const auto bits = static_cast<unsigned char>(byte);
    if (const int ones = std::countl_one(bits); ones == 1) {
      characters.back() = (characters.back() << 6) | (bits & 0x3f);
    } else {
      characters += static_cast<char32_t>(bits & (0x7f >> ones));
    }
  }
  return characters;
}

Value constantText(Emitter& e, const std::string& utf8) {
  const std::u32string characters = decodeUtf8(utf8);
  const std::int64_t width = widthNeeded(runtime::viewOf(std::u32string_view(characters)));
  auto blob = std::make_shared<ir::BlobDetail>();
  blob->name = kTextBlob;
  blob->bytes.assign(kWidestBytes, '\0'); // see `codeAt`
  for (const char32_t& character : characters) {
    blob->bytes.append(reinterpret_cast<const char*>(&character), width);
  }
  const ValueId start = e.b.emit(Op::Blob, ir::Type::Ptr, {}, 0, std::move(blob));
  return {textType(),
          {e.b.zero(ir::Type::Ref), e.b.offset(start, e.b.i64(kWidestBytes), e.b.i64(1)),
           e.b.i64(std::ssize(characters)), e.b.i64(width)}};
}

Value knownText(Emitter& e, Args args) {
  if (!isBytes(*args[0].type)) {
    return args[0].is(Kind::String) ? args[0] : noneValue();
  }
  const ir::Instr& data = e.b.fn[args[0].leaves[kData]];
  const auto length = e.b.fn.intValue(args[0].leaves[kLength]);
  if (data.op != Op::Blob || !length) {
    return noneValue();
  }
  std::string utf8;
  for (const char byte :
       static_cast<const ir::BlobDetail&>(*data.detail).bytes.substr(0, *length)) {
    const auto bits = static_cast<unsigned char>(byte);
    utf8 += bits < 0x80 ? std::string{byte}
                        : std::string{static_cast<char>(0xc0 | (bits >> 6)),
                                      static_cast<char>(0x80 | (bits & 0x3f))};
  }
  return {stringType(std::move(utf8)), {}};
}

// Characters

ValueId widthOf(Emitter& e, const Value& text) {
  return isBytes(*text.type) ? e.b.i64(1) : text.leaves[kWidth];
}

/// Where the width is not known, loads the four bytes that end the character and shifts out those
/// of its neighbours. Unlike a branch on the width, repeats of this fold into one.
ValueId codeAt(Emitter& e, const Value& text, ValueId position) {
  ir::Builder& b = e.b;
  const ValueId width = widthOf(e, text);
  const std::int64_t loaded = b.fn.intValue(width) == 1 ? 1 : kWidestBytes;
  const ValueId excess = b.sub(b.i64(loaded), width);
  const ValueId character = b.offset(text.leaves[kData], position, width);
  const ValueId bits =
      b.emit({.op = Op::Load,
              .type = ir::integerOfWidth(8 * static_cast<int>(loaded)),
              .flags = ir::Unaligned,
              .args = {text.leaves[kOwner], b.offset(character, excess, b.i64(-1))}});
  const ValueId shift = b.binary(Op::And, b.mul(excess, b.i64(8)), b.i64(24));
  return b.binary(Op::LShr, b.convert(Op::ZExt, bits, ir::Type::I64), shift);
}

// Calling the runtime

class TextCall {
public:
  explicit TextCall(Emitter& e) : e_(e), nobody_(e.b.zero(ir::Type::Ref)) {}

  /// Passes the address of words that the function fills in.
  void addResults(std::int64_t count) {
    results_ = e_.b.emit(Op::Scratch, ir::Type::Ptr, {}, count * kWordBytes);
    addMemory(nobody_, results_, true);
  }

  void add(const Value& given) {
    const Value argument = asText(e_, unwrap(e_, given));
    if (argument.is(Kind::Text) || argument.is(Kind::Tuple)) {
      addTexts(argument.is(Kind::Text) ? Values{argument} : argument.items());
    } else if (argument.is(Kind::List)) {
      addMemory(argument.leaf(), listAddress(e_, argument), true);
    } else if (argument.is(Kind::Array)) {
      addMemory(argument.leaves[0], argument.leaves[1], argument.type->access == Access::Writable);
    } else if (argument.type->isIntegral()) {
      operands_.push_back(clampToInt64(e_, argument));
    } else if (argument.type->isReal()) {
      operands_.push_back(cast(e_, argument, Scalar::Float64).leaf());
    } else {
      throw TypingFailure("expected a string or a number, not " + nameOf(*argument.type));
    }
  }

  ValueId emit(const std::string& name, ir::Type result) {
    operands_.insert(operands_.end(), owners_.begin(), owners_.end());
    return e_.b.emit(Op::Runtime, result, operands_, static_cast<std::int64_t>(written_),
                     std::make_shared<ir::Detail>("mulga_text_" + name));
  }

  ValueId result(std::int64_t word, ir::Type type) {
    return e_.b.emit(Op::Load, type, {nobody_, wordAt(results_, word)});
  }

private:
  ValueId wordAt(ValueId words, std::int64_t position) {
    return e_.b.offset(words, e_.b.i64(position), e_.b.i64(kWordBytes));
  }

  void addMemory(ValueId owner, ValueId address, bool isWritten) {
    written_ |= isWritten ? std::uint64_t{1} << operands_.size() : 0;
    operands_.insert(operands_.end(), {owner, address});
  }

  /// As an array of `runtime::Text`.
  void addTexts(const Values& texts) {
    const std::int64_t count = std::max<std::int64_t>(std::ssize(texts), 1) * kLeafCount;
    const ValueId words = e_.b.emit(Op::Scratch, ir::Type::Ptr, {}, count * kWordBytes);
    std::int64_t position = 0;
    for (const Value& item : texts) {
      Value text = asText(e_, unwrap(e_, item));
      if (!text.is(Kind::Text)) {
        throw TypingFailure("expected a string, not " + nameOf(*text.type));
      }
      owners_.push_back(text.leaves[kOwner]);
      text.leaves[kOwner] = e_.b.convert(Op::Bitcast, text.leaves[kOwner], ir::Type::I64);
      for (const ValueId leaf : text.leaves) {
        e_.b.emit(Op::Store, ir::Type::Void, {nobody_, wordAt(words, position++), leaf});
      }
    }
    addMemory(nobody_, words, false);
  }

  Emitter& e_;
  ValueId nobody_;
  ValueId results_ = ir::kNone;
  ir::Values operands_;
  /// Of the texts, which must last until the call ends.
  ir::Values owners_;
  std::uint64_t written_ = 0;
};

Value tryText(Emitter& e, Args args) {
  TextCall call(e);
  call.addResults(sizeof(runtime::MadeText) / kWordBytes);
  std::ranges::for_each(std::span(args).subspan(2), [&](const Value& v) { call.add(v); });
  const ValueId owner = call.emit(args[0].type->text, ir::Type::Ref);
  const Value text{textType(isBytes(*args[1].type)),
                   {owner, call.result(0, ir::Type::Ptr), call.result(1, ir::Type::I64),
                    call.result(2, ir::Type::I64)}};
  const ValueId status = call.result(3, ir::Type::I64);
  const auto isNot = [&](Status other) {
    return e.b.binary(Op::Ne, status, e.b.i64(static_cast<std::int64_t>(other)));
  };
  e.check(isNot(Status::NoMemory), "MemoryError", "no memory for a string");
  return tupleOf({pythonBool(isNot(Status::Failed)), text});
}

Value callText(Emitter& e, Args args) {
  const Value& model = args[1];
  if (model.is(Kind::Text) || isString(*model.type)) {
    return tryText(e, args).item(1);
  }
  TextCall call(e);
  if (model.is(Kind::Tuple)) {
    call.addResults(std::ssize(model.leaves));
  }
  std::ranges::for_each(std::span(args).subspan(2), [&](const Value& v) { call.add(v); });
  Value result{generalize(model.type, Mark::Weak), {}};
  const ValueId returned = call.emit(
      args[0].type->text, model.is(Kind::Scalar) ? result.type->leaves[0] : ir::Type::Void);
  for (const ir::Type leaf : result.type->leaves) {
    result.leaves.push_back(model.is(Kind::Scalar) ? returned
                                                   : call.result(std::ssize(result.leaves), leaf));
  }
  return result;
}

Value makeText(Emitter& e, Args args) {
  const bool areBytes = isBytes(*args[0].type);
  return {
      textType(areBytes),
      {args[1].leaves[0], args[1].leaves[1], args[2].leaf(), e.b.i64(areBytes ? 1 : kWidestBytes)}};
}

// F-strings

Value callBuiltin(Emitter& e, std::string_view name, const Values& arguments) {
  return call(e, e.materialize(e.host.builtin(name)), {.values = arguments});
}

Value concatenate(Emitter& e, const Values& parts) {
  std::string constant;
  for (const Value& part : parts) {
    if (!part.is(Kind::String)) {
      const Value nothing{stringType(""), {}};
      return callText(e, {{stringType("join_parts"), {}},
                          nothing,
                          nothing,
                          tupleOf(parts),
                          e.integer(std::ssize(parts))});
    }
    constant += part.type->text;
  }
  return {stringType(std::move(constant)), {}};
}

Value formatNow(Emitter& e, const Value& format) {
  if (const auto& origin = format.type->origin; origin && !origin->isInMemory) {
    if (const auto owner = origin->owner.lock()) {
      origin->isInMemory = true;
      throw Retype(owner.get());
    }
  }
  const std::string& pattern = format.type->text;
  Values items = format.items();
  if (pattern == "{}" || pattern == "{:{}}") {
    return callBuiltin(e, "format", items);
  }
  if (pattern.starts_with("{!")) {
    const char* conversion = pattern[2] == 's' ? "str" : "repr";
    return callBuiltin(e, pattern[2] == 'a' ? "ascii" : conversion, items);
  }
  std::ranges::transform(items, items.begin(), [&](const Value& v) { return formatted(e, v); });
  return concatenate(e, items);
}

/// Applies `change` to each f-string in tuples and displays.
Value mapFormats(const Value& value, const std::function<Value(const Value&)>& change) {
  if (value.is(Kind::Format)) {
    return change(value);
  }
  if ((!value.is(Kind::Tuple) && !value.is(Kind::Display)) ||
      !containsKind(*value.type, Kind::Format)) {
    return value;
  }
  Values items = value.items();
  for (Value& item : items) {
    item = mapFormats(item, change);
  }
  return compose(*value.type, items);
}

/// Whether what it shows is sure to look the same later.
bool showsOnlyValues(const Type& type) {
  const bool isValue = type.is(Kind::Scalar) || type.is(Kind::None) || type.is(Kind::Tuple) ||
                       type.is(Kind::Optional) || type.is(Kind::Object) || type.is(Kind::DType) ||
                       type.is(Kind::String) || type.is(Kind::Format);
  return isValue &&
         std::ranges::all_of(type.items, [](const TypeRef& t) { return showsOnlyValues(*t); });
}

/// Whether compiled code shows it as the interpreter would.
bool isShownByLibrary(const Type& type) {
  const bool isShown = type.is(Kind::Scalar)
                           ? isNumeric(type.scalar)
                           : holdsItsItems(type) || type.is(Kind::List) || type.is(Kind::Text) ||
                                 type.is(Kind::String) || type.is(Kind::None);
  return isShown && !type.object &&
         std::ranges::all_of(type.items, [](const TypeRef& t) { return isShownByLibrary(*t); });
}

/// Whether the specification suits every value of the type, which is a number's or a string's.
bool isSafeSpec(Emitter& e, const TypeRef& type, const Value& spec) {
  if (!spec.is(Kind::String) || spec.type->text.ends_with('c')) {
    return false;
  }
  const TypeRef model = type->is(Kind::Scalar) ? type : stringType("");
  try {
    e.host.evaluate(
        e.host.builtin("format").type->object,
        {{.type = model, .bits = std::vector<std::int64_t>(model->leaves.size())}, e.freeze(spec)});
  } catch (const TypingFailure&) {
    return false;
  }
  return true;
}

} // namespace

TypeRef textType(bool isBytes) {
  return makeType({.kind = Kind::Text, .scalar = isBytes ? Scalar::UInt8 : Scalar::UInt32});
}

TypeRef withTexts(const TypeRef& type) {
  if (type->is(Kind::String) || type->is(Kind::Format)) {
    return textType();
  }
  if (!holdsItsItems(*type) ||
      (!containsKind(*type, Kind::String) && !containsKind(*type, Kind::Format))) {
    return type;
  }
  Types items;
  std::ranges::transform(type->items, std::back_inserter(items), withTexts);
  return withItems(*type, std::move(items));
}

Value asText(Emitter& e, const Value& value) {
  Value text = value.is(Kind::Format) ? formatNow(e, value) : value;
  return text.is(Kind::String) ? constantText(e, text.type->text) : text;
}

Value formatted(Emitter& e, const Value& value) {
  return mapFormats(value, [&](const Value& format) { return formatNow(e, format); });
}

bool canDefer(Emitter& e, const Value& format) {
  const Types& items = format.type->items;
  if (items.empty() || (!isString(*items[0]) && !isShownByLibrary(*items[0]))) {
    return true;
  }
  if (format.type->text != "{:{}}") {
    return !containsKind(*items[0], Kind::List);
  }
  const bool takesSpec = items[0]->is(Kind::Scalar) || isString(*items[0]);
  return takesSpec && isSafeSpec(e, items[0], format.item(1));
}

Value keepFormats(Emitter& e, const Value& value) {
  return mapFormats(value, [&](const Value& format) {
    Type kept = *format.type;
    if (!kept.origin) {
      kept.origin = e.origins->at(e.trail);
    }
    return kept.origin->isInMemory || !showsOnlyValues(kept)
               ? formatNow(e, format)
               : Value{makeType(std::move(kept)), format.leaves};
  });
}

ValueId textLength(Emitter& e, const Value& text) {
  return e.b.convert(Op::Extent, text.leaves[kLength], ir::Type::I64);
}

Value textSlice(Emitter& e, const Value& text, ValueId start, ValueId length) {
  const ValueId width = widthOf(e, text);
  return {text.type,
          {text.leaves[kOwner], e.b.offset(text.leaves[kData], start, width), length, width}};
}

Value textItemAt(Emitter& e, const Value& text, ValueId position) {
  return isBytes(*text.type) ? pythonInt(codeAt(e, text, position))
                             : textSlice(e, text, position, e.b.i64(1));
}

std::optional<Value> callTextIntrinsic(Emitter& e, const std::string& name,
                                       const Values& arguments) {
  static const std::unordered_map<std::string, Value (*)(Emitter&, Args)> table = {
      {"as_text", [](Emitter& e, Args a) { return asText(e, a[0]); }},
      {"known_text", knownText},
      {"code_at",
       [](Emitter& e, Args a) { return pythonInt(codeAt(e, asText(e, a[0]), a[1].leaf())); }},
      {"subtext",
       [](Emitter& e, Args a) {
         return textSlice(e, asText(e, a[0]), a[1].leaf(), e.b.sub(a[2].leaf(), a[1].leaf()));
       }},
      {"make_text", makeText},
      {"call_text", callText},
      {"try_text", tryText},
  };
  const auto found = table.find(name);
  return found == table.end() ? std::nullopt : std::optional(found->second(e, arguments));
}

} // namespace mulga::infer
