// The types of the compiled language, and how each splits into machine values, its *leaves*.
#pragma once

#include "ir/function.h"

#include <memory>
#include <string>
#include <vector>

namespace mulga::infer {

/// NumPy's element types.
enum class Scalar : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  Float32,
  Float64,
  Complex64,
  Complex128,
  // These are no numbers, and are only complete with the `unit` or the `record` of a `Type`.
  Datetime,
  Timedelta,
  Record,
};
/// Of the numeric types.
constexpr int kScalarCount = static_cast<int>(Scalar::Complex128) + 1;

constexpr bool isSigned(Scalar s) {
  return s >= Scalar::Int8 && s <= Scalar::Int64;
}
constexpr bool isUnsigned(Scalar s) {
  return s >= Scalar::UInt8 && s <= Scalar::UInt64;
}
/// Includes bool, which counts as 0 or 1.
constexpr bool isIntegral(Scalar s) {
  return s <= Scalar::UInt64;
}
constexpr bool isFloat(Scalar s) {
  return s >= Scalar::Float16 && s <= Scalar::Float64;
}
constexpr bool isComplex(Scalar s) {
  return s == Scalar::Complex64 || s == Scalar::Complex128;
}
constexpr bool isNumeric(Scalar s) {
  return s <= Scalar::Complex128;
}
constexpr bool isTime(Scalar s) {
  return s == Scalar::Datetime || s == Scalar::Timedelta;
}
int itemSize(Scalar scalar);
/// The machine type of the scalar, or of each part of a complex one.
ir::Type machineType(Scalar scalar);
/// The type of `.real`.
Scalar realPart(Scalar scalar);
std::string_view nameOf(Scalar scalar);
std::optional<Scalar> scalarNamed(std::string_view name);

enum class TimeBase : std::uint8_t {
  Generic,
  Year,
  Month,
  Week,
  Day,
  Hour,
  Minute,
  Second,
  Millisecond,
  Microsecond,
  Nanosecond,
  Picosecond,
  Femtosecond,
  Attosecond,
};

/// What a datetime64 or a timedelta64 counts.
struct TimeUnit {
  TimeBase base = TimeBase::Generic;
  int count = 1;

  bool operator==(const TimeUnit&) const = default;
};

/// A structured dtype, or that of a field of strings or raw bytes. The host keeps one for each
/// dtype for good, so they compare by address. Only the library knows the fields.
struct RecordFormat {
  std::string name;
  int itemSize = 0;
  bool hasFields = false;
};

/// What CPython would hold a scalar as. A later mark is the more general.
enum class Mark : std::uint8_t {
  /// A Python int that comes only from constants that are not negative.
  Natural,
  /// A Python number.
  Weak,
  /// A NumPy scalar.
  Strong,
};

enum class Layout : std::uint8_t { C, F, Any };
enum class Access : std::uint8_t {
  Writable,
  ReadOnly,
  /// A view that is read-only whatever its base is.
  Locked,
  /// A copy of a global or a default, taken at compile time.
  Frozen,
};

/// A Python object that is known at compile time. `name` is for messages.
struct HostObject : ir::Detail {
  const void* identity = nullptr;
  /// It can be called, and is no class.
  bool isFunction = false;
};
using Object = std::shared_ptr<const HostObject>;

