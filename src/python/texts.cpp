#include "python/texts.h"

#include "infer/texts.h"
#include "python/box.h"
#include "python/classes.h"
#include "python/thread_states.h"
#include "runtime/memory.h"
#include "runtime/text.h"

#include <algorithm>
#include <cstring>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Text;
using runtime::Word;

/// Has no owner.
Text viewOfString(PyObject* string) {
  return {nullptr, static_cast<const std::byte*>(PyUnicode_DATA(string)),
          PyUnicode_GET_LENGTH(string), PyUnicode_KIND(string)};
}

Text viewOfBytes(PyObject* bytes) {
  return runtime::viewOf(std::string_view(PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes)));
}

bool isStringObject(PyObject* object) {
#if PY_VERSION_HEX < 0x030c0000
  return PyUnicode_Check(object) && PyUnicode_IS_READY(object);
#else
  return PyUnicode_Check(object);
#endif
}

PyObject* makeString(const Text& text) {
  // The zeros of an absent optional have no width.
  const int width = text.length == 0 ? 1 : static_cast<int>(text.width);
  return PyUnicode_FromKindAndData(width, text.data, text.length);
}

/// Null if it has a lone surrogate, which UTF-8 cannot hold.
TypeRef constantType(PyObject* string) {
  std::string text;
  return nb::try_cast(nb::handle(string), text) ? stringType(std::move(text)) : nullptr;
}

TypeRef withConstantStrings(const TypeRef& type, PyObject* object) {
  if (type->is(Kind::Text) && !isBytes(*type)) {
    const TypeRef constant = constantType(object);
    return constant ? constant : type;
  }
  if (!type->is(Kind::Tuple) || !PyTuple_Check(object) || !containsKind(*type, Kind::Text)) {
    return type;
  }
  Types items = type->items;
  for (Py_ssize_t i = 0; i < std::ssize(items); ++i) {
    items[i] = withConstantStrings(items[i], PyTuple_GET_ITEM(object, i));
  }
  return withItems(*type, std::move(items));
}

// Buffers

std::optional<Scalar> scalarOfFormat(std::string_view format) {
  using enum Scalar;
  constexpr std::string_view kLetters = "?bhilqnBHILQNefd";
  constexpr std::array kScalars = {Bool,   Int8,    Int16,   Int32,  Int64,  Int64,
                                   Int64,  UInt8,   UInt16,  UInt32, UInt64, UInt64,
                                   UInt64, Float16, Float32, Float64};
  format.remove_prefix(format.starts_with('@') ? 1 : 0);
  const std::size_t position = format.size() == 1 ? kLetters.find(format) : std::string_view::npos;
  return position < kScalars.size() ? std::optional(kScalars[position]) : std::nullopt;
}

