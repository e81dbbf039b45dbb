// A neutral stack bytecode, the same for every supported CPython.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mulga::frontend {

enum class Opcode : std::uint8_t {
  Nop,
  Pop,
  /// Pushes, or swaps the top with, the item `arg` deep, counting from 1.
  Copy,
  Swap,
  PushNull,

  LoadConstant,
  LoadInteger,
  LoadNone,
  /// Pushes the builtin named `text`, whatever the globals hold.
  LoadBuiltin,
  LoadGlobal,
  /// `arg` numbers locals, cells and free variables alike.
  LoadVariable,
  StoreVariable,
  DeleteVariable,
  /// Pushes a variable even if it is unbound, for a comprehension to restore or to capture.
  PeekVariable,
  LoadAttribute,
  /// Pops the owner and the value. If `text` is not empty, a store to the variable that the owner
  /// came from follows, and this pushes that variable's new value.
  StoreAttribute,

  /// `arg` is an `Operator`.
  Unary,
  Binary,
  InPlace,
  Not,
  ToBool,
  Is,
  Contains,
  LoadItem,
  StoreItem,
  DeleteItem,
  /// Replaces the top `arg` items.
  BuildSlice,
  BuildTuple,
  BuildList,
  BuildString,
  ListAppend,
  ListExtend,
  ListToTuple,
  /// Replaces `arg` keys, each followed by its value. `BuildKeyedDict` has the values and then a
  /// tuple of the keys.
  BuildDict,
  BuildKeyedDict,
  BuildSet,
  /// These pop a key and a value, a key, or a collection, for the dict or set that is `arg` deep.
  DictAdd,
  SetAdd,
  Update,
  /// Unpacks `arg` items. `UnpackStar` has those before the star in its low byte.
  Unpack,
  UnpackStar,
  /// Applies `!s`, `!r` or `!a` (`arg` 1 to 3) to the top item.
  Convert,
  /// Formats a value, with a spec above it if `arg` is 1.
  Format,

  /// Below the `arg` arguments lie two items. One is the callee; the other is null, or else an
  /// extra first argument. `CallKeywords` has a tuple of names on top.
  Call,
  CallKeywords,
  /// Calls with the items of a sequence. If `arg` is 1, keywords lie above it: a dict, or a tuple
  /// that has the values and then the tuple of their names.
  CallStar,
  /// Refuses a `with` statement unless the top item is a context that does nothing. Such a one is
  /// its own `__enter__` and `__exit__`.
  CheckContext,
  /// Pops a code object, and if `arg` is 1 a tuple of its free variables.
  MakeFunction,
  /// Pops a function and, below it, the `FunctionPart` that `arg` names. Pushes the function.
  SetFunctionPart,
  /// Makes a new binding of a variable that inner functions capture.
  MakeCell,
  /// Starts the code of a generator, and pushes None.
  StartGenerator,
  /// Replaces the value that it yields by None.
  Yield,
  /// Replaces what `yield from` has exhausted by its return value.
  DelegateResult,
  /// Pushes the method `text` of the top item, a context manager, in its place.
  LoadSpecial,
  /// Calls the `__exit__` that is `arg` deep, for the exception on top, and pushes the result.
  ExitContext,
  /// Pops a level and a list of names, and pushes what `__import__` gives for the name `arg`.
  Import,
  /// These push the answer, and leave the subject of the `match` statement.
  MatchSequence,
  MatchMapping,
  GetLength,
  /// Replaces a subject, a class and the names of keywords by the tuple of the attributes that a
  /// pattern with `arg` positions tests, or by None.
  MatchClass,

  GetIterator,
  /// Pushes the next item, or pops the iterator and jumps.
  ForIterator,
  Jump,
  /// Pops a class, and jumps unless the exception on top is an instance.
  JumpUnlessCaught,
  /// These pop what they test.
  JumpIfTrue,
  JumpIfFalse,
  Return,
  /// Pops `arg` items: none, an exception, or one and its cause.
  Raise,
  /// Pops an exception, which goes on as if it had not been caught.
  Reraise,
  /// `text` says which construct, and `hint` what to write instead.
  Unsupported,
};

/// Each is a tuple.
enum class FunctionPart : std::uint8_t {
  Defaults,
  /// Each name, then its value.
  KeywordPairs,
  /// The values, then a tuple of their names.
  KeywordValues,
  Annotations,
  Captures,
};

enum class Operator : std::uint8_t {
  // In the order of CPython's BINARY_OP.
  Add,
  And,
  FloorDivide,
  LeftShift,
  MatrixMultiply,
  Multiply,
  Remainder,
  Or,
  Power,
  RightShift,
  Subtract,
  TrueDivide,
  Xor,
  // In the order of CPython's COMPARE_OP.
  Less,
  LessEqual,
  Equal,
  NotEqual,
  Greater,
  GreaterEqual,

  Negate,
  Positive,
  Invert,
};
constexpr int kOperatorCount = static_cast<int>(Operator::Invert) + 1;

constexpr bool isComparison(Operator op) {
  return op >= Operator::Less && op <= Operator::GreaterEqual;
}
/// As the user writes it.
std::string_view symbolOf(Operator op);
/// Its function in Python's `operator` module.
std::string_view functionOf(Operator op);

/// Where an instruction's errors go.
struct Handler {
  /// The index of an instruction, or -1 if they leave the function.
  int target = -1;
  /// How many items of the stack are kept. The exception is pushed on them.
  int depth = 0;
  /// CPython has an offset below the exception.
  bool hasOffset = false;

  bool operator==(const Handler&) const = default;
};

struct Instruction {
  Opcode opcode = Opcode::Nop;
  /// For a jump, the index of the instruction that it goes to.
  int arg = 0;
  /// Where CPython's instruction is in `co_code`.
  int offset = 0;
  std::string_view text;
  std::string_view hint;
  Handler handler;
};

constexpr bool isJump(Opcode opcode) {
  return opcode >= Opcode::ForIterator && opcode <= Opcode::JumpIfFalse;
}
constexpr bool fallsThrough(Opcode opcode) {
  return opcode != Opcode::Jump && opcode < Opcode::Return;
}

/// The running interpreter's instruction set.
struct Dialect {
  /// 11 for Python 3.11.
  int minorVersion = 0;
  /// `opcode.opname`.
  std::vector<std::string> opcodeNames;
};

/// Takes a code object's `co_code` and `co_exceptiontable`. Never fails: what it doesn't know
/// becomes `Unsupported`, which is only an error if inference reaches it.
std::vector<Instruction> decode(const Dialect& dialect, std::string_view code,
                                std::string_view exceptionTable);

} // namespace mulga::frontend