/// The comment on each kind gives its leaves. "Items" are the leaves of `items`, in order.
enum class Kind : std::uint8_t {
  /// The value, or the real and imaginary parts.
  Scalar,
  /// Owner, data, the shape, and for `Layout::Any` the strides in bytes.
  Array,
  /// Owner and data: a reference to one element of a structured array.
  Record,
  /// Owner, data and size in bytes of an argument such as a `bytearray`. `text` is its class.
  Buffer,
  /// Owner, data, length and the bytes per character of a run-time `str` or `bytes`.
  Text,
  /// Items.
  Tuple,
  None,
  /// Whether it is not None, then its one item.
  Optional,
  /// The constant `text`.
  String,
  /// The constant `object`.
  Object,
  /// A constant NumPy dtype.
  DType,
  /// A `np.random.Generator`: an owner, and the address of its bit generator.
  Generator,
  /// Start, stop and step.
  Range,
  /// Three items, each an int64 or None.
  Slice,
  /// An inner function whose code is `object`. Items: see closures.h.
  Closure,
  /// Among a closure's captures, the closure around it that has the code `object`.
  Enclosing,
  /// The owner of a captured variable that lives in memory: see captures.h.
  Shared,
  /// Which of several functions it is, then all of them as items.
  Choice,
  /// The owner of a generator's state, and no more: see coroutines.h.
  Coroutine,
  /// One item, whose method `text` is to be called.
  Method,
  /// An instance of the class `object`. The items are its arguments.
  Exception,
  /// The owner of an exception whose class is only known at run time. If `object` is set, it is an
  /// instance of that class, or of one in that tuple.
  Caught,
  /// An f-string that has not been formatted yet: see texts.h. `text` is a pattern for
  /// `str.format`, and the items are its arguments.
  Format,
  /// A list display that never changes or escapes, or with `Access::Frozen` a global list. Items.
  Display,
  /// The owner, and no more: a `runtime::List`. Its one item is the type of all that it holds, or
  /// `Unbound` if it is always empty.
  List,
  /// A type that the library defines. `object` is its class in `mulga.types`. Items: its fields.
  Struct,
  /// The owner of counted memory: see cells.h.
  Cell,
  /// An iterator of unknown length, named `text`. Items: its position, its state, and the two
  /// functions of `make_cursor`.
  Cursor,
  /// A state, then a first index and a shape as tuples: see grids.h. `text` is its name.
  Grid,
  /// An argument that is the `scalar` whose bits `text` gives in decimal: see literals.h.
  Literal,
  /// A sequence and the first number.
  Enumerate,
  /// Sequences.
  Zip,
  /// A sequence, and the length that it had.
  Reversed,
  /// The next position and the end, then the sequence. Without one, positions are the items.
  Iterator,
  /// The stack slot beside a callee.
  Null,
  // These three are only the types of variables.
  Unbound,
  /// Whether it is bound, then its one item.
  MaybeBound,
  /// It held an iterator, which has been read.
  Consumed,
};

struct Origin;
struct Type;
using TypeRef = std::shared_ptr<const Type>;
using Types = std::vector<TypeRef>;

/// Immutable, and compared by structure. Each kind leaves the others' fields at their defaults.
struct Type {
  Kind kind = Kind::None;
  /// Also the element of an array or a dtype.
  Scalar scalar = Scalar::Bool;
  TimeUnit unit;
  const RecordFormat* record = nullptr;
  Mark mark = Mark::Strong;
  int rank = 0;
  Layout layout = Layout::C;
  Access access = Access::Writable;
  bool isAligned = true;
  bool isSwapped = false;
  /// For a range or an iterator: it comes from `prange`.
  bool isParallel = false;
  std::string text;
  Object object;
  /// Of a list or a display: see origins.h. Comparisons ignore it.
  std::shared_ptr<Origin> origin;
  Types items;
  // Set by `makeType`.
  std::vector<ir::Type> leaves;
  /// How many types it is made of, and how deep they nest.
  int size = 1;
  int depth = 0;

  [[nodiscard]] bool is(Kind other) const { return kind == other; }
  [[nodiscard]] bool isIntegral() const { return is(Kind::Scalar) && infer::isIntegral(scalar); }
  [[nodiscard]] bool isReal() const { return is(Kind::Scalar) && scalar <= Scalar::Float64; }
  [[nodiscard]] bool isWeak() const { return mark != Mark::Strong; }
};

/// Throws `TypingFailure` if the type is too large, which ends a search for one that keeps growing.
TypeRef makeType(Type type);
/// For a kind that needs nothing but its items.
TypeRef makeType(Kind kind, Types items = {});
/// These two throw `TypingFailure` for what is no number: use `elementType` and `withElement`.
TypeRef scalarType(Scalar scalar, Mark mark = Mark::Strong);
TypeRef arrayType(Scalar element, int rank, Layout layout);
TypeRef stringType(std::string text);
TypeRef objectType(Object object);
TypeRef withItems(const Type& type, Types items);

// These take a scalar, a record, an array or a dtype.
/// What indexing gives: a strong scalar, or a record.
TypeRef elementType(const Type& type);
TypeRef dtypeType(const Type& type);
/// `type` with the element of `source`, and its byte order.
Type withElement(Type type, const Type& source);
/// Ignores the byte order.
bool haveSameElement(const Type& a, const Type& b);
int itemSize(const Type& type);
std::string nameOfElement(const Type& type);

bool equal(const Type& a, const Type& b);
bool equal(const Types& a, const Types& b);
/// Compares all but the items' types.
bool haveSameShape(const Type& a, const Type& b);

/// Replaces each scalar's mark by the more general of it and `least`.
TypeRef generalize(const TypeRef& type, Mark least);
bool containsKind(const Type& type, Kind kind);
/// Whether it contains a list in either form. What a struct or a cursor holds is its own business.
bool holdsLists(const Type& type);

/// As a user would write it, where possible.
std::string nameOf(const Type& type);
std::string nameOf(const Types& types);
/// Only the host knows what a struct is called.
void setStructNamer(std::string (*namer)(const Type&));

} // namespace mulga::infer