/// Fills in all of the type but its leaves, and `memory`. Its rank is 1 if it is a row of numbers,
/// and else 0.
std::optional<Type> inspectBuffer(PyObject* object, Py_buffer& memory) {
  if (!isPlainBuffer(object)) {
    return std::nullopt;
  }
  if (PyObject_GetBuffer(object, &memory, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const auto element = memory.ndim == 1 ? scalarOfFormat(memory.format) : std::nullopt;
  PyBuffer_Release(&memory);
  return Type{.kind = Kind::Buffer,
              .scalar = element.value_or(Scalar::UInt8),
              .rank = element ? 1 : 0,
              .access = memory.readonly != 0 ? Access::ReadOnly : Access::Writable,
              .text =
                  std::string(PyByteArray_Check(object) ? "bytearray" : Py_TYPE(object)->tp_name)};
}

// The runtime's hooks. These methods only fail for want of memory.

nb::object callMethod(const Text& text, const char* method) {
  const nb::object string = nb::steal(makeString(text));
  nb::object result =
      nb::steal(string ? PyObject_CallMethod(string.ptr(), method, nullptr) : nullptr);
  if (!result) {
    PyErr_Clear();
  }
  return result;
}

Text changeCase(const Text& text, const char* method) {
  const HeldGil gil;
  const nb::object result = callMethod(text, method);
  if (!result) {
    throw std::bad_alloc();
  }
  return runtime::copyOf(viewOfString(result.ptr()));
}

bool isIdentifier(const Text& text) {
  const HeldGil gil;
  return callMethod(text, "isidentifier").ptr() == Py_True;
}

std::int64_t hashBytes(const void* data, std::int64_t count) {
  const Py_hash_t hash = count == 0 ? 0 : PyHash_GetFuncDef()->hash(data, count);
  return hash == -1 ? -2 : hash;
}

} // namespace

bool isPlainBuffer(PyObject* object) {
  return PyByteArray_Check(object) || PyMemoryView_Check(object) ||
         std::string_view(Py_TYPE(object)->tp_name) == "array.array";
}

void installUnicodeHooks() {
  runtime::setUnicodeHooks({
      .isAlpha = [](char32_t c) { return Py_UNICODE_ISALPHA(c) != 0; },
      .isDecimal = [](char32_t c) { return Py_UNICODE_ISDECIMAL(c) != 0; },
      .isDigit = [](char32_t c) { return Py_UNICODE_ISDIGIT(c) != 0; },
      .isNumeric = [](char32_t c) { return Py_UNICODE_ISNUMERIC(c) != 0; },
      .isLower = [](char32_t c) { return Py_UNICODE_ISLOWER(c) != 0; },
      .isUpper = [](char32_t c) { return Py_UNICODE_ISUPPER(c) != 0; },
      .isTitle = [](char32_t c) { return Py_UNICODE_ISTITLE(c) != 0; },
      .isPrintable = [](char32_t c) { return Py_UNICODE_ISPRINTABLE(c) != 0; },
      .decimalValue = [](char32_t c) { return Py_UNICODE_TODECIMAL(c); },
      .toLower = [](char32_t c) -> char32_t { return Py_UNICODE_TOLOWER(c); },
      .hashBytes = hashBytes,
      .changeCase = changeCase,
      .isIdentifier = isIdentifier,
  });
}

TypeRef typeOfTextOrBuffer(PyObject* object) {
  if (isStringObject(object) || PyBytes_Check(object)) {
    return textType(PyBytes_Check(object));
  }
  Py_buffer memory;
  const std::optional<Type> type = inspectBuffer(object, memory);
  return type ? makeType(*type) : nullptr;
}

std::optional<Constant> freezeText(PyObject* object) {
  const bool areBytes = PyBytes_Check(object);
  if (!areBytes && !isStringObject(object)) {
    return std::nullopt;
  }
  if (TypeRef type = areBytes ? nullptr : constantType(object)) {
    return Constant{.type = std::move(type)};
  }
  // At the greatest width, a string needs no bytes ahead of it.
  const Text text = areBytes ? viewOfBytes(object) : viewOfString(object);
  const std::int64_t width = areBytes ? 1 : sizeof(char32_t);
  auto blob = std::make_shared<ir::BlobDetail>();
  blob->name = kTextBlob;
  for (std::int64_t i = 0; i < text.length; ++i) {
    const char32_t character = text[i];
    blob->bytes.append(reinterpret_cast<const char*>(&character), width);
  }
  blob->bytes += '\0'; // so that it has an address
  return Constant{
      .type = textType(areBytes), .bits = {0, 0, text.length, width}, .blobs = {std::move(blob)}};
}

PyObject* boxText(const Type& type, const Word* words) {
  Text text;
  std::memcpy(static_cast<void*>(&text), words, sizeof text);
  PyObject* source = hostObjectOf(words[0]);
  if (source != nullptr && Py_IS_TYPE(source, isBytes(type) ? &PyBytes_Type : &PyUnicode_Type)) {
    const Text whole = isBytes(type) ? viewOfBytes(source) : viewOfString(source);
    if (whole.data == text.data && whole.length == text.length) {
      return Py_NewRef(source);
    }
  }
  return isBytes(type)
             ? PyBytes_FromStringAndSize(reinterpret_cast<const char*>(text.data), text.length)
             : makeString(text);
}

Word* unboxText(const Type& type, PyObject* object, Word* words) {
  if ((isBytes(type) ? !PyBytes_Check(object) : !isStringObject(object)) || isEnumMember(object)) {
    return nullptr;
  }
  const Text text = isBytes(type) ? viewOfBytes(object) : viewOfString(object);
  *words++ = reinterpret_cast<Word>(object) | runtime::kBorrowedOwnerBit;
  *words++ = reinterpret_cast<Word>(text.data);
  *words++ = text.length;
  *words++ = text.width;
  return words;
}

Word* unboxBuffer(const Type& type, PyObject* object, Word* words) {
  Py_buffer memory;
  const std::optional<Type> actual = inspectBuffer(object, memory);
  if (!actual || !haveSameShape(*actual, type)) {
    return nullptr;
  }
  *words++ = reinterpret_cast<Word>(object) | runtime::kBorrowedOwnerBit;
  *words++ = reinterpret_cast<Word>(memory.buf);
  *words++ = memory.len;
  return words;
}

std::vector<Types> typesWithConstantStrings(const Types& types,
                                            std::span<PyObject* const> arguments) {
  std::vector<Types> choices;
  Types all = types;
  for (std::size_t i = 0; i < types.size(); ++i) {
    all[i] = withConstantStrings(types[i], arguments[i]);
    if (!equal(*all[i], *types[i])) {
      choices.emplace_back(types)[i] = all[i];
    }
  }
  if (choices.size() > 1) {
    choices.push_back(std::move(all));
  }
  return choices;
}

} // namespace mulga::python
