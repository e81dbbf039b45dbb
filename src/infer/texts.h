// Strings and bytes.
//
// A string has three forms. A constant and an f-string become a run-time `Text` where paths meet,
// in a list, and in any operation that cannot be folded.
//
// An f-string that is only printed or raised is never formatted by compiled code, which is how a
// kernel can have one. One that is kept in a variable gets an origin, as a list does. Its first
// other use has the function typed again, and then it is formatted where it is written.
#pragma once

#include "infer/emitter.h"

namespace mulga::infer {

/// The name of a blob that holds a constant's characters.
constexpr std::string_view kTextBlob = "text";

TypeRef textType(bool isBytes = false);
inline bool isBytes(const Type& type) {
  return type.is(Kind::Text) && type.scalar == Scalar::UInt8;
}
/// Whether it is a `str` in any form.
inline bool isString(const Type& type) {
  return type.is(Kind::String) || type.is(Kind::Format) || (type.is(Kind::Text) && !isBytes(type));
}
/// The type with a run-time string for each of the other two forms, also inside tuples.
TypeRef withTexts(const TypeRef& type);

/// Converts a string of any form. Other values pass unchanged.
Value asText(Emitter& e, const Value& value);
/// Formats the f-strings in a value. One that shows only constants becomes a constant.
Value formatted(Emitter& e, const Value& value);
/// Whether a part of an f-string may wait to be formatted. One that may raise, or that shows a
/// list, must not.
bool canDefer(Emitter& e, const Value& format);
/// What a user's variable holds when it is assigned the value.
Value keepFormats(Emitter& e, const Value& value);

// These take a run-time text, and positions that are in range.
ir::ValueId textLength(Emitter& e, const Value& text);
Value textSlice(Emitter& e, const Value& text, ir::ValueId start, ir::ValueId length);
/// A string of one character, or the int of a byte.
Value textItemAt(Emitter& e, const Value& text, ir::ValueId position);

std::optional<Value> callTextIntrinsic(Emitter& e, const std::string& name,
                                       const Values& arguments);

} // namespace mulga::infer
